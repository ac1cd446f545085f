// Renders a document's charts and runs its threshold explorers.
// A report embeds this module, and the app imports it. Plotly must be loaded first.

const PLOTLY_CONFIG = { displayModeBar: false, showSendToCloud: false, typesetMath: false };
const LEGEND_ROW_HEIGHT = 30; // pixels
const plotStates = new WeakMap(); // element -> { figure, json, width, extraLegendHeight }
const plotObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) scheduleRender(target);
});

/** Replace the content of `container` with `html`. Plots with the same label are reused for speed. */
export function renderFragment(container, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const stalePlots = [...container.querySelectorAll(".plot")];
  for (const plot of template.content.querySelectorAll(".plot")) {
    const index = stalePlots.findIndex((candidate) => candidate.ariaLabel === plot.ariaLabel);
    if (index < 0) continue;
    const [reusedPlot] = stalePlots.splice(index, 1);
    reusedPlot.dataset.figure = plot.dataset.figure;
    plot.replaceWith(reusedPlot);
  }
  for (const plot of stalePlots) {
    plotObserver.unobserve(plot);
    Plotly.purge(plot);
  }
  const openSummaries = container.querySelectorAll("details[open] > summary");
  const openTitles = Array.from(openSummaries, (summary) => summary.textContent);
  for (const summary of template.content.querySelectorAll("summary")) {
    summary.parentElement.open ||= openTitles.includes(summary.textContent);
  }
  const getControls = () => [...container.querySelectorAll("input, button, summary")];
  const focusedIndex = getControls().indexOf(document.activeElement);
  container.replaceChildren(template.content);
  getControls()[focusedIndex]?.focus({ preventScroll: true });
  initializeBlocks(container);
}

/** Initialize the explorers and plots under `root` whose data attribute has not been consumed. */
function initializeBlocks(root) {
  for (const explorer of root.querySelectorAll(".threshold-explorer[data-curve]")) {
    initializeExplorer(explorer);
  }
  for (const plot of root.querySelectorAll(".plot[data-figure]")) {
    const json = plot.dataset.figure;
    delete plot.dataset.figure;
    if (json !== plotStates.get(plot)?.json) setFigure(plot, json);
  }
}

/** Set or update the figure of `plot`. `json` must be the output of `charts.to_plotly_json`. */
function setFigure(plot, json) {
  const figure = JSON.parse(json);
  plotStates.set(plot, { extraLegendHeight: 0, ...plotStates.get(plot), figure, json, width: 0 });
  plot.style.minHeight = `${figure.layout.height}px`;
  plotObserver.observe(plot);
  const { top, bottom } = plot.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) renderPlot(plot);
  else scheduleRender(plot);
}

/** Render after the next paint, so that plots in the viewport appear first. */
function scheduleRender(plot) {
  requestAnimationFrame(() => setTimeout(renderPlot, 0, plot));
}

/** Render `plot` at its element's width, unless it is hidden or already has that width. */
function renderPlot(plot) {
  const state = plotStates.get(plot);
  const width = plot.clientWidth;
  if (!width || width === state.width || plot.closest("details:not([open])")) return;
  state.width = width;
  const { data, layout } = state.figure;
  const size = {
    width: Math.max(width, layout.meta?.minWidth ?? 0),
    height: layout.height + state.extraLegendHeight,
  };
  plot.classList.toggle("scroll", size.width > width);
  Plotly.react(plot, data, { ...structuredClone(layout), ...size }, PLOTLY_CONFIG);
  // Plotly shrinks the plot area when the legend wraps. Increase the total height instead.
  const legendHeight = plot.querySelector(".legend .bg")?.getAttribute("height") ?? 0;
  const extraLegendHeight = Math.max(0, legendHeight - LEGEND_ROW_HEIGHT);
  if (extraLegendHeight === state.extraLegendHeight) return;
  state.extraLegendHeight = extraLegendHeight;
  Plotly.relayout(plot, { height: layout.height + extraLegendHeight });
}

function renderAllPlots() {
  for (const plot of document.querySelectorAll(".plot")) if (plotStates.has(plot)) renderPlot(plot);
}

/** Start a threshold explorer. Each change dispatches a bubbling "thresholdchange" event. */
function initializeExplorer(explorer) {
  const { thresholds, counts } = JSON.parse(explorer.dataset.curve);
  delete explorer.dataset.curve;
  const slider = explorer.querySelector("[type=range]");
  const costInputs = [...explorer.querySelectorAll("[data-cost]")];
  const readCosts = () => costInputs.map((input) => input.valueAsNumber);
  let costs = readCosts(); // the last valid [false positive, false negative] pair

  function updateOutputs() {
    const entered = readCosts();
    if (entered.every((cost) => cost >= 0) && entered.some((cost) => cost > 0)) costs = entered;
    const index = slider.valueAsNumber;
    const texts = formatOutputs(thresholds[index], counts[index], costs);
    for (const output of explorer.querySelectorAll("[data-output]")) {
      output.textContent = texts[output.dataset.output];
    }
    slider.ariaValueText = texts.threshold;
    shadeMatrix(explorer, counts[index]);
    drawCostCurve(explorer, counts, costs, index);
  }

  function handleChange() {
    updateOutputs();
    const [costFp, costFn] = costs;
    const detail = { threshold: thresholds[slider.valueAsNumber], costFp, costFn };
    explorer.dispatchEvent(new CustomEvent("thresholdchange", { bubbles: true, detail }));
  }

  // The formula's threshold. The minimum of the cost curve would be optimistically biased.
  function findCostThresholdIndex() {
    const target = costs[0] / (costs[0] + costs[1]);
    const distances = thresholds.map((threshold) => Math.abs(threshold - target));
    return distances.indexOf(Math.min(...distances));
  }

  explorer.addEventListener("input", handleChange);
  explorer.addEventListener("click", ({ target }) => {
    const { action } = target.dataset;
    if (!action) return;
    slider.value = action === "reset" ? slider.defaultValue : findCostThresholdIndex();
    handleChange();
  });
  updateOutputs();
}

function computeCostsPerRow([tn, fp, fn, tp], [costFp, costFn]) {
  const rowCount = tn + fp + fn + tp;
  return {
    cost: (costFp * fp + costFn * fn) / rowCount,
    alwaysYes: (costFp * (tn + fp)) / rowCount,
    alwaysNo: (costFn * (fn + tp)) / rowCount,
  };
}

/** Return the text for each `data-output` name. */
function formatOutputs(threshold, [tn, fp, fn, tp], costs) {
  const formatEntries = (values, format) =>
    Object.entries(values).map(([name, value]) => [name, format(value)]);
  const metrics = {
    accuracy: (tp + tn) / (tn + fp + fn + tp),
    precision: tp / (tp + fp),
    recall: tp / (tp + fn),
  };
  return Object.fromEntries([
    ...formatEntries({ tn, fp, fn, tp }, (count) => count.toLocaleString("en")),
    ...formatEntries(metrics, formatPercent),
    ...formatEntries({ threshold, ...computeCostsPerRow([tn, fp, fn, tp], costs) }, formatNumber),
  ]);
}

// The next three functions match i18n/numbers.py, including its rounding of ties.
function formatPercent(fraction) {
  if (Number.isNaN(fraction)) return "–";
  const percent = 100 * fraction;
  const value = fraction > 0 && fraction < 1 ? Math.min(Math.max(percent, 0.1), 99.9) : percent;
  return `${formatFixed(value, 1)}%`;
}

function formatNumber(value) {
  if (value === 0) return "0";
  if (!(value >= 1e-4 && value < 1e15)) return value.toExponential(2);
  return formatFixed(value, Math.max(0, 2 - Math.floor(Math.log10(value))));
}

function formatFixed(value, decimals) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const formatter = new Intl.NumberFormat("en", { ...digits, roundingMode: "halfEven" });
  return formatter.format(value.toPrecision(60));
}

/** Shade each cell by its fraction of the rows with the same actual label. */
function shadeMatrix(explorer, [tn, fp, fn, tp]) {
  const fractions = {
    tn: tn / (tn + fp),
    fp: fp / (tn + fp),
    fn: fn / (fn + tp),
    tp: tp / (fn + tp),
  };
  for (const cell of explorer.querySelectorAll("[data-cell]")) {
    cell.style.setProperty("--fraction", fractions[cell.dataset.cell] || 0);
  }
}

function drawCostCurve(explorer, counts, costs, selectedIndex) {
  const curve = counts.map((matrix) => computeCostsPerRow(matrix, costs).cost);
  const { alwaysYes, alwaysNo } = computeCostsPerRow(counts[selectedIndex], costs);
  const baseline = Math.min(alwaysYes, alwaysNo);
  // Clip the axis at 2.5 times the baseline, so that the region near the minimum stays legible.
  const maxCost = Math.min(1.1 * Math.max(baseline, ...curve), 2.5 * baseline) || 1;
  const scaleX = (index) => (100 * index) / Math.max(curve.length - 1, 1);
  const scaleY = (cost) => 100 - (100 * cost) / maxCost;
  const line = `M${curve.map((cost, index) => `${scaleX(index)} ${scaleY(cost)}`).join("L")}`;
  const paths = {
    curve: line,
    area: `${line}V100H0Z`,
    baseline: `M0 ${scaleY(baseline)}H100`,
    cursor: `M${scaleX(selectedIndex)} 0V100`,
  };
  for (const [className, path] of Object.entries(paths)) {
    explorer.querySelector(`path.${className}`).setAttribute("d", path);
  }
}

// Plots have a fixed pixel width, so they are rendered again at the paper's width before printing.
for (const eventType of ["beforeprint", "afterprint"]) {
  addEventListener(eventType, () => {
    document.documentElement.classList.toggle("printing", eventType === "beforeprint");
    renderAllPlots();
  });
}
document.addEventListener("toggle", renderAllPlots, true);

// In a notebook, resize the enclosing iframe to the report's height.
if (window.frameElement) {
  document.documentElement.classList.add("in-frame");
  new ResizeObserver(() => {
    window.frameElement.style.height = `${document.documentElement.offsetHeight + 1}px`;
  }).observe(document.documentElement);
}

initializeBlocks(document);
