// The server.

import { html, locale, say } from "./page.js";

const SLOW_MS = 400;
const slowSign = html("p", { id: "slow", role: "status", popover: "manual" });
let unanswered = 0, slowTimer = null;

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status; // 0 when there was no answer
  }
}

export function errorText(error) {
  const known = { 0: "offline", 404: "gone", 409: "stale" }[error.status];
  return say(known ?? "refused", { cause: error.message });
}

export const fileErrorText = (error, { name }) =>
  (error.status ? say("bad_file", { name, cause: error.message }) : errorText(error));

function showSlowSign() {
  slowSign.textContent = locale.messages.page?.slow_reply ?? "…"; // the words come from the server too
  document.body.append(slowSign);
  slowSign.showPopover?.(); // nothing else shows above a dialog
}

// With a `body`, which is a file or else is sent as JSON, the request is a POST.
export async function ask(path, query = {}, body) {
  const parameters = new URLSearchParams({ lang: locale.language, ...query });
  const address = new URL(`api/${path}?${parameters}`, import.meta.url);
  const post = body && { method: "POST", body: body instanceof File ? body : JSON.stringify(body) };
  let response, content;
  if (unanswered++ === 0) slowTimer = setTimeout(showSlowSign, SLOW_MS);
  try {
    response = await fetch(address, post);
    content = await response.json();
  } catch (error) {
    throw new ApiError(error.message, response?.status ?? 0);
  } finally {
    if (--unanswered === 0) {
      clearTimeout(slowTimer);
      slowSign.remove();
    }
  }
  if (!response.ok) throw new ApiError(content.error, response.status);
  return content;
}
