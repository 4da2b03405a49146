// The person's unfinished games, which the form for a new game offers.

import { ask } from "./api.js";
import { find, html, remembered, say } from "./page.js";

const MOST_SENT = 200; // ids, which fill a request
let left = null; // the game that they have already agreed to leave

// A server on a network tells a browser only of the games that it names.
const ownGames = () => remembered("game")?.split(" ") ?? [];
const unfinished = () => ask("unfinished", {}, ownGames().slice(0, MOST_SENT));

export function noteGame(id) {
  left = null;
  remembered("game", [...new Set([id, ...ownGames()])].join(" "));
}

// Asks, if the game on the table or else the one last played is not over.
export async function mayLeave(onTable) {
  const id = onTable && !onTable.ending ? onTable.id : (await unfinished()).find((each) => each.latest)?.game;
  if (id && id !== left && !confirm(say("leave_sure"))) return false;
  left = id;
  return true;
}

// `open` is called with the id of a game that is picked.
export async function offerUnfinished(open) {
  const games = await unfinished();
  find("offer").hidden = games.length === 0;
  find("offer").replaceChildren(...games.map(({ game, text, latest }) => html("li", {}, html("p", {}, text),
    html("button", { type: "button", id: latest && "continue", class: latest && "primary", onclick: () => open(game) }, say("continue")))));
}
