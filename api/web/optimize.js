// The Optimize screen: sends the editor's text whenever it or a setting changes.
import { curlBox } from "./curl.js";
import { acceptFiles, copyButton, find, make, save } from "./dom.js";
import { offerExamples } from "./drafts.js";
import { Editor } from "./editor.js";
import { formatCount, formatTime } from "./format.js";
import { Outage, Refusal, send, timingsOf } from "./http.js";
import { irExamples } from "./ir_examples.js";
import { latest, pause, TYPING_MILLISECONDS } from "./latest.js";
import { pack, unpack } from "./link.js";
import { diagnosticsOf, errorMessage, message } from "./messages.js";
import { callFor, compileCall } from "./optimize_form.js";
import { showPassDiffs } from "./pass_diffs.js";
import { state } from "./state.js";

const MOST_DIAGNOSTICS = 100;

/** By their names in the address: the file that Save writes, and how the text is highlighted. */
const VIEWS = new Map([
  ["output", { file: "optimized.mlir", mode: "mlir" }],
  ["passes", { file: "", mode: "mlir" }],
  ["lowered", { file: "lowered.mlir", mode: "mlir" }],
  ["llvm-ir", { file: "compiled.ll", mode: "mlir" }],
  ["header", { file: "compiled.h", mode: "null" }],
]);

const form = state.optimize;
const section = find("optimize-section", HTMLElement);
const inputPane = find("input", HTMLElement);
const outputPane = find("output", HTMLElement);
const diffPane = find("pass-diffs", HTMLElement);
const status = find("optimize-status", HTMLElement);
const messages = find("optimize-messages", HTMLElement);
/** For what is not about the IR, and so outlasts the next reply. */
const notices = find("optimize-notices", HTMLElement);
const saveOutput = find("output-save", HTMLButtonElement);
const saveObject = find("object-save", HTMLButtonElement);
const viewButtons = [...find("views", HTMLElement).querySelectorAll("input")];
const input = new Editor(inputPane, "Input IR");
const output = new Editor(outputPane, "Output", { readOnly: true });
let view = "output";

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
  messages.replaceChildren(...shown.map((each) => message(each, placeOf(each))));
}

/**
 * With no new output the last one stays, dimmed, so that the page does not flash while a line is half typed.
 * @param {{ ir?: string, log?: string }} reply
 */
function showOutput({ ir, log = "" }) {
  outputPane.classList.toggle("stale", !ir);
  saveOutput.disabled = saveObject.disabled = !ir;
  if (view === "passes") showPassDiffs(diffPane, log, form.value.switches.includes("print_debuginfo"));
  else if (ir) output.replaceKeepingScroll(ir);
}

/** @param {unknown} error */
function showFailure(error) {
  status.textContent = error instanceof Outage ? "Waiting for the daemon…" : "Failed";
  showOutput(error instanceof Refusal ? error.problem : {});
  showDiagnostics(error instanceof Outage ? [] : diagnosticsOf(error));
}

const optimize = latest(async (signal, /** @type {number} */ delay) => {
  status.textContent = "Working…";
  saveOutput.disabled = saveObject.disabled = true;
  await pause(delay, signal);
  const call = callFor(view);
  const isCompiled = call.path === "compile";
  find("optimize-curl", HTMLElement).replaceChildren(curlBox(isCompiled ? "Compile" : "Optimize", call));
  const query = {
    ...call.query,
    ...(!isCompiled && { format: "json" }),
    ...(view === "passes" && { print_debuginfo: "true" }),
  };
  // Drafts are not worth the cache's room, and a hit would have no timings.
  const reply = await send({ ...call, query, headers: { "Cache-Control": "no-store" } }, { signal });
  const text = await reply.body.text();
  signal.throwIfAborted();
  /** @type {Optimized} */
  const optimized = isCompiled ? { ir: text, diagnostics: [] } : JSON.parse(text);
  const counts = optimized.statistics;
  const work = counts
    ? `${formatCount(counts.operations_before)} → ${formatCount(counts.operations_after)} ops`
    : "Done";
  const time = timingsOf(reply).reduce((sum, [, milliseconds]) => sum + milliseconds, 0);
  const engine = reply.header("Sinter-Engine");
  status.textContent = `${work} in ${formatTime(time)}${engine && `, by ${engine}`}`;
  showOutput(optimized);
  showDiagnostics(optimized.diagnostics);
}, showFailure);

/**
 * @template {unknown[]} Arguments
 * @param {(...rest: Arguments) => Promise<void>} action
 * @returns {(...rest: Arguments) => Promise<void>}
 */
const reporting =
  (action) =>
  (...rest) =>
    action(...rest).catch((error) => notices.replaceChildren(errorMessage(error)));

const openFile = reporting(async (/** @type {File} */ file) => {
  const bytes = await file.arrayBuffer();
  try {
    const ir = new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
    form.replace({ ...form.value, ir, isOwn: true });
  } catch (cause) {
    throw new Error(`${file.name} cannot be read as UTF-8 text`, { cause });
  }
});

const openLink = reporting(async (/** @type {string} */ word) =>
  form.replace({ ...(await unpack(word)), isOwn: true }),
);

const share = reporting(async () => {
  const link = new URL(`#optimize/${view}/${await pack(form.value)}`, location.href).href;
  const text = make("code", {}, link);
  const button = copyButton("Copy", text, link);
  notices.replaceChildren(make("div", { className: "curl link" }, make("span", {}, "Link"), text, button));
  button.focus();
});

input.bind(
  form,
  () => form.value.ir,
  (ir) => form.edit({ ir }),
);
offerExamples(form, irExamples, ({ ir, passes }) => form.replace({ ir, passes }));
acceptFiles(find("ir-file", HTMLInputElement), inputPane, ([file]) => openFile(file));
find("ir-save", HTMLElement).addEventListener("click", () => save(new Blob([form.value.ir]), "input.mlir"));
find("optimize-share", HTMLElement).addEventListener("click", share);
find("optimize-run", HTMLElement).addEventListener("click", () => optimize(0));
saveOutput.addEventListener("click", () => save(new Blob([output.view.getValue()]), VIEWS.get(view)?.file ?? ""));
saveObject.addEventListener(
  "click",
  reporting(async () => save((await send(compileCall("object"))).body, "compiled.o")),
);
for (const { value } of viewButtons)
  find(`view-${value}`, HTMLElement).addEventListener("change", () => (location.hash = `optimize/${value}`));
form.watch(() => {
  notices.replaceChildren();
  if (!section.hidden) optimize(TYPING_MILLISECONDS);
});

export const optimizeScreen = {
  /** @param {string[]} path a view, and perhaps a packed form */
  enter([wanted, word]) {
    const known = VIEWS.has(wanted) ? wanted : "output";
    if (known !== view) output.replaceKeepingScroll(""); // another view's text must not stay under this one's name
    view = known;
    history.replaceState(null, "", view === "output" ? "#optimize" : `#optimize/${view}`);
    for (const button of viewButtons) button.checked = button.value === view;
    output.view.setOption("mode", VIEWS.get(view)?.mode);
    outputPane.hidden = saveOutput.hidden = view === "passes";
    diffPane.hidden = view !== "passes";
    saveObject.hidden = view !== "llvm-ir" && view !== "header";
    find("engine", HTMLSelectElement).disabled = view !== "output" && view !== "passes";
    find("syntax", HTMLSelectElement).disabled = !saveObject.hidden;
    if (word) openLink(word);
    optimize(0);
  },
  run: () => optimize(0),
};
