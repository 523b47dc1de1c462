// The Multiply section: explains the product whenever it changes, and computes it when asked.
import { curlBox } from "./curl.js";
import { facts, find, make, options } from "./dom.js";
import { formatScalar, formatTime } from "./format.js";
import { sendForJson, timingsOf } from "./http.js";
import { runJob } from "./job.js";
import { latest, pause, TYPING_MILLISECONDS } from "./latest.js";
import { errorMessage, remarksOf } from "./messages.js";
import { Operand } from "./operand.js";
import { planView } from "./plan.js";
import { productExamples } from "./product_examples.js";
import { MONOIDS, MULTIPLIERS, readSteps, setSteps, VALUE_TYPES } from "./steps.js";
import { noteStored, storeEvents } from "./store.js";
import { tensorView } from "./tensor_view.js";

const settings = find("product", HTMLFieldSetElement);
const add = find("semiring-add", HTMLSelectElement);
const multiply = find("semiring-multiply", HTMLSelectElement);
const valueType = find("value-type", HTMLSelectElement);
const overflow = find("overflow", HTMLSelectElement);
const examples = find("product-example", HTMLSelectElement);
const plan = find("plan", HTMLElement);
const planMessages = find("plan-messages", HTMLElement);
const runButton = find("multiply-run", HTMLButtonElement);
const cancelButton = find("job-cancel", HTMLButtonElement);
const jobState = find("job-state", HTMLElement);
const jobLines = find("job-curl", HTMLElement);
const progress = find("job-progress", HTMLProgressElement);
const resultCard = find("result-card", HTMLElement);
const result = find("result", HTMLElement);
const resultMessages = find("result-messages", HTMLElement);

export const operands = [
  { name: "a", title: "A", absent: "Stored tensor…", switchName: "transpose_a", switchLabel: "Transpose" },
  { name: "b", title: "B", absent: "Same as A", switchName: "transpose_b", switchLabel: "Transpose" },
  { name: "mask", title: "Mask", absent: "No mask", switchName: "mask_complement", switchLabel: "Complement" },
].map((role) => new Operand(role, () => explain()));
const [a, b, mask] = operands;

const isComplete = () => Boolean(a.tensor) && !operands.some((operand) => operand.isUnsettled);

/**
 * The page names stored tensors. The line that it shows names the user's files instead, so that it works anywhere.
 * @param {Record<string, string>} more
 * @param {boolean} namesFiles
 * @returns {Call}
 */
function productCall(more, namesFiles) {
  /** @type {Record<string, string>} */
  const query = { semiring: `${add.value}_${multiply.value}`, then: readSteps().join(","), type: valueType.value };
  query.overflow = overflow.value;
  /** @type {Call["form"]} */
  const form = {};
  for (const operand of operands) {
    const { role, tensor, file } = operand;
    if (operand.switch.checked && (tensor || operand === b)) query[role.switchName] = "true";
    if (!tensor) continue;
    form[role.name] = (namesFiles && file) || tensor.id;
    if (namesFiles)
      for (const [option, value] of Object.entries(operand.readOptions())) query[`${role.name}.${option}`] = value;
  }
  return {
    path: "multiply",
    form,
    query: { ...Object.fromEntries(Object.entries(query).filter(([, value]) => value)), ...more },
  };
}

/** In the notation of GraphBLAS. */
function formula() {
  const masked = mask.tensor ? `⟨${mask.switch.checked ? "¬" : ""}M⟩` : "";
  const left = `A${a.switch.checked ? "ᵀ" : ""}`;
  const right = `${b.tensor ? "B" : "A"}${b.switch.checked ? "ᵀ" : ""}`;
  return [`C${masked} = ${left} ${add.value}.${multiply.value} ${right}`, ...readSteps()].join(" → ");
}

const explain = latest(
  async (signal) => {
    runButton.disabled = true;
    resultCard.hidden = !settings.disabled;
    planMessages.replaceChildren();
    find("plan-curl", HTMLElement).replaceChildren(
      isComplete() ? curlBox("Plan", productCall({ explain: "true" }, true)) : "",
    );
    if (!isComplete())
      return plan.replaceChildren(
        make(
          "p",
          { className: "faint" },
          "Give the operands, or pick an example. You see the plan and its size before anything is computed.",
        ),
      );
    plan.classList.add("stale");
    try {
      await pause(TYPING_MILLISECONDS, signal);
      const { json } = await sendForJson(productCall({ explain: "true" }, false), { signal });
      plan.replaceChildren(make("p", { className: "formula" }, formula()), ...planView(json));
      planMessages.replaceChildren(...remarksOf({ remarks: json.remarks }));
      runButton.disabled = settings.disabled;
    } finally {
      if (!signal.aborted) plan.classList.remove("stale");
    }
  },
  (error) => {
    plan.replaceChildren();
    planMessages.replaceChildren(errorMessage(error));
  },
);

/** @param {Job} job */
function showProgress({ id, state, progress: share }) {
  if (id && !jobLines.firstChild) {
    jobLines.append(
      curlBox("Progress", { path: `jobs/${id}` }),
      curlBox("Cancel", { method: "DELETE", path: `jobs/${id}` }),
    );
  }
  progress.value = share;
  jobState.textContent = state === "queued" ? "Queued" : `Running, ${Math.floor(100 * share)}%`;
}

/**
 * @param {Reply & { json: Tensor | Scalar }} reply
 * @param {number} milliseconds
 * @param {string} name
 */
function showResult(reply, milliseconds, name) {
  const { json } = reply;
  const phases = timingsOf(reply).map(([phase, time]) => [phase[0].toUpperCase() + phase.slice(1), formatTime(time)]);
  const timings = facts({ ...Object.fromEntries(phases), "In all": formatTime(milliseconds) });
  jobState.textContent = reply.header("Cache-Status").endsWith("hit") ? "Done, from the cache" : "Done";
  resultMessages.replaceChildren(...remarksOf(json));
  if ("value" in json)
    return result.replaceChildren(make("output", { className: "scalar" }, formatScalar(json.value)), timings);
  noteStored(json.id, name, false);
  result.replaceChildren(tensorView(json, timings));
}

/** @param {boolean} isRunning */
function setRunning(isRunning) {
  const hadFocus = document.activeElement === cancelButton;
  settings.disabled = isRunning;
  jobLines.replaceChildren();
  runButton.disabled = isRunning || !isComplete();
  find("job", HTMLElement).hidden = !isRunning;
  if (isRunning) cancelButton.focus();
  else if (hadFocus) runButton.focus({ preventScroll: true });
}

export async function runMultiply() {
  if (runButton.disabled) return;
  const isScalar = readSteps().at(-1)?.startsWith("reduce:");
  const call = productCall(isScalar ? {} : { format: "tensor" }, false);
  const direct = isScalar ? productCall({}, true) : { ...productCall({ format: "mtx" }, true), output: "C.mtx" };

  find("result-curl", HTMLElement).replaceChildren(curlBox("Multiply", direct));
  result.replaceChildren();
  resultMessages.replaceChildren();
  resultCard.hidden = false;
  showProgress({ id: "", state: "queued", progress: 0 });
  setRunning(true);

  const controller = new AbortController();
  cancelButton.onclick = () => controller.abort();
  const [name, start] = [formula(), performance.now()];
  try {
    const reply = await runJob(call, controller.signal, showProgress);
    if (reply) showResult(reply, performance.now() - start, name);
    else jobState.textContent = "Cancelled";
  } catch (error) {
    jobState.textContent = "Failed";
    resultMessages.replaceChildren(errorMessage(error));
  }
  setRunning(false);
}

/** @param {ProductExample} example */
function loadExample(example) {
  const file = example.file();
  add.value = example.add;
  multiply.value = example.multiply;
  valueType.value = "";
  overflow.value = "";
  setSteps(example.steps);
  for (const operand of operands) operand.switch.checked = operand === b && Boolean(example.transposesB);
  a.take(file);
  b.take(undefined);
  mask.take(example.isMasked ? file : undefined);
}

export const offerStoredTensors = latest(
  async (signal) => {
    /** @type {TensorPage} */
    const page = (await sendForJson({ path: "tensors" }, { signal })).json;
    const matrices = page.tensors.flatMap((tensor) => ("shape" in tensor && tensor.shape.length === 2 ? tensor : []));
    for (const operand of operands) operand.offer(matrices);
  },
  (error) => planMessages.replaceChildren(errorMessage(error)),
);

add.append(...options(MONOIDS));
multiply.append(...options(MULTIPLIERS));
valueType.append(...options(VALUE_TYPES));
examples.append(...productExamples.map(({ title }) => new Option(title)));
examples.addEventListener(
  "change",
  () => examples.selectedIndex && loadExample(productExamples[examples.selectedIndex - 1]),
);
find("operands", HTMLElement).append(...operands.map(({ element }) => element));
find("product-settings", HTMLElement).addEventListener("input", () => explain());
// Once the user changes an example, it can be picked again.
settings.addEventListener("input", ({ target }) => target !== examples && (examples.selectedIndex = 0));
runButton.addEventListener("click", runMultiply);
storeEvents.addEventListener("stored", () => offerStoredTensors());
storeEvents.addEventListener("deleted", (event) => {
  const id = /** @type {CustomEvent<string>} */ (event).detail;
  for (const operand of operands) if (operand.tensor?.id === id) operand.take(undefined);
  explain(); // which also puts away a result that may have been this tensor
});
explain();
