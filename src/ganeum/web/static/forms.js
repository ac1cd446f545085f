// Keeps a form's controls and the page's URL in sync. templates/macros/controls.html renders them.

const REPLACE_TIMEOUT_MS = 150; // how long a job may run before a newer change replaces it
const URL_DEBOUNCE_MS = 100; // Browsers rate-limit history.replaceState.

const getFields = (form) => [...form.elements].filter((field) => field.name);
const getValue = (field) => (field.type === "checkbox" ? String(+field.checked) : field.value);
const isReloadTrigger = (field) => "reloadsPage" in field.dataset;
const getNumberInput = (slider) => slider.closest(".control").querySelector("[type=number]");
const getListInput = (checkbox) => checkbox.closest(".checkbox-list").querySelector("[type=hidden]");
const getStops = (slider) => JSON.parse(slider.dataset.stops);

export const getQuery = () => new URLSearchParams(location.search);

/** Return the value of each named field, as text. */
export function getFormValues(form) {
  return Object.fromEntries(getFields(form).map((field) => [field.name, getValue(field)]));
}

/** Set fields and submit the form, as if the user had. */
export function setFormValues(form, values) {
  const fields = getFields(form).filter((field) => field.name in values);
  if (fields.some((field) => isReloadTrigger(field) && field.value !== values[field.name])) {
    const query = new URLSearchParams({ ...Object.fromEntries(getQuery()), ...values });
    return location.replace(`?${query}`);
  }
  for (const field of fields) {
    if (field.type === "checkbox") field.checked = values[field.name] === "1";
    else field.value = values[field.name];
  }
  for (const checkbox of form.querySelectorAll(".checkbox-list [type=checkbox]")) {
    checkbox.checked = getListInput(checkbox).value.split(",").includes(checkbox.value);
  }
  form.requestSubmit();
}

/** Write the values that differ from their defaults to the URL. */
export function updateUrl(form) {
  const query = getQuery();
  for (const field of getFields(form).filter((field) => !isReloadTrigger(field))) {
    const isOmitted = "private" in field.dataset || getValue(field) === field.dataset.default;
    if (isOmitted) query.delete(field.name);
    else query.set(field.name, getValue(field));
  }
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
}

/** Call `runJob(values)` now and after each change. It may return a promise of the job's end. */
export function watchForm(form, runJob = () => {}) {
  let submittedJson = null;
  let isThrottled = false;
  let urlTimer;

  async function submitValues({ force }) {
    const values = getFormValues(form);
    if (!force && (isThrottled || JSON.stringify(values) === submittedJson)) return;
    submittedJson = JSON.stringify(values);
    isThrottled = true;
    // Without throttling, dragging a slider would cancel every job before its first result.
    const timeout = new Promise((resolve) => setTimeout(resolve, REPLACE_TIMEOUT_MS));
    await Promise.race([runJob(values), timeout]);
    isThrottled = false;
    submitValues({ force: false });
  }

  function handleChange({ target: field, type }) {
    if (field !== form && !field.closest(".control")) return;
    if (field.type === "range") getNumberInput(field).value = getStops(field)[field.value];
    const checkedBoxes = field.closest(".checkbox-list")?.querySelectorAll(":checked");
    if (checkedBoxes) getListInput(field).value = Array.from(checkedBoxes, ({ value }) => value).join();
    syncSliders(form);
    if (isReloadTrigger(field)) return reloadPage(form, field);
    clearTimeout(urlTimer);
    urlTimer = setTimeout(updateUrl, URL_DEBOUNCE_MS, form);
    submitValues({ force: type === "submit" });
  }

  form.addEventListener("input", (event) => {
    if (event.target.matches("[type=range], [type=text], textarea")) handleChange(event);
  });
  form.addEventListener("change", handleChange);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handleChange(event);
  });
  syncSliders(form);
  submitValues({ force: true });
}

/** Highlight the controls that an error names, as "Label" or as "Label: value". */
export function highlightNamedControls(form, errorMessage) {
  for (const control of form.querySelectorAll(".control")) {
    const label = control.querySelector("legend, label").firstChild.textContent.trim();
    const isNamed = errorMessage.includes(`"${label}"`) || errorMessage.includes(`"${label}: `);
    control.classList.toggle("invalid", isNamed);
    if (isNamed) control.closest("details")?.setAttribute("open", "");
  }
}

/** Have the server render the page again, because other controls depend on `field`. */
function reloadPage(form, field) {
  updateUrl(form);
  const query = getQuery();
  if (field.name === "data") query.delete("target");
  if (field.name === "data" || field.name === "target") {
    for (const { name } of form.querySelectorAll("[data-table-specific] [name]")) query.delete(name);
  }
  query.set(field.name, field.value);
  sessionStorage.setItem("focusedId", field.id);
  location.replace(`?${query}`);
}

/** Move each slider to the stop nearest to the value of its number input. */
function syncSliders(form) {
  for (const slider of form.querySelectorAll("[data-stops]")) {
    const { value } = getNumberInput(slider);
    const distances = getStops(slider).map((stop) => Math.abs(stop - value));
    slider.value = distances.indexOf(Math.min(...distances));
    slider.setAttribute("aria-valuetext", value);
  }
}
