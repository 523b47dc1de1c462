// One stored tensor: its spy plot, its figures and its download.
import { curlBox } from "./curl.js";
import { facts, make, options, save } from "./dom.js";
import { formatBytes, formatCount, formatShape } from "./format.js";
import { send } from "./http.js";
import { errorMessage } from "./messages.js";
import { shortId } from "./store.js";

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

/** @param {Tensor} tensor */
function downloader({ id, shape }) {
  const formats = shape.length > 2 ? ["tns", "npz", "json"] : ["mtx", "npz", "tns", "json"];
  const format = make("select", { ariaLabel: "Format" }, ...options(formats));
  const button = make("button", {}, "Download");
  const line = make("div", { className: "wide" });
  const state = make("div", { role: "status" });
  const call = () => ({
    path: `tensors/${id}`,
    query: { format: format.value },
    output: `${shortId(id)}.${format.value}`,
  });
  const showLine = () => line.replaceChildren(curlBox("Download", call()));
  format.addEventListener("change", showLine);
  button.addEventListener("click", async () => {
    if (state.querySelector("progress")) return;
    const wanted = call();
    state.replaceChildren(make("progress", { ariaLabel: "Download" }));
    try {
      save((await send(wanted)).body, wanted.output);
      state.replaceChildren();
    } catch (error) {
      state.replaceChildren(errorMessage(error));
    }
  });
  showLine();
  return { controls: [make("div", { className: "row" }, format, button), state], line };
}

/**
 * @param {Tensor} tensor
 * @param {...Node} more shown under its figures
 */
export function tensorView(tensor, ...more) {
  const { controls, line } = downloader(tensor);
  const figures = facts({
    Shape: formatShape(tensor.shape),
    Entries: formatCount(tensor.entries),
    Type: tensor.type,
    "On disk": formatBytes(tensor.bytes),
  });
  return make(
    "div",
    { className: "tensor" },
    spyPlot(tensor),
    make("div", { className: "stack" }, figures, ...more, ...controls),
    line,
  );
}
