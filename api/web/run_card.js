// The Result card: follows a job to its end, through outages and reloads, and shows what came of it and from what.
import { curlBox } from "./curl.js";
import { facts, hint, make } from "./dom.js";
import { formatProgress, formatScalar, formatTime } from "./format.js";
import { connection, hasStatus, Outage, Refusal, sendForJson, timingsOf } from "./http.js";
import { pause } from "./latest.js";
import { diagnosticsOf, message, remarksOf } from "./messages.js";
import { announce, watchStore } from "./store.js";
import { showTensor } from "./tensor_view.js";

const LONGEST_POLL_MILLISECONDS = 250;
const POLL = { timeout: 10_000 };

/**
 * With `keep`, a job that has just ended is not removed, and so can still tell how it ended.
 * @param {string} id
 * @returns {Call}
 */
export const cancelCall = (id) => ({ method: "DELETE", path: `jobs/${id}`, query: { keep: "true" } });

/** @param {Job} job */
export const isUnderWay = ({ state }) => state === "queued" || state === "running";

export class RunCard {
  #isFollowing = false;
  /** @type {Call | undefined} What the form would ask for now. */
  #present;
  #state = make("span", { className: "faint job-state", role: "status" });
  #progress = make("progress", { className: "grow", ariaLabel: "Progress of the job" });
  #cancel = make("button", { onclick: () => this.slice.set({ wantsCancel: true }) }, "Cancel");
  #controls = make("div", { className: "row job" }, this.#progress, this.#cancel);
  #source = make("div", { className: "source" });
  #changed = message({ severity: "note", message: "the form has changed since. This comes from:" });
  #body = make("div", { className: "stack" });
  #messages = make("div", { className: "messages", ariaLive: "polite" });
  element = make(
    "div",
    { className: "card result", tabIndex: -1 },
    make("div", { className: "row" }, make("h2", {}, "Result"), this.#state),
    this.#changed,
    this.#source,
    this.#controls,
    this.#messages,
    this.#body,
  );

  /** @param {import("./state.js").Slice<Run>} slice */
  constructor(slice) {
    this.slice = slice;
    slice.watch(() => this.#draw());
    watchStore(({ name, tensor }) => {
      const { result } = slice.value;
      if (result && "name" in result && result.name === name)
        slice.set(tensor ? { result: tensor } : { result: null, state: "Deleted" });
    });
    const resume = () => (this.#draw(), this.#follow());
    connection.addEventListener("found", resume);
    this.#draw();
  }

  get isRunning() {
    return this.slice.value.state === "running";
  }

  /** @param {Call | undefined} call */
  compareWith(call) {
    this.#present = call;
    this.#changed.hidden = JSON.stringify(call) === JSON.stringify(this.slice.value.work?.call);
  }

  /**
   * Throws if the daemon does not accept it.
   * @param {Work} work
   */
  async start(work) {
    const { call } = work;
    const started = Date.now();
    const query = { ...call.query, format: "tensor" };
    // This is never aborted: a job whose id was lost could not be followed.
    const { json } = await sendForJson({ ...call, query, headers: { Prefer: "respond-async" } });
    this.#progress.value = 0;
    this.slice.set({ ...this.slice.blank, state: "running", job: json.id, work, started });
    this.element.scrollIntoView({ block: "nearest" });
    this.#follow();
  }

  async #follow() {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    for (let wait = 5; this.isRunning; wait = Math.min(2 * wait, LONGEST_POLL_MILLISECONDS)) {
      await pause(wait);
      try {
        await this.#poll();
      } catch (error) {
        if (error instanceof Outage) this.#state.textContent = "Waiting for the daemon…";
        else if (!hasStatus(error, 401)) this.#lose(error);
        else break; // until there is a token
      }
    }
    this.#isFollowing = false;
  }

  /** @param {unknown} error */
  #lose(error) {
    const gone = "the daemon no longer has this job. If it finished, its result is under Stored tensors.";
    this.slice.set({ state: "Not known", errors: diagnosticsOf(hasStatus(error, 404) ? gone : error) });
  }

  async #poll() {
    const { job: id, wantsCancel, started } = this.slice.value;
    /** @type {Job} */
    const job = (await sendForJson(wantsCancel ? cancelCall(id) : { path: `jobs/${id}` }, POLL)).json;
    if (isUnderWay(job)) {
      this.#progress.value = job.progress;
      this.#state.textContent = wantsCancel ? "Too late to cancel; storing the result" : formatProgress(job);
    } else if (job.state === "cancelled") {
      this.slice.set({ state: "Cancelled" });
    } else if (job.state === "failed") {
      /** @type {Problem} */
      const problem = job.error ?? (await sendForJson({ path: `jobs/${id}` }, POLL)).json.error;
      this.slice.set({ state: "Failed", errors: diagnosticsOf(new Refusal(problem)) });
    } else {
      const reply = await sendForJson({ path: `jobs/${id}/result` }, POLL);
      const phases = timingsOf(reply).map(([phase, time]) => [
        phase[0].toUpperCase() + phase.slice(1),
        formatTime(time),
      ]);
      const timings = { ...Object.fromEntries(phases), "In all": formatTime(Date.now() - started) };
      this.slice.set({ state: wantsCancel ? "Done, too soon to cancel" : "Done", result: reply.json, timings });
      announce();
    }
  }

  #draw() {
    const { state, job, work, wantsCancel, result, timings, errors } = this.slice.value;
    if (!this.isRunning && document.activeElement === this.#cancel) this.element.focus();
    this.element.hidden = !work;
    if (!work) return;
    this.compareWith(this.#present);
    this.#state.textContent = !this.isRunning ? state : wantsCancel ? "Cancelling…" : "Started";
    this.#controls.hidden = !this.isRunning;
    this.#source.replaceChildren(
      make("p", { className: "formula" }, work.formula),
      ...work.operands.map((each) => hint(each)),
    );
    this.#messages.replaceChildren(...errors.map((each) => message(each)), ...remarksOf(result ?? {}));
    if (this.isRunning)
      this.#body.replaceChildren(curlBox("Progress", { path: `jobs/${job}` }), curlBox("Cancel", cancelCall(job)));
    else if (!result) this.#body.replaceChildren();
    else if ("value" in result)
      this.#body.replaceChildren(make("output", { className: "scalar" }, formatScalar(result.value)), facts(timings));
    else showTensor(this.#body, result, facts(timings));
  }
}
