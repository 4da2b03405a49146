// The table of which character beats which.

import { html } from "../page.js";
import { characterName } from "../rule_form.js";
import { intervalText, valueText } from "./words.js";

function cell(rate) {
  if (!rate) return html("td", {}, "–");
  const arrow = rate.low > 0.5 ? " ▲" : rate.high < 0.5 ? " ▼" : "";
  return html("td", {}, valueText(rate, "share") + arrow, html("small", {}, intervalText(rate, "share")));
}

// `rates` has a row for each of `names`, with its win rate against each of them.
export const matchupTable = ({ names, rates }) => html("table", {},
  html("tr", {}, html("td"), names.map((name) => html("th", { scope: "col" }, characterName(name)))),
  names.map((name, row) => html("tr", {}, html("th", { scope: "row" }, characterName(name)), rates[row].map(cell))));
