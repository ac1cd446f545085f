// The dashboard: each change of a control trains a network, and the server's HTML fills the panels.

import { getFormValues, getQuery, highlightNamedControls, setFormValues, updateUrl, watchForm } from "./forms.js";
import { renderFragment } from "./ganeum.js";
import { JobRunner } from "./jobs.js";

const DISPLAY_SETTINGS = ["x", "y", "threshold", "cost_fp", "cost_fn"]; // These do not affect training.
const OFFSCREEN_DEBOUNCE_MS = 150;

const form = document.querySelector("#settings");
const getPanel = (name) => form.querySelector(`[data-panel=${name}]`);
const replayButton = document.querySelector("#replay");
const advancedButton = document.querySelector("#toggle-advanced");
const advancedSettings = document.querySelector("#advanced");
const axisSelects = [form.elements.x, form.elements.y];
const weightsDetails = getPanel("weights").parentElement; // The server sends this panel only while it is open.
const runner = new JobRunner(document.querySelector("#status"));
const renderTimers = new Map(); // by panel name

// The numbers of the last two displayed runs, latest first. The earlier is plotted behind the later.
// They persist across a reload, except in a lesson, which may embed several dashboards.
let recentRuns = (!frameElement && sessionStorage.getItem("recentRuns")?.split(",")) || [];

function buildRequestBody() {
  const [x, y] = axisSelects.map((select) => select.value || select.dataset.plottedColumn);
  const weights = weightsDetails.open ? "1" : undefined;
  return { ...getFormValues(form), x, y, recent_runs: recentRuns.join(), weights };
}

/** Off-screen charts are debounced, which keeps a dragged slider smooth. */
function renderPanels(htmlByPanel) {
  form.querySelector(".panels").hidden = false;
  const offscreenNames = Object.keys(htmlByPanel).filter((name) => hasOffscreenChart(getPanel(name)));
  for (const [name, html] of Object.entries(htmlByPanel)) {
    clearTimeout(renderTimers.get(name));
    if (offscreenNames.includes(name)) {
      renderTimers.set(name, setTimeout(renderFragment, OFFSCREEN_DEBOUNCE_MS, getPanel(name), html));
    } else {
      renderFragment(getPanel(name), html);
    }
  }
}

function hasOffscreenChart(panel) {
  const bounds = panel.querySelector(".plot") && panel.closest("section").getBoundingClientRect();
  return bounds && (bounds.top > innerHeight || bounds.bottom < 0);
}

function recordRun({ number, axes }) {
  if (String(number) !== recentRuns[0]) recentRuns = [String(number), ...recentRuns.slice(0, 1)];
  if (!frameElement) sessionStorage.setItem("recentRuns", recentRuns.join());
  axes.forEach((columnNumber, index) => showAxisColumn(axisSelects[index], columnNumber));
}

/** The first option lets the server choose. It then shows that column's name, and keeps the column. */
function showAxisColumn(select, columnNumber) {
  if (select.value !== columnNumber) select.value = "";
  if (!select.value) select.options[0].text = select.querySelector(`[value="${columnNumber}"]`).text;
  select.dataset.plottedColumn = columnNumber;
}

function setReplaying(isReplaying) {
  replayButton.ariaPressed = String(isReplaying);
  form.classList.toggle("replaying", isReplaying);
}

function setAdvancedExpanded(isExpanded) {
  advancedSettings.hidden = !isExpanded;
  advancedButton.ariaExpanded = String(isExpanded);
}

async function trainNetwork() {
  setReplaying(false);
  for (const sweep of sweeps) sweep.updateState();
  await runner.run("/dashboard", buildRequestBody(), { panels: renderPanels, run: recordRun });
  highlightNamedControls(form, runner.errorMessage);
  if (advancedSettings.querySelector(".invalid")) setAdvancedExpanded(true);
}

/** A sweep is cancelled, or marked as outdated, when a setting that it depends on changes. */
function createSweep(card, sweptSettings) {
  const sweepRunner = new JobRunner(card.querySelector(".job-status"));
  const ignoredSettings = [...DISPLAY_SETTINGS, ...sweptSettings];
  const serializeInputs = () =>
    JSON.stringify(getFormValues(form), (name, value) => (ignoredSettings.includes(name) ? undefined : value));
  let requestedInputs = null;
  let displayedInputs = null;

  function updateState() {
    if (requestedInputs !== serializeInputs()) sweepRunner.reset();
    if (displayedInputs) card.dataset.state = displayedInputs === serializeInputs() ? "current" : "outdated";
  }

  card.querySelector(".sweep-prompt button").addEventListener("click", () => {
    requestedInputs = serializeInputs();
    sweepRunner.run(`/dashboard/${card.id}`, buildRequestBody(), {
      panels: renderPanels,
      cells: enableGridClicks,
      done() {
        displayedInputs = requestedInputs;
        updateState();
      },
    });
  });
  return { updateState };
}

/** Make a click on a cell of the grid run that cell's settings. */
function enableGridClicks({ hidden: hiddenCounts, lr: learningRates }) {
  getPanel("grid").onclick = ({ target, offsetX, offsetY }) => {
    if (!target.matches(".nsewdrag")) return; // Plotly's event layer, which covers the cells
    const { x, y, width, height } = target.getBBox();
    const lr = learningRates[Math.floor((learningRates.length * (offsetX - x)) / width)];
    const hidden = hiddenCounts[Math.floor((hiddenCounts.length * (offsetY - y)) / height)];
    if (hidden && lr) setFormValues(form, { hidden, lr });
  };
}

const sweeps = [
  createSweep(document.querySelector("#splits"), []),
  createSweep(document.querySelector("#grid"), ["hidden", "lr"]),
];

replayButton.addEventListener("click", () => {
  if (replayButton.ariaPressed === "true") return trainNetwork();
  setReplaying(true);
  runner.run("/dashboard/replay", buildRequestBody(), { panels: renderPanels, done: trainNetwork });
});

form.addEventListener("thresholdchange", ({ detail: { threshold, costFp, costFn } }) => {
  form.elements.threshold.value = threshold;
  form.elements.cost_fp.value = costFp;
  form.elements.cost_fn.value = costFn;
});
getPanel("threshold").addEventListener("change", () => updateUrl(form));
getPanel("threshold").addEventListener("click", () => updateUrl(form));

weightsDetails.addEventListener("toggle", () => weightsDetails.open && trainNetwork());

getPanel("runs").addEventListener("click", ({ target }) => {
  if (target.dataset.formValues) setFormValues(form, JSON.parse(target.dataset.formValues));
});

advancedButton.addEventListener("click", () => setAdvancedExpanded(advancedSettings.hidden));
document.querySelector("#override-checks").addEventListener("click", () => {
  setAdvancedExpanded(true);
  form.elements.split.focus();
});

// An embedded dashboard resets to its lesson's settings, and any other to the defaults.
const initialQuery = frameElement ? new URL(frameElement.src).searchParams : getQuery();
document.querySelector("#reset").addEventListener("click", () => {
  const parameters = [...initialQuery].filter(([name]) => frameElement || ["data", "target"].includes(name));
  location.replace(`?${new URLSearchParams(parameters)}`);
});

// A setting that differs from its default must be visible.
setAdvancedExpanded([...advancedSettings.querySelectorAll("[name]")].some(({ name }) => getQuery().has(name)));

watchForm(form, trainNetwork);
