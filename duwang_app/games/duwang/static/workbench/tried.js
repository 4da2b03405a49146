// The variants tried, which the browser keeps, each with its figures.

import { find, html, locale, remembered, say } from "../page.js";
import { matchupTable } from "./matchups.js";
import { arrow, intervalText, isBlurred, valueText, variantName } from "./words.js";

const FORMAT = "duwang-tried/1", AUTHORS = "{}";
const keyOf = (rules) => JSON.stringify(rules); // the server always gives the fields in one order

export class Tried {
  #bench;
  #defaults;
  #choose;
  #current = AUTHORS;
  #removed = null; // the variant on show is not listed again once it has been removed
  #outline = null;
  #variants = [];

  // `choose` is called with the rules of a variant that is picked.
  constructor(bench, defaults, choose) {
    this.#bench = bench;
    this.#defaults = defaults;
    this.#choose = choose;
  }

  // Read afresh each time, since another tab may have added to it.
  #read() {
    try {
      const stored = JSON.parse(remembered("tried"));
      if (stored.format !== FORMAT) return;
      const known = ([name, value]) => typeof value === typeof this.#defaults[name];
      // Figures from another version of the code or the agent cannot be compared with today's.
      this.#variants = stored.variants.filter(({ rules }) => Object.entries(rules).every(known))
        .map((each) => (each.edition === this.#bench.edition ? each : { rules: each.rules }));
    } catch {
      // Without storage, or with damaged storage, the list lasts as long as the page.
    }
  }

  #write() {
    this.#variants.sort((one, other) => (keyOf(other.rules) === AUTHORS) - (keyOf(one.rules) === AUTHORS));
    remembered("tried", JSON.stringify({ format: FORMAT, variants: this.#variants }));
  }

  #put(variant) {
    const at = this.#variants.findIndex(({ rules }) => keyOf(rules) === keyOf(variant.rules));
    const earlier = this.#variants[at];
    // Measuring a variant again starts roughly, which must not blur what is known of it.
    const isBetter = earlier?.games > variant.games || (earlier?.provisional === false && variant.provisional);
    if (!variant.confirmed && (earlier?.confirmed || isBetter)) return;
    this.#variants[at < 0 ? this.#variants.length : at] = { ...variant, edition: this.#bench.edition };
  }

  // Lists the variant on show, once its figures are more than a first glimpse.
  // If a value may be `halfTyped`, that is only once it has stood for a whole estimate.
  note({ id, rules, estimate, confirmed, reports }, halfTyped) {
    this.#current = keyOf(rules);
    if (this.#removed !== this.#current) this.#removed = null;
    this.#read();
    const isConfirmed = Boolean(confirmed?.figures), provisional = !isConfirmed && estimate.status !== "done";
    const hasReport = (each) => (each.id === id ? isConfirmed : reports.includes(each.id));
    this.#variants = this.#variants.map((each) => (each.confirmed && !hasReport(each) ? { rules: each.rules } : each));
    const { figures, changes, matchups, games, outside, stalling, rough } = isConfirmed ? confirmed : estimate;
    if (!this.#removed && (!provisional || (!halfTyped && (outside || rough === false)))) {
      this.#put({ id, rules, figures, changes, matchups, games, stalling, provisional, outside: Boolean(outside), confirmed: isConfirmed });
    }
    if (estimate.control_games) {
      this.#put({ rules: {}, figures: estimate.control, games: estimate.control_games, provisional: estimate.status !== "done" });
    }
    this.#write();
    this.draw();
  }

  #remove(key) {
    this.#read();
    this.#variants = this.#variants.filter(({ rules }) => keyOf(rules) !== key);
    if (key === this.#current) this.#removed = key;
    this.#write();
    this.draw();
    find("tried-heading").focus();
  }

  #row({ rules }) {
    const key = keyOf(rules), name = variantName(rules, this.#defaults);
    const remove = { class: "remove", "aria-label": say("remove_variant", { name }), onclick: () => this.#remove(key) };
    return html("li", {}, html("div", { class: "buttons" },
      html("button", { onclick: () => this.#choose(rules) }, name), html("small"),
      key !== AUTHORS && html("button", remove, say("remove"))), html("div"));
  }

  #fill(row, { rules, figures, changes, matchups, games, stalling, provisional, outside, confirmed }) {
    const tag = outside ? "tag_outside" : !figures ? "tag_stale" : confirmed ? "tag_confirmed"
      : provisional ? "tag_provisional" : "tag_estimate";
    row.querySelector("button").ariaCurrent = keyOf(rules) === this.#current;
    row.querySelector("small").textContent = say(tag, { games: games?.toLocaleString("en") });
    if (matchups) return row.lastChild.replaceChildren(matchupTable(matchups));
    const cells = Object.entries(figures ? this.#bench.units : {}).map(([name, unit]) => {
      const found = figures[name];
      return html("div", {}, html("dt", {}, locale.messages.metric[name]), html("dd", {}, found
        ? [valueText(found, unit) + arrow(changes?.[name]), html("small", {}, intervalText(found, unit)),
          isBlurred(name, unit, stalling) && html("mark", {}, say("tag_stalling"))] : "–"));
    });
    row.lastChild.replaceChildren(...(cells.length ? [html("dl", {}, cells)] : []));
  }

  draw() {
    // The buttons are made again only if they change, so that they keep the focus.
    const outline = locale.language + keyOf(this.#variants.map(({ rules }) => rules));
    if (outline !== this.#outline) {
      const buttons = () => [...find("tried").querySelectorAll("button")];
      const focused = buttons().indexOf(document.activeElement);
      find("tried").replaceChildren(...this.#variants.map((each) => this.#row(each)));
      buttons()[focused]?.focus();
      this.#outline = outline;
    }
    this.#variants.forEach((each, at) => this.#fill(find("tried").children[at], each));
  }
}
