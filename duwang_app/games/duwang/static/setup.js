// The form for a new game.

import { errorText } from "./api.js";
import { openHelp } from "./help.js";
import { find, html, locale, remembered, say } from "./page.js";
import { reveal, RuleForm, showError, typed } from "./rule_form.js";

const AGENT_FIELDS = ["opponent", "first", "second"];
const REMEMBERED_FIELDS = ["mode", "seat", ...AGENT_FIELDS]; // not the seed, which would repeat the game
const form = find("setup").querySelector("form");
const field = (name) => form.elements.namedItem(name);
let ruleForm, usualRules, preset;

function refresh() {
  for (const node of form.querySelectorAll("[data-mode]")) node.hidden = node.dataset.mode !== field("mode").value;
  const count = Object.keys(ruleForm.edits).length;
  find("rules-summary").textContent = say(count ? "rules_changed" : "rules", { count });
}

function remember(rules) {
  const fields = Object.fromEntries(REMEMBERED_FIELDS.map((name) => [name, field(name).value]));
  remembered("form", JSON.stringify({ preset, fields, rules }));
}

// What was chosen under other options of the command line gives way to today's options.
function recall() {
  try {
    const last = JSON.parse(remembered("form"));
    if (last?.preset !== preset) return;
    ruleForm.fill(last.rules);
    for (const name of REMEMBERED_FIELDS) {
      const value = last.fields[name];
      if ([...field(name).options].some((option) => option.value === value)) field(name).value = value;
    }
  } catch {
    // Damaged storage leaves the presets.
  }
}

// The request for the game, or null if the form shows an error.
async function newGame() {
  const seed = typed(field("seed")), seedFits = /^\d{0,18}$/.test(seed);
  showError(field("seed"), seedFits ? "" : say("bad_seed"));
  const changes = await ruleForm.check();
  if (!seedFits) reveal(field("seed"));
  if (!changes || !seedFits) return null;
  const agents = field("mode").value === "watch" ? ["first", "second"] : ["opponent"];
  return {
    agents: agents.map((name) => field(name).value),
    seat: field("seat").value === "" ? null : Number(field("seat").value),
    seed: seed.replace(/^0+(?=.)/, "") || null, // as text, since it may be large
    rules: { ...usualRules, ...changes },
  };
}

async function explainingErrors(work) {
  find("setup-error").textContent = "";
  try {
    await work();
  } catch (error) {
    find("setup-error").textContent = errorText(error);
  }
}

// The help for the rules in the form, or else their errors.
export const helpForForm = () => explainingErrors(async () => {
  if (!find("setup").open) openSetup();
  const changes = await ruleForm.check();
  if (changes) await openHelp(changes);
});

// `begin` starts the game that it is given, and says whether it did.
export function prepareSetup(setup, begin) {
  for (const name of AGENT_FIELDS) {
    field(name).replaceChildren(...setup.agents.map((value) => html("option", { value })));
  }
  field("second").value = "champion";
  field("seat").value = setup.seat ?? "";
  field("seed").value = setup.seed ?? "";
  usualRules = setup.rule_form.defaults;
  ruleForm = new RuleForm(find("rules"), setup.rule_form, find("characters"));
  ruleForm.fill(setup.rules);
  preset = JSON.stringify([setup.agents[0], setup.seat, ruleForm.edits]);
  recall();
  translateSetup();
  form.addEventListener("input", refresh);
  field("seed").addEventListener("input", () => showError(field("seed")));
  find("setup-close").addEventListener("click", () => find("setup").close());
  find("setup-help").addEventListener("click", helpForForm);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await explainingErrors(async () => {
      const request = await newGame();
      if (request && await begin(request)) remember(request.rules);
    });
    form.ariaBusy = null;
  });
}

export function translateSetup() {
  ruleForm.translate();
  for (const option of AGENT_FIELDS.flatMap((name) => [...field(name).options])) {
    const { value } = option, { agent } = locale.messages;
    option.textContent = Object.hasOwn(agent, value) ? `${value}: ${agent[value]}` : value;
  }
  field("seed").placeholder = say("seed_hint");
  if (field("seed").getAttribute("aria-invalid") === "true") showError(field("seed"), say("bad_seed"));
  find("setup-error").textContent = "";
  refresh();
}

// `rules`, if given, is the JSON of some changes to the usual rules, as an address has it.
export function openSetup(rules) {
  if (!find("setup").open) find("setup").showModal();
  if (rules === undefined) return;
  try {
    ruleForm.fill(JSON.parse(decodeURIComponent(rules)));
    find("setup-error").textContent = "";
  } catch {
    find("setup-error").textContent = say("bad_address");
  }
  refresh();
}
