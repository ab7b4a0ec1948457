// Going through the deals of a record: this match's, or a file's.

import * as api from "./api.js";
import { h } from "./dom.js";
import { dismiss, notify, notifyRefusal } from "./notice.js";
import { drawReview } from "./review_view.js";
import { t } from "./words.js";

const MAX_RECORD = 8 * 1024 * 1024; // the server would refuse more, and perhaps cut the upload off

export class Review {
  /** The record's deals, or null while no review is open. */
  deals = null;
  index = 0;
  /** The server's review of deal `index`. */
  deal = null;
  /** The choice that is about to be made; one past the last is the end of the deal. */
  at = 0;
  #asked = 0;

  /** `shown(open)` is called as a review takes the felt, and as it gives it back. */
  constructor(offer, shown) {
    this.offer = offer;
    this.shown = shown;
  }

  async openMatch(table, index) {
    await this.#load(async () => [await deals(await api.getText(`${table.path}/record`)), index]);
  }

  async openFile(file) {
    if (file.size > MAX_RECORD) return notify(t("error.size"));
    await this.#load(async () => [await deals(file), 0], "record");
  }

  async turnTo(index) {
    await this.#load(async () => [this.deals, index]);
  }

  goTo(at) {
    this.at = Math.max(0, Math.min(at, this.deal.choices.length));
    this.draw();
  }

  draw() {
    if (this.deals) drawReview(this);
  }

  close() {
    this.#asked += 1;
    this.deals = null;
    this.shown(false);
  }

  download(whole) {
    const lines = (whole ? this.deals : [this.deals[this.index]]).map(({ line }) => line);
    const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    h("a", { href, download: whole ? "manille.jsonl" : `manille-deal-${this.index + 1}.jsonl` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async #load(find, blame) {
    const asked = ++this.#asked;
    const slow = setTimeout(() => notify(t("waiting")), 700);
    try {
      const [found, index] = await find();
      const deal = await api.upload("review", found[index].line);
      dismiss();
      if (asked !== this.#asked) return;
      Object.assign(this, { deals: found, index, deal });
      this.shown(true);
      this.goTo(0);
    } catch (error) {
      if (blame && error.code === "request") error.code = blame;
      notifyRefusal(error);
    } finally {
      clearTimeout(slow);
    }
  }
}

const deals = async (content) => (await api.upload("records", content)).deals;
