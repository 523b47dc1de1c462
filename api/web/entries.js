// A stored tensor's values, a page at a time, by label where it has them.
import { make, setAvailable } from "./dom.js";
import { formatCount, formatScalar } from "./format.js";
import { connection, Outage, sendForJson } from "./http.js";
import { latest } from "./latest.js";
import { errorMessage } from "./messages.js";

const PAGE_SIZE = 8;

/** @param {Tensor} tensor */
export function entriesView({ id, shape, labelled = [] }) {
  const axes = shape.map((_, axis) =>
    shape.length === 2 ? ["Row", "Column"][axis] : shape.length === 1 ? "Position" : `Axis ${axis}`,
  );
  const titles = [...axes.map((title, axis) => (labelled.includes(axis) ? title : `${title}, from 0`)), "Value"];
  const rows = make("tbody");
  const status = make("span", { className: "grow faint" });
  const previous = make("button", { className: "quiet", ariaLabel: "Previous entries" }, "←");
  const next = make("button", { className: "quiet", ariaLabel: "Next entries" }, "→");
  const show = latest(
    async (signal, /** @type {number} */ offset) => {
      const query = { offset: String(offset), limit: String(PAGE_SIZE) };
      /** @type {EntryPage} */
      const page = (await sendForJson({ path: `tensors/${id}/entries`, query }, { signal })).json;
      rows.replaceChildren(
        ...page.data.map((entry) => make("tr", {}, ...entry.map((cell) => make("td", {}, formatScalar(cell))))),
      );
      status.textContent = page.total
        ? `${formatCount(offset + 1)} to ${formatCount(offset + page.data.length)} of ${formatCount(page.total)}`
        : "It has no entries.";
      setAvailable(previous, offset > 0);
      setAvailable(next, page.next !== undefined);
      previous.onclick = () => offset > 0 && show(offset - PAGE_SIZE);
      next.onclick = () => page.next !== undefined && show(page.next);
    },
    (error) => {
      status.replaceChildren(errorMessage(error));
      if (error instanceof Outage) connection.addEventListener("found", () => show(0), { once: true });
    },
  );
  show(0);
  const head = make("thead", {}, make("tr", {}, ...titles.map((title) => make("th", {}, title))));
  return make(
    "div",
    { className: "entries" },
    make("table", {}, head, rows),
    make("div", { className: "row" }, status, previous, next),
  );
}
