// The table page: corrects how the file is read, and passes the options on to the next page.

import { getFormValues, getQuery, highlightNamedControls, updateUrl, watchForm } from "./forms.js";
import { JobRunner } from "./jobs.js";

const LAYOUT_OPTIONS = ["sheet", "separator", "header"]; // These can change the column numbers.

const readingForm = document.querySelector("#reading-form");
const optionsForm = document.querySelector("#options-form"); // absent if the file is unreadable
const runner = new JobRunner(document.querySelector("#status"));

async function rereadTable(event) {
  event.preventDefault();
  const { id, name } = event.target;
  await runner.run("/table", getFormValues(readingForm), {
    done() {
      sessionStorage.setItem("focusedId", id);
      if (LAYOUT_OPTIONS.includes(name)) history.replaceState(null, "", `?data=${readingForm.elements.data.value}`);
      location.reload();
    },
  });
  highlightNamedControls(readingForm, runner.errorMessage);
}

readingForm.addEventListener("change", rereadTable);
readingForm.addEventListener("submit", rereadTable);
highlightNamedControls(readingForm, runner.errorMessage);

if (optionsForm) {
  watchForm(optionsForm);
  for (const button of optionsForm.querySelectorAll("[data-next-path]")) {
    button.addEventListener("click", () => {
      const { nextPath } = button.dataset;
      updateUrl(optionsForm);
      const query = getQuery();
      query.set("target", optionsForm.elements.target.value);
      if (nextPath === "/dashboard") query.delete("seed"); // There, it seeds the initial weights.
      location.assign(`${nextPath}?${query}`);
    });
  }
}
