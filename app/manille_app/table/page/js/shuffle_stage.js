// Before a deal: the deck to shuffle, its order, and the buttons that deal it.

import { card } from "./cards.js";
import { $, button, draw, h } from "./dom.js";
import { showSeats } from "./felt.js";
import { packetList, pile } from "./hindu.js";
import { t } from "./words.js";

export function drawShuffleStage(seating, table, busy, { shuffle, deal }) {
  showSeats(false);
  const { deck, shuffles, packets, dealer, cutter, must_shuffle, sheet } = table;
  const dealing = (unseen) => () => deal({ unseen, cut: $("cut")?.valueAsNumber });
  draw($("stage"), [table.id, deck, shuffles, dealer, must_shuffle], () => [
    h("h2", {}, t("deal_number", { n: sheet.length + 1 }), " · ", seating.say("deals", dealer)),
    h("p", {}, t(must_shuffle ? "shuffle.again" : "shuffle.invite")),
    button("deck", h("span.pile", {}, pile(deck.length)), shuffle, {
      class: "deck",
      "aria-label": t("shuffle.deck"),
      "data-first": true,
    }),
    h("div.packets", { id: "packets" },
      shuffles > 0 ? packetList(packets) : h("span", {}, t("shuffle.none"))),
    h("ol.order", { "aria-label": t("shuffle.order"), "--cards": deck.length },
      order(seating, table)),
    h("p.small", {}, t("shuffle.order"), shuffles > 0 && ` · ${t("shuffle.count", { n: shuffles })}`),
    cutter !== null && cut(seating, cutter, deck.length),
    h("div.buttons", {},
      button("deal", t("deal_cards"), dealing(false), { class: "gold", disabled: must_shuffle }),
      button("unseen", t("deal_unseen"), dealing(true))),
  ]);
  for (const control of $("stage").querySelectorAll("button")) control.ariaDisabled = busy;
}

/** Each card with its number, a stripe for the packet that it came in, and who will get it. */
function order(seating, { deck, packets, receivers, cutter }) {
  const stripes = packets.flatMap((size, drawn) =>
    Array(size).fill(drawn === packets.length - 1 ? "remainder" : `packet-${drawn % 2}`)).reverse();
  return deck.map((name, position) =>
    h("li", { class: stripes[position] },
      card(name, { plain: true }),
      h("span.caption", {},
        h("b", {}, position + 1),
        cutter === null && h("span", {}, seating.name(receivers[position])))));
}

function cut(seating, cutter, count) {
  if (!seating.isHuman(cutter)) return h("p", {}, seating.say("will_cut", cutter));
  const shown = h("output", {}, count / 2);
  const oninput = (event) => (shown.value = event.target.value);
  return h("label.cut", {}, seating.say("will_cut", cutter),
    h("input", { id: "cut", type: "range", min: 1, max: count - 1, value: count / 2, oninput }),
    shown);
}
