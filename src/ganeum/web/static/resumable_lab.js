// A long-running lab page: waits for Start, and can be stopped and resumed.
// The server stores the latest result and sends its key in "checkpoint"; posting the key resumes it.

import { getFormValues, setFormValues, watchForm } from "./forms.js";
import { renderFragment } from "./ganeum.js";
import { JobRunner } from "./jobs.js";

const form = document.querySelector("#settings");
const result = document.querySelector("#result");
const statusElement = document.querySelector("#status");
const startStopButton = document.querySelector("#start-stop");
const doubleStepsButton = document.querySelector("#double-steps");
const runner = new JobRunner(statusElement);
let checkpointKey = "";
let canExtend = false; // whether the run ended at its step budget
let runValues = null; // the form values of the displayed run

const isDone = () => statusElement.dataset.state === "done";
const serializeWithoutSteps = (values) => JSON.stringify({ ...values, steps: null });

function canResume() {
  const values = getFormValues(form);
  if (!checkpointKey || serializeWithoutSteps(values) !== serializeWithoutSteps(runValues)) return false;
  return !isDone() || (canExtend && +values.steps > +runValues.steps);
}

function updateButtons() {
  const action = runner.isRunning ? "stop" : canResume() ? "resume" : "start";
  startStopButton.textContent = startStopButton.dataset[`${action}Label`];
  doubleStepsButton.hidden = !isDone() || !canExtend;
}

function startTraining() {
  if (!canResume()) checkpointKey = "";
  runValues = getFormValues(form);
  const body = { ...runValues, resume: checkpointKey };
  runner.run(form.action, body, {
    html: (html) => renderFragment(result, html),
    checkpoint(checkpoint) {
      checkpointKey = body.resume = checkpoint.key; // The retry button posts `body` again.
      canExtend = checkpoint.canExtend;
    },
  });
}

startStopButton.addEventListener("click", () => (runner.isRunning ? runner.stop() : startTraining()));
doubleStepsButton.addEventListener("click", () => {
  const { value, max } = form.elements.steps;
  setFormValues(form, { steps: Math.min(2 * value, max) });
  startTraining();
});
new MutationObserver(updateButtons).observe(statusElement, { attributeFilter: ["data-state"] });
watchForm(form, (values) => {
  if (JSON.stringify(values) !== JSON.stringify(runValues)) runner.stop();
  updateButtons();
});
