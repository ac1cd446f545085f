// Runs a page's Python cells one at a time in one worker, so that they share a namespace.

import { sendRequest } from "../http.js";
import { setFormError } from "./forms.js";

const BLANK = "____";

class CellStoppedError extends Error {}

/**
 * Returns a function that appends text to `output`, at most once per animation frame.
 * A layout for every line that an infinite loop prints would block the Stop button.
 */
function createBufferedWriter(output) {
  let buffer = "";
  function flush() {
    output.append(buffer);
    buffer = "";
    output.hidden = false;
    output.scrollTop = output.scrollHeight;
  }
  return (text) => {
    if (!buffer) requestAnimationFrame(flush);
    buffer += text;
  };
}

export class Notebook {
  #cells; // the cells' <form> elements, in document order
  #messages;
  #worker = null;
  #rejectRun = null; // non-null while a cell runs
  #executions = []; // by cell index: the {code, hasFailed} that the current worker last ran

  constructor(cells, messages) {
    this.#cells = cells;
    this.#messages = messages;
    for (const cell of cells) {
      const editor = cell.elements.answer;
      const addClickListener = (selector, listener) =>
        cell.querySelector(selector).addEventListener("click", listener);
      addClickListener(".run", () => this.validateBlanks(cell) && this.runCell(cell, editor.value));
      addClickListener(".stop", () => this.#rejectRun?.(new CellStoppedError()));
      addClickListener(".reset", ({ target }) => {
        if (!confirm(target.dataset.confirm)) return;
        editor.value = editor.dataset.starterCode;
        editor.dispatchEvent(new Event("input", { bubbles: true }));
      });
    }
  }

  /** Returns true if no blank remains. Otherwise selects the first, so that typing replaces it. */
  validateBlanks(cell) {
    const editor = cell.elements.answer;
    const index = editor.value.indexOf(BLANK);
    const hasBlank = index >= 0;
    setFormError(cell, hasBlank ? this.#messages.unfilledBlank : "");
    if (hasBlank) {
      editor.focus();
      editor.setSelectionRange(index, index + BLANK.length);
    }
    return !hasBlank;
  }

  /** Runs `code` and then `check`. Resolves to {isCorrect, note}, or undefined if interrupted. */
  async runCell(cell, code, { check, expected } = {}) {
    if (this.#rejectRun) return;
    const interruption = new Promise((_resolve, reject) => (this.#rejectRun = reject));
    const callWorker = (message, onOutput) =>
      Promise.race([this.#postToWorker(message, onOutput), interruption]);
    const output = cell.querySelector(".output");
    const writeOutput = createBufferedWriter(output);
    output.replaceChildren();
    output.hidden = true;
    this.#setStatus(cell, this.#messages.loading, { isRunning: true });
    let isLoaded = false;
    try {
      await callWorker({ truncationNotice: this.#messages.outputTruncated });
      isLoaded = true;
      this.#setStatus(cell, this.#messages.running, { isRunning: true });
      const hasValidPredecessors = await this.#runPrecedingCells(cell, callWorker);
      const job = { code, check, expectedJson: JSON.stringify(expected ?? null) };
      const { traceback, checkMessage } = await this.#executeJob(cell, job, (message) =>
        callWorker(message, writeOutput),
      );
      if (traceback) writeOutput(traceback);
      const note = traceback ? traceback.trimEnd().split("\n").at(-1) : checkMessage;
      if (note && !hasValidPredecessors) setFormError(cell, this.#messages.precedingCellFailed);
      this.#setStatus(cell, "");
      return { isCorrect: !note, note };
    } catch (error) {
      // Pyodide's interrupt buffer requires a secure context, and a classroom uses plain HTTP.
      // Terminating the worker is the only other way to stop Python.
      this.#worker?.terminate();
      this.#worker = null;
      this.#executions = [];
      const isStopped = error instanceof CellStoppedError;
      this.#setStatus(cell, isLoaded || isStopped ? this.#messages.stopped : "");
      if (isStopped) return;
      setFormError(cell, isLoaded ? error.message : this.#messages.pythonUnavailable);
    } finally {
      this.#rejectRun = null;
    }
  }

  /** Runs the earlier cells whose current code has not run. Returns true if all have succeeded. */
  async #runPrecedingCells(cell, callWorker) {
    const precedingCells = this.#cells.slice(0, this.#cells.indexOf(cell));
    for (const [index, precedingCell] of precedingCells.entries()) {
      const code = precedingCell.elements.answer.value;
      if (this.#executions[index]?.code !== code && !code.includes(BLANK)) {
        await this.#executeJob(precedingCell, { code }, callWorker);
      }
    }
    return precedingCells.every((_cell, index) => this.#executions[index]?.hasFailed === false);
  }

  async #executeJob(cell, job, callWorker) {
    const { tableName } = cell.dataset;
    const tableCsv = tableName && (await (await sendRequest(`/python/tables/${tableName}`)).text());
    const result = await callWorker({ ...job, tableName, tableCsv });
    const index = this.#cells.indexOf(cell);
    this.#executions[index] = { code: job.code, hasFailed: Boolean(result.traceback) };
    this.#executions.length = index + 1; // The results of later cells are now stale.
    return result;
  }

  #postToWorker(message, onOutput) {
    this.#worker ??= new Worker("/python/worker.js", { type: "module" });
    return new Promise((resolve, reject) => {
      this.#worker.onerror = reject;
      this.#worker.onmessage = ({ data }) => {
        if ("output" in data) onOutput?.(data.output);
        else if (data.fatalError) reject(new Error(data.fatalError));
        else resolve(data);
      };
      this.#worker.postMessage(message);
    });
  }

  /** While `isRunning`, this cell shows its Stop button and no cell can be started. */
  #setStatus(cell, text, { isRunning = false } = {}) {
    const stopButton = cell.querySelector(".stop");
    const hadFocus = cell.querySelector(".row").contains(document.activeElement);
    cell.querySelector(".cell-status").textContent = text;
    stopButton.hidden = !isRunning;
    for (const form of this.#cells) {
      for (const button of form.querySelectorAll(".run, .primary")) button.disabled = isRunning;
    }
    const focusTarget = isRunning ? stopButton : cell.querySelector(".run");
    if (hadFocus) focusTarget.focus({ preventScroll: true });
  }
}
