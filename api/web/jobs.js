// The Jobs screen: the caller's jobs, wherever they were started.
import { curlBox } from "./curl.js";
import { find, hint, make } from "./dom.js";
import { formatDate, formatProgress, formatScalar } from "./format.js";
import { Refusal, send, sendForJson } from "./http.js";
import { latest, pause } from "./latest.js";
import { errorMessage } from "./messages.js";
import { cancelCall, isUnderWay } from "./run_card.js";
import { findTensor } from "./store.js";

const POLL_MILLISECONDS = 700;
const MOST_RECENT = 50;

const section = find("jobs-section", HTMLElement);
const rows = find("job-rows", HTMLElement);
const messages = find("job-messages", HTMLElement);

/**
 * A reply may be gigabytes, so only a short one is read, for the values and stored tensors that it names.
 * @param {Job} job
 * @returns {Promise<(Node | string)[]>}
 */
async function outcomeOf({ id, state }) {
  if (state === "failed") return [errorMessage(new Refusal((await sendForJson({ path: `jobs/${id}` })).json.error))];
  const path = `jobs/${id}/result`;
  const line = curlBox("Result", { path, output: "result" });
  const controller = new AbortController();
  const onReceived = (/** @type {number} */ bytes) => bytes > 100_000 && controller.abort();
  const reply = await sendForJson({ path }, { signal: controller.signal, onReceived }).catch((error) => {
    if (!controller.signal.aborted && !(error instanceof SyntaxError)) throw error;
  });
  /** @type {(Tensor | Scalar)[]} */
  const results = reply ? (reply.json.results ?? [reply.json]) : [];
  const shown = results.map(async (result) => {
    if ("value" in result) return make("p", { className: "code" }, formatScalar(result.value));
    if (!result.id) return "";
    // It may have been renamed or deleted since.
    const byName = await findTensor(result.name);
    const name = (byName?.id === result.id ? byName : await findTensor(result.id))?.name;
    return name
      ? make("p", {}, "Stored as ", make("a", { href: `#tensors/${name}` }, name))
      : hint("It has been deleted.");
  });
  return [...(await Promise.all(shown)), line];
}

/** A row is kept from one poll to the next, so that its button keeps the focus. */
class JobRow {
  #state = make("span");
  #progress = make("progress", { ariaLabel: "Progress" });
  #button = make("button", {
    onclick: () => this.#act().catch((error) => this.#outcome.replaceChildren(errorMessage(error))),
  });
  #outcome = make("div", { className: "stack" });

  /** @param {Job} job */
  constructor(job) {
    this.job = job;
    const work = job.route ? job.route[1].toUpperCase() + job.route.slice(2) : "Job";
    const title = make(
      "span",
      { className: "grow" },
      make("b", {}, work),
      make("span", { className: "faint" }, ` ${formatDate(job.created)}`),
    );
    this.element = make(
      "li",
      { className: "stack" },
      make("div", { className: "row" }, title, this.#progress, this.#state, this.#button),
      this.#outcome,
    );
  }

  /** @param {Job} job */
  update(job) {
    this.job = job;
    this.#state.textContent = formatProgress(job);
    Object.assign(this.#progress, { hidden: !isUnderWay(job), value: job.progress });
    this.#button.textContent = isUnderWay(job) ? "Cancel" : job.state === "failed" ? "Why" : "Result";
    this.#button.hidden = job.state === "cancelled";
  }

  async #act() {
    if (!isUnderWay(this.job)) return this.#outcome.replaceChildren(...(await outcomeOf(this.job)));
    await send(cancelCall(this.job.id));
    follow();
  }
}

/** @type {Map<string, JobRow>} */
let shown = new Map();

/** @param {Job[]} jobs */
function draw(jobs) {
  const fresh = new Map(jobs.map((job) => [job.id, shown.get(job.id) ?? new JobRow(job)]));
  for (const [id, { element }] of shown) if (!fresh.has(id)) element.remove();
  for (const job of jobs) fresh.get(job.id)?.update(job);
  [...fresh.values()].forEach(
    ({ element }, index) => rows.children[index] === element || rows.insertBefore(element, rows.children[index]),
  );
  shown = fresh;
  find("jobs-empty", HTMLElement).hidden = jobs.length > 0;
}

/** Those under way are asked for apart, since they may be older than the most recent. */
const follow = latest(
  async (signal) => {
    find("jobs-curl", HTMLElement).replaceChildren(curlBox("List", { path: "jobs" }));
    /** @type {Record<string, string>[]} */
    const queries = [{ limit: String(MOST_RECENT) }, { state: "queued" }, { state: "running" }];
    for (; !section.hidden; await pause(POLL_MILLISECONDS, signal)) {
      const pages = await Promise.all(queries.map((query) => sendForJson({ path: "jobs", query }, { signal })));
      messages.replaceChildren();
      draw(pages.flatMap(({ json }) => json.jobs).sort((left, right) => right.created.localeCompare(left.created)));
    }
  },
  (error) => messages.replaceChildren(errorMessage(error)),
);

export const jobsScreen = { enter: () => follow(), run: () => follow() };
