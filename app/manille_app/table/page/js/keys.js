// Playing from the keyboard.

import { $ } from "./dom.js";

const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

let typing = false;

const visible = (element) => element.checkVisibility?.() ?? element.offsetParent !== null;

/** Once the focused card or button has gone, a keyboard player goes on at the next thing to do. */
export function keepFocus() {
  const focused = document.activeElement;
  if (!typing || (focused !== document.body && !focused.disabled && visible(focused))) return;
  [...document.querySelectorAll("[data-first]")].find(visible)?.focus();
}

function moveAmongChoices(by) {
  const choices = [...document.querySelectorAll("#felt button:enabled")];
  const open = choices.filter((choice) => choice.matches(".legal, .call"));
  const ring = open.length ? open : choices;
  const at = ring.indexOf(document.activeElement);
  ring.at(at < 0 ? Math.min(by, 0) : (at + by) % ring.length)?.focus();
}

export function listenToKeys(review) {
  addEventListener("pointerdown", () => (typing = false));
  addEventListener("keydown", (event) => {
    typing = true;
    const { key, target } = event;
    if (event.repeat && key === "Enter") event.preventDefault(); // held down, it would play on
    const elsewhere = target.matches("select, input:not([type=checkbox])") || target.closest("dialog");
    if (event.ctrlKey || event.metaKey || event.altKey || elsewhere) return;
    if (key in ARROWS) {
      event.preventDefault();
      if (review.deals) review.goTo(review.at + ARROWS[key]);
      else moveAmongChoices(ARROWS[key]);
    } else if (review.deals) {
      if (key === "Escape") review.close();
    } else if (/^[a-z]$/i.test(key) && !$("controls").hidden) {
      $("controls").querySelector(`[aria-keyshortcuts="${key.toLowerCase()}"]`)?.click();
    }
  });
}
