// Each figure as a small plot: its interval under these rules, above that under the author's.

import { find, html, locale, say, svg } from "../page.js";
import { arrow, intervalText, isBlurred, scaleOf, valueText } from "./words.js";

const HEIGHTS = { ours: 10, authors: 30 }, AXIS = 40;
const LABELS = { ours: "these", authors: "authors" };

// Round ticks that cover the intervals. The axis does not shrink with them, or they would seem not to.
function ticksFor(estimates, unit) {
  const scale = scaleOf(unit), least = unit === "number" ? 0.1 : 5;
  const ends = estimates.flatMap(({ value, low, high }) => [low, high, 0.7 * value, 1.3 * value]).map((end) => end * scale);
  const most = { share: 100, points: 50, number: Infinity }[unit];
  const low = Math.max(Math.min(...ends), -most), high = Math.min(Math.max(...ends, low + least), most);
  const power = 10 ** Math.floor(Math.log10((high - low) / 3));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => 3 * each >= high - low) ?? 10 * power;
  const first = Math.floor(low / step), count = Math.ceil(high / step) - first + 1;
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(6)));
}

// The sides differ in shape as well as in colour.
const mark = (side, x, y) => (side === "ours" ? svg("circle", { cx: x, cy: y, r: 4 })
  : svg("rect", { x, y, width: 8, height: 8, transform: "translate(-4 -4)" }));

function plot(sides, unit) {
  const measured = sides.filter(([, estimate]) => estimate);
  if (!measured.length) return svg("svg", { "aria-hidden": "true" });
  const ticks = ticksFor(measured.map(([, estimate]) => estimate), unit);
  const place = (size) => `${(100 * (size - ticks[0])) / (ticks.at(-1) - ticks[0])}%`;
  const x = (value) => place(value * scaleOf(unit));
  return svg("svg", { "aria-hidden": "true" },
    ticks.flatMap((tick) => [svg("line", { class: "tick", x1: place(tick), x2: place(tick), y1: 0, y2: AXIS }),
      svg("text", { x: place(tick), y: AXIS + 13 }, `${tick}${unit === "share" ? "%" : ""}`)]),
    measured.map(([side, { value, low, high }]) => svg("g", { class: side },
      svg("line", { x1: x(low), x2: x(high), y1: HEIGHTS[side], y2: HEIGHTS[side] }), mark(side, x(value), HEIGHTS[side]))));
}

function values(side, estimate, unit) {
  const text = estimate ? [valueText(estimate, unit), " ",
    html("small", {}, `(${intervalText(estimate, unit)})`)] : say(estimate === null ? "never" : "waiting");
  return html("span", { class: side }, html("span", { class: "unseen" }, `${say(LABELS[side])}: `), text);
}

// `isVariant` is false for the author's rules, which have nothing to stand beside.
export function drawPlots({ figures = {}, control = {}, changes = {}, moving = [], stalling }, units, isVariant) {
  const shown = Object.entries({ ours: figures, authors: control }).slice(isVariant ? 0 : 1);
  find("key").replaceChildren(...shown.map(([side]) => html("span", {},
    svg("svg", { class: side, "aria-hidden": "true" }, mark(side, "50%", "50%")), say(LABELS[side]))), " ", say("key"));
  find("plots").replaceChildren(...Object.entries(units).map(([name, unit]) => {
    const sides = shown.map(([side, found]) => [side, found[name]]);
    const notes = [locale.messages.metric_help[name], moving.includes(name) && ` (${say("moving")})`];
    return html("li", { "data-metric": name },
      html("div", { class: "name" }, html("strong", {}, locale.messages.metric[name], arrow(changes[name])), " ", html("small", {}, notes), " ",
        isBlurred(name, unit, stalling) && html("mark", {}, say("tag_stalling"))),
      plot(sides, unit),
      html("div", { class: "values" }, !isVariant && html("span", {}, "\u00a0"), sides.map(([side, estimate]) => values(side, estimate, unit))));
  }));
}
