// The server.

import { speech } from "./page.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status; // 0 when there was no answer
  }
}

export async function ask(path, query = {}, body) {
  const parameters = new URLSearchParams({ lang: speech.language, ...query });
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let response, content;
  try {
    response = await fetch(`api/${path}?${parameters}`, body && { ...post, body: JSON.stringify(body) });
    content = await response.json();
  } catch (error) {
    throw new Refusal(error.message, response?.status ?? 0);
  }
  if (!response.ok) throw new Refusal(content.error, response.status);
  return content;
}
