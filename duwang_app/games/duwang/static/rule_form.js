// A form for Duwang's rules, for any page of this server. Its styles are in rule_form.css.
//
//   const setup = await ask("setup");
//   setLanguage("en", setup.words);
//   const form = new RuleForm(element, setup.rule_form);
//   const changes = await form.check(); // null if the form now shows errors
//   if (changes) location = tableAddress(changes);

import { ask, fileErrorText } from "./api.js";
import { chooseFile, html, locale, say } from "./page.js";

// The address at which the table opens New game with these changes to the usual rules.
export const tableAddress = (changes) =>
  new URL(`./#rules=${encodeURIComponent(JSON.stringify(changes))}`, import.meta.url).href;

// NFKC reads the full-width digits and letters of a Chinese keyboard as plain ones.
export const typed = (control) => control.value.normalize("NFKC").trim();

// Shows an error beside its control, or with no text clears it.
export function showError(control, text = "") {
  const shown = control.closest(".field").querySelector(".error");
  shown.textContent = text;
  control.setAttribute("aria-invalid", Boolean(text));
}

// Brings a control into view, even from a folded section.
export function reveal(control) {
  for (let node = control; (node = node.parentElement?.closest("details"));) node.open = true;
  control.focus({ preventScroll: true });
  control.closest(".field").scrollIntoView({ block: "center" });
}

// Our own fighters have a name in each language.
export const characterName = (name) => (Object.hasOwn(locale.messages.names, name) ? locale.messages.names[name] : name);

const isTable = (value) => value?.constructor === Object;

// A roster as a rules file has it, one character a line.
const rosterText = (roster) => Object.entries(roster).map(([name, changes]) => {
  const settings = Object.entries(changes).map(([field, value]) => `${field} = ${value}`).join(", ");
  return `${/^[\w-]+$/.test(name) ? name : JSON.stringify(name)} = {${settings && ` ${settings} `}}`;
}).join("\n");

let forms = 0; // keeps the ids of several forms apart

export class RuleForm {
  #node;
  #layout;
  #controls = new Map();
  #seats; // the choice of a character for each

  // Fills `node`, which gets an "input" event at each change. `layout` is `setup.rule_form`.
  // The choice of characters goes in `choice`, if that is given.
  constructor(node, layout, choice = null) {
    this.#node = node;
    this.#layout = layout;
    const prefix = `rules${forms++}`;
    const fileError = html("p", { class: "error", role: "alert" });
    const show = (changes) => {
      this.fill(changes);
      for (const type of ["input", "change"]) node.dispatchEvent(new Event(type, { bubbles: true }));
    };
    const open = (file) => ask("files/rules", {}, file).then(show, (error) => {
      fileError.textContent = fileErrorText(error, file);
    });
    node.addEventListener("input", () => fileError.replaceChildren());
    node.classList.add("rule-form");
    node.replaceChildren(
      html("div", { class: "buttons" },
        html("button", { type: "button", class: "reset", onclick: () => show({}) }),
        html("button", { type: "button", class: "open", onclick: () => chooseFile(open) })),
      fileError,
      ...Object.entries(layout.groups).map(([group, names]) => html("fieldset", {},
        html("legend", { "data-group": group }),
        names.filter((name) => name !== "characters").map((name) => this.#field(name, `${prefix}-${name}`)))));
    this.#seats = [0, 1].map((seat) => this.#seat(`${prefix}-character-${seat}`));
    (choice ?? node.lastChild).append(...this.#seats.map((each) => each.parentElement));
    this.#controls.get("roster").addEventListener("input", () => this.#followRoster().catch(() => {}));
    this.fill({});
    this.translate();
  }

  #field(name, id) {
    const shared = { id, name, "aria-describedby": `${id}-help ${id}-error`, autocomplete: "off" };
    const control = {
      boolean: () => html("input", { ...shared, type: "checkbox" }),
      number: () => html("input", { ...shared, inputmode: "numeric", maxlength: 12 }),
      string: () => html("textarea", { ...shared, rows: 4, spellcheck: "false", maxlength: 600 }),
      object: () => html("textarea", { ...shared, rows: 4, spellcheck: "false" }),
    }[typeof this.#layout.defaults[name]]();
    control.addEventListener("input", () => showError(control));
    this.#controls.set(name, control);
    return html("div", { class: "field" }, html("label", { for: id }), control,
      html("small", { id: `${id}-help` }), html("p", { id: `${id}-error`, class: "error", "aria-live": "polite" }));
  }

  // Both seats have a character, or neither.
  #seat(id) {
    const select = html("select", { id, name: "characters", "aria-describedby": `${id}-error` });
    select.addEventListener("input", () => {
      const other = this.#seats.find((each) => each !== select);
      const unlike = [...other.options].find(({ value }) => value && value !== select.value);
      other.value = select.value && (other.value || (unlike ?? select).value);
      for (const each of this.#seats) showError(each);
      // Our fighters are in the roster for as long as they are chosen.
      const roster = this.#controls.get("roster"), ours = rosterText(this.#layout.fighters);
      if (["", ours].includes(roster.value.trim())) roster.value = select.value && ours;
    });
    html("div", { class: "field" }, html("label", { for: id }), select,
      html("p", { id: `${id}-error`, class: "error", "aria-live": "polite" }));
    return select;
  }

  get #characters() {
    return this.#seats.map(({ value }) => value).filter(Boolean);
  }

  // With no roster, it offers our fighters.
  #offer(roster, chosen) {
    const names = Object.keys(Object.keys(roster).length ? roster : this.#layout.fighters);
    this.#seats.forEach((select, seat) => {
      select.replaceChildren(html("option", { value: "" }, say("no_character")),
        ...names.map((value) => html("option", { value }, characterName(value))));
      select.value = chosen.every((name) => names.includes(name)) ? chosen[seat] ?? "" : "";
      showError(select);
    });
  }

  // Only the server can read the names in a roster that is being typed.
  async #followRoster() {
    const { characters, ...rules } = this.edits;
    const { changes } = await ask("rules", {}, rules);
    if (!changes || rules.roster !== this.edits.roster) return;
    const before = `${this.#characters}`;
    this.#offer(changes.roster ?? {}, changes.roster ? this.#characters : []);
    if (before !== `${this.#characters}`) this.#node.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Call it after `setLanguage`.
  translate() {
    const { rule, rule_help: help, rule_group: groups } = locale.messages;
    this.#node.querySelector(".reset").textContent = say("reset_rules");
    this.#node.querySelector(".open").textContent = say("open_rules");
    for (const legend of this.#node.querySelectorAll("legend")) legend.textContent = groups[legend.dataset.group];
    for (const [name, control] of this.#controls) {
      control.previousSibling.textContent = rule[name];
      control.nextSibling.textContent = help[name];
    }
    this.#seats.forEach((select, seat) => {
      select.previousSibling.textContent = say(`character_${seat}`);
      for (const option of select.options) option.textContent = option.value ? characterName(option.value) : say("no_character");
      select.title = help.characters;
    });
    if (this.#node.querySelector("[aria-invalid=true]")) this.#showErrors().catch(() => {});
  }

  // Shows the usual rules with these changes. Changes that no control can hold throw a TypeError.
  fill(changes) {
    const { defaults } = this.#layout;
    const fits = ([name, value]) => Object.hasOwn(defaults, name)
      && (typeof value === "boolean") === (typeof defaults[name] === "boolean");
    if (!isTable(changes) || !Object.entries(changes).every(fits)) throw new TypeError("not rules");
    const { roster = {}, characters = [] } = changes;
    if (!isTable(roster) || !Object.values(roster).every(isTable) || !Array.isArray(characters)) throw new TypeError("not rules");
    const values = { ...changes, roster: rosterText(roster) };
    this.#offer(roster, Object.keys(roster).length ? characters : []);
    for (const [name, control] of this.#controls) {
      control[control.type === "checkbox" ? "checked" : "value"] = values[name] ?? defaults[name];
      showError(control);
    }
  }

  // The fields that differ from the usual rules, as they were typed.
  get edits() {
    const values = [...this.#controls].map(([name, control]) =>
      [name, control.type === "checkbox" ? control.checked : name === "roster" ? control.value.trim() : typed(control)]);
    values.push(["characters", this.#characters]);
    const usual = { ...this.#layout.defaults, roster: "" };
    return Object.fromEntries(values.filter(([name, value]) => `${value}` !== `${usual[name]}`));
  }

  async #showErrors() {
    const answer = await ask("rules", {}, this.edits);
    for (const [name, control] of this.#controls) showError(control, answer.errors[name]);
    showError(this.#seats[0], answer.errors.characters);
    return answer.changes;
  }

  // The checked changes; or null, with each error at its field and the first of them in view.
  async check() {
    const changes = await this.#showErrors();
    if (!changes) reveal(this.#node.querySelector("[aria-invalid=true]") ?? this.#seats[0]);
    return changes;
  }
}
