// The home page: uploads a table or a model, and removes stored ones.

import { sendRequest } from "./http.js";
import { JobRunner } from "./jobs.js";
import { acceptUploads } from "./uploads.js";

const runner = new JobRunner(document.querySelector("#status"));

acceptUploads(runner, (uploadKey, file) => {
  const openModel = (modelKey) => location.assign(`/predict?model=${modelKey}`);
  if (/\.ganeum$/i.test(file.name)) runner.run("/models", { data: uploadKey }, { model: openModel });
  else location.assign(`/table?data=${uploadKey}`);
});
addEventListener("pageshow", () => runner.reset()); // The back/forward cache restores the running state.

for (const button of document.querySelectorAll("[data-entry-key]")) {
  button.addEventListener("click", () => {
    sendRequest(`/entries/${button.dataset.entryKey}`, { method: "DELETE" }).finally(() => location.reload());
  });
}
