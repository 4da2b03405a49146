// The form for a new game, and the help.

import { cardText } from "./cards.js";
import { find, format, html, say, locale } from "./page.js";

const WHOLE_DECK = 52;
const form = find("setup").querySelector("form");
const field = (name) => form.elements.namedItem(name);

function showMode() {
  for (const label of form.querySelectorAll("[data-mode]")) {
    label.hidden = label.dataset.mode !== field("mode").value;
  }
}

function newGame(rules) {
  const watching = field("mode").value === "watch";
  const value = (name) => (field(name).type === "checkbox" ? field(name).checked : field(name).value);
  // NFKC reads the full-width digits and letters of a Chinese keyboard as plain ones.
  const typed = (name) => value(name).normalize?.("NFKC").trim() ?? value(name);
  return {
    agents: (watching ? ["first", "second"] : ["opponent"]).map(value),
    seat: value("seat") === "" ? null : Number(value("seat")),
    seed: typed("seed").replace(/^0+(?=.)/, "") || null, // as text, since it may be large
    rules: Object.fromEntries(Object.keys(rules).map((name) => [name, typed(name)])),
  };
}

function ruleControl(name, value) {
  if (typeof value === "boolean") return html("input", { name, type: "checkbox", checked: value });
  if (typeof value === "number") return html("input", { name, inputmode: "numeric", value });
  return html("textarea", { name, rows: 4, spellcheck: "false" }, value);
}

export function prepareSetup(setup, begin) {
  for (const name of ["opponent", "first", "second"]) {
    field(name).replaceChildren(...setup.agents.map((agent) => html("option", { value: agent }, agent)));
  }
  field("second").value = "champion";
  field("seat").value = setup.seat ?? "";
  field("seed").value = setup.seed ?? "";
  find("rules").replaceChildren(...Object.entries(setup.rules).map(([name, value]) =>
    html("label", {}, html("span", { "data-rule": name }), ruleControl(name, value))));
  showMode();
  field("mode").addEventListener("change", showMode);
  find("setup-close").addEventListener("click", () => find("setup").close());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    find("start").disabled = true;
    find("setup-error").textContent = "";
    try {
      await begin(newGame(setup.rules));
      find("setup").close();
    } catch (error) {
      find("setup-error").textContent = error.status ? error.message : say("offline");
    } finally {
      find("start").disabled = false;
    }
  });
}

export function translateSetup() {
  for (const node of form.querySelectorAll("[data-rule]")) {
    node.textContent = locale.messages.rule[node.dataset.rule];
  }
  field("seed").placeholder = say("seed_hint");
}

function houseRules(rules) {
  const cards = rules.deck?.split(" ");
  const values = { ...rules, deck: cards?.length < WHOLE_DECK && cards.map(cardText).join(" ") };
  const items = Object.entries(locale.messages.house_rule)
    .filter(([name]) => values[name])
    .map(([, text]) => html("li", {}, format(text, values)));
  return items.length ? [html("h3", {}, say("house_rules")), html("ul", {}, items)] : [];
}

export function openHelp(rules) {
  find("topics").replaceChildren(...houseRules(rules), ...locale.messages.help.flatMap((topic) =>
    [html("h3", {}, topic.title), html("p", {}, format(topic.text, rules))]));
  find("help").showModal();
}
