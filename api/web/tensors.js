// The Stored tensors section.
import { curlBox } from "./curl.js";
import { acceptFiles, ask, find, make } from "./dom.js";
import { formatBytes, formatCount, formatShape } from "./format.js";
import { sendForJson } from "./http.js";
import { latest } from "./latest.js";
import { errorMessage, remarksOf } from "./messages.js";
import { operands } from "./multiply.js";
import { deleteCall, deleteTensor, nameOf, upload, uploadCall } from "./store.js";
import { tensorView } from "./tensor_view.js";

const PAGE_SIZE = 20;

const rows = find("tensor-rows", HTMLElement);
const detail = find("tensor-detail", HTMLElement);
const messages = find("tensor-messages", HTMLElement);
const pageLabel = find("tensor-page", HTMLElement);
const previous = find("tensors-previous", HTMLButtonElement);
const next = find("tensors-next", HTMLButtonElement);

/** @type {string[]} The `after` of each page up to the one shown; the first has none. */
let trail = [];
let shownId = "";

/** @param {unknown} error */
const fail = (error) => messages.append(errorMessage(error));

/** @param {string} id */
function markShown(id) {
  shownId = id;
  detail.hidden = !id;
  for (const button of rows.querySelectorAll("button")) button.ariaCurrent = String(button.value === id);
}

/** @param {string} id */
async function remove(id) {
  find("delete-title", HTMLElement).textContent = `Delete ${nameOf(id)}?`;
  if (!(await ask(find("delete-dialog", HTMLDialogElement)))) return;
  messages.replaceChildren();
  await deleteTensor(id);
  markShown("");
  pageLabel.focus();
  await listTensors();
}

/** @param {Tensor} tensor */
function useButtons(tensor) {
  const buttons = operands.map((operand) => {
    const onclick = () => {
      operand.take(tensor);
      location.hash = "multiply";
    };
    return make("button", { onclick }, `Use as ${operand.role.title}`);
  });
  return make("div", { className: "row" }, ...(tensor.shape.length === 2 ? buttons : []));
}

/** @param {Tensor | DamagedTensor} tensor */
function show(tensor) {
  const { id } = tensor;
  const deleteButton = make("button", { className: "danger", onclick: () => remove(id).catch(fail) }, "Delete");
  const lines = [
    curlBox("Describe", { path: `tensors/${id}` }),
    curlBox("Draw", { path: `tensors/${id}/spy.svg`, output: "spy.svg" }),
    curlBox("Delete", deleteCall(id)),
  ];
  detail.replaceChildren(
    make("div", { className: "row" }, make("h2", {}, nameOf(id)), deleteButton),
    ...("damaged" in tensor
      ? [errorMessage("its file is damaged; delete it and store it again")]
      : [tensorView(tensor, useButtons(tensor)), ...remarksOf(tensor)]),
    make("div", {}, ...lines),
  );
  markShown(id);
  detail.focus();
}

/** @param {Tensor | DamagedTensor} tensor */
function row(tensor) {
  const button = make(
    "button",
    { className: "quiet", value: tensor.id, title: tensor.id, onclick: () => show(tensor) },
    nameOf(tensor.id),
  );
  const cells =
    "damaged" in tensor
      ? ["damaged", "", "", ""]
      : [formatShape(tensor.shape), formatCount(tensor.entries), tensor.type, formatBytes(tensor.bytes)];
  return make("tr", {}, ...[button, ...cells].map((cell) => make("td", {}, cell)));
}

/** @type {(wanted?: string[], ...uploads: Call[]) => Promise<void>} */
export const listTensors = latest(async (signal, wanted = trail, ...uploads) => {
  const after = wanted.at(-1);
  const call = { path: "tensors", query: { limit: String(PAGE_SIZE), ...(after && { after }) } };
  /** @type {TensorPage} */
  const page = (await sendForJson(call, { signal })).json;
  if (page.tensors.length === 0 && after) return listTensors(wanted.slice(0, -1));
  trail = wanted;
  rows.replaceChildren(...page.tensors.map(row));
  markShown(shownId);
  pageLabel.textContent = page.tensors.length
    ? `Page ${trail.length + 1}, in order of id`
    : "Nothing is stored yet. Drop files here.";
  const focused = document.activeElement;
  previous.disabled = !after;
  next.disabled = !page.next;
  if (focused?.matches(":disabled")) pageLabel.focus();
  next.onclick = () => page.next && listTensors([...trail, page.next]);
  find("tensor-curl", HTMLElement).replaceChildren(
    ...uploads.map((each) => curlBox("Store", each)),
    curlBox("List", call),
  );
}, fail);

/** @param {File[]} files */
async function storeFiles(files) {
  const progress = find("tensor-progress", HTMLProgressElement);
  messages.replaceChildren();
  progress.hidden = false;
  for (const [index, file] of files.entries()) {
    try {
      show(await upload(file, {}, { onProgress: (share) => (progress.value = (index + share) / files.length) }));
    } catch (error) {
      messages.append(errorMessage(error, `${file.name}: `));
    }
  }
  progress.hidden = true;
  await listTensors(trail, ...files.map((file) => uploadCall(file, {})));
}

previous.addEventListener("click", () => listTensors(trail.slice(0, -1)));
acceptFiles(find("tensor-files", HTMLInputElement), find("tensor-list", HTMLElement), storeFiles);
