// The last gathered deck of each game, kept in the browser: {"version": 1, "deck": [top, ...]}.

import { notify } from "./notice.js";
import { t } from "./words.js";

const VERSION = 1;
const SUITS = [..."CDHS"];

const keyOf = (game) => `manille-env.deck.${game}`;

// This tab's own, so that two tabs are two games, and a browser without storage keeps its deck.
const decks = {};

export function saveDeck(game, deck) {
  decks[game] = deck;
  try {
    localStorage.setItem(keyOf(game), JSON.stringify({ version: VERSION, deck }));
  } catch {
    // Storage is full or switched off.
  }
}

/** The saved deck, or null if there is none. A damaged one is replaced by a new deck. */
export function loadDeck(game, ranks) {
  if (decks[game]) return decks[game];
  const text = storedText(game);
  if (text === null) return null;
  const cards = SUITS.flatMap((suit) => ranks.map(([rank]) => rank + suit));
  const { version, deck } = parse(text);
  const whole = deck?.length === cards.length && Array.isArray(deck);
  if (version === VERSION && whole && cards.every((card) => deck.includes(card))) return deck;
  if (version > VERSION) {
    notify(t("deck.newer"));
  } else {
    notify(t("deck.damaged"));
    saveDeck(game, cards);
  }
  return null;
}

function storedText(game) {
  try {
    return localStorage.getItem(keyOf(game));
  } catch {
    return null;
  }
}

function parse(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
