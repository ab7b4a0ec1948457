// Choosing the players and the rules of a new match.

import { $, button, clear, draw, h } from "./dom.js";
import { SEATS, Seating } from "./seating.js";
import { t } from "./words.js";

const MANILLE_ONLY = ["join_null", "redouble", "tie_doubles_next", "sweep_bonus"];
const UNDERTRUMP = ["must", "forbidden", "free"];

/** The preset that differs least from these rules, and in how many. */
function nearestPreset({ presets }, rules) {
  const distance = (preset) => Object.keys(rules).filter((key) => preset[key] !== rules[key]).length;
  return Object.entries(presets)
    .filter(([, preset]) => preset.game === rules.game)
    .map(([name, preset]) => ({ name, changes: distance(preset) }))
    .sort((a, b) => a.changes - b.changes)[0];
}

export function drawVariant(offer, rules) {
  const { name, changes } = nearestPreset(offer, rules);
  draw($("variant"), rules, () => [t(`preset.${name}`), changes > 0 && `, ${t("preset.changed")}`]);
}

/** `players` has an agent's name for each seat, or null for the human. */
export function openSetup(offer, rules, players, start) {
  const choice = { preset: nearestPreset(offer, rules).name, rules: { ...rules }, players: [...players] };
  const redraw = () => draw($("setup"), choice, () => form(offer, choice, redraw, start));
  clear($("setup"));
  redraw();
  $("setup").showModal();
}

function select(key, options, value, choose) {
  const onchange = (event) => choose(options[event.target.selectedIndex][0]);
  return h("select", { name: key, "data-key": key, onchange },
    options.map(([name, words]) => h("option", { value: name ?? "", selected: name === value }, words)));
}

function form(offer, choice, redraw, start) {
  const { rules, players } = choice;
  const presets = Object.keys(offer.presets).map((name) => [name, t(`preset.${name}`)]);
  const usePreset = (preset) => {
    Object.assign(choice, { preset, rules: { ...offer.presets[preset] } });
    redraw();
  };
  return h("form", { method: "dialog", onsubmit: () => start(rules, players) },
    h("h2", { id: "setup-title" }, t("setup")),
    h("fieldset", {}, h("legend", {}, t("setup.players")), seats(offer, choice)),
    h("fieldset", {},
      h("legend", {}, t("setup.rules")),
      h("label", {}, t("setup.preset"), select("preset", presets, choice.preset, usePreset)),
      options(rules)),
    h("div.buttons", {},
      h("button.gold", {}, t("setup.start")),
      button("cancel", t("cancel"), () => $("setup").close())));
}

function seats(offer, { rules, players }) {
  const seating = new Seating(rules, players);
  const agents = offer.agents
    .filter(({ games }) => games.includes(rules.game))
    .map(({ name, cheats }) => [name, cheats ? `${name} (${t("cheats")})` : name]);
  return SEATS.map((seat) => {
    const offered = seat === 0 ? [[null, t("you")], ...agents] : agents;
    if (!offered.some(([name]) => name === players[seat])) players[seat] = "basic";
    return h("label", {}, t(`setup.${seating.place(seat)}`),
      select(`seat-${seat}`, offered, players[seat], (name) => (players[seat] = name)));
  });
}

function options(rules) {
  const switches = Object.keys(rules).filter((name) =>
    typeof rules[name] === "boolean" && !(rules.game === "macau" && MANILLE_ONLY.includes(name)));
  const undertrump = UNDERTRUMP.map((name) => [name, t(`undertrump.${name}`)]);
  return [
    h("label", {}, t("option.target"), h("input", {
      name: "target", type: "number", min: 1, max: 10000, required: true, value: rules.target,
      oninput: (event) => (rules.target = event.target.valueAsNumber),
    })),
    h("label", {}, t("option.undertrump"),
      select("undertrump", undertrump, rules.undertrump, (name) => (rules.undertrump = name))),
    switches.map((name) => h("label.switch", {},
      h("input", {
        name, type: "checkbox", checked: rules[name],
        onchange: (event) => (rules[name] = event.target.checked),
      }),
      t(`option.${name}`))),
  ];
}
