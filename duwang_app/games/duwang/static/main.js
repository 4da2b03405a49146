// The flow of a game: what is shown, and what each control does.

import { ask } from "./api.js";
import { openHelp, prepareSetup, translateSetup } from "./dialogs.js";
import { find, html, percent, remembered, say, setLanguage, locale } from "./page.js";
import { drawReview } from "./review.js";
import { drawFrame } from "./table.js";

const BRIEF = new Set(["start", "draw", "discard", "attack", "potion_begun", "stance_cost"]);
const setup = await ask("setup");
let game = null; // the server's latest state, with all the frames so far
let shown = 0, timer = null, waiting = false, stepping = false;
let coaching = false, advice = null;

const path = (part = "") => `games/${encodeURIComponent(game.id)}${part}`;
const atEnd = () => shown === game.frames.length - 1;
const asked = () => (atEnd() && !waiting ? game.prompt : null);

function notify(text) {
  find("notice").textContent = text;
  find("notice").hidden = !text;
}

function showError(error) {
  notify({ 0: say("offline"), 404: say("gone"), 409: say("stale") }[error.status] ?? error.message);
}

function promptContent() {
  const prompt = asked();
  if (prompt) {
    const chance = advice && percent(advice.chance);
    return [html("h2", {}, prompt.title), html("p", {}, prompt.text),
      advice && html("p", { id: "advice" }, say("coach_says", { ...advice, chance }))];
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
  for (const id of ["stepper", "save"]) find(id).hidden = !stepping;
  for (const id of ["coach", "resign"]) find(id).hidden = stepping;
  find("review").hidden = !stepping || game.seat === null;
  find("coach").setAttribute("aria-pressed", coaching);
  find("save").href = `api/${path("/record")}`;
  find("run").textContent = say(timer === null ? "run" : "pause");
  Object.assign(find("step"), { max: game.frames.length - 1, value: shown });
  // To the prompt and not to a card, so that a second Enter plays nothing by accident.
  if (hadFocus) find("prompt").focus({ preventScroll: true });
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
  const answer = wanted && await ask(path(wanted));
  if (!answer || game.id !== id || game.at !== at) return;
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

async function send(part, body) {
  if (waiting) return;
  const sentFor = game;
  waiting = true;
  advice = null;
  notify("");
  skip();
  try {
    const state = await ask(path(part), { since: game.frames.length }, body);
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
  find("review").replaceChildren();
  stepping = game.seat === null;
  goTo(fresh || stepping ? 0 : Infinity);
  if (fresh) run();
}

async function resume() {
  const id = location.hash.slice(1) || setup.opening;
  if (id) await openGame(id, false).catch(showError);
  if (!game) find("setup").showModal();
}

function translate(language) {
  setLanguage(language, setup.words);
  translateSetup();
}

async function reload(query) {
  if (game) await load(game.id, query).then(() => goTo(stepping ? shown : Infinity), showError);
}

function switchLanguage() {
  const language = locale.language === "en" ? "zh" : "en";
  remembered("language", language);
  translate(language);
  reload({ viewer: game?.viewer });
}

function toggleCoach() {
  if (stepping) return;
  coaching = !coaching;
  advice = null;
  draw();
  askCoach().catch(showError);
}

const help = () => openHelp(game?.rules ?? setup.rules);
const clicks = {
  "new-game": () => find("setup").showModal(),
  "open-help": help,
  "setup-help": help,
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
addEventListener("hashchange", resume);

addEventListener("keydown", (event) => {
  const elsewhere = document.querySelector("dialog[open]") || event.target.matches("input, select");
  if (!game || elsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.normalize("NFKC").toUpperCase();
  const option = [...document.querySelectorAll(".option")].find((each) => each.dataset.key === key);
  const steps = stepping && { ARROWLEFT: clicks.back, ARROWRIGHT: clicks.forward }[key];
  const skips = key === " " && timer !== null && !event.target.matches("button") && skip;
  const act = steps || (!event.repeat && (skips || { C: toggleCoach, H: help }[key]));
  if (option && !event.repeat) choose(option.dataset.move);
  else if (act) act();
  else return;
  event.preventDefault();
});

const preferred = navigator.language.startsWith("zh") ? "zh" : "en";
find("speed").value = remembered("speed") ?? find("speed").value;
prepareSetup(setup, async (newGame) => openGame((await ask("games", {}, newGame)).game, true));
translate(setup.language ?? remembered("language") ?? preferred);
await resume();
