// The Optimize section: sends the editor's text whenever it or a setting changes.
import { curlBox } from "./curl.js";
import { acceptFiles, find, make, save } from "./dom.js";
import { Editor } from "./editor.js";
import { formatCount, formatTime } from "./format.js";
import { Refusal, sendForJson, timingsOf } from "./http.js";
import { irExamples } from "./ir_examples.js";
import { latest, pause, TYPING_MILLISECONDS } from "./latest.js";
import { diagnosticsOf, message } from "./messages.js";
import { showPassDiffs } from "./pass_diffs.js";
import { passParameter, setPasses } from "./pass_picker.js";

const MOST_DIAGNOSTICS = 100;
const DEFAULT_NAME = "input.mlir";

const inputPane = find("input", HTMLElement);
const outputPane = find("output", HTMLElement);
const diffPane = find("pass-diffs", HTMLElement);
const status = find("optimize-status", HTMLElement);
const examples = find("ir-example", HTMLSelectElement);
const saveOutput = find("output-save", HTMLButtonElement);
const input = new Editor(inputPane, "Input IR", false);
const output = new Editor(outputPane, "Optimized IR", true);
let fileName = DEFAULT_NAME;

const inputFile = () => new File([input.view.getValue()], fileName, { type: "text/plain" });

/** @returns {Call} */
function currentCall() {
  const query = passParameter();
  const syntax = find("syntax", HTMLSelectElement).value;
  if (syntax !== "auto") query.syntax = syntax;
  for (const box of find("optimize-switches", HTMLElement).querySelectorAll("input"))
    if (box.checked) query[box.name] = "true";
  if (!diffPane.hidden)
    Object.assign(query, { print_ir_before_all: "true", print_ir_after_all: "true", format: "json" });
  return { path: "optimize", query, body: inputFile() };
}

/**
 * A loc("...") in the IR can put a diagnostic in another file, whose lines are not the editor's.
 * @param {Diagnostic} diagnostic
 */
const isInEditor = ({ file, line }) => file === "<input>" && Boolean(line);

/** @param {Diagnostic} diagnostic */
function placeOf(diagnostic) {
  const numbers = [diagnostic.line, diagnostic.column].filter(Boolean).join(":");
  if (isInEditor(diagnostic))
    return make("button", { title: "Go to this line", onclick: () => input.goTo(diagnostic) }, numbers);
  return numbers && `${diagnostic.file}:${numbers}: `;
}

/** @param {Diagnostic[]} diagnostics */
function showDiagnostics(diagnostics) {
  const shown = diagnostics.slice(0, MOST_DIAGNOSTICS);
  const rest = diagnostics.length - shown.length;
  if (rest > 0) shown.push({ severity: "note", message: `and ${formatCount(rest)} more` });
  input.mark(shown.filter(isInEditor));
  find("optimize-messages", HTMLElement).replaceChildren(...shown.map((each) => message(each, placeOf(each))));
}

/**
 * With no new output the last one stays, dimmed, so that the page does not flash while a line is half typed.
 * @param {{ ir?: string, log?: string }} reply
 */
function showOutput({ ir, log = "" }) {
  outputPane.classList.toggle("stale", !ir);
  saveOutput.disabled = !ir;
  if (ir) output.replaceKeepingScroll(ir);
  if (!diffPane.hidden) showPassDiffs(diffPane, log);
}

/** @param {unknown} error */
function showFailure(error) {
  status.textContent = "Failed";
  showOutput(error instanceof Refusal ? error.problem : {});
  showDiagnostics(diagnosticsOf(error));
}

const optimize = latest(async (signal, /** @type {number} */ delay) => {
  status.textContent = "Working…";
  await pause(delay, signal);
  const call = currentCall();
  find("optimize-curl", HTMLElement).replaceChildren(curlBox("Optimize", call));
  // Drafts are not worth the cache's room, and a hit would have no timings.
  const reply = await sendForJson(
    { ...call, query: { ...call.query, format: "json" }, headers: { "Cache-Control": "no-store" } },
    { signal },
  );
  /** @type {Optimized} */
  const optimized = reply.json;
  const counts = optimized.statistics;
  const work = counts
    ? `${formatCount(counts.operations_before)} → ${formatCount(counts.operations_after)} ops`
    : "Done by mlir-opt";
  const time = timingsOf(reply).reduce((sum, [, milliseconds]) => sum + milliseconds, 0);
  status.textContent = `${work} in ${formatTime(time)}`;
  showOutput(optimized);
  showDiagnostics(optimized.diagnostics);
}, showFailure);

export const runOptimize = () => optimize(0);

/**
 * Ctrl+Z brings back the text that this replaces.
 * @param {string} ir
 * @param {string} name
 */
function load(ir, name) {
  fileName = name;
  input.view.setValue(ir);
}

/** @param {File} file */
async function open(file) {
  try {
    load(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()), file.name);
    examples.selectedIndex = 0;
  } catch {
    showDiagnostics([{ severity: "error", message: `${file.name} cannot be read as UTF-8 text` }]);
  }
}

/** @param {{ ir: string, passes: string }} example */
function loadExample({ ir, passes }) {
  setPasses(passes);
  load(ir, DEFAULT_NAME);
}

examples.append(...irExamples.map(({ title }) => new Option(title)));
examples.addEventListener(
  "change",
  () => examples.selectedIndex && loadExample(irExamples[examples.selectedIndex - 1]),
);
acceptFiles(find("ir-file", HTMLInputElement), inputPane, ([file]) => open(file));
find("ir-save", HTMLElement).addEventListener("click", () => save(inputFile(), fileName));
saveOutput.addEventListener("click", () => save(new Blob([output.view.getValue()]), "optimized.mlir"));
find("optimize-run", HTMLElement).addEventListener("click", runOptimize);

for (const id of ["passes", "syntax", "optimize-switches"])
  find(id, HTMLElement).addEventListener("input", () => optimize(TYPING_MILLISECONDS));
for (const id of ["view-output", "view-passes"]) {
  find(id, HTMLElement).addEventListener("change", () => {
    outputPane.hidden = id === "view-passes";
    diffPane.hidden = !outputPane.hidden;
    runOptimize();
  });
}

// A reload keeps the draft. One over the browser's quota fails to be kept, and then no older one comes back.
const draft = sessionStorage.getItem("draft");
loadExample(draft ? JSON.parse(draft) : irExamples[0]);
addEventListener("pagehide", () => {
  sessionStorage.removeItem("draft");
  sessionStorage.setItem(
    "draft",
    JSON.stringify({ ir: input.view.getValue(), passes: Object.values(passParameter())[0] }),
  );
});
input.view.clearHistory();
input.view.on("change", (_view, { origin }) => {
  if (origin !== "setValue") examples.selectedIndex = 0; // so that the same example can be picked again
  optimize(TYPING_MILLISECONDS);
});
