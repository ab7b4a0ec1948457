// After a deal: how it came out, and the tricks as they are gathered.

import { card } from "./cards.js";
import { $, button, draw, h } from "./dom.js";
import { showSeats } from "./felt.js";
import { t } from "./words.js";

/** Who counts what, as a sentence. */
export function verdict(seating, { counted }) {
  const team = counted.findIndex((points) => points > 0);
  return team < 0 ? t("tie") : seating.sayOfTeam("counts", team, { n: counted[team] });
}

export function matchVerdict(seating, { scores }) {
  const [high, low] = [Math.max(...scores), Math.min(...scores)];
  return seating.sayOfTeam("wins", scores.indexOf(high), { score: `${high}–${low}` });
}

export function drawOutcome(seating, table, { next, newGame, review }) {
  showSeats(false);
  const { position, gathered, sheet } = table;
  const { points, multiplier, match_over } = position;
  const first = { class: "gold", "data-first": true };
  draw($("stage"), [table.id, sheet], () => [
    match_over && h("h2.match", {}, matchVerdict(seating, position)),
    h("h2", {}, verdict(seating, position)),
    h("p", {},
      `${seating.team(0)} ${points[0]} – ${points[1]} ${seating.team(1)}`,
      multiplier > 1 && ` · ×${multiplier}`),
    h("ol.gathered", { "aria-label": t("gathered"), "--tricks": gathered.length },
      gathered.map((trick, number) => gatheredTrick(seating, trick, number + 1))),
    h("p.small", {}, t("gathered")),
    h("div.buttons", {},
      match_over
        ? button("again", t("play_again"), newGame, first)
        : button("next", t("next_deal"), next, first),
      button("review", t("review_deal"), () => review(sheet.length - 1))),
  ]);
}

function gatheredTrick(seating, { leader, cards, winner }, number) {
  const played = (name, order) =>
    card(name, { plain: true, class: (leader + order) % 4 === winner && "winner" });
  return h("li", {},
    h("div", {}, cards.map(played)),
    h("span.caption", {}, h("b", {}, number), h("span", {}, seating.name(winner))));
}
