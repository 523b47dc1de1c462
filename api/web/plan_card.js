// The Plan card of Evaluate and Multiply: explains the form whenever it changes, and runs it when asked.
import { curlBox } from "./curl.js";
import { find, hint, make, setAvailable } from "./dom.js";
import { sendForJson } from "./http.js";
import { latest, pause, TYPING_MILLISECONDS } from "./latest.js";
import { diagnosticsOf, errorMessage, remarksOf } from "./messages.js";
import { planView } from "./plan.js";
import { RunCard } from "./run_card.js";
import { formatsOf } from "./tensor_view.js";

/**
 * @typedef {object} Screen
 * @property {string} name
 * @property {string} verb on its button
 * @property {import("./state.js").Slice<Run>} run
 * @property {string} advice on making a result smaller
 * @property {() => Promise<unknown>} settled waits for the files that are on their way
 * @property {(signal?: AbortSignal) => Promise<(Work & { isLabelled: boolean }) | string>} read gives the form's work, or what it still lacks
 * @property {(diagnostics: Diagnostic[]) => void} [mark]
 */

export class PlanCard {
  #isStarting = false;
  #plan = make("div", { className: "stack plan" });
  #messages = make("div", { className: "messages", ariaLive: "polite" });
  #line = make("div");

  /** @param {Screen} screen */
  constructor(screen) {
    this.screen = screen;
    this.result = new RunCard(screen.run);
    const button = make("button", { id: `${screen.name}-run`, className: "primary", title: "Ctrl+Enter" }, screen.verb);
    const drawButton = () => setAvailable(button, !this.result.isRunning);
    button.ariaKeyShortcuts = "Control+Enter";
    button.addEventListener("click", () => this.run());
    screen.run.watch(drawButton);
    drawButton();
    const head = make("div", { className: "row" }, make("h2", {}, "Plan"), button);
    find(`${screen.name}-plan`, HTMLElement).append(head, this.#messages, this.#plan, this.#line);
    find(`${screen.name}-result`, HTMLElement).append(this.result.element);
  }

  /** @param {unknown} error */
  fail(error) {
    this.#plan.replaceChildren();
    this.#line.replaceChildren();
    this.#messages.replaceChildren(errorMessage(error));
    this.screen.mark?.(diagnosticsOf(error));
  }

  explain = latest(
    async (signal) => {
      const { screen } = this;
      for (const part of [this.#plan, this.#line]) part.classList.add("stale");
      await pause(TYPING_MILLISECONDS, signal);
      const work = await screen.read(signal).catch((error) => {
        if (!signal.aborted) this.result.compareWith(undefined);
        throw error;
      });
      signal.throwIfAborted();
      this.result.compareWith(typeof work === "string" ? undefined : work.call);
      if (typeof work === "string") return this.#show([hint(work)], [], []);
      const { call } = work;
      /** @type {Explanation} */
      const plan = (await sendForJson({ ...call, query: { ...call.query, explain: "true" } }, { signal })).json;
      const [format] = formatsOf({ ...plan, labelled: work.isLabelled ? [] : undefined });
      const direct = plan.shape.length
        ? { ...call, query: { ...call.query, format }, output: `result.${format}` }
        : call;
      const source = screen.mark ? [] : [make("p", { className: "formula" }, work.formula)];
      this.#show([...source, ...planView(plan, screen.advice)], remarksOf({ remarks: plan.remarks }), [
        curlBox(screen.verb, direct),
      ]);
    },
    (error) => this.fail(error),
  );

  /**
   * @param {Node[]} plan
   * @param {Node[]} messages
   * @param {Node[]} line
   */
  #show(plan, messages, line) {
    for (const part of [this.#plan, this.#line]) part.classList.remove("stale");
    this.#plan.replaceChildren(...plan);
    this.#messages.replaceChildren(...messages);
    this.#line.replaceChildren(...line);
    this.screen.mark?.([]);
  }

  /** It reads the form itself, and so need not wait for the plan. */
  async run() {
    if (this.#isStarting || this.result.isRunning) return;
    this.#isStarting = true;
    try {
      await this.screen.settled();
      const work = await this.screen.read();
      if (typeof work === "string") throw new Error(work);
      this.result.compareWith(work.call);
      await this.result.start(work);
    } catch (error) {
      this.fail(error);
    }
    this.#isStarting = false;
  }
}
