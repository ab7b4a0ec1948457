// Drawing a match being played.

import { callButtons } from "./calls.js";
import { SUITS, nameOf, suitOf } from "./cards.js";
import { $, button, clear, h } from "./dom.js";
import { drawPrompt, drawSeats, drawTrick } from "./felt.js";
import { keepFocus } from "./keys.js";
import { drawOutcome } from "./outcome.js";
import { drawHint, drawWhy } from "./reasons.js";
import { drawScore, drawSheet } from "./scores.js";
import { drawVariant } from "./setup.js";
import { drawShuffleStage } from "./shuffle_stage.js";
import { drawWhereabouts } from "./whereabouts.js";
import { t } from "./words.js";

export function drawPlay(play) {
  const { state, seating, table, offer } = play;
  const { stage, rules, sheet, position = null } = state;
  const next = () => table.send("next");
  if (stage === "shuffle") {
    const actions = { shuffle: () => table.send("shuffle"), deal: (how) => table.send("deal", how) };
    drawShuffleStage(seating, state, !!table.request, actions);
  } else if (stage === "void") {
    drawVoid(seating, state, next);
  } else if (stage === "over" && !play.lingering && !play.recalled) {
    drawOutcome(seating, state, { next, newGame: () => table.restart(), review: play.review });
  } else {
    drawDeal(play);
  }
  drawVariant(offer, rules);
  drawScore(seating, rules, sheet.at(-1)?.scores ?? [0, 0], position);
  drawHint(play.hint, state.dealer);
  drawWhereabouts(seating, offer.ranks[rules.game], play.whereabouts);
  drawWhy(seating, state);
  clear($("choices"));
  drawSheet(seating, sheet, (state.open || stage !== "play") && play.review);
  drawControls(play);
  keepFocus();
}

function drawVoid(seating, { void: { seat, hands }, dealer }, next) {
  const marks = Object.fromEntries(hands[seat].map((name) => [name, { kind: "pointless" }]));
  drawSeats(seating, { hands, dealer }, marks);
  const build = () => h("div.calls", {},
    h("p", {}, seating.say("void", seat)),
    button("redeal", t("redeal"), next, { class: "gold", "data-first": true }));
  drawTrick(seating, null, null, { facts: ["void", seat], build });
  drawPrompt(t("void.note"));
}

function drawDeal(play) {
  const { state, seating, recalled, lingering } = play;
  const { position, legal = [] } = state;
  const [hinted, choose] = [play.hint?.action, (action) => play.choose(action)];
  const kindOf = (name) => ({ kind: name === hinted ? "legal hinted" : "legal" });
  const marks = Object.fromEntries((recalled ? [] : legal).map((name) => [name, kindOf(name)]));
  drawSeats(seating, position, marks, seating.isHuman(0) && choose);
  if (recalled || lingering) {
    drawTrick(seating, recalled ?? position.last_trick, recalled ? "last" : "taken");
  } else {
    const build = () => callButtons(position, legal, hinted, choose);
    const calling = play.humanToMove && position.phase !== "play";
    drawTrick(seating, position.trick, "open", calling ? { facts: [position, hinted], build } : null);
  }
  drawPrompt(play.refused ? whyNot(play) : prompt(play), !!play.refused);
}

function prompt({ state, seating, recalled, lingering, humanToMove, paused, thinkingLong }) {
  const { turn, phase, last_trick } = state.position;
  if (recalled) return `${t("trick.last")} · ${seating.say("took", recalled.winner)}`;
  if (thinkingLong) return seating.say("thinks_long", turn);
  const cut = state.cut && !last_trick && seating.say("has_cut", state.cutter, { n: state.cut });
  const news = lingering ? seating.say("takes", last_trick.winner) : cut;
  const waiting = state.stage === "play" && seating.say(phase === "play" ? "to_play" : "to_call", turn);
  const now = humanToMove ? t("your_turn") : (paused || !lingering) && waiting;
  return [paused && t("paused"), news, now].filter(Boolean).join(" · ");
}

/** The rule that forbids the card that was clicked. */
export function whyNot({ state, refused, humanToMove }) {
  const duty = state.forbidden?.[refused];
  if (!duty) return t(humanToMove ? "call_first" : "not_your_turn");
  const { leader, cards, winner } = state.position.trick;
  const best = nameOf(cards[(winner - leader + 4) % 4]);
  const winning = t(winner === 2 ? "winning.partner" : "winning.opponent", { card: best });
  return t(`duty.${duty}`, { winning, suit: t(`suit.${SUITS[suitOf(cards[0])]}`) });
}

function drawControls({ state, table, paused, recalled, humanToMove, computerToMove, wantsWhereabouts }) {
  $("felt").ariaBusy = !!table.request;
  $("controls").hidden = false;
  $("review-controls").hidden = true;
  $("pause").textContent = t(paused ? "resume" : "pause");
  $("step").disabled = !computerToMove || !!recalled;
  $("step").ariaDisabled = paused && !!table.request;
  $("last-hand").textContent = t(recalled ? "back_to_game" : "last_hand");
  $("last-hand").disabled = !state.position?.last_trick;
  $("last-hand").classList.toggle("gold", !!recalled);
  $("hint").disabled = !humanToMove || !!recalled;
  $("where").disabled = !("legal" in state);
  $("where").ariaPressed = wantsWhereabouts;
  if (table.stalled) $("show-all").checked = state.open;
}
