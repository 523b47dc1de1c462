// One operand of a product: a file that is dropped and then stored, or a tensor that already is.
import { curlBox } from "./curl.js";
import { acceptFiles, find, make } from "./dom.js";
import { formatCount, formatShape } from "./format.js";
import { latest } from "./latest.js";
import { errorMessage, remarksOf } from "./messages.js";
import { nameOf, upload, uploadCall } from "./store.js";
import { spyPlot } from "./tensor_view.js";

/** Each with a hint of what it takes. */
const READ_OPTIONS = {
  format: "tns",
  type: "pattern",
  shape: "3,4",
  index_base: "0",
  duplicates: "max",
  zeros: "drop",
  member: "A.mtx",
  permute: "1,0",
};

export class Operand {
  /** @type {Tensor | undefined} */
  tensor;
  /** @type {File | undefined} The user's own file, which a curl line can name. */
  file;
  /** Neither given nor absent: its file is on its way, or was refused. */
  isUnsettled = false;
  switch = make("input", { type: "checkbox" });

  /** @type {Tensor[]} */
  #stored = [];
  #picture = make("span");
  #details = make("div", { className: "stack faint", role: "status" });
  #menu = make("select");
  #readFields = Object.entries(READ_OPTIONS).map(([name, hint]) =>
    make("input", { name, placeholder: `e.g. ${hint}`, spellcheck: false }),
  );
  #reading = make(
    "details",
    {},
    make("summary", {}, "How to read it"),
    ...this.#readFields.map((field) => make("label", {}, field.name, field)),
  );

  /**
   * @param {{ name: string, title: string, absent: string, switchName: string, switchLabel: string }} role
   * @param {() => void} onChange
   */
  constructor(role, onChange) {
    this.role = role;
    this.onChange = onChange;
    const chooser = make("input", { type: "file", className: "unseen", ariaLabel: `File for ${role.title}` });
    this.#menu.ariaLabel = `Stored tensor for ${role.title}`;
    this.element = make(
      "div",
      { id: `operand-${role.name}`, className: "operand stack", role: "group", ariaLabel: role.title },
      make(
        "div",
        { className: "row" },
        make("h2", {}, role.title),
        make("label", { className: "faint" }, this.switch, role.switchLabel),
      ),
      make("label", { className: "drop" }, chooser, this.#picture),
      this.#menu,
      this.#details,
      this.#reading,
    );
    acceptFiles(chooser, this.element, ([file]) => {
      for (const field of this.#readFields) field.value = "";
      this.take(file, true);
    });
    this.#menu.addEventListener("change", () => this.take(this.#stored.find(({ id }) => id === this.#menu.value)));
    this.#reading.addEventListener("change", () => this.take(this.file, true));
    this.switch.addEventListener("change", onChange);
    this.#show();
  }

  /** @returns {Record<string, string>} */
  readOptions() {
    return Object.fromEntries(
      this.#readFields.filter(({ value }) => this.file && value).map(({ name, value }) => [name, value]),
    );
  }

  /** Makes this operand a file, a stored tensor, or nothing. */
  take = latest(
    async (signal, /** @type {File | Tensor | undefined} */ source, /** @type {boolean | void} */ isUsersFile) => {
      this.file = source instanceof File && isUsersFile ? source : undefined;
      this.#settle(source instanceof File ? await this.#upload(source, signal) : source, false);
    },
    (error) => {
      this.#show();
      this.#details.replaceChildren(errorMessage(error));
    },
  );

  /**
   * @param {File} file
   * @param {AbortSignal} signal
   */
  #upload(file, signal) {
    this.#settle(undefined, true);
    const progress = make("progress", { ariaLabel: "Upload" });
    const cancel = make("button", { onclick: () => this.take(undefined) }, "Cancel");
    this.#details.replaceChildren(progress, cancel);
    if (this.file)
      find("operand-curl", HTMLElement).replaceChildren(
        curlBox(`Store ${this.role.title}`, uploadCall(file, this.readOptions())),
      );
    // Once all is sent the daemon is reading it, for a time that is not known.
    return upload(file, this.readOptions(), {
      signal,
      onProgress: (share) => (share < 1 ? (progress.value = share) : progress.removeAttribute("value")),
    });
  }

  /**
   * @param {Tensor | undefined} tensor
   * @param {boolean} isUnsettled
   */
  #settle(tensor, isUnsettled) {
    this.tensor = tensor;
    this.isUnsettled = isUnsettled;
    this.#show();
    this.onChange();
  }

  #show() {
    const { tensor } = this;
    this.#picture.replaceChildren(tensor ? spyPlot(tensor) : "Drop or choose a file");
    this.#details.replaceChildren();
    if (tensor) {
      const size = [formatShape(tensor.shape), make("br"), `${formatCount(tensor.entries)} entries of ${tensor.type}`];
      this.#details.append(make("p", {}, ...size), ...remarksOf(tensor));
    }
    this.#reading.hidden = !this.file;
    this.offer(this.#stored);
  }

  /** @param {Tensor[]} stored */
  offer(stored) {
    const { tensor } = this;
    this.#stored = tensor && !stored.some(({ id }) => id === tensor.id) ? [tensor, ...stored] : stored;
    const choices = this.#stored.map(({ id, shape }) =>
      id === tensor?.id
        ? new Option(nameOf(id), id, false, true)
        : new Option(`${nameOf(id)} (${formatShape(shape)})`, id),
    );
    if (this.isUnsettled) choices.unshift(new Option(this.file?.name ?? "…", "", false, true));
    this.#menu.replaceChildren(new Option(this.role.absent, ""), ...choices);
  }
}
