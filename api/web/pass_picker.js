// A button for each pass of this build. The text field holds the pipeline; the buttons edit it and follow it.
import { find, make } from "./dom.js";

const field = find("passes", HTMLInputElement);
const picker = find("pass-picker", HTMLElement);

/** The field is in --pass-pipeline syntax if it has an anchor around it, and otherwise a list. */
const ANCHORED = /^(\s*(?:builtin\.module|any)\s*\()(.*)(\)\s*)$/;

/** @returns {Record<string, string>} */
export const passParameter = () => ({ [ANCHORED.test(field.value) ? "pipeline" : "passes"]: field.value.trim() });

/** The outermost steps, each with its options or nested passes, and a function that writes steps back. */
function readSteps() {
  const [, opening = "", list = field.value, closing = ""] = ANCHORED.exec(field.value) ?? [];
  const steps = [""];
  let depth = 0;
  for (const character of list) {
    depth += Number("({".includes(character)) - Number(")}".includes(character));
    if (character === "," && depth === 0) steps.push("");
    else steps[steps.length - 1] += character;
  }
  /** @param {string[]} changed */
  const write = (changed) => setPasses(opening + changed.join(",") + closing);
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
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {Pass} pass */
function describe({ name, summary, options }) {
  const lines = options.map((option) =>
    make("p", { className: "faint" }, make("code", {}, `{${option.name}=${option.default}}`), ` ${option.summary}`),
  );
  return [make("dt", { className: "code" }, name), make("dd", {}, summary, ...lines)];
}

/** @param {string} pipeline */
export function setPasses(pipeline) {
  field.value = pipeline;
  markChosen();
}

/** @param {Pass[]} passes */
export function offerPasses(passes) {
  picker.replaceChildren(
    ...passes.map(({ name, summary }) =>
      make("button", { value: name, title: summary, onclick: () => toggle(name) }, name),
    ),
  );
  find("pass-reference", HTMLElement).replaceChildren(...passes.flatMap(describe));
  markChosen();
}

field.addEventListener("input", markChosen);
