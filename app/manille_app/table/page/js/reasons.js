// Why a move is chosen: a heuristic's reason, a policy's probabilities or a search's values.

import { actionChip } from "./calls.js";
import { $, draw, h } from "./dom.js";
import { percent, reason, signed, t } from "./words.js";

/** A bar for each action, the best first. */
export function bars(numbers, chosen, label, format, fromZero = false) {
  const ranked = Object.entries(numbers).sort(([, a], [, b]) => b - a);
  const [high, low] = [ranked[0][1], ranked.at(-1)[1]];
  const share = (value) => (fromZero ? value : (value - low + 1) / (high - low + 1));
  return h("ul.bars", {}, ranked.map(([action, value]) =>
    h("li", { class: action === chosen && "chosen", "data-action": action },
      label(action),
      h("span.bar", { "--share": share(value) }),
      h("span", {}, format(value)))));
}

function account(decision, dealer) {
  const { seat, action, probabilities, values } = decision;
  const label = (name) => actionChip(name, seat, dealer);
  const some = (numbers) => Object.keys(numbers).length > 0;
  return [
    decision.reason && h("p.reason", {}, reason(decision.reason)),
    some(probabilities) &&
      [h("p.small", {}, t("why.probabilities")), bars(probabilities, action, label, percent, true)],
    some(values) &&
      [h("p.small", {}, t("why.values")), bars(values, action, label, (value) => signed(value, 1))],
    values[action] < Math.max(...Object.values(values)) && h("p.small", {}, t("why.not_best")),
  ];
}

export function drawWhy(seating, { why, open, stage, dealer }) {
  draw($("why"), [seating, why, open, stage], () => {
    if (stage !== "play" || (open && !why)) return null;
    if (!open) return h("p.small", {}, t("why.concealed"));
    return [
      h("h2", {}, t("why")),
      h("p.move", {},
        h("b", {}, seating.name(why.seat)), seating.agent(why.seat), actionChip(why.action, why.seat, dealer)),
      account(why, dealer),
    ];
  });
}

/** `hint` is a decision, or "waiting", or null. */
export function drawHint(hint, dealer) {
  draw($("advice"), ["hint", hint], () => hint && [
    h("h2", {}, t("hint")),
    hint === "waiting" ? h("p.small", {}, t("waiting")) : [
      h("p.move", {}, t("hint.advice"), actionChip(hint.action, 0, dealer)),
      account(hint, dealer),
    ],
  ]);
}
