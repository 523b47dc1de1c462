// Buttons for the engine's passes. The text field holds the pipeline; the buttons edit it and follow it.
import { daemon } from "./daemon.js";
import { find, hint, make } from "./dom.js";
import { formatCount } from "./format.js";
import { connection } from "./http.js";
import { state } from "./state.js";

const MOST_BUTTONS = 16;

const form = state.optimize;
const picker = find("pass-picker", HTMLElement);
const search = find("pass-search", HTMLInputElement);
let offeredEngine = "";

/** The field is in --pass-pipeline syntax if it has an anchor around it, and otherwise a list. */
const ANCHORED = /^(\s*(?:builtin\.module|any)\s*\()(.*)(\)\s*)$/;

/** @returns {Record<string, string>} */
export const passParameter = () => ({
  [ANCHORED.test(form.value.passes) ? "pipeline" : "passes"]: form.value.passes.trim(),
});

/** @param {...string} more */
export const passList = (...more) => [...readSteps().steps, ...more].join(",");

/** The outermost steps, each with its options or nested passes, and a function that writes steps back. */
function readSteps() {
  const [, opening = "", list = form.value.passes, closing = ""] = ANCHORED.exec(form.value.passes) ?? [];
  const steps = [""];
  let depth = 0;
  for (const character of list) {
    depth += Number("({".includes(character)) - Number(")}".includes(character));
    if (character === "," && depth === 0) steps.push("");
    else steps[steps.length - 1] += character;
  }
  /** @param {string[]} changed */
  const write = (changed) => form.edit({ passes: opening + changed.join(",") + closing });
  return { steps: steps.map((step) => step.trim()).filter(Boolean), write };
}

/** @param {string} step */
const nameOf = (step) => step.split(/[\s{]/)[0];

function markChosen() {
  const names = readSteps().steps.map(nameOf);
  for (const button of picker.querySelectorAll("button")) button.ariaPressed = String(names.includes(button.value));
}

/** @param {string} name */
function toggle(name) {
  const { steps, write } = readSteps();
  const others = steps.filter((step) => nameOf(step) !== name);
  write(others.length < steps.length ? others : [...steps, name]);
}

/** @param {Pass} pass */
function describe({ name, summary, options }) {
  const lines = options.map((option) =>
    make(
      "p",
      { className: "faint" },
      make("code", {}, `{${option.name}=${option.default ?? "…"}}`),
      ` ${option.summary ?? ""}`,
    ),
  );
  return [make("dt", { className: "code" }, name), make("dd", {}, summary, ...lines)];
}

/** Those of the chosen engine that the search finds, by name first. A search under `auto` takes in upstream's too. */
function matchingPasses() {
  const { engine } = form.value;
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const theirs = daemon.engines.find(({ name }) => name === (engine === "auto" && words.length ? "mlir-opt" : engine));
  const own = engine === "auto" || engine === "sinter" ? daemon.passes : [];
  const all = [...own, ...(theirs?.passes ?? []).filter(({ name }) => !own.some((pass) => pass.name === name))];
  /** @param {string} text */
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  // Of a toolchain's hundreds, those that are built in too are the most used.
  const isBuiltIn = (/** @type {Pass} */ pass) => Number(daemon.passes.some(({ name }) => name === pass.name));
  all.sort((left, right) => isBuiltIn(right) - isBuiltIn(left));
  const byName = all.filter(({ name }) => matches(name));
  return [...byName, ...all.filter(({ name, summary }) => !matches(name) && matches(`${name} ${summary}`))];
}

function offerPasses() {
  const passes = matchingPasses();
  const shown = passes.slice(0, Math.max(MOST_BUTTONS, daemon.passes.length));
  offeredEngine = form.value.engine;
  picker.replaceChildren(
    ...shown.map(({ name, summary }) =>
      make("button", { value: name, title: summary, onclick: () => toggle(name) }, name),
    ),
  );
  if (passes.length > shown.length)
    picker.append(hint(`and ${formatCount(passes.length - shown.length)} more to search`));
  if (passes.length === 0 && search.value) picker.append(hint("This engine has no such pass."));
  find("pass-reference", HTMLElement).replaceChildren(...shown.flatMap(describe));
  markChosen();
}

search.addEventListener("input", offerPasses);
connection.addEventListener("found", offerPasses);
form.watch(() => (form.value.engine === offeredEngine ? markChosen() : offerPasses()));
