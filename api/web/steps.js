// The operators of /multiply, and the list of steps after the product.
import { find, make } from "./dom.js";

/** @param {string} names */
const list = (names) => names.split(" ");

export const MONOIDS = list("plus times min max any land lor");
export const MULTIPLIERS = list(
  "times plus minus div rdiv pair first second min max eq ne lt le gt ge land lor pow atan2 hypot row column overlapi",
);
export const VALUE_TYPES = list("i8 i32 i64 f32 f64 c128");

const COMPARISONS = list("gt ge lt le eq ne");
const REDUCTIONS = [...MONOIDS, ...list("count first last argmin argmax")];

/** A group with a `constant` takes one, and starts with that. */
const STEP_GROUPS = [
  { label: "Keep entries by value", kind: "select", operators: COMPARISONS, constant: "0" },
  { label: "Keep entries", kind: "select", operators: list("tril triu isinf") },
  { label: "Keep each row's largest", kind: "top", operators: [""], constant: "10" },
  {
    label: "Change values",
    kind: "apply",
    operators: list("identity abs ainv minv sqrt exp log sin cos tan asin acos isinf row column index"),
  },
  {
    label: "Change values, with a constant",
    kind: "apply",
    operators: [...list("plus minus times div min max pow first second"), ...COMPARISONS],
    constant: "1",
  },
  { label: "Last: reduce to one value", kind: "reduce", operators: [...MONOIDS, "count"] },
  { label: "Last: reduce each row", kind: "reduce_rows", operators: REDUCTIONS },
  { label: "Last: reduce each column", kind: "reduce_columns", operators: REDUCTIONS },
];

const STEPS = STEP_GROUPS.flatMap(({ label, kind, operators, constant }) =>
  operators.map((operator) => ({ label, constant, name: operator ? `${kind}:${operator}` : kind })),
);

const rows = find("steps", HTMLOListElement);
const addButton = find("step-add", HTMLButtonElement);
const announce = () => rows.dispatchEvent(new Event("input", { bubbles: true }));

/** @param {string} step as `then` spells it */
function stepRow(step) {
  const groups = STEP_GROUPS.map(({ label }) =>
    make("optgroup", { label }, ...STEPS.filter((each) => each.label === label).map(({ name }) => new Option(name))),
  );
  const menu = make("select", { ariaLabel: "Step" }, ...groups);
  const constant = make("input", { ariaLabel: "Constant", className: "code", spellcheck: false });
  const up = make("button", { className: "quiet", ariaLabel: "Move this step up", title: "Move up" }, "↑");
  const remove = make("button", { className: "quiet", ariaLabel: "Remove this step", title: "Remove" }, "✕");
  const row = make("li", { className: "row" }, menu, constant, up, remove);
  const resetConstant = () => {
    constant.value = STEPS[menu.selectedIndex].constant ?? "";
    constant.hidden = !constant.value;
  };
  menu.selectedIndex = STEPS.findIndex(({ name }) => `${step}:`.startsWith(`${name}:`));
  resetConstant();
  constant.value = step.slice(menu.value.length + 1);
  menu.addEventListener("change", () => {
    resetConstant();
    announce();
  });
  up.addEventListener("click", () => {
    if (row.previousElementSibling) row.after(row.previousElementSibling); // moving the other row keeps the focus here
    announce();
  });
  remove.addEventListener("click", () => {
    row.remove();
    addButton.focus();
    announce();
  });
  return row;
}

/** @param {string[]} steps */
export const setSteps = (steps) => rows.replaceChildren(...steps.map(stepRow));

export function readSteps() {
  return [...rows.children].map((row) => {
    const fields = /** @type {NodeListOf<HTMLInputElement>} */ (row.querySelectorAll("select, input:not([hidden])"));
    return [...fields].map(({ value }) => value.trim()).join(":");
  });
}

addButton.addEventListener("click", () => {
  const row = stepRow("select:gt:0");
  // A reduction must stay last.
  rows.insertBefore(row, readSteps().at(-1)?.startsWith("reduce") ? rows.lastChild : null);
  row.querySelector("select")?.focus();
  announce();
});
