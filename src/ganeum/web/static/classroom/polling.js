// Updates the teacher's page and the board by polling. Unlike an event stream, polling recovers
// from a suspended laptop or a network failure, and holds none of the browser's six connections.

import { renderFragment } from "../ganeum.js";
import { sendRequest } from "../http.js";

const POLL_INTERVAL_MS = 1000;

const container = document.querySelector("[data-poll-url]");
const errorElement = document.querySelector("#polling-error");
const query = new URLSearchParams({ lang: document.documentElement.lang });
let renderedHtml = "";

async function pollServer() {
  const response = await sendRequest(`${container.dataset.pollUrl}?${query}`);
  const { revision, html } = await response.json();
  query.set("revision", revision);
  if (!html || html === renderedHtml) return;
  const scrollLeft = container.querySelector(".scroll")?.scrollLeft ?? 0;
  renderedHtml = html;
  renderFragment(container, html);
  container.querySelector(".scroll")?.scrollTo(scrollLeft, 0);
}

while (container) {
  errorElement.textContent = await pollServer().then(() => "", (error) => error.message);
  errorElement.hidden = !errorElement.textContent;
  await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
}
