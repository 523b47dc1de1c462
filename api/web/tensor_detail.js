// The stored tensor that the address names.
import { curlBox } from "./curl.js";
import { ask, facts, find, make } from "./dom.js";
import { formatDate } from "./format.js";
import { latest } from "./latest.js";
import { errorMessage, remarksOf } from "./messages.js";
import { deleteCall, deleteTensor, findTensor, pathOf } from "./store.js";
import { showTensor } from "./tensor_view.js";

const card = find("tensor-detail", HTMLElement);
const title = find("tensor-title", HTMLElement);
const body = find("tensor-body", HTMLElement);
const messages = find("tensor-detail-messages", HTMLElement);
const deleteButton = find("tensor-delete", HTMLButtonElement);

/** @param {Origin} origin */
export const summarizeOrigin = ({ file, route, parameters }) =>
  file ??
  parameters?.expression?.replace(/^\s*#.*\n/gm, "") ??
  { "/multiply": "a product", "/run": "a program", "/tensors": "an upload", "/evaluate": "an expression" }[
    route ?? ""
  ] ??
  "";

/**
 * Its operands are known by id, and shown by the names that they have now.
 * @param {Tensor} tensor
 * @param {AbortSignal} signal
 */
async function originFacts({ created, origin }, signal) {
  const operands = Object.entries(origin.operands ?? {}).map(async ([role, id]) => {
    const operand = await findTensor(id, { signal }).catch(() => undefined);
    return `${role} = ${operand?.name ?? `${id.slice(0, 12)}…`}`;
  });
  const settings = Object.entries({ ...origin.files, ...origin.parameters }).filter(([name]) => name !== "expression");
  const details = [...(await Promise.all(operands)), ...settings.map(([name, value]) => `${name} = ${value}`)];
  const list = facts({
    Stored: formatDate(created),
    From: summarizeOrigin(origin) || "not known",
    ...(details.length > 0 && { With: details.join("; ") }),
  });
  list.classList.add("origin");
  return list;
}

/** @param {string} name */
async function remove(name) {
  find("delete-title", HTMLElement).textContent = `Delete ${name}?`;
  if (await ask(find("delete-dialog", HTMLDialogElement))) await deleteTensor(name);
}

export const showDetail = latest(
  async (signal, /** @type {string} */ name) => {
    const isAnother = title.textContent !== name;
    const isRenamed = Boolean(body.querySelector(".renamer:focus-within"));
    card.hidden = !name;
    title.textContent = name;
    messages.replaceChildren();
    if (isAnother && !isRenamed) body.replaceChildren();
    if (!name) return;
    if (isAnother && !isRenamed) card.focus();
    deleteButton.hidden = false;
    deleteButton.onclick = () => remove(name).catch((error) => messages.replaceChildren(errorMessage(error)));
    const tensor = await findTensor(name, { signal });
    deleteButton.hidden = !tensor;
    if (!tensor) throw new Error("nothing is stored under this name");
    if ("damaged" in tensor) throw new Error("its file is damaged; delete it and store it again");
    const origin = tensor.name ? [await originFacts(tensor, signal)] : [];
    signal.throwIfAborted();
    // An admin sees other owners' tensors, which go by id and may have no name in its sight.
    showTensor(body, { ...tensor, name: tensor.name ?? tensor.id }, ...origin, ...remarksOf(tensor));
    body.append(make("div", {}, curlBox("Describe", { path: pathOf(name) }), curlBox("Delete", deleteCall(name))));
  },
  (error) => {
    body.replaceChildren();
    messages.replaceChildren(errorMessage(error));
  },
);
