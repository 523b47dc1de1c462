// One operand of a product: a file that is dropped and then stored, or a tensor that already is.
import { acceptFiles, hint, make } from "./dom.js";
import { formatShape } from "./format.js";
import { state } from "./state.js";
import { spyPlot } from "./tensor_view.js";
import { describeSize, Upload } from "./upload.js";

const form = state.multiply;
const ROLES = /** @type {const} */ (["a", "b", "mask"]);

export class Operand {
  /** @type {Upload | undefined} */
  upload;
  /** @type {Tensor[]} */
  #stored = [];
  /** @type {Tensor | null | undefined} */
  #drawn;
  #switch = make("input", { type: "checkbox" });
  #picture = make("span");
  #details = make("div", { className: "stack" });
  #menu = make("select");

  /** @param {{ name: "a" | "b" | "mask", title: string, absent: string, switchName: string, switchLabel: string }} role */
  constructor(role) {
    this.role = role;
    const chooser = make("input", { type: "file", className: "unseen", ariaLabel: `File for ${role.title}` });
    this.#menu.ariaLabel = `Stored tensor for ${role.title}`;
    this.element = make(
      "div",
      { id: `operand-${role.name}`, className: "operand stack", role: "group", ariaLabel: role.title },
      make(
        "div",
        { className: "row" },
        make("h2", {}, role.title),
        make("label", { className: "faint" }, this.#switch, role.switchLabel),
      ),
      make("label", { className: "drop" }, chooser, this.#picture),
      this.#menu,
      this.#details,
    );
    acceptFiles(chooser, this.element, ([file]) => this.#take(file));
    this.#menu.addEventListener("change", () =>
      this.#choose(this.#stored.find(({ name }) => name === this.#menu.value)),
    );
    this.#switch.addEventListener("change", () => {
      const others = form.value.switches.filter((name) => name !== role.switchName);
      form.edit({ switches: this.#switch.checked ? [...others, role.switchName] : others });
    });
    form.watch(() => this.#draw());
    this.#draw();
  }

  get tensor() {
    return form.value[this.role.name];
  }

  /** Neither given nor absent: its file is on its way, or was refused. */
  get isUnsettled() {
    return Boolean(this.upload && !this.tensor);
  }

  dropUpload() {
    this.upload?.stop();
    this.upload = this.#drawn = undefined;
  }

  /** @param {Tensor} [tensor] */
  #choose(tensor) {
    this.dropUpload();
    form.edit({ [this.role.name]: tensor ?? null });
  }

  /** @param {File} file */
  #take(file) {
    this.dropUpload();
    const upload = new Upload(file, {
      onChange: () => form.edit({ [this.role.name]: upload.tensor ?? null }),
      onCancel: () => this.#choose(),
      isInUse: ({ name }) => ROLES.some((role) => form.value[role]?.name === name),
    });
    this.upload = upload;
    this.#details.replaceChildren(upload.element);
    upload.settled();
  }

  #draw() {
    const { tensor } = this;
    this.#switch.checked = form.value.switches.includes(this.role.switchName);
    if (this.upload && tensor !== (this.upload.tensor ?? null)) this.dropUpload(); // something else took its place
    if (tensor === this.#drawn) return;
    this.#drawn = tensor;
    this.#picture.replaceChildren(tensor ? spyPlot(tensor) : "Drop or choose a file");
    if (!this.upload) this.#details.replaceChildren(...(tensor ? [hint(describeSize(tensor))] : []));
    this.offer(this.#stored);
  }

  /** @param {Tensor[]} stored */
  offer(stored) {
    const { tensor } = this;
    this.#stored = tensor && !stored.some(({ name }) => name === tensor.name) ? [tensor, ...stored] : stored;
    const choices = this.#stored.map(({ name, shape }) =>
      name === tensor?.name ? new Option(name, name, false, true) : new Option(`${name} (${formatShape(shape)})`, name),
    );
    if (this.isUnsettled) choices.unshift(new Option(this.upload?.file.name, "", false, true));
    this.#menu.replaceChildren(new Option(this.role.absent, ""), ...choices);
  }
}
