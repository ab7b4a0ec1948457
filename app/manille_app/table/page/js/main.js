// Starts the page, and connects its fixed buttons.

import * as api from "./api.js";
import { $, once } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { dismiss, notify, notifyRefusal } from "./notice.js";
import { Play } from "./play.js";
import { Review } from "./review.js";
import { openRules } from "./rules_page.js";
import { openSetup } from "./setup.js";
import { preferredLanguage, speak, t } from "./words.js";

function connect(offer) {
  const review = new Review(offer, (away) => play.set({ away }));
  const play = new Play(offer, (index) => review.openMatch(play.table, index));
  const rules = () => play.state?.rules ?? offer.rules;
  const players = () => play.state?.players.map((player) => player?.name ?? null) ?? offer.players;
  const start = (...choice) => {
    dismiss();
    review.close();
    play.table.start(...choice, $("show-all").checked);
  };

  $("new-game").onclick = once(() => start(rules(), players()));
  $("open-setup").onclick = () => openSetup(offer, rules(), players(), start);
  $("open-rules").onclick = () => openRules(offer, review.deals ? review.deal.rules : rules());
  $("open-record").onclick = () => $("record-file").click();
  $("record-file").onchange = async ({ target }) => {
    if (target.files.length) await review.openFile(target.files[0]);
    target.value = "";
  };
  $("language").onchange = async ({ target }) => {
    await speak(target.value).catch(() => notify(t("error.lost")));
    history.replaceState(null, "", `?lang=${target.value}`);
    play.set({});
    review.draw();
  };

  $("pause").onclick = () => play.togglePause();
  $("step").onclick = () => play.step();
  $("last-hand").onclick = once(() => play.toggleLastHand());
  $("hint").onclick = () => play.hint || play.ask("hint");
  $("where").onclick = () => play.toggleWhereabouts();
  $("show-all").onchange = ({ target }) => play.table.showAllHands(target.checked);
  $("speed").onchange = () => play.set({});

  listenToKeys(review);
  addEventListener("pagehide", (event) => event.persisted || play.table.close());
  $("show-all").checked = true; // a browser may restore it on a reload
  start(offer.rules, offer.players);
}

$("language").value = preferredLanguage();
await speak($("language").value);
await api.get("offer").then(connect, (error) =>
  notifyRefusal(error, { words: "try_again", act: () => location.reload() }));
