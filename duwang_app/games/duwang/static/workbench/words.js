// Rules and figures as text, in the reader's language.

import { locale, say } from "../page.js";
import { characterName } from "../rule_form.js";

const SUITS = { S: "♠", H: "♥", D: "♦", C: "♣" };
const MOST_CHANGES_TOLD = 3;

// Some of the `usual` cards: whole suits, then whole ranks, then the rest one by one.
function cardList(cards, usual) {
  const suitOf = (card) => SUITS[card[0]], rankOf = (card) => card.slice(1);
  const names = [];
  let rest = cards;
  for (const groupOf of [suitOf, rankOf]) {
    const isWhole = (group) => usual.every((card) => groupOf(card) !== group || cards.includes(card));
    const whole = [...new Set(rest.map(groupOf))].filter(isWhole);
    if (whole.length) names.push(say("whole_group", { group: whole.join(" ") }));
    rest = rest.filter((card) => !whole.includes(groupOf(card)));
  }
  if (rest.length) names.push(rest.map((card) => suitOf(card) + rankOf(card)).join(" "));
  return names.join(say("between_cards"));
}

// It accounts for every card, so that no two decks have one name.
function deckName(deck, usualDeck) {
  const kept = deck.split(" "), usual = usualDeck.split(" ");
  const removed = usual.filter((card) => !kept.includes(card));
  return removed.length > kept.length ? say("deck_only", { cards: cardList(kept, usual) })
    : say("deck_less", { cards: cardList(removed, usual) });
}

function setting([name, value]) {
  const shown = typeof value === "boolean" ? say(value ? "on" : "off") : value;
  return say("setting", { label: locale.messages.rule[name], value: shown });
}

function characterText([key, own]) {
  const name = characterName(key), changes = Object.entries(own).map(setting).join(say("between_cards"));
  return changes ? say("character_changes", { name, changes }) : name;
}

// `rules` holds the changes from `defaults`.
export function variantName(rules, defaults) {
  const settings = Object.entries(rules).map(([name, value]) => {
    if (name === "deck") return deckName(value, defaults.deck);
    if (name === "roster") return Object.entries(value).map(characterText).join(say("between_settings"));
    return name === "characters" ? say("versus", { first: characterName(value[0]), second: characterName(value[1]) }) : setting([name, value]);
  });
  return settings.join(say("between_settings")) || say("authors");
}

// A share and a cost are both fractions, and are shown out of 100.
export const scaleOf = (unit) => (unit === "number" ? 1 : 100);

function digits(value, unit) {
  const size = value * scaleOf(unit);
  return size.toFixed(unit === "number" && Math.abs(size) < 10 ? 2 : 1).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
}

export const valueText = ({ value }, unit) => digits(value, unit) + (unit === "share" ? "%" : "");

const inWords = (estimate, unit) => (unit === "points" ? say("points", { value: valueText(estimate, unit) }) : valueText(estimate, unit));

export const intervalText = ({ low, high }, unit) => say("interval", { low: digits(low, unit), high: digits(high, unit) });

// 1 or -1 if the whole interval of a change is above or below 0, and otherwise 0.
export const direction = (change) => (change ? (change.low > 0) - (change.high < 0) : 0);

// Games that stall pull the costs and the first player's win rate towards no effect.
export const isBlurred = (name, unit, stalling) => Boolean(stalling) && (unit === "points" || name === "first_player_win_rate");

export const arrow = (change) => ({ 1: " ▲", 0: "", "-1": " ▼" })[direction(change)];

// The first few clear changes. The server lists the headline figures first.
export function sentence({ figures, control, changes }, units, finished) {
  const clear = Object.keys(changes).filter((name) => direction(changes[name]));
  if (!clear.length) return say(finished ? "no_change" : "no_change_yet");
  const told = clear.slice(0, MOST_CHANGES_TOLD);
  const list = told.map((name) => say(changes[name].value > 0 ? "up" : "down", {
    label: locale.messages.metric[name].replace(/^./, (first) => first.toLowerCase()),
    before: inWords(control[name], units[name]),
    after: inWords(figures[name], units[name]),
  })).join(say("between_settings"));
  const count = clear.length - told.length;
  return say(count ? "changed_more" : "changed", { list, count });
}
