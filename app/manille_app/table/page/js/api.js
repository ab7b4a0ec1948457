// Requests to the server.

export class Refusal extends Error {
  constructor(code, cause) {
    super(cause);
    this.code = code;
  }
}

async function request(path, options) {
  let response, text;
  try {
    response = await fetch(`api/${path}`, options);
    text = await response.text();
  } catch {
    throw new Refusal("lost", "");
  }
  if (response.ok) return text;
  const explained = response.headers.get("Content-Type") === "application/json";
  const { code, cause } = explained ? JSON.parse(text) : { code: "server", cause: text };
  throw new Refusal(code, cause);
}

export const getText = (path) => request(path);

export const get = async (path) => JSON.parse(await request(path));

export const upload = async (path, body, headers) =>
  JSON.parse(await request(path, { method: "POST", body, headers }));

export const post = (path, body) =>
  upload(path, JSON.stringify(body), { "Content-Type": "application/json" });

/** Goes out even if the tab is closing. If it is lost, the table expires in time. */
export const remove = (path) => request(path, { method: "DELETE", keepalive: true }).catch(() => {});
