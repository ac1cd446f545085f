// The lesson page: submitting answers, storing drafts and loading the embedded tools.

import { postJson } from "../http.js";
import { setFormError } from "./forms.js";
import { Notebook } from "./notebook.js";

const { draftOwner, messages: messagesJson } = document.querySelector("#lesson").dataset;
const messages = JSON.parse(messagesJson);
const notebook = new Notebook([...document.querySelectorAll("[data-kind=python]")], messages);

// Session storage survives a reload but not the tab, because students may share a computer.
// Changing the format of the key would discard existing drafts.
const getDraftKey = (form) => `draft ${draftOwner} ${form.action}`;

/** Posts `body` and shows the feedback. Resolves after the server has synced it to disk. */
async function postAndShowFeedback(form, url, body) {
  const result = await (await postJson(url, body)).json();
  form.querySelector(".feedback").innerHTML = result.feedback;
  document.querySelector(`.exercise-nav [href="#${form.id}"]`).dataset.status = result.status;
  return result;
}

async function submitAnswer(form) {
  const isCell = form.dataset.kind === "python";
  if (form.ariaBusy === "true" || (isCell && !notebook.validateBlanks(form))) return;
  const text = form.elements.answer.value;
  setFormError(form);
  form.ariaBusy = "true";
  const result = await postAndShowFeedback(form, form.action, { given: text }).catch((error) => {
    setFormError(form, `${messages.unsaved} ${error.message}`);
  });
  form.ariaBusy = "false";
  if (!result) return;
  if (form.elements.answer.value === text) sessionStorage.removeItem(getDraftKey(form));
  // The code is stored before it runs, so it is not lost if Python fails or never finishes.
  const verdict = isCell && (await notebook.runCell(form, text, result));
  if (!verdict) return;
  const body = { attempt_id: result.attempt_id, is_correct: verdict.isCorrect, note: verdict.note };
  await postAndShowFeedback(form, `${form.action}/verdict`, body).catch((error) => {
    setFormError(form, error.message);
  });
}

for (const form of document.querySelectorAll(".exercise")) {
  const draft = sessionStorage.getItem(getDraftKey(form));
  if (draft !== null) form.elements.answer.value = draft;
  form.addEventListener("input", () => {
    sessionStorage.setItem(getDraftKey(form), form.elements.answer.value);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submitAnswer(form);
  });
}

// An iframe exists only while its tool is open, so a closed tool reveals no result and runs no job.
for (const embed of document.querySelectorAll(".embed")) {
  embed.addEventListener("toggle", () => {
    embed.querySelector("iframe")?.remove();
    if (!embed.open) return;
    const frame = document.createElement("iframe");
    frame.title = embed.querySelector("summary").textContent;
    frame.src = `${embed.dataset.url}&embed=1&lang=${document.documentElement.lang}`;
    embed.append(frame);
  });
}
