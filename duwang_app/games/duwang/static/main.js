// The flow of a game: what is shown, and what each control does.

import { ask, errorText, fileErrorText } from "./api.js";
import { openHelp } from "./help.js";
import { chooseFile, find, html, percent, remembered, say, setLanguage, locale } from "./page.js";
import { drawReview } from "./review.js";
import { helpForForm, openSetup, prepareSetup, translateSetup } from "./setup.js";
import { drawFrame } from "./table.js";
import { mayLeave, noteGame, offerUnfinished } from "./unfinished.js";

const BRIEF = new Set(["start", "draw", "discard", "attack", "potion_begun", "stance_cost"]);
const setup = await ask("setup");
let game = null; // the server's latest state, with all the frames so far
let shown = 0, timer = null, waiting = false, stepping = false;
let coaching = false, advice = null;

const path = (part = "") => `games/${encodeURIComponent(game.id)}${part}`;
const atEnd = () => shown === game.frames.length - 1;
const asked = () => (atEnd() && !waiting ? game.prompt : null);

// The form for a new game covers the page, and so has a place of its own for messages.
function notify(text) {
  const inForm = find("setup").open;
  find("setup-error").textContent = inForm ? text : "";
  find("notice").textContent = text;
  find("notice").hidden = inForm || !text;
}

const showError = (error) => notify(errorText(error));
const focusTable = () => find("prompt").focus({ preventScroll: true });

function promptContent() {
  const prompt = asked();
  if (prompt) {
    const chance = advice && percent(advice.chance);
    return [html("h2", {}, prompt.title), html("p", {}, prompt.text),
      advice && html("p", { id: "advice" }, say("coach_says", { ...advice, chance })),
      advice?.unfamiliar && html("p", { class: "unfamiliar" }, say("coach_unfamiliar", advice))];
  }
  if (game.ending && atEnd()) {
    return [html("h2", { id: "ending" }, game.ending), game.seed && html("p", {}, say("seed_was", game))];
  }
  return stepping || atEnd() ? [] : [html("button", { id: "skip", onclick: skip }, say("skip"))];
}

function draw() {
  stepping ||= Boolean(game.ending) && atEnd();
  const hadFocus = find("felt").contains(document.activeElement) && !stepping;
  find("game").hidden = false;
  find("game").dataset.decision = asked()?.decision ?? "";
  find("game").dataset.at = game.at;
  drawFrame(game, shown, asked(), advice, choose);
  find("prompt").replaceChildren(...promptContent().filter(Boolean));
  find("prompt").classList.toggle("short", stepping);
  for (const id of ["stepper", "save", "view"]) find(id).hidden = !stepping;
  for (const id of ["coach", "resign"]) find(id).hidden = stepping;
  find("review").hidden = !stepping || game.seat === null;
  find("coach").setAttribute("aria-pressed", coaching);
  find("save").href = `api/${path("/record")}`;
  find("run").textContent = say(timer === null ? "run" : "pause");
  Object.assign(find("step"), { max: game.frames.length - 1, value: shown });
  // To the prompt and not to a card, so that a second Enter plays nothing by accident.
  if (hadFocus) focusTable();
  // A small window cannot hold the whole table, and the moves are the part that must be seen.
  if (asked()) find("choices").scrollIntoView({ block: "nearest" });
}

function goTo(frame) {
  clearTimeout(timer);
  timer = null;
  shown = Math.max(0, Math.min(frame, game.frames.length - 1));
  draw();
}

const skip = () => goTo(Infinity);

function run() {
  const pace = Number(find("speed").value) || (stepping ? 100 : 0);
  if (!pace || shown >= game.frames.length - 2) return skip();
  clearTimeout(timer);
  shown += 1;
  timer = setTimeout(run, BRIEF.has(game.frames[shown].kind) ? pace / 2 : pace);
  draw();
}

async function askCoach() {
  const { id, at } = game;
  const wanted = game.ending ? game.seat !== null && "/review" : coaching && "/coach";
  if (!wanted) return;
  const current = () => game.id === id && game.at === at;
  const answer = await ask(path(wanted), { at }).catch((error) => {
    if (error.status !== 409) throw error;
    return current() && !waiting && catchUp();
  });
  if (!answer || !current()) return;
  if (wanted === "/review") return drawReview(answer, goTo);
  advice = coaching ? answer : null;
  if (asked()) draw();
}

async function load(id, query = {}) {
  const state = await ask(`games/${encodeURIComponent(id)}`, query);
  game = { ...state, id };
  advice = null;
  find("log").replaceChildren();
  find("viewer").replaceChildren(...[...game.names.entries(), ["referee", say("both_hands")]]
    .map(([value, name]) => html("option", { value, selected: value === game.viewer }, name)));
  askCoach().catch(showError);
}

// The game may have been played on in another tab.
async function catchUp() {
  const known = game;
  const state = await ask(path(), { since: game.frames.length });
  if (game !== known || waiting || (state.at === known.at && state.ending === known.ending)) return;
  await load(game.id);
  notify(say("caught_up"));
  skip();
}

async function send(part, body) {
  if (waiting) return;
  const sentFor = game;
  waiting = true;
  advice = null;
  notify("");
  skip();
  try {
    const state = await ask(path(part), { since: game.frames.length, at: game.at }, body);
    if (game !== sentFor) return await load(game.id).then(skip);
    game = { ...game, ...state, frames: [...game.frames, ...state.frames] };
    askCoach().catch(showError);
  } catch (error) {
    showError(error);
    if (error.status === 409) await load(game.id).then(skip, showError);
  } finally {
    waiting = false;
    run();
  }
}

const choose = (move) => send("/moves", { at: game.at, move });

async function openGame(id, fresh) {
  notify("");
  await load(id);
  history.replaceState(null, "", `#${id}`);
  if (game.seat !== null) noteGame(id);
  find("review").replaceChildren();
  find("setup").close();
  stepping = game.seat === null;
  goTo(fresh || stepping ? 0 : Infinity);
  focusTable(); // a closed dialog leaves the focus on New game, where Space would open it again
  if (fresh) run();
}

async function begin(request) {
  if (!await mayLeave(game)) return false;
  await openGame((await ask("games", {}, request)).game, true);
  return true;
}

const openRecord = (file) => ask("files/record", {}, file)
  .then((answer) => openGame(answer.game, false))
  .catch((error) => notify(fileErrorText(error, file)));

const offer = () => offerUnfinished((id) => openGame(id, false).catch(showError)).catch(showError);

async function newGameForm(rules) {
  await offer();
  notify("");
  openSetup(rules);
}

async function followAddress() {
  const [, rules] = location.hash.match(/^#rules=(.*)/) ?? [];
  const id = rules === undefined && (location.hash.slice(1) || setup.opening);
  const error = id && await openGame(id, false).catch((cause) => cause);
  if (!game || rules !== undefined) await newGameForm(rules);
  if (error) showError(error);
  else if (rules === undefined && !game) find("continue")?.focus();
}

async function reload(query) {
  if (game) await load(game.id, query).then(() => goTo(stepping ? shown : Infinity), showError);
}

function switchLanguage() {
  const language = locale.language === "en" ? "zh" : "en";
  remembered("language", language);
  setLanguage(language, setup.words);
  translateSetup();
  notify("");
  if (find("setup").open) offer();
  reload({ viewer: game?.viewer });
}

function toggleCoach() {
  if (stepping) return;
  coaching = !coaching;
  advice = null;
  draw();
  askCoach().catch(showError);
}

const help = () => (game ? openHelp(game.rules, game.seat).catch(showError) : helpForForm());
const clicks = {
  "new-game": () => newGameForm(),
  "open-record": () => chooseFile(openRecord),
  "open-help": help,
  language: switchLanguage,
  "setup-language": switchLanguage,
  coach: toggleCoach,
  resign: () => confirm(say("resign_sure")) && send("/resign", {}),
  first: () => goTo(0),
  back: () => goTo(shown - 1),
  forward: () => goTo(shown + 1),
  last: skip,
  run() {
    if (timer !== null) return goTo(shown);
    if (atEnd()) shown = 0;
    run();
  },
};
for (const [id, act] of Object.entries(clicks)) find(id).addEventListener("click", act);
find("step").addEventListener("input", (event) => goTo(Number(event.target.value)));
find("viewer").addEventListener("change", (event) => reload({ viewer: event.target.value }));
find("speed").addEventListener("change", (event) => remembered("speed", event.target.value));
addEventListener("hashchange", followAddress);
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && game && !game.ending && !waiting) catchUp().catch(showError);
});

// While moves are being shown, Space skips them whichever control was clicked last.
function skipsOnSpace(event) {
  if (event.key !== " " || event.target.closest("#stepper")) return false;
  if (timer === null && !waiting && event.target !== find("prompt")) return false;
  event.preventDefault();
  focusTable();
  if (timer !== null) skip();
  return true;
}

addEventListener("keydown", (event) => {
  if (!game || document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (skipsOnSpace(event) || event.target.matches("input, select")) return;
  const key = event.key.normalize("NFKC").toUpperCase();
  const option = [...document.querySelectorAll(".option")].find((each) => each.dataset.key === key);
  const steps = stepping && { ARROWLEFT: clicks.back, ARROWRIGHT: clicks.forward }[key];
  const act = steps || (!event.repeat && { C: toggleCoach, H: help }[key]);
  if (option && !event.repeat) choose(option.dataset.move);
  else if (act) act();
  else return;
  event.preventDefault();
});

const preferred = navigator.language.startsWith("zh") ? "zh" : "en";
find("speed").value = remembered("speed") ?? find("speed").value;
setLanguage(setup.language ?? remembered("language") ?? preferred, setup.words);
prepareSetup(setup, begin);
await followAddress();
