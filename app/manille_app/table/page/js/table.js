// This tab's match: what the server last said of it, and the requests that move it on.

import * as api from "./api.js";
import { animateShuffle } from "./hindu.js";
import { dismiss, notifyRefusal } from "./notice.js";
import { loadDeck, saveDeck } from "./saved_deck.js";

export class Table {
  /** The server's last answer. */
  state = null;
  /** The request under way, if any: one at a time. */
  request = null;
  /** After a failure nothing moves by itself, until a request succeeds. */
  stalled = false;

  /** `changed(before)` is called as a request starts, and with the old state as it ends. */
  constructor(offer, changed) {
    this.offer = offer;
    this.changed = changed;
  }

  get path() {
    return `tables/${this.state.id}`;
  }

  /** A new match, in the place of this one. It does not wait for a computer that is thinking. */
  start(rules, players, open) {
    const deck = loadDeck(rules.game, this.offer.ranks[rules.game]);
    const body = { rules, players, open, deck, replaces: this.state?.id };
    const again = () => this.start(rules, players, open);
    return this.#await("start", api.post("tables", body), again);
  }

  restart() {
    const { rules, players, open } = this.state;
    return this.start(rules, players.map((player) => player?.name ?? null), open);
  }

  /** One change. It is dropped if another is under way, unless that only turns the hands over. */
  async send(route, body = {}) {
    const behindShow = this.request?.route === "show";
    if (behindShow) await this.request.done;
    if (this.request || (behindShow && this.stalled)) return;
    const answer = api.post(`${this.path}/${route}`, { change: this.state.change, ...body });
    const shown = async (state) => (await animateShuffle(state.packets), state);
    return this.#await(route, route === "shuffle" ? answer.then(shown) : answer);
  }

  async showAllHands(open) {
    while (this.request) await this.request.done;
    await this.send("show", { open });
  }

  refresh() {
    return this.#await("refresh", api.get(this.path));
  }

  close() {
    if (this.state) api.remove(this.path);
  }

  #await(route, answer, again = () => this.refresh()) {
    const request = (this.request = { route });
    const settle = (apply) => (result) => {
      if (this.request !== request) return; // a new match has overtaken it
      const before = this.state;
      this.request = null;
      apply(result);
      this.changed(before);
    };
    request.done = answer.then(
      settle((state) => this.#adopt(state)),
      settle((error) => this.#fail(error, again)),
    );
    this.changed(this.state);
    return request.done;
  }

  #adopt(state) {
    if (this.stalled) dismiss();
    [this.state, this.stalled] = [state, false];
    if (state.stage === "over") saveDeck(state.rules.game, state.deck);
  }

  #fail(error, again) {
    this.stalled = true;
    const gone = error.code === "gone";
    notifyRefusal(error, { words: gone ? "new_game" : "try_again", act: gone ? () => this.restart() : again });
  }
}
