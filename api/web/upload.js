// A user's file on its way into the store: its progress, its errors, and the options for reading it.
import { curlBox } from "./curl.js";
import { daemon } from "./daemon.js";
import { acceptFiles, hint, make } from "./dom.js";
import { formatAmount, formatBytes, formatShape } from "./format.js";
import { connection, Outage } from "./http.js";
import { errorMessage, remarksOf } from "./messages.js";
import { stemOf, storeFile, uploadCall } from "./store.js";
import { READ_OPTIONS } from "./wording.js";

/** @param {Tensor} tensor */
export const describeSize = ({ shape, entries, type }) =>
  `${shape.length === 1 ? "length " : ""}${formatShape(shape)}, ${formatAmount(entries, "entry", "entries")} of ${type}`;

export class Upload {
  /** @type {Tensor | undefined} Not while it is on its way, or refused. */
  tensor;
  /** @type {Tensor | undefined} What it added to the store, which reading it another way replaces. */
  #added;
  #readAs = "";
  #controller = new AbortController();
  #reading = Promise.resolve();
  #status = make("div", { className: "stack", role: "status" });
  #line = make("div");
  #fields = Object.entries(READ_OPTIONS).map(([name, [label, example]]) =>
    make("input", { name, ariaLabel: label, placeholder: `e.g. ${example}`, spellcheck: false, autocapitalize: "off" }),
  );
  element = make(
    "div",
    { className: "stack upload" },
    this.#status,
    make(
      "details",
      { onchange: () => this.settled() },
      make("summary", {}, "How to read it"),
      make(
        "div",
        { className: "read-options" },
        ...this.#fields.map((field) => make("label", {}, field.ariaLabel ?? "", field)),
      ),
      this.#line,
    ),
  );

  /**
   * @param {File} file
   * @param {{ onChange?: () => void, onCancel: () => void, isInUse?: (tensor: Tensor) => boolean }} owner
   */
  constructor(file, owner) {
    this.file = file;
    this.owner = owner;
  }

  /** Reads the file if it has not been read with the options as they are now, and waits until that is over. */
  settled() {
    const options = Object.fromEntries(
      this.#fields.flatMap(({ name, value }) => (value.trim() ? [[name, value.trim()]] : [])),
    );
    if (JSON.stringify(options) === this.#readAs) return this.#reading;
    this.#readAs = JSON.stringify(options);
    this.stop();
    const { signal } = (this.#controller = new AbortController());
    this.tensor = undefined;
    this.owner.onChange?.();
    // One at a time, so that each knows what the one before it added.
    return (this.#reading = this.#reading.then(() => this.#read(options, signal)));
  }

  stop() {
    this.#controller.abort();
  }

  /**
   * @param {Record<string, string>} options
   * @param {AbortSignal} signal
   */
  async #read(options, signal) {
    const { file } = this;
    const progress = make("progress", { ariaLabel: `Upload of ${file.name}` });
    const cancel = make("button", { onclick: () => (this.stop(), this.owner.onCancel()) }, "Cancel");
    /** @param {number} share once all is sent, the daemon is reading it for a time that is not known */
    const onProgress = (share) => (share < 1 ? (progress.value = share) : progress.removeAttribute("value"));
    /** @param {string} name */
    const showLine = (name) => this.#line.replaceChildren(curlBox("Store", uploadCall(file, { ...options, name })));
    this.#status.replaceChildren(hint(file.name), progress, cancel);
    showLine(stemOf(file));
    try {
      const limit = daemon.limits.max_upload;
      if (file.size > limit)
        throw new Error(
          `it has ${formatBytes(file.size)}, and this daemon takes ${formatBytes(limit)}; compress it, or raise --max-upload`,
        );
      const earlier = this.#added && !this.owner.isInUse?.(this.#added) ? this.#added : undefined;
      const { tensor, isNew } = await storeFile(file, options, { signal, onProgress }, earlier);
      this.#added = isNew ? tensor : undefined;
      if (signal.aborted) return;
      this.tensor = tensor;
      this.#status.replaceChildren(
        hint(`${file.name} is stored as ${tensor.name}: ${describeSize(tensor)}`),
        ...remarksOf(tensor),
      );
      showLine(tensor.name);
    } catch (error) {
      if (signal.aborted) return;
      this.#status.replaceChildren(hint(file.name), errorMessage(error, true));
      const retry = () => ((this.#readAs = ""), this.settled());
      if (error instanceof Outage) connection.addEventListener("found", retry, { once: true, signal });
    }
    this.owner.onChange?.();
  }
}

/**
 * Stores the files that are chosen or dropped, and shows the latest of them in `list`.
 * @param {HTMLInputElement} input
 * @param {HTMLElement} zone
 * @param {HTMLElement} list
 * @returns {() => Promise<unknown>} waits for those
 */
export function acceptUploads(input, zone, list) {
  /** @type {Upload[]} */
  let uploads = [];
  const settled = () => Promise.all(uploads.map((upload) => upload.settled()));
  acceptFiles(input, zone, (files) => {
    for (const { element } of uploads) if (!element.querySelector("progress")) element.remove();
    uploads = uploads.filter(({ element }) => element.isConnected);
    for (const file of files) {
      const upload = new Upload(file, { onCancel: () => upload.element.remove() });
      uploads.push(upload);
      list.append(upload.element);
    }
    settled();
  });
  return settled;
}
