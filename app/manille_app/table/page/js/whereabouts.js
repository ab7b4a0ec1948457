// Where the unseen cards probably lie, as far as the human's seat can tell.

import { SUITS, chip } from "./cards.js";
import { $, draw, h } from "./dom.js";
import { percent, t } from "./words.js";

/** `found` has each unseen card's number and each seat's chance of it; or is "waiting", or null. */
export function drawWhereabouts(seating, ranks, found) {
  const nameOf = (card) =>
    ranks[card % ranks.length][0] + Object.keys(SUITS)[Math.floor(card / ranks.length)];
  const seats = seating.clockwise ? [1, 2, 3] : [3, 2, 1];
  const row = ([card, chances]) =>
    h("tr", { "data-unseen": nameOf(card) },
      h("th", { scope: "row" }, chip(nameOf(card))),
      seats.map((seat) =>
        h("td", { "--share": chances[seat] }, chances[seat] ? percent(chances[seat]) : "–")));
  draw($("whereabouts"), [seating, found], () => found && [
    h("h2", {}, t("whereabouts")),
    h("p.small", {}, t(found === "waiting" ? "waiting" : "whereabouts.note")),
    found !== "waiting" && h("table.chances", {},
      h("thead", {},
        h("tr", {}, h("td"), seats.map((seat) => h("th", { scope: "col" }, seating.name(seat))))),
      h("tbody", {}, found.cards.map(row))),
  ]);
}
