// Drawing one frame of the game, and the player's options.

import { drawCard, drawJoker } from "./cards.js";
import { find, html, percent, say, locale } from "./page.js";
import { characterName } from "./rule_form.js";

const CARD_KEYS = "1234567890";
const MOVE_KEYS = { pass: "P", stance: "S", mulligan: "M" };

function drawSide(node, game, frame, player) {
  const hp = frame.hp[player], most = game.full_hp[player], inStance = frame.stance === player;
  node.classList.toggle("owner", frame.owner === player);
  node.replaceChildren(
    html("div", { class: inStance ? "joker sideways" : "joker" }, drawJoker(player, frame.rage[player])),
    html("div", { class: "standing" },
      html("div", { class: "name" },
        html("strong", {}, game.names[player]),
        game.rules.characters && html("span", { class: "badge character" }, characterName(game.rules.characters[player])),
        frame.rage[player] && html("span", { class: "badge rage" }, say("rage")),
        inStance && html("span", { class: "badge stance" }, say("stance"))),
      html("progress", { max: most, value: hp, class: frame.rage[player] && "low", "aria-hidden": "true" })),
    html("div", { class: "hp" }, html("strong", {}, String(hp)), ` / ${most} ${say("hp")}`));
}

function drawPlayed(game, played, near) {
  const { role, mark } = locale.messages;
  const result = played.mark ? mark[played.mark] : played.damage != null && `−${played.damage}`;
  const classes = ["played", played.player === near ? "near" : "far", played.mark && "void",
    played.face_down && "laid"];
  return html("figure", { class: classes.filter(Boolean).join(" ") },
    drawCard(played.card),
    result && html("span", { class: played.mark ? "result" : "result damage" }, result),
    html("figcaption", {}, html("span", { class: "who" }, game.names[played.player]),
      played.face_down ? say("face_down") : role[played.role]));
}

function optionButton(option, key, advice, choose, ...content) {
  const odds = advice?.probabilities[option.move];
  return html("button",
    { class: "option", "data-move": option.move, "data-key": key, "aria-keyshortcuts": key,
      onclick: () => choose(option.move) },
    ...content,
    html("span", { class: "does" }, option.does),
    key && html("kbd", { "aria-hidden": "true" }, key),
    odds !== undefined && html("span", { class: "odds" }, percent(odds)));
}

function drawHand(node, cards, prompt, advice, choose) {
  const options = new Map(prompt?.options.map((option) => [option.move, option]));
  let marked = 0;
  node.setAttribute("aria-label", `${say("hand")}: ${cards.length}`);
  node.setAttribute("role", "group");
  node.replaceChildren(...cards.map((card) => options.has(card)
    ? optionButton(options.get(card), CARD_KEYS[marked++], advice, choose, drawCard(card))
    : html("div", { class: prompt ? "idle unplayable" : "idle" }, drawCard(card))));
}

const scrollLogToEnd = () => (find("log").scrollTop = find("log").scrollHeight);
new ResizeObserver(scrollLogToEnd).observe(find("log")); // the review takes some of its room

function drawLog(frames, closing) {
  const log = find("log");
  for (const line of log.querySelectorAll(".closing")) line.remove();
  while (log.children.length > frames.length) log.lastChild.remove();
  for (const frame of frames.slice(log.children.length)) {
    log.append(html("li", { class: frame.kind === "turn" && "turn" }, frame.line));
  }
  log.append(...closing.map((line) => html("li", { class: "closing" }, line)));
  scrollLogToEnd();
}

export function drawFrame(game, shown, prompt, advice, choose) {
  const frame = game.frames[shown], near = game.viewer === "referee" ? game.seat ?? 0 : game.viewer;
  find("game-title").textContent = game.title ?? "";
  find("unfamiliar").textContent = game.unfamiliar;
  drawSide(find("far-side"), game, frame, 1 - near);
  drawSide(find("near-side"), game, frame, near);
  drawHand(find("far-hand"), frame.hands[1 - near]);
  drawHand(find("near-hand"), frame.hands[near], prompt, advice, choose);
  find("piles").replaceChildren(
    html("strong", {}, frame.turn ? say("turn", frame) : ""),
    html("span", {}, `${say("pile")} ${frame.pile}`),
    html("span", {}, `${say("discards")} ${frame.discards}`),
    html("em", {}, frame.played_last_turn && frame.played.length ? `${say("last_turn")} →` : ""));
  const played = find("played");
  played.classList.toggle("old", frame.played_last_turn);
  played.replaceChildren(...frame.played.map((each) => drawPlayed(game, each, near)));
  played.scrollLeft = played.scrollWidth;
  // The loser still draws for the last blow, but the blow is the news.
  const atEnd = shown === game.frames.length - 1;
  const lastBlow = atEnd && game.frames.find((each) => each.hp.includes(0));
  find("latest").textContent = (lastBlow || frame).line;
  find("other-moves").replaceChildren(...(prompt?.options ?? [])
    .filter((option) => option.move in MOVE_KEYS)
    .map((option) =>
      optionButton(option, MOVE_KEYS[option.move], advice, choose, html("strong", {}, option.name))));
  drawLog(game.frames.slice(0, shown + 1), atEnd ? game.closing : []);
}
