// The Evaluate screen.
import { daemon } from "./daemon.js";
import { find, hint, make } from "./dom.js";
import { offerExamples } from "./drafts.js";
import { Editor } from "./editor.js";
import { identifiersIn, insertName, nameBehind, offerCompletion } from "./expression.js";
import { connection } from "./http.js";
import { latest } from "./latest.js";
import { errorMessage } from "./messages.js";
import { PlanCard } from "./plan_card.js";
import { state } from "./state.js";
import { canBeOperand, findTensor, listUsable, stemOf, storeFile, watchStore } from "./store.js";
import { expressionExamples } from "./tensor_examples.js";
import { acceptUploads, describeSize } from "./upload.js";

const MOST_NAME_BUTTONS = 12;

const form = state.evaluate;
const section = find("evaluate-section", HTMLElement);
const inUse = find("evaluate-operands", HTMLElement);
const nameButtons = find("evaluate-names", HTMLElement);
const editor = new Editor(find("expression", HTMLElement), "Expression", {
  mode: "expression",
  lineNumbers: false,
  viewportMargin: Infinity,
  placeholder: "top(A @ A.T, 10)",
});
const uploadsSettled = acceptUploads(
  find("evaluate-files", HTMLInputElement),
  section,
  find("evaluate-uploads", HTMLElement),
);
let loadingExample = Promise.resolve();

/**
 * Operands go by id, so that the plan, the result and the curl line are of the same content. An identifier under which
 * nothing is stored is left to the daemon, which knows whether the expression assigns it.
 * @param {AbortSignal} [signal]
 */
async function read(signal) {
  const { expression } = form.value;
  const identifiers = identifiersIn(expression).filter((identifier) => /^[A-Za-z]\w{0,127}$/.test(identifier));
  const tensors = await Promise.all(identifiers.map((identifier) => findTensor(nameBehind(identifier), { signal })));
  const given = tensors.flatMap((tensor, index) => (tensor ? { identifier: identifiers[index], tensor } : []));
  const operands = given.map(
    ({ identifier, tensor }) =>
      `${identifier}${identifier === tensor.name ? "" : ` is ${tensor.name}`}: ${describeSize(tensor)}`,
  );
  inUse.replaceChildren(...operands.map((each) => hint(each)));
  if (!expression.trim()) return "Write an expression, or pick an example.";
  const unfit = given.find(({ identifier }) => !canBeOperand(identifier))?.identifier;
  if (unfit)
    throw new Error(`'${unfit}' is reserved or too long in an expression; pick it with Ctrl+Space, or rename it`);
  const ids = Object.fromEntries(given.map(({ identifier, tensor }) => [identifier, tensor.id]));
  return {
    call: { path: "evaluate", form: { expression, ...ids } },
    formula: expression.replace(/^\s*#.*\n/gm, "").trim(),
    operands,
    isLabelled: given.some(({ tensor }) => tensor.labelled),
  };
}

const card = new PlanCard({
  name: "evaluate",
  verb: "Evaluate",
  run: state.evaluateRun,
  advice: "Keep each row's largest with top(…, 10), mask it with within(…, M), reduce it with sum(…)",
  settled: () => Promise.all([loadingExample, uploadsSettled()]),
  read,
  mark: (diagnostics) => editor.mark(diagnostics.filter(({ file, line }) => file === "expression" && line)),
});

const loadExample = latest(
  async (signal, /** @type {typeof expressionExamples[number]} */ example) => {
    const file = example.file();
    const { tensor } = await storeFile(file);
    signal.throwIfAborted();
    form.replace({ expression: example.expression, aliases: { [stemOf(file)]: tensor.name } });
  },
  (error) => card.fail(error),
);

const offerNames = latest(
  async (signal) => {
    const stored = await listUsable(
      { sort: "created", descending: "true", limit: String(MOST_NAME_BUTTONS) },
      { signal },
    );
    const buttons = stored.map((tensor) => {
      const onclick = () => (insertName(editor.view, tensor.name), editor.view.focus());
      return make("button", { title: describeSize(tensor), onclick }, tensor.name);
    });
    nameButtons.replaceChildren(...(buttons.length ? buttons : [hint("Nothing is stored yet. Drop files here.")]));
  },
  (error) => nameButtons.replaceChildren(errorMessage(error)),
);

function refresh() {
  if (section.hidden) return;
  card.explain();
  offerNames();
}

editor.bind(
  form,
  () => form.value.expression,
  (expression) => form.edit({ expression }),
);
offerCompletion(editor.view);
offerExamples(form, expressionExamples, (example) => (loadingExample = loadExample(example)));
form.watch(() => section.hidden || card.explain());
watchStore(({ name, tensor }) => {
  // The expression goes on meaning a tensor that is renamed.
  const moved = identifiersIn(form.value.expression).filter((identifier) => nameBehind(identifier) === name);
  if (tensor && moved.length)
    form.set({ aliases: { ...form.value.aliases, ...Object.fromEntries(moved.map((each) => [each, tensor.name])) } });
  refresh();
});
connection.addEventListener("found", () =>
  find("function-reference", HTMLElement).replaceChildren(
    ...daemon.functions.flatMap(({ name, parameters, summary }) => [
      make("dt", { className: "code" }, `${name}(${parameters})`),
      make("dd", {}, summary),
    ]),
  ),
);

export const evaluateScreen = {
  /** @param {string[]} path "edit" puts the caret at the expression's end */
  enter([action]) {
    refresh();
    if (!action) return;
    history.replaceState(null, "", "#evaluate");
    editor.view.refresh();
    editor.view.focus();
    editor.view.execCommand("goDocEnd");
  },
  run() {
    editor.view.closeHint();
    card.run();
  },
};
