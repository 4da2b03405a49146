// The workbench: what is shown of the server's state, and what each control does.

import { ask, errorText } from "../api.js";
import { find, html, locale, remembered, say, setLanguage } from "../page.js";
import { reveal, RuleForm, showError, tableAddress } from "../rule_form.js";
import { matchupTable } from "./matchups.js";
import { drawPlots } from "./plots.js";
import { Tried } from "./tried.js";
import { sentence, variantName } from "./words.js";

const TYPING_MS = 300, ESTIMATE_POLL_MS = 200, CONFIRM_POLL_MS = 1000, IDLE_POLL_MS = 3000;
const [setup, bench] = await Promise.all([ask("setup"), ask("workbench")]);
const { defaults } = setup.rule_form, { agent, units } = bench;
const words = Object.fromEntries(Object.entries(setup.words)
  .map(([language, texts]) => [language, { ...texts, ...bench.words[language] }]));
const preferred = navigator.language.startsWith("zh") ? "zh" : "en";
setLanguage(setup.language ?? remembered("language") ?? preferred, words);

const form = new RuleForm(find("rules"), setup.rule_form);
const tried = new Tried(bench, defaults, (rules) => {
  setRules(rules);
  find("variant-name").focus();
});
let state = null; // the server's latest answer, for the last valid rules
let wantedExample = null; // a kind of game, to open once the server has it
let editing = false; // whether a field has been typed in, and not yet left
let halfTyped = false; // whether `state` is for rules that were read while editing
let invalid = false, offline = false, typing = null, polling = null, queue = Promise.resolve();

// Screen readers would repeat a text that is set again.
function setText(id, text) {
  if (find(id).textContent !== text) find(id).textContent = text;
}

function notify(text) {
  setText("notice", text);
  find("notice").hidden = !text;
}

// Keeps buttons that have not changed, and so their focus.
function setChildren(id, children) {
  const text = children.map((each) => each.textContent).join("");
  if (find(id).textContent !== text) find(id).replaceChildren(...children);
}

function finding(shown, isVariant, finished) {
  if (invalid) return say("fix_rules");
  if (shown.outside) return say("no_estimate");
  if (state.has_matchups) return say(shown.matchups ? "matchups" : "matchups_working");
  if (!isVariant) return say("unchanged");
  if (!Object.keys(shown.changes ?? {}).length) return say("starting");
  return (shown.stalling ? `(${say("tag_stalling")}) ` : "") + sentence(shown, units, finished);
}

function drawFigures(shown) {
  const { rules, estimate } = state, isVariant = Object.keys(rules).length > 0;
  const finished = shown !== estimate || estimate.status !== "working";
  const told = finding(shown, isVariant, shown !== estimate || estimate.status === "done");
  const { outside } = shown;
  setText("variant-name", variantName(rules, defaults));
  find("sentence").ariaBusy = !finished && !invalid;
  setText("sentence", told);
  setText("glance-text", told);
  setChildren("warnings", [
    outside && html("div", { id: "outside", class: "warning" }, html("p", {}, say("outside", { agent })),
      html("ul", {}, outside.map((reason) => html("li", {}, reason)))),
    shown.stalling && html("div", { class: "warning" }, html("p", {}, say("stalling"))),
  ].filter(Boolean));
  const source = shown !== estimate ? "confirmed" : !finished && !estimate.games ? "starting" : estimate.status;
  const note = shown.matchups && source === "done" ? "matchups_estimated" : source;
  setText("source", outside ? "" : say(note, { agent, error: estimate.error, games: estimate.games?.toLocaleString("en") }));
  find("figures").dataset.source = source;
  find("go-on").hidden = !["stopped", "failed"].includes(source);
  find("estimate-progress").value = shown !== estimate ? 1 : estimate.progress ?? 0;
  find("figures").classList.toggle("matchups", state.has_matchups);
  find("to-matchups").hidden = !rules.characters || Object.keys(rules.roster).length < 2;
  setChildren("matchups", shown.matchups ? [matchupTable(shown.matchups)] : []);
  drawPlots(shown, units, isVariant);
}

function drawConfirmation() {
  const { confirmation, confirmed } = state, working = confirmation?.status === "working";
  const focused = document.activeElement;
  const text = confirmed ? (confirmed.error ? "report_damaged" : "report_folder") : bench.can_confirm ? "confirm_text" : "needs_train";
  setText("confirm-text", say(text, confirmed ?? {}));
  find("confirm").hidden = Boolean(confirmed) || !bench.can_confirm;
  find("confirm").disabled = working; // and stays, so that Stop does not come under the pointer
  find("stop").hidden = find("confirm-progress").hidden = !working;
  find("confirm-progress").value = confirmation?.progress ?? 0;
  find("confirm-status").ariaBusy = working;
  setText("confirm-status", confirmation ? say(`confirm_${confirmation.status}`, {
    name: variantName(confirmation.rules, defaults),
    percent: `${Math.floor(100 * confirmation.progress)}%`,
    error: confirmation.error,
  }) : "");
  find("report").hidden = !confirmed?.findings;
  find("report").href = `../reports/${confirmed?.id}`;
  setChildren("findings", (confirmed?.findings ?? []).map(({ claim, evidence }) => html("li", {}, html("strong", {}, claim), ` ${evidence}`)));
  // Not to the other button, where a second Enter would undo the first.
  if (focused.matches("#confirm, #stop") && (focused.hidden || focused.disabled)) find("confirm-heading").focus();
}

const shownFigures = () => (state.confirmed?.figures ? state.confirmed : state.estimate);

function draw() {
  const shown = shownFigures();
  drawFigures(shown);
  setChildren("examples", Object.entries(locale.messages.example).filter(([kind]) => shown.examples?.includes(kind))
    .map(([kind, title]) => html("button", { "data-kind": kind, onclick: () => openExample(kind) }, title)));
  drawConfirmation();
  tried.note(state, halfTyped);
  find("results").hidden = false;
}

// Requests go one at a time, so that neither the server nor the page takes an old one for the latest.
// The page never stops asking, since the server may be restarted or a report moved at any time.
function inTurn(work) {
  queue = queue.then(work).then(() => {
    if (offline) notify("");
    offline = false;
  }, (error) => {
    offline = error.status === 0;
    notify(errorText(error));
  }).then(() => {
    const wait = offline ? IDLE_POLL_MS : state?.estimate.status === "working" ? ESTIMATE_POLL_MS
      : state?.confirmation?.status === "working" ? CONFIRM_POLL_MS : IDLE_POLL_MS;
    clearTimeout(polling);
    // During a silence the form may have been changed.
    polling = setTimeout(() => inTurn(offline || !state ? measure : poll), wait);
  });
}

async function fetchState(route, rules) {
  let answer = await ask(`workbench/${route}`, {}, { rules });
  if (answer.edition !== bench.edition) { // the server has been upgraded
    location.reload();
    await new Promise(() => {});
  }
  if (answer.estimate.status === "unasked") answer = await ask("workbench/estimate", {}, { rules });
  // A confirmation ends with its server.
  if (["working", "stopped"].includes(state?.confirmation?.status)) answer.confirmation ??= { ...state.confirmation, status: "stopped" };
  return answer;
}

async function update(route, rules = state.rules) {
  state = await fetchState(route, rules);
  draw();
}

const request = (route) => inTurn(() => update(route));

async function poll() {
  const before = JSON.stringify(state);
  state = await fetchState("state", state.rules);
  if (JSON.stringify(state) !== before) draw(); // drawing would clear a selection of text
  const kind = wantedExample, isComing = state.estimate.status === "working" && !shownFigures().examples?.includes(kind);
  if (!kind || isComing) return;
  wantedExample = null;
  await watch("workbench/example", { rules: state.rules, kind });
}

function openExample(kind) {
  wantedExample = kind;
  inTurn(poll);
}

// Unlike the form's own check, this leaves the focus where the typing is.
async function measure() {
  const { edits } = form, wasEditing = editing, { errors, changes } = await ask("rules", {}, edits);
  for (const control of find("rules").querySelectorAll("[name]")) {
    showError(control, errors[control.name]);
    control.closest(".field").classList.toggle("edited", control.name in edits);
  }
  invalid = !changes;
  wantedExample = null;
  if (invalid) return update("state", state?.rules ?? {});
  halfTyped = wasEditing;
  history.replaceState(null, "", new URL(tableAddress(changes)).hash);
  remembered("workbench", JSON.stringify({ preset: setup.rules, rules: changes }));
  await update("estimate", changes);
}

// For a button that acts on the rules as the form has them now, or else leads to the field at fault.
const withRules = (act) => () => inTurn(async () => {
  await measure();
  await (invalid ? reveal(find("rules").querySelector("[aria-invalid=true]")) : act());
});

function setRules(rules) {
  form.fill(rules);
  editing = false;
  inTurn(measure);
}

// The table shows the game, and the browser's Back returns here.
async function watch(route, body) {
  location.assign(`../#${(await ask(route, {}, body)).game}`);
}

// The rules of the last visit, unless the command line now gives others.
function lastRules() {
  try {
    const last = JSON.parse(remembered("workbench"));
    if (JSON.stringify(last.preset) === JSON.stringify(setup.rules)) return last.rules;
  } catch {
    // There was no last visit.
  }
  return setup.rules;
}

function followAddress() {
  const [, rules] = location.hash.match(/^#rules=(.*)/) ?? [];
  try {
    setRules(rules === undefined ? lastRules() : JSON.parse(decodeURIComponent(rules)));
  } catch {
    notify(say("bad_address"));
    setRules(setup.rules);
  }
}

const clicks = {
  language() {
    const language = locale.language === "en" ? "zh" : "en";
    remembered("language", language);
    setLanguage(language, words);
    form.translate();
    if (state) request("state");
  },
  play: withRules(() => location.assign(tableAddress(state.rules))),
  watch: withRules(() => watch("games", { agents: [agent, agent], rules: { ...defaults, ...state.rules } })),
  "save-rules": withRules(() => html("a", { href: `data:application/toml,${encodeURIComponent(state.file)}`, download: "rules.toml" }).click()),
  confirm: withRules(() => update("confirm")),
  stop: () => request("stop"),
  "go-on"() {
    find("variant-name").focus();
    request("estimate");
  },
  "to-matchups"() {
    setRules({ ...state.rules, characters: [] });
    find("variant-name").focus();
  },
  "to-rules": () => (find("rules").querySelector(".edited [name]") ?? find("rules-heading")).focus(),
};
for (const [id, act] of Object.entries(clicks)) {
  find(id).addEventListener("click", () => {
    notify("");
    act();
  });
}
for (const button of document.querySelectorAll(".to-figures")) {
  button.addEventListener("click", () => {
    find("variant-name").focus({ preventScroll: true });
    find("figures").scrollIntoView();
  });
}
for (const type of ["input", "change", "focusout"]) {
  find("rules").addEventListener(type, () => {
    if (type !== "input" && !editing) return;
    editing = type === "input";
    notify("");
    clearTimeout(typing);
    typing = setTimeout(() => inTurn(measure), editing ? TYPING_MS : 0);
  });
}
addEventListener("hashchange", followAddress);
find("workbench").hidden = false;
followAddress();
