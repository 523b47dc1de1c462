// One stored tensor: its spy plot, figures and values, its name, and what can be done with it.
import { curlBox } from "./curl.js";
import { facts, make, options, save } from "./dom.js";
import { entriesView } from "./entries.js";
import { formatBytes, formatCount, formatShape } from "./format.js";
import { hasStatus, send } from "./http.js";
import { errorMessage } from "./messages.js";
import { state } from "./state.js";
import { identifierOf, NAME_RULE, renameTensor } from "./store.js";

/**
 * Fetched here, since an <img> cannot send a token.
 * @param {Tensor} tensor
 */
export function spyPlot({ id, shape }) {
  const image = make("img", { className: "spy" });
  image.onload = () => URL.revokeObjectURL(image.src);
  send({ path: `tensors/${id}/spy.svg` }).then(
    ({ body }) =>
      Object.assign(image, {
        src: URL.createObjectURL(body),
        alt: `Where the entries of this ${formatShape(shape)} tensor lie`,
      }),
    (error) => image.replaceWith(errorMessage(error)),
  );
  return image;
}

/**
 * The formats that can hold it, with the one that loses least first.
 * @param {{ shape: Count[], labelled?: number[], dense?: boolean }} tensor
 */
export function formatsOf({ shape, labelled, dense }) {
  const sparse = shape.length > 2 ? ["tns", "npz", "json"] : ["mtx", "csv", "npz", "tns", "json"];
  return [...new Set([...(labelled && shape.length <= 2 ? ["csv"] : []), ...(dense ? ["npy"] : []), ...sparse])];
}

/** @param {Tensor} tensor */
function downloader(tensor) {
  const { id, name } = tensor;
  const formats = formatsOf(tensor);
  const format = make("select", { ariaLabel: "Format" }, ...options(formats));
  const button = make("button", {}, "Download");
  const line = make("div", { className: "wide" });
  const status = make("div", { role: "status" });
  const call = () => ({
    path: `tensors/${id}`,
    query: { format: format.value },
    output: `${name}.${format.value}`,
  });
  const showLine = () => {
    line.replaceChildren(curlBox("Download", call()));
    status.replaceChildren(tensor.labelled && format.value !== "csv" ? "This format leaves the labels out." : "");
  };
  format.addEventListener("change", showLine);
  button.addEventListener("click", async () => {
    if (status.querySelector("progress")) return;
    const wanted = call();
    status.replaceChildren(make("progress", { ariaLabel: "Download" }));
    try {
      save((await send(wanted)).body, wanted.output);
      status.replaceChildren();
    } catch (error) {
      status.replaceChildren(errorMessage(error));
    }
  });
  showLine();
  return { controls: [make("div", { className: "row" }, format, button), status], line };
}

/** @param {Tensor} tensor */
function renamer({ name }) {
  const field = make("input", { value: name, className: "code", spellcheck: false, autocapitalize: "off" });
  const errors = make("div", { role: "alert" });
  const rename = async () => {
    const wanted = field.value.trim();
    errors.replaceChildren();
    try {
      if (wanted !== name) await renameTensor(name, wanted);
    } catch (error) {
      const isTaken =
        hasStatus(error, 409) && `another tensor is named ${wanted}; choose another name, or delete that one`;
      errors.replaceChildren(errorMessage(isTaken || (hasStatus(error, 400) ? NAME_RULE : error)));
    }
  };
  field.addEventListener("keydown", (event) => event.key === "Enter" && !event.ctrlKey && !event.metaKey && rename());
  const row = [make("label", { className: "grow" }, "Name", field), make("button", { onclick: rename }, "Rename")];
  return make("div", { className: "stack renamer" }, make("div", { className: "row" }, ...row), errors);
}

/** @param {Tensor} tensor */
function useButtons(tensor) {
  const useInExpression = () => {
    const identifier = identifierOf(tensor.name);
    state.evaluate.replace({ expression: identifier, aliases: { [identifier]: tensor.name } });
    location.hash = "evaluate/edit";
  };
  const operands = Object.entries({ a: "A", b: "B", mask: "Mask" }).map(([role, title]) => {
    const onclick = () => {
      state.multiply.edit({ [role]: tensor });
      location.hash = "multiply";
    };
    return make("button", { onclick }, `Use as ${title}`);
  });
  const first = make("button", { onclick: useInExpression }, "Use in an expression");
  return make("div", { className: "row wide" }, first, ...(tensor.shape.length <= 2 ? operands : []));
}

/**
 * Shows it in `parent`, and keeps the focus on its name if it was there.
 * @param {HTMLElement} parent
 * @param {Tensor} tensor
 * @param {...Node} more shown under its figures
 */
export function showTensor(parent, tensor, ...more) {
  const wasNaming = parent.querySelector(".renamer:focus-within");
  const { controls, line } = downloader(tensor);
  const figures = facts({
    Shape: formatShape(tensor.shape),
    Entries: formatCount(tensor.entries),
    Type: `${tensor.dense ? "dense " : ""}${tensor.type}`,
    "On disk": formatBytes(tensor.bytes),
  });
  parent.replaceChildren(
    make(
      "div",
      { className: "tensor" },
      spyPlot(tensor),
      entriesView(tensor),
      make("div", { className: "stack wide" }, figures, ...more, renamer(tensor), ...controls),
      useButtons(tensor),
      line,
    ),
  );
  if (wasNaming) parent.querySelector("input")?.focus();
}
