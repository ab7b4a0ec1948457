// Drawing a review: the deal at one choice, what that choice lost, and all the choices.

import { actionChip, actionName } from "./calls.js";
import { $, button, clear, draw, h } from "./dom.js";
import { drawPrompt, drawSeats, drawTrick } from "./felt.js";
import { keepFocus } from "./keys.js";
import { verdict } from "./outcome.js";
import { bars } from "./reasons.js";
import { drawScore } from "./scores.js";
import { SEATS, Seating } from "./seating.js";
import { drawVariant } from "./setup.js";
import { signed, t } from "./words.js";

const isCall = ({ position }) => position.phase !== "play";

/** A record marks a cheat in its name, where a narrow plate would cut the mark off. */
function playerNamed(name, seat) {
  if (seat === 0 && name === "human") return null;
  return { name: name.replaceAll(" (cheats)", ""), cheats: name.includes(" (cheats)") };
}

export function drawReview(review) {
  const { rules, players, choices, end } = review.deal;
  const seating = new Seating(rules, players.map(playerNamed));
  const choice = choices[review.at];
  const position = choice?.position ?? end;
  drawSeats(seating, choice ? position : { ...end, turn: null }, choice ? marks(choice) : {});
  drawTrick(seating, position.trick ?? position.last_trick, position.trick ? "open" : "taken");
  drawPrompt(choice ? judgement(seating, choice) : verdict(seating, end), choice?.lost > 0);
  drawVariant(review.offer, rules);
  drawScore(seating, rules, position.scores, position);
  ["whereabouts", "why", "sheet"].map($).forEach(clear);
  draw($("advice"), [seating, choice], () => choice && values(seating, choice));
  draw($("choices"), [review.deals[review.index], review.at], () => overview(seating, review));
  drawControls(review);
  keepFocus();
}

/** Each legal card shows what it loses. */
function marks({ values, action }) {
  const best = Math.max(...Object.values(values));
  const mark = ([name, value]) => [name, { kind: name === action ? "picked" : null, note: signed(value - best) }];
  return Object.fromEntries(Object.entries(values).map(mark));
}

function judgement(seating, choice) {
  const { position: { turn, dealer }, action, lost } = choice;
  const loss = lost ? t(isCall(choice) ? "lost.call" : "lost.card", { n: lost }) : t("lost.nothing");
  return `${seating.name(turn)}: ${actionName(action, turn, dealer)} · ${loss}`;
}

function values(seating, choice) {
  const { turn, dealer } = choice.position;
  const label = (action) => actionChip(action, turn, dealer);
  return [
    h("h2", {}, judgement(seating, choice)),
    h("p.small", {}, t(isCall(choice) ? "review.calls" : "review.cards")),
    bars(choice.values, choice.action, label, isCall(choice) ? signed : String),
  ];
}

function overview(seating, review) {
  const { choices, losses } = review.deal;
  const entry = (choice) => {
    const [at, { turn, dealer }] = [choices.indexOf(choice), choice.position];
    const content = [actionChip(choice.action, turn, dealer), choice.lost > 0 && h("b", {}, signed(-choice.lost))];
    return button(`choice-${at}`, content, () => review.goTo(at), {
      class: turn === 0 && "own",
      "aria-label": judgement(seating, choice),
      "aria-current": at === review.at,
    });
  };
  const kinds = choices.some(isCall) ? ["cards", "calls"] : ["cards"];
  return [
    h("h2", {}, t("review.lost")),
    h("table.losses", {},
      h("thead", {}, h("tr", {}, h("td"), SEATS.map((seat) => h("th", { scope: "col" }, seating.name(seat))))),
      h("tbody", {}, kinds.map((kind, column) =>
        h("tr", {},
          h("th", { scope: "row" }, t(`review.in_${kind}`)),
          losses.map((lost) => h("td", {}, lost[column])))))),
    h("div.made.calls-made", {}, choices.filter(isCall).map(entry)),
    h("div.made", {}, choices.filter((choice) => !isCall(choice)).map(entry)),
    h("p.small", {}, t("review.hindsight")),
  ];
}

function drawControls(review) {
  const { deals, index, deal } = review;
  $("felt").ariaBusy = false;
  $("controls").hidden = true;
  $("review-controls").hidden = false;
  const move = (key, by) =>
    h("button", { onclick: () => review.goTo(review.at + by), "data-first": by > 0 }, t(key));
  const option = ({ points }, number) =>
    h("option", { value: number, selected: number === index },
      `${t("deal_number", { n: number + 1 })} (${points.join("–")})`);
  draw($("review-controls"), [deals.length, deals[0], deals[index], index], () => [
    move("previous", -1),
    move("next", 1),
    h("input", {
      id: "review-at", type: "range", min: 0, max: deal.choices.length, "aria-label": t("review.at"),
      oninput: (event) => review.goTo(event.target.valueAsNumber),
    }),
    deals.length > 1 && h("select", {
      "data-key": "deal", "aria-label": t("review.deal"),
      onchange: (event) => review.turnTo(Number(event.target.value)),
    }, deals.map(option)),
    button("download", t("download"), () => review.download(false)),
    deals.length > 1 && button("download-all", t("download_all"), () => review.download(true)),
    button("close", t("back_to_game"), () => review.close(), { class: "gold" }),
  ]);
  $("review-at").value = review.at;
}
