// Messages: one at the top of the page, and a running account for screen readers.

import { Refusal } from "./api.js";
import { $, button, h } from "./dom.js";
import { has, t } from "./words.js";

export const dismiss = () => $("notice").replaceChildren();

/** `remedy` is a button's words and what it does. */
export function notify(text, remedy) {
  const apply = () => (dismiss(), remedy.act());
  $("notice").replaceChildren(
    h("span", {}, text),
    ...(remedy ? [button("remedy", t(remedy.words), apply, { class: "gold" })] : []),
    button("dismiss", t("close"), dismiss),
  );
}

export function notifyRefusal(error, remedy) {
  if (!(error instanceof Refusal)) throw error;
  const key = `error.${error.code}`;
  notify(t(has(key) ? key : "error.other", { cause: error.message }), remedy);
}

export function announce(text) {
  $("spoken").append(h("p", {}, text));
  if ($("spoken").childElementCount > 12) $("spoken").firstChild.remove();
}
