// The Stored tensors screen.
import { curlBox } from "./curl.js";
import { find, make, setAvailable, setValue } from "./dom.js";
import { formatAmount, formatBytes, formatCount, formatDate, formatShape } from "./format.js";
import { sendForJson } from "./http.js";
import { latest, pause, TYPING_MILLISECONDS } from "./latest.js";
import { errorMessage } from "./messages.js";
import { state } from "./state.js";
import { watchStore } from "./store.js";
import { showDetail, summarizeOrigin } from "./tensor_detail.js";
import { acceptUploads } from "./upload.js";

const PAGE_SIZE = 20;

const listing = state.tensors;
const section = find("tensors-section", HTMLElement);
const rows = find("tensor-rows", HTMLElement);
const search = find("tensor-search", HTMLInputElement);
const order = find("tensor-sort", HTMLSelectElement);
const messages = find("tensor-messages", HTMLElement);
const pageLabel = find("tensor-page", HTMLElement);
const previous = find("tensors-previous", HTMLButtonElement);
const next = find("tensors-next", HTMLButtonElement);
let chosen = "";

function markChosen() {
  for (const link of rows.querySelectorAll("a")) link.ariaCurrent = String(link.hash === `#tensors/${chosen}`);
}

/**
 * @param {Tensor | DamagedTensor} tensor
 * @param {string} caller
 */
function row(tensor, caller) {
  // To an admin, another owner's name would mean its own tensor of that name.
  const isOthers = ![caller, "_shared"].includes(tensor.owner);
  const link = make("a", { href: `#tensors/${isOthers ? tensor.id : tensor.name}` }, tensor.name);
  const origin = make(
    "div",
    { className: "faint origin" },
    `${isOthers ? `${tensor.owner}: ` : ""}${summarizeOrigin(tensor.origin)}`,
  );
  const cells =
    "damaged" in tensor
      ? ["damaged", "", ""]
      : [formatShape(tensor.shape), formatCount(tensor.entries), formatBytes(tensor.bytes)];
  return make(
    "tr",
    {},
    make("td", {}, link, origin),
    ...[...cells, formatDate(tensor.created)].map((cell) => make("td", {}, cell)),
  );
}

const list = latest(
  async (signal, /** @type {number} */ delay) => {
    const { search: text, sort, descending, trail } = listing.value;
    setValue(search, text);
    setValue(order, `${descending ? "-" : ""}${sort}`);
    await pause(delay, signal);
    const after = trail.at(-1);
    const query = {
      ...(text.trim() && { search: text.trim() }),
      sort,
      descending: String(descending),
      limit: String(PAGE_SIZE),
      ...(after && { after }),
    };
    /** @type {TensorPage} */
    const page = (await sendForJson({ path: "tensors", query }, { signal })).json;
    if (page.tensors.length === 0 && after) return listing.set({ trail: trail.slice(0, -1) });
    messages.replaceChildren();
    rows.replaceChildren(...page.tensors.map((tensor) => row(tensor, page.owner)));
    markChosen();
    const { tensors, bytes } = page.total;
    find("tensor-total", HTMLElement).textContent =
      `${formatAmount(tensors, "tensor", "tensors")}, ${formatBytes(bytes)}`;
    const none = query.search ? "No name or file has that in it." : "Nothing is stored yet. Drop files here.";
    pageLabel.textContent = page.tensors.length ? `Page ${trail.length + 1}` : none;
    setAvailable(previous, Boolean(after));
    setAvailable(next, Boolean(page.next));
    previous.onclick = () => after && listing.set({ trail: trail.slice(0, -1) });
    next.onclick = () => page.next && listing.set({ trail: [...trail, page.next] });
    find("tensor-curl", HTMLElement).replaceChildren(curlBox("List", { path: "tensors", query }));
  },
  (error) => messages.replaceChildren(errorMessage(error)),
);

/** @param {string} name */
function choose(name) {
  chosen = name;
  history.replaceState(null, "", name ? `#tensors/${name}` : "#tensors");
  markChosen();
  showDetail(name);
}

search.addEventListener("input", () => listing.set({ search: search.value, trail: [] }));
order.addEventListener("change", () =>
  listing.set({ sort: order.value.replace("-", ""), descending: order.value.startsWith("-"), trail: [] }),
);
listing.watch(() => list(document.activeElement === search ? TYPING_MILLISECONDS : 0));
acceptUploads(find("tensor-files", HTMLInputElement), section, find("tensor-uploads", HTMLElement));
watchStore(({ name, tensor }) => {
  if (section.hidden) return;
  if (name === chosen && !tensor) pageLabel.focus();
  if (name === chosen) choose(tensor?.name ?? "");
  else if (!name) showDetail(chosen); // its file may have been read another way
  list(0);
});

export const tensorsScreen = {
  /** @param {string[]} path */
  enter([name = ""]) {
    list(0);
    choose(name);
  },
  run: () => list(0),
};
