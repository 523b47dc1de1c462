// All that the page remembers. Controls write here, screens draw from here, and a reload finds it as it was.
// Which screen and view are on show is the address's to say.
import { irExamples } from "./ir_examples.js";
import { parseJson, writeJson } from "./json.js";
import { keep, recall } from "./tab_storage.js";

const MOST_DRAFTS = 5;

/** @type {Set<string>} The slices that the browser refused to keep. */
const unkept = new Set();
addEventListener("beforeunload", (event) => unkept.size && event.preventDefault());

/** @template {object} Value */
export class Slice {
  /** @type {(() => void)[]} */
  #listeners = [];

  /**
   * @param {string} name
   * @param {Value} blank
   */
  constructor(name, blank) {
    this.name = name;
    this.blank = blank;
    this.value = blank;
  }

  async load() {
    this.value = { ...this.blank, ...parseJson((await recall(this.name).catch(() => undefined)) ?? "{}") };
  }

  /** @param {Partial<Value>} changes */
  set(changes) {
    const value = (this.value = { ...this.value, ...changes });
    unkept.add(this.name);
    keep(this.name, writeJson(value)).then(
      () => value === this.value && unkept.delete(this.name),
      () => {}, // it stays unkept, so leaving the page asks first
    );
    for (const listener of this.#listeners) listener();
  }

  /** @param {() => void} listener */
  watch(listener) {
    this.#listeners.push(listener);
  }
}

/**
 * What the user fills in. An example, a file or a link that takes its place puts the user's own work aside.
 * @template {{ isOwn: boolean }} Value
 * @extends {Slice<Value>}
 */
export class Form extends Slice {
  aside = new Slice(`${this.name} drafts`, { drafts: /** @type {Value[]} */ ([]) });

  async load() {
    await Promise.all([super.load(), this.aside.load()]);
  }

  /** @param {Partial<Value>} changes */
  edit(changes) {
    this.set({ ...changes, isOwn: true });
  }

  /** @param {Partial<Value>} value */
  replace(value) {
    if (this.value.isOwn) this.aside.set({ drafts: [this.value, ...this.aside.value.drafts].slice(0, MOST_DRAFTS) });
    this.set({ ...this.blank, ...value });
  }

  /** The newest draft comes back, and the present one goes behind the others. */
  bringBack() {
    const [draft, ...others] = this.aside.value.drafts;
    this.aside.set({ drafts: this.value.isOwn ? [...others, this.value] : others });
    this.set(draft);
  }
}

/** @type {OptimizeForm} */
const optimize = {
  isOwn: false,
  ir: irExamples[0].ir,
  passes: irExamples[0].passes,
  engine: "auto",
  syntax: "auto",
  switches: [],
};
/** @type {EvaluateForm} */
const evaluate = { isOwn: false, expression: "", aliases: {} };
/** @type {MultiplyForm} */
const multiply = {
  isOwn: false,
  a: null,
  b: null,
  mask: null,
  switches: [],
  add: "plus",
  multiply: "times",
  type: "",
  overflow: "",
  steps: [],
};
/** @type {Run} */
const run = { state: "", job: "", work: null, started: 0, wantsCancel: false, result: null, timings: {}, errors: [] };

export const state = {
  optimize: new Form("optimize", optimize),
  evaluate: new Form("evaluate", evaluate),
  multiply: new Form("multiply", multiply),
  evaluateRun: new Slice("evaluate run", run),
  multiplyRun: new Slice("multiply run", run),
  /** `trail` has the `after` of each page up to the one shown; the first has none. */
  tensors: new Slice("tensors", { search: "", sort: "created", descending: true, trail: /** @type {string[]} */ ([]) }),
};

await Promise.all(Object.values(state).map((slice) => slice.load()));
