// The controls of the Optimize screen, and the request that they make for each view.
import { daemon } from "./daemon.js";
import { find, setValue } from "./dom.js";
import { connection } from "./http.js";
import { passList, passParameter } from "./pass_picker.js";
import { state } from "./state.js";

const form = state.optimize;
const engineMenu = find("engine", HTMLSelectElement);
const fields = /** @type {const} */ ([
  ["passes", find("passes", HTMLInputElement)],
  ["engine", engineMenu],
  ["syntax", find("syntax", HTMLSelectElement)],
]);
const boxes = [...find("optimize-switches", HTMLElement).querySelectorAll("input")];

/** A transcript starts with a line that has the exit status; the rest is what sinter-opt would print. */
const PRINT_TRANSCRIPT = "awk 'NR == 1 { status = $1; next } 1; END { exit NR ? status : 1 }'";

/**
 * @param {string} emit
 * @returns {Call}
 */
export const compileCall = (emit) => ({ path: "compile", query: { passes: passList(), emit }, text: form.value.ir });

/**
 * @param {string} view
 * @returns {Call}
 */
export function callFor(view) {
  if (view === "llvm-ir" || view === "header") return compileCall(view);
  const { ir, engine, syntax, switches } = form.value;
  const query = view === "lowered" ? { passes: passList("graphblas-lower") } : passParameter();
  if (engine !== "auto" && view !== "lowered") query.engine = engine;
  if (syntax !== "auto") query.syntax = syntax;
  for (const { name } of boxes) if (switches.includes(name)) query[name] = "true";
  if (view !== "passes") return { path: "optimize", query, text: ir };
  Object.assign(query, { print_ir_before_all: "true", print_ir_after_all: "true", format: "transcript" });
  return { path: "optimize", query, text: ir, filter: PRINT_TRANSCRIPT };
}

/** A link may name an engine that this daemon lacks. It is listed, so that the menu shows what is asked for. */
function offerEngines() {
  const choices = daemon.engines.map(({ name, available, reason = "" }) =>
    Object.assign(new Option(available ? name : `${name} (not available)`, name), {
      disabled: !available,
      title: reason,
    }),
  );
  choices.unshift(new Option("auto"));
  if (!choices.some(({ value }) => value === form.value.engine)) choices.push(new Option(form.value.engine));
  engineMenu.replaceChildren(...choices);
  engineMenu.value = form.value.engine;
}

function draw() {
  for (const [key, field] of fields) setValue(field, form.value[key]);
  if (engineMenu.value !== form.value.engine) offerEngines();
  for (const box of boxes) box.checked = form.value.switches.includes(box.name);
}

for (const [key, field] of fields) field.addEventListener("input", () => form.edit({ [key]: field.value }));
for (const box of boxes)
  box.addEventListener("change", () =>
    form.edit({ switches: boxes.filter(({ checked }) => checked).map(({ name }) => name) }),
  );
connection.addEventListener("found", offerEngines);
form.watch(draw);
draw();
