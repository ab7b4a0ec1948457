// The cards' faces, drawn in a box of 100 by 140.

import { svg } from "./dom.js";

// Each in a box of 20 by 20 around the origin.
const SUITS = {
  C: "M-2.9-1.7A4.7 4.7 0 1 1 2.9-1.7A4.7 4.7 0 1 1 1.1 4.3Q1.4 8.2 4 10H-4Q-1.4 8.2-1.1 4.3A4.7 4.7 0 1 1-2.9-1.7Z",
  D: "M0-10.5Q3.5-4.6 8.2 0Q3.5 4.6 0 10.5Q-3.5 4.6-8.2 0Q-3.5-4.6 0-10.5Z",
  H: "M0 10C-3 5-9.6 1-9.6-4.4C-9.6-10.4-1.6-11.4 0-4.8C1.6-11.4 9.6-10.4 9.6-4.4C9.6 1 3 5 0 10Z",
  S: "M0-10.5C3-5.5 9.2-2.4 9.2 2.4C9.2 7.2 3.2 8.2 1 4.2Q1.4 8.2 4 10H-4Q-1.4 8.2-1 4.2C-3.2 8.2-9.2 7.2-9.2 2.4C-9.2-2.4-3-5.5 0-10.5Z",
};

const pairs = (...rows) => rows.flatMap((y) => [[37, y], [63, y]]);
const middle = (...rows) => rows.map((y) => [50, y]);
const PIPS = {
  5: [...pairs(32, 108), ...middle(70)],
  6: pairs(32, 70, 108),
  7: [...pairs(32, 70, 108), ...middle(51)],
  8: [...pairs(32, 70, 108), ...middle(51, 89)],
  9: [...pairs(28, 56, 84, 112), ...middle(70)],
  10: [...pairs(28, 56, 84, 112), ...middle(42, 98)],
};

// The upper half of each court card, from back to front, as [class, path].
const ROBE = ["robe", "M26 70V65Q29 56 42 54H58Q71 56 74 65V70Z"];
const FACE = ["skin", "M41 33H59V43Q59 53 50 54Q41 53 41 43Z"];
const FEATURES = ["line", "M45 40h2.2M52.8 40h2.2M50 41v4h1.2M47.6 48.4q2.4 1.4 4.8 0"];
const COURTS = {
  K: [
    ["grey", "M38 32H62L65 52H35Z"], ROBE, ["gilt", "M42 54L50 70L58 54L64 56L57 70H43L36 56Z"], FACE,
    ["grey", "M41 44Q45 48 50 46.4Q55 48 59 44Q59 57 50 62Q41 57 41 44Z"], FEATURES,
    ["gilt", "M39 34L36 20L43.5 26L50 17L56.5 26L64 20L61 34Z"],
  ],
  Q: [
    ["hair", "M40 30H60Q67 40 67 57H33Q33 40 40 30Z"], ROBE, ["skin", "M43 52H57L59 56Q50 67 41 56Z"],
    ["gilt", "M41 55Q50 66 59 55L63 56Q50 75 37 56Z"], FACE, FEATURES,
    ["gilt", "M40 34L39 24L45 28L50 21L55 28L61 24L60 34Q50 31 40 34Z"],
  ],
  J: [
    ["hair", "M38 32H62Q66 44 62 49H38Q34 44 38 32Z"], ROBE, ["gilt", "M33 58L39 55L62 70H51Z"],
    ["paper", "M41 52H59L62 57L50 60L38 57Z"], FACE, FEATURES,
    ["gilt", "M54 27Q59 16 70 18Q67 27 57 30Z"], ["robe", "M36 34Q35 24 50 24Q63 24 64 34Z"],
  ],
};

const turned = (...parts) => svg("g", { transform: "rotate(180 50 70)" }, parts);
const twice = (build) => [build(), turned(build())];

function pip(suit, x, y, scale, upright = true) {
  const transform = `translate(${x} ${y}) scale(${scale} ${upright ? scale : -scale})`;
  return svg("path", { d: SUITS[suit], transform });
}

function corner(letter, suit, size) {
  const squeezed = letter.length > 1 && { textLength: 0.95 * size, lengthAdjust: "spacingAndGlyphs" };
  const x = 3 + size / 2;
  return [
    svg("text", { x, y: 3 + 0.92 * size, "font-size": size, ...squeezed }, letter),
    pip(suit, x, 6 + 1.36 * size, size / 30),
  ];
}

function picture(rank, suit) {
  if (rank === "A") return pip(suit, 50, 70, 2.3);
  if (rank in PIPS) return PIPS[rank].map(([x, y]) => pip(suit, x, y, rank > 8 ? 0.8 : 0.86, y <= 70));
  return [
    svg("rect", { class: "frame", x: 26, y: 13, width: 48, height: 114, rx: 3 }),
    twice(() => COURTS[rank].map(([part, d]) => svg("path", { class: part, d }))),
  ];
}

/** A `plain` face has large marks, to be read when it is small or half covered. */
export function face(rank, letter, suit, plain) {
  const parts = plain
    ? [corner(letter, suit, 38), svg("g", { class: "beside" }, pip(suit, 78, 23, 1.35)), pip(suit, 62, 102, 2.5)]
    : [picture(rank, suit), twice(() => corner(letter, suit, 23))];
  return svg("svg", { viewBox: "0 0 100 140", "aria-hidden": true }, parts);
}

export const suitMark = (suit) =>
  svg("svg", { class: `mark suit-${suit}`, viewBox: "-11 -11 22 22", "aria-hidden": true },
    pip(suit, 0, 0, 1));
