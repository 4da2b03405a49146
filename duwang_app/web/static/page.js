// Building the page, in the reader's language. Text is only ever added as text.

export const find = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const locale = { language: "en", messages: {} };

export const format = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const say = (key, values = {}) => format(locale.messages.page[key], values);

// Each catalogue has its texts by "section.name".
export function setLanguage(language, catalogues) {
  const messages = {};
  for (const [key, text] of Object.entries(catalogues[language])) {
    const [section, name] = key.split(".");
    (messages[section] ??= {})[name] = text;
  }
  Object.assign(locale, { language, messages });
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  document.title = say("title");
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = say(node.dataset.label);
}

// The second half of a double click would land on whatever the first has put there.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button") || event.target.closest("#stepper")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// Asks for a file, and calls `open` with it.
export function chooseFile(open) {
  const input = html("input", { type: "file", onchange: () => open(input.files[0]) });
  input.click();
}

export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${Math.round(100 * share)}%`;
}

// Some browsers refuse storage, and the table works without it.
export function remembered(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(name, value);
    return localStorage.getItem(name);
  } catch {
    return null;
  }
}
