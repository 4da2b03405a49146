// The graph of a player's chance to win, with their costliest moves.

import { find, html, say, svg } from "./page.js";

const LEFT = 36, RIGHT = 308, TOP = 12, BOTTOM = 132;

export function drawReview(review, goTo) {
  const chances = [...review.chances, review.result];
  const x = (choice) => LEFT + ((RIGHT - LEFT) * choice) / Math.max(chances.length - 1, 1);
  const y = (chance) => BOTTOM - (BOTTOM - TOP) * chance;
  const visit = (mistake) => () => {
    goTo(review.frames[mistake.choice]);
    find("felt").scrollIntoView({ block: "nearest" });
  };
  const graph = svg("svg", { viewBox: "0 0 320 144", role: "img", "aria-label": say("review") },
    [0, 0.5, 1].flatMap((level) => [
      svg("line", { x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
      svg("text", { class: "level", x: LEFT - 5, y: y(level) + 4 }, `${100 * level}%`)]),
    svg("polyline", { points: chances.map((chance, choice) => `${x(choice)},${y(chance)}`).join(" ") }),
    review.mistakes.map((mistake, place) =>
      svg("g", { class: "mistake", onclick: visit(mistake),
        transform: `translate(${x(mistake.choice)} ${y(chances[mistake.choice])})` },
      svg("circle", { r: 8 }), svg("text", { y: 4 }, String(place + 1)))));
  find("review").replaceChildren(
    html("h2", {}, say("review")), graph, html("p", {}, say("review_note", review)),
    html("p", { class: "unfamiliar" }, review.unfamiliar && say("coach_unfamiliar", review)),
    html("h2", {}, say(review.mistakes.length ? "costliest" : "no_mistakes")),
    html("ol", {}, review.mistakes.map((mistake, place) =>
      html("li", {}, html("button", { onclick: visit(mistake) },
        review.explained[place].map((line) => html("span", {}, line)))))));
}
