// The operators of /multiply, and the list of steps after the product.
import { find, make } from "./dom.js";
import { state } from "./state.js";

/** @param {string} names */
const list = (names) => names.split(" ");

export const MONOIDS = list("plus times min max any land lor");
export const MULTIPLIERS = list(
  "times plus minus div rdiv pair first second min max eq ne lt le gt ge land lor pow atan2 hypot modulus row column overlapi",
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

const form = state.multiply;
const rows = find("steps", HTMLOListElement);
const addButton = find("step-add", HTMLButtonElement);
/** @type {Step[] | undefined} */
let shown;

/** @param {HTMLElement} row */
function readRow(row) {
  const [menu, constant] = /** @type {NodeListOf<HTMLInputElement>} */ (row.querySelectorAll("select, input"));
  return { name: menu.value, ...(!constant.hidden && { constant: constant.value }) };
}

const announce = () => form.edit({ steps: (shown = [...rows.querySelectorAll("li")].map(readRow)) });

/** @param {Step} step */
function stepRow(step) {
  const groups = STEP_GROUPS.map(({ label }) =>
    make("optgroup", { label }, ...STEPS.filter((each) => each.label === label).map(({ name }) => new Option(name))),
  );
  const menu = make("select", { ariaLabel: "Step" }, ...groups);
  const constant = make("input", { ariaLabel: "Constant", className: "code", spellcheck: false, oninput: announce });
  const up = make("button", { className: "quiet", ariaLabel: "Move this step up", title: "Move up" }, "↑");
  const remove = make("button", { className: "quiet", ariaLabel: "Remove this step", title: "Remove" }, "✕");
  const row = make("li", { className: "row" }, menu, constant, up, remove);
  /** @param {string | undefined} value */
  const setConstant = (value) => Object.assign(constant, { value: value ?? "", hidden: value === undefined });
  menu.value = step.name;
  setConstant(step.constant);
  menu.addEventListener("change", () => {
    setConstant(STEPS[menu.selectedIndex].constant);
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

/**
 * As `then` spells it. A comma or a colon in the constant would be read as the start of something else, so it throws.
 * @param {Step} step
 * @param {number} index
 */
export function spellStep({ name, constant }, index) {
  if (constant === undefined) return name;
  const value = constant.trim();
  const subject = `the constant of step ${index + 1}, ${name},`;
  if (value.includes(","))
    throw new Error(
      `${subject} has a comma; write decimals with a point and thousands with nothing, as in 2.5 or 1000`,
    );
  if (!value) throw new Error(`${subject} is empty`);
  if (value.includes(":")) throw new Error(`${subject} is not a number`);
  return `${name}:${value}`;
}

function draw() {
  if (form.value.steps !== shown) rows.replaceChildren(...(shown = form.value.steps).map(stepRow));
}

addButton.addEventListener("click", () => {
  const row = stepRow({ name: "select:gt", constant: "0" });
  // A reduction must stay last.
  rows.insertBefore(row, form.value.steps.at(-1)?.name.startsWith("reduce") ? rows.lastChild : null);
  row.querySelector("select")?.focus();
  announce();
});
form.watch(draw);
draw();
