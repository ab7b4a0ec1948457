// A match being played: what the player has asked to see, and the pace of the computers' turns.

import * as api from "./api.js";
import { $ } from "./dom.js";
import { animateCollection, animateDeal, animatePlay } from "./motion.js";
import { lastMove, narrate } from "./narration.js";
import { announce, notifyRefusal } from "./notice.js";
import { drawPlay, whyNot } from "./play_view.js";
import { Seating } from "./seating.js";
import { Table } from "./table.js";

const SHUFFLES_BY_COMPUTERS = 3;
const LONG_THOUGHT = 4000; // milliseconds

export class Play {
  paused = false;
  /** While a review has the felt. */
  away = false;
  /** A finished trick stays on the felt for a moment. */
  lingering = false;
  /** The trick that "Show Last Hand" shows. */
  recalled = null;
  /** The card that was clicked in vain. */
  refused = null;
  hint = null;
  wantsWhereabouts = false;
  whereabouts = null;
  thinkingLong = false;
  #cancel = () => {};

  constructor(offer, review) {
    this.offer = offer;
    this.review = review;
    this.table = new Table(offer, (before) => this.#changed(before));
  }

  get state() {
    return this.table.state;
  }

  get seating() {
    return new Seating(this.state.rules, this.state.players);
  }

  get humanToMove() {
    return this.state.legal?.length > 0;
  }

  get computerToMove() {
    return this.state.stage === "play" && !this.humanToMove;
  }

  /** Change what is shown, and plan the next automatic move anew. */
  set(changes) {
    Object.assign(this, changes);
    this.#cancel();
    if (!this.state || this.away) return;
    drawPlay(this);
    this.#plan();
  }

  choose(action) {
    if (this.recalled) return;
    if (this.state.legal?.includes(action)) return this.table.send("play", { action });
    this.set({ refused: action });
    announce(whyNot(this));
  }

  togglePause() {
    this.set({ paused: !this.paused });
    if (this.table.stalled && !this.paused) this.table.refresh();
  }

  step() {
    this.set({ paused: true });
    if (this.computerToMove && !this.recalled) this.table.send("step");
  }

  toggleLastHand() {
    this.set({ recalled: this.recalled ? null : this.state.position.last_trick, lingering: false });
  }

  toggleWhereabouts() {
    this.set({ wantsWhereabouts: !this.wantsWhereabouts, whereabouts: null });
    if (this.wantsWhereabouts) this.ask("whereabouts");
  }

  /** Ask for the "hint" or the "whereabouts". An answer that a move has overtaken is dropped. */
  async ask(what) {
    const { id, change } = this.state;
    if (!this[what]) this.set({ [what]: "waiting" });
    const answer = await api.get(`${this.table.path}/${what}`).catch((error) => error);
    if (id !== this.state.id || change !== this.state.change || !this[what]) return;
    this.set({ [what]: answer instanceof Error ? null : answer });
    if (answer instanceof Error && !this.table.request) notifyRefusal(answer);
  }

  #changed(before) {
    const { state } = this;
    if (state === before) return this.set({ thinkingLong: false });
    const fresh = state.id !== before?.id;
    const move = !fresh && lastMove(before, state);
    if (fresh) Object.assign(this, { paused: false, lingering: false, recalled: null });
    if (!state.position) this.recalled = null;
    if (move) this.lingering = move.endsTrick;
    const locating = this.wantsWhereabouts && "legal" in state;
    this.set({ refused: null, hint: null, whereabouts: locating ? this.whereabouts : null });
    if (locating) this.ask("whereabouts");
    if (this.away) return;
    narrate(this.seating, fresh ? null : before, state, move);
    if (move && !this.recalled) animatePlay(this.seating.place(move.seat));
    if (!fresh && before.stage === "shuffle" && state.position) animateDeal(this.seating, state.receivers);
  }

  #plan() {
    const beat = Number($("speed").value);
    const { stage, position, shuffles, sheet } = this.state;
    const { request, stalled } = this.table;
    const later = (delay, act) => {
      const timer = setTimeout(act, delay);
      this.#cancel = () => clearTimeout(timer);
    };
    const send = (beats, route) => later(beats * beat, () => this.table.send(route));
    if (request?.route === "step" && !this.thinkingLong) {
      later(LONG_THOUGHT, () => this.set({ thinkingLong: true }));
    }
    if (request || stalled || this.recalled) return;
    if (this.lingering && (!this.paused || stage === "over")) return this.#collect(1.5 * beat);
    if (this.paused) return;
    if (this.computerToMove) return send(position.hands.flat().length === this.state.receivers.length ? 1.6 : 1, "step");
    // Four computers carry on by themselves, once the first deal has been dealt for them.
    if (this.seating.isHuman(0) || sheet.length === 0 || position?.match_over) return;
    if (stage === "shuffle") send(0.5, shuffles < SHUFFLES_BY_COMPUTERS ? "shuffle" : "deal");
    else send(6, "next");
  }

  #collect(delay) {
    const timer = setTimeout(() => this.set({ lingering: false }), delay);
    const callOff = animateCollection(this.seating.place(this.state.position.last_trick.winner), delay);
    this.#cancel = () => (clearTimeout(timer), callOff());
  }
}
