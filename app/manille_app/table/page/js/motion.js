// Cards on the move: dealt, played and collected.

import { $, stillness } from "./dom.js";

const centreOf = (element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
};

function towards(element, target) {
  const [[x, y], [toX, toY]] = [centreOf(element), centreOf(target)];
  return { translate: `${toX - x}px ${toY - y}px`, opacity: 0 };
}

const AT_REST = { translate: "0 0", opacity: 1 };

/** The cards fly out in the order of the deck: `receivers` has the seat for each. */
export function animateDeal(seating, receivers) {
  if (stillness()) return;
  const hands = [0, 1, 2, 3].map((seat) => [...$(seating.place(seat)).querySelectorAll(".slot")]);
  let delay = 0;
  receivers.forEach((seat, position) => {
    delay += seat === receivers[position - 1] ? 0 : 800 / (seating.clockwise ? 12 : 40);
    const slot = hands[seat].shift();
    slot.animate([towards(slot, $("trick")), AT_REST], { delay, duration: 220, fill: "backwards" });
  });
}

export function animatePlay(place) {
  const card = $("trick").querySelector(`.card.${place}`);
  if (stillness() || !card) return;
  card.animate([towards(card, $(place)), AT_REST], { duration: 220, easing: "ease-out" });
}

/** Sweep the trick to its winner, just before `delay` is over. Returns a way to call that off. */
export function animateCollection(place, delay) {
  const cards = stillness() ? [] : [...$("trick").querySelectorAll(".card")];
  const timing = { delay: delay - 220, duration: 220, easing: "ease-in", fill: "forwards" };
  const flights = cards.map((card) => card.animate([towards(card, $(place))], timing));
  return () => flights.forEach((flight) => flight.cancel());
}
