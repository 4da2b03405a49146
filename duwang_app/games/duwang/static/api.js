// The server.

import { locale } from "./page.js";

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status; // 0 when there was no answer
  }
}

export async function ask(path, query = {}, body) {
  const parameters = new URLSearchParams({ lang: locale.language, ...query });
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  let response, content;
  try {
    response = await fetch(`api/${path}?${parameters}`, body && { ...post, body: JSON.stringify(body) });
    content = await response.json();
  } catch (error) {
    throw new ApiError(error.message, response?.status ?? 0);
  }
  if (!response.ok) throw new ApiError(content.error, response.status);
  return content;
}
