// Submits any <form data-method="..."> as JSON, then follows the response's redirect_url or shows
// its error. data-confirm asks for confirmation, and data-clears-drafts discards the tab's drafts.

import { sendRequest } from "../http.js";

/** Shows `message` in the form's error element. An empty message hides the element. */
export function setFormError(form, message = "") {
  const element = form.querySelector(".error");
  element.textContent = message;
  element.hidden = !message;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const { method, confirm: confirmation, clearsDrafts } = form.dataset;
  if (!method) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (confirmation && !confirm(confirmation))) return;
  const headers = { "content-type": "application/json" };
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  form.ariaBusy = "true";
  try {
    const response = await sendRequest(form.action, { method, headers, body });
    const { redirect_url: redirectUrl } = await response.json();
    if (clearsDrafts !== undefined) sessionStorage.clear();
    if (redirectUrl) location.assign(redirectUrl);
  } catch (error) {
    setFormError(form, error.message);
  } finally {
    form.ariaBusy = "false";
  }
});
