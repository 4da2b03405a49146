// How to play. The server writes it for the rules in question.

import { ask } from "./api.js";
import { find, html } from "./page.js";

// With a `seat`, it has that seat's own numbers.
export async function openHelp(rules, seat = null) {
  const topics = await ask("help", seat === null ? {} : { viewer: seat }, rules);
  find("topics").replaceChildren(...topics.flatMap(({ title, paragraphs }) =>
    [html("h3", {}, title), ...paragraphs.map((text) => html("p", {}, text))]));
  if (!find("help").open) find("help").showModal();
}
