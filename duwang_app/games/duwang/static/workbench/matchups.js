// The table of which character beats which.

import { html } from "../page.js";
import { characterName } from "../rule_form.js";
import { intervalText, valueText } from "./words.js";

function cell(rate, own, other, beats) {
  if (!rate) return html("td", {}, "–");
  const wins = (a, b) => beats.some(([winner, loser]) => winner === a && loser === b);
  const arrow = wins(own, other) ? " ▲" : wins(other, own) ? " ▼" : "";
  return html("td", {}, valueText(rate, "share") + arrow, html("small", {}, intervalText(rate, "share")));
}

// `rates` has a row for each of `names`, with its win rate against each of them.
// `beats` has the winner and the loser of each matchup that the lab finds uneven.
export const matchupTable = ({ names, rates, beats }) => html("table", {},
  html("tr", {}, html("td"), names.map((name) => html("th", { scope: "col" }, characterName(name)))),
  names.map((name, row) => html("tr", {}, html("th", { scope: "row" }, characterName(name)),
    rates[row].map((rate, column) => cell(rate, name, names[column], beats)))));
