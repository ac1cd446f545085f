// A lab page: runs the experiment after each change of a control, and renders each partial result.

import { highlightNamedControls, watchForm } from "./forms.js";
import { renderFragment } from "./ganeum.js";
import { JobRunner } from "./jobs.js";

const form = document.querySelector("#settings");
const result = document.querySelector("#result");
const runner = new JobRunner(document.querySelector("#status"));

watchForm(form, async (values) => {
  await runner.run(form.action, values, { html: (html) => renderFragment(result, html) });
  highlightNamedControls(form, runner.errorMessage);
});
