// The prediction page: predicts a row as it is typed, and whole files.

import { getFormValues, highlightNamedControls, watchForm } from "./forms.js";
import { renderFragment } from "./ganeum.js";
import { JobRunner } from "./jobs.js";
import { acceptUploads } from "./uploads.js";

const rowForm = document.querySelector("#row-form");
const rowPrediction = document.querySelector("#row-prediction");
const explanation = document.querySelector("#explanation");
const readingForm = document.querySelector("#reading-form");
const filePredictions = document.querySelector("#file-predictions");
const rowRunner = new JobRunner(document.querySelector("#row-status"));
const fileRunner = new JobRunner(document.querySelector("#file-status"));
const placeholderHtml = rowPrediction.innerHTML;
const createRenderer = (container) => (html) => renderFragment(container, html);

watchForm(rowForm, (cells) => {
  if (Object.values(cells).some(Boolean)) {
    const handlers = { html: createRenderer(rowPrediction), explanation: createRenderer(explanation) };
    return rowRunner.run(rowForm.action, cells, handlers);
  }
  explanation.replaceChildren();
  rowRunner.reset();
  rowPrediction.innerHTML = placeholderHtml;
});

async function predictFile(event) {
  event?.preventDefault();
  filePredictions.replaceChildren();
  await fileRunner.run(readingForm.action, getFormValues(readingForm), { html: createRenderer(filePredictions) });
  highlightNamedControls(readingForm, fileRunner.errorMessage);
}

acceptUploads(fileRunner, (uploadKey) => {
  readingForm.reset();
  readingForm.elements.data.value = uploadKey;
  readingForm.hidden = false;
  predictFile();
});
readingForm.addEventListener("change", predictFile);
readingForm.addEventListener("submit", predictFile);
