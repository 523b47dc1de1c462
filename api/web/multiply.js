// The Multiply screen.
import { find, options } from "./dom.js";
import { offerExamples } from "./drafts.js";
import { latest } from "./latest.js";
import { errorMessage } from "./messages.js";
import { Operand } from "./operand.js";
import { PlanCard } from "./plan_card.js";
import { state } from "./state.js";
import { MONOIDS, MULTIPLIERS, spellStep, VALUE_TYPES } from "./steps.js";
import { listUsable, storeFile, watchStore } from "./store.js";
import { productExamples } from "./tensor_examples.js";
import { describeSize } from "./upload.js";

const form = state.multiply;
const section = find("multiply-section", HTMLElement);
const listingErrors = find("operand-listing-errors", HTMLElement);
const menus = /** @type {const} */ ([
  ["add", find("semiring-add", HTMLSelectElement), MONOIDS],
  ["multiply", find("semiring-multiply", HTMLSelectElement), MULTIPLIERS],
  ["type", find("value-type", HTMLSelectElement), VALUE_TYPES],
  ["overflow", find("overflow", HTMLSelectElement), []],
]);
const operands = [
  new Operand({ name: "a", title: "A", absent: "Stored tensor…", switchName: "transpose_a", switchLabel: "Transpose" }),
  new Operand({ name: "b", title: "B", absent: "Same as A", switchName: "transpose_b", switchLabel: "Transpose" }),
  new Operand({
    name: "mask",
    title: "Mask",
    absent: "No mask",
    switchName: "mask_complement",
    switchLabel: "Complement",
  }),
];
let loadingExample = Promise.resolve();

/** Operands go by id: a name or a file may stand for something else by the time that a curl line is run. */
async function read() {
  const { a, b, mask, add, multiply, type, overflow } = form.value;
  const unsettled = operands.find((operand) => operand.isUnsettled);
  if (unsettled) return `The file for ${unsettled.role.title} is not stored yet.`;
  if (!a) return "Give a file or a stored tensor for A, or pick an example.";
  const steps = form.value.steps.map(spellStep);
  const switches = form.value.switches.filter((name) => mask || name !== "mask_complement").sort();
  const settings = Object.entries({ semiring: `${add}_${multiply}`, then: steps.join(","), type, overflow });
  const query = Object.fromEntries([
    ...settings.filter(([, value]) => value),
    ...switches.map((name) => [name, "true"]),
  ]);
  const given = operands.flatMap(({ role, tensor }) => (tensor ? { role, tensor } : []));

  // In the notation of GraphBLAS.
  const masked = mask ? `⟨${query.mask_complement ? "¬" : ""}Mask⟩` : "";
  const [left, right] = [`A${query.transpose_a ? "ᵀ" : ""}`, `${b ? "B" : "A"}${query.transpose_b ? "ᵀ" : ""}`];
  const notes = [type && `in ${type}`, overflow && "wrapping"].filter(Boolean).join(", ");
  return {
    call: {
      path: "multiply",
      query,
      form: Object.fromEntries(given.map(({ role, tensor }) => [role.name, tensor.id])),
    },
    formula: [`C${masked} = ${left} ${add}.${multiply} ${right}`, ...steps].join(" → ") + (notes && ` (${notes})`),
    operands: given.map(({ role, tensor }) => `${role.title} is ${tensor.name}: ${describeSize(tensor)}`),
    isLabelled: given.some(({ tensor }) => tensor.labelled),
  };
}

const card = new PlanCard({
  name: "multiply",
  verb: "Multiply",
  run: state.multiplyRun,
  advice: "Add a “top” step to keep each row's largest, give a Mask, end with a “reduce” step",
  settled: () => Promise.all([loadingExample, ...operands.map(({ upload }) => upload?.settled())]),
  read,
});

const loadExample = latest(
  async (signal, /** @type {typeof productExamples[number]} */ example) => {
    const { tensor } = await storeFile(example.file());
    signal.throwIfAborted();
    for (const operand of operands) operand.dropUpload();
    form.replace({ ...example.form, a: tensor, mask: example.isMasked ? tensor : null });
  },
  (error) => card.fail(error),
);

const offerStored = latest(
  async (signal) => {
    const stored = await listUsable({ sort: "created", descending: "true" }, { signal });
    for (const operand of operands) operand.offer(stored.filter(({ shape }) => shape.length <= 2));
    listingErrors.replaceChildren();
  },
  (error) => listingErrors.replaceChildren(errorMessage(error)),
);

function draw() {
  for (const [key, menu] of menus) menu.value = form.value[key];
  if (!section.hidden) card.explain();
}

for (const [key, menu, values] of menus) {
  menu.append(...options([...values]));
  menu.addEventListener("change", () => form.edit({ [key]: menu.value }));
}
find("operands", HTMLElement).append(...operands.map(({ element }) => element));
offerExamples(form, productExamples, (example) => (loadingExample = loadExample(example)));
form.watch(draw);
watchStore((change) => {
  for (const { role, tensor } of operands)
    if (tensor && tensor.name === change.name) form.set({ [role.name]: change.tensor ?? null });
  if (!section.hidden) offerStored();
});

export const multiplyScreen = {
  enter() {
    draw();
    offerStored();
  },
  run: () => card.run(),
};
