// The plain page, for any game: a view, a log and the legal moves.

import { ask, errorText, fileErrorText } from "./api.js";
import { chooseFile, find, html, locale, remembered, say, setLanguage } from "./page.js";
import { mayLeave, noteGame, offerUnfinished } from "./unfinished.js";

const setup = await ask("setup"), form = find("setup").elements;
let game = null; // the server's latest state
let waiting = false, requests = 0;

const pathOf = (id, part = "") => `games/${encodeURIComponent(id)}${part}`;
const folded = (text) => text.normalize("NFKC").trim().toLowerCase();
const showError = (error) => notify(errorText(error));

function notify(text) {
  Object.assign(find("notice"), { textContent: text, hidden: !text });
}

function block({ text, bold, columns, rows }) {
  if (columns) {
    const cell = (content, at) => html("td", { "data-column": columns[at] }, content);
    return html("table", {}, html("caption", {}, text),
      html("thead", {}, html("tr", {}, columns.map((name) => (name ? html("th", { scope: "col" }, name) : html("td"))))),
      html("tbody", {}, rows.map((row) => html("tr", {}, row.map(cell)))));
  }
  // A board may be wider than the page, and then the keyboard must be able to scroll it.
  return text.includes("\n") ? html("pre", { tabindex: 0 }, text) : html("p", {}, bold ? html("b", {}, text) : text);
}

// Lines that are there already stay, so that a screen reader says only the new ones.
function drawLog(lines) {
  const log = find("log"), old = [...log.children];
  const differs = old.findIndex((line, at) => line.textContent !== lines[at]), kept = differs < 0 ? old.length : differs;
  old.forEach((line, at) => (at < kept ? line.classList.remove("new") : line.remove()));
  for (const line of lines.slice(kept)) {
    const node = log.appendChild(html("p", {}, line));
    node.classList.toggle("heading", line.startsWith("\n"));
    node.classList.toggle("new", kept > 0);
  }
  log.scrollTop = log.scrollHeight;
}

// The options that fit what is typed, with any that it names outright first.
function matches() {
  const typed = find("typed").value.trim(), text = folded(typed), options = game.prompt?.options ?? [];
  const exact = options.find((each) => each.key === text) ?? options.find((each) => each.name === typed)
    ?? options.find((each) => folded(each.name) === text);
  const partial = options.filter((each) => each !== exact && folded(each.name).includes(text));
  return { exact, all: exact ? [exact, ...partial] : partial };
}

function drawOptions() {
  const buttons = matches().all.map(({ move, name, does, key, barred }) =>
    html("button", { type: "button", disabled: barred, "data-move": move, onclick: () => choose(move) },
      key !== name && html("kbd", {}, key), name, does ? html("small", {}, does) : null));
  find("options").replaceChildren(...(buttons.length ? buttons : [html("p", {}, say("no_match"))]));
}

function draw() {
  const over = game.steps !== null, { prompt, ending, seed } = game;
  const lostFocus = find("typing").contains(document.activeElement) && (over || document.activeElement !== find("typed"));
  Object.assign(find("game"), { hidden: false }).dataset.at = game.at;
  find("players").textContent = game.title ?? game.names.join(" · ");
  find("unfamiliar").textContent = game.unfamiliar;
  find("view").replaceChildren(...game.view.map(block));
  find("topics").replaceChildren(...game.help.flatMap(([title, texts]) => [html("h3", {}, title), ...texts.map((each) => html("p", {}, each))]));
  find("choices").hidden = !prompt && !ending;
  find("prompt").replaceChildren(html("h2", { id: ending && "ending" }, prompt?.title ?? ending ?? ""),
    html("p", {}, prompt?.text ?? (seed ? say("seed_was", game) : "")));
  find("typing").hidden = over;
  find("typed").value = "";
  drawOptions();
  drawLog(game.log);
  find("stepper").hidden = !over;
  find("save").href = `api/${pathOf(game.id, "/record")}`;
  Object.assign(find("step"), { max: game.steps, value: game.step ?? game.steps });
  find("viewer").replaceChildren(...[...game.names.entries(), ["referee", say("referee")]]
    .map(([value, name]) => html("option", { value, selected: value === game.viewer }, name)));
  // To the prompt and not to a move, so that a second Enter plays nothing by accident.
  if (lostFocus) find("prompt").focus();
}

// Of several requests at once, only the last is shown.
async function show(id, part = "", query = {}, body = undefined) {
  const number = ++requests, state = await ask(pathOf(id, part), query, body);
  if (number !== requests) return;
  game = { ...state, id, step: query.step };
  draw();
}

async function send(part, body) {
  if (waiting) return;
  waiting = true;
  notify("");
  try {
    await show(game.id, part, { at: game.at }, body);
  } catch (error) {
    showError(error);
    if (error.status === 409) await show(game.id).catch(showError);
  } finally {
    waiting = false;
  }
}

const choose = (move) => send("/moves", { at: game.at, move });

function look(step = find("step").valueAsNumber) {
  find("step").value = step; // which keeps it in range
  show(game.id, "", { step: find("step").valueAsNumber, viewer: find("viewer").value }).catch(showError);
}

async function openGame(id) {
  notify("");
  find("log").replaceChildren();
  await show(id);
  history.replaceState(null, "", `#${id}`);
  if (game.seat !== null) noteGame(id);
  find("setup").hidden = true;
  find(game.prompt ? "prompt" : "first").focus({ preventScroll: true });
}

const offer = () => offerUnfinished((id) => openGame(id).catch(showError)).catch(showError);

async function openSetup() {
  await offer();
  find("setup").hidden = false;
  (find("continue") ?? find("start")).focus();
}

async function begin() {
  const seed = folded(form.seed.value), seat = form.seat.value, opponent = form.opponent.value;
  if (!/^\d{0,18}$/.test(seed)) return notify(say("bad_seed"));
  if (!await mayLeave(game && { id: game.id, ending: game.steps !== null })) return;
  const players = seat === "watch" ? { agents: Array(setup.seats).fill(opponent) } : { agents: [opponent], seat: seat ? Number(seat) : null };
  await openGame((await ask("games", {}, { ...players, seed: seed.replace(/^0+(?=.)/, "") || null })).game);
  form.seed.value = "";
}

async function followAddress() {
  const id = location.hash.slice(1) || setup.opening;
  const error = id && await openGame(id).catch((cause) => cause);
  if (!game) await openSetup();
  if (error) showError(error);
}

function speak(language) {
  setLanguage(language, setup.words);
  document.title = find("name").textContent = say("title") || setup.game;
  form.seed.placeholder = say("seed_hint");
}

const clicks = {
  "new-game": () => (find("setup").hidden || !game ? openSetup() : (find("setup").hidden = true)),
  "open-record": () => chooseFile((file) => ask("files/record", {}, file)
    .then((answer) => openGame(answer.game)).catch((error) => notify(fileErrorText(error, file)))),
  language() {
    speak(locale.language === "en" ? "zh" : "en");
    remembered("language", locale.language);
    notify("");
    if (!find("setup").hidden) offer();
    if (game?.prompt) show(game.id).catch(showError);
    else if (game) look();
  },
  resign: () => confirm(say("resign_sure")) && send("/resign", {}),
  first: () => look(0),
  back: () => look(find("step").valueAsNumber - 1),
  forward: () => look(find("step").valueAsNumber + 1),
  last: () => look(game.steps),
};
for (const [id, act] of Object.entries(clicks)) find(id).addEventListener("click", act);
for (const id of ["step", "viewer"]) find(id).addEventListener("change", () => look());
find("typed").addEventListener("input", drawOptions);
addEventListener("hashchange", followAddress);
addEventListener("submit", (event) => event.preventDefault());
find("setup").addEventListener("submit", () => begin().catch(showError));
find("typing").addEventListener("submit", () => {
  const { exact, all } = matches(), option = exact ?? (find("typed").value.trim() && all.length === 1 && all[0]);
  if (option && !option.barred) choose(option.move);
});
addEventListener("keydown", (event) => {
  if (!game || event.target.matches("input, select, pre") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!game.prompt) ({ ArrowLeft: clicks.back, ArrowRight: clicks.forward })[event.key]?.();
  else if (/^\S$/u.test(event.key)) find("typed").focus(); // the letter then lands there
});

form.opponent.append(...setup.agents.map((name) => html("option", { value: name }, name)));
form.seat.lastElementChild.before(...Array.from({ length: setup.seats }, (_, seat) => html("option", {}, String(seat))));
form.seat.value = setup.seat ?? "";
form.seed.value = setup.seed ?? "";
speak(setup.language ?? remembered("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en"));
await followAddress();
