// `JobRunner`: the client of a background job. web/jobs.py is the server side.

import { offlineMessage, postJson, readEvents } from "./http.js";

/** Runs one job at a time, and shows its progress or error in a `render_job_status` element. */
export class JobRunner {
  #controller = null;
  #retry = null;
  #status;

  constructor(statusElement) {
    this.#status = statusElement;
    statusElement.querySelector(".stop").addEventListener("click", () => this.stop());
    statusElement.querySelector(".retry").addEventListener("click", () => this.#retry());
  }

  get isRunning() {
    return this.#controller !== null;
  }

  get errorMessage() {
    return this.#status.querySelector(".error").textContent;
  }

  /** Replace the running job. `handlers` maps event names to functions. Never rejects. */
  async run(path, body, handlers = {}) {
    const signal = this.start("", () => this.run(path, body, handlers));
    try {
      for await (const [name, data] of readEvents(await postJson(path, body, signal))) {
        if (signal.aborted) return;
        if (name === "error") throw new Error(data);
        if (name === "done") this.#finish("done");
        if (name === "progress") this.#showProgress(data);
        handlers[name]?.(data);
        if (name === "done") return;
      }
      throw new Error(offlineMessage);
    } catch (error) {
      if (!signal.aborted) this.fail(error.message);
    }
  }

  /** Enter the running state. The returned signal aborts when the job is stopped or replaced. */
  start(stage, retry) {
    this.#controller?.abort();
    this.#controller = new AbortController();
    this.#retry = retry;
    this.#showProgress({ stage });
    return this.#controller.signal;
  }

  stop() {
    if (this.isRunning) this.#finish("stopped");
  }

  reset() {
    this.#finish("idle");
  }

  fail(message) {
    this.#finish("failed", message);
  }

  #showProgress({ stage, completed, total }) {
    this.#setState("running");
    this.#status.querySelector(".stage").textContent = stage;
    const progressBar = this.#status.querySelector("progress");
    if (total) progressBar.value = completed / total;
    else progressBar.removeAttribute("value");
  }

  #finish(state, errorMessage) {
    if (state !== "done") this.#controller?.abort();
    this.#controller = null;
    this.#setState(state, errorMessage);
  }

  #setState(state, errorMessage = "") {
    this.#status.dataset.state = state;
    this.#status.querySelector(".error").textContent = errorMessage;
  }
}
