// Making and finding elements. Strings only ever become text nodes: nothing in the page parses HTML.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} '${id}'`);
  return element;
}

/** @param {string[]} values */
export const options = (values) => values.map((value) => new Option(value));

/** @param {Record<string, string>} values by their labels */
export function facts(values) {
  const pairs = Object.entries(values).map(([label, value]) =>
    make("div", {}, make("dt", {}, label), make("dd", {}, value)),
  );
  return make("dl", { className: "facts" }, ...pairs);
}

/**
 * Shows a dialog, and tells whether its "yes" button closed it.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<boolean>}
 */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }),
  );
}

/**
 * Takes files that are chosen with `input` or dropped on `zone`.
 * @param {HTMLInputElement} input
 * @param {HTMLElement} zone
 * @param {(files: File[]) => void} take
 */
export function acceptFiles(input, zone, take) {
  /** @param {FileList | null | undefined} files */
  const offer = (files) => files?.length && !input.matches(":disabled") && take([...files]);
  input.addEventListener("change", () => {
    offer(input.files);
    input.value = ""; // so that choosing the same file again is a change
  });
  zone.addEventListener("dragover", () => zone.classList.add("dragged-over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("dragged-over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("dragged-over");
    offer(event.dataTransfer?.files);
  });
}

/**
 * @param {Blob} content
 * @param {string} name
 */
export function save(content, name) {
  const href = URL.createObjectURL(content);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Only HTTPS and localhost may write to the clipboard. Elsewhere the text is selected in `holder`.
 * @param {string} label
 * @param {HTMLElement} holder
 * @param {string} text
 */
export function copyButton(label, holder, text) {
  const button = make("button", {}, label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      holder.textContent = text;
      getSelection()?.selectAllChildren(holder);
      button.textContent = "Press Ctrl+C";
    }
  });
  button.addEventListener("blur", () => (button.textContent = label));
  return button;
}

/**
 * Leaves the caret alone if the control has that value already.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {string} value
 */
export function setValue(control, value) {
  if (control.value !== value) control.value = value;
}

/**
 * Unlike `disabled`, this lets a button keep the focus. Its listener must check for itself.
 * @param {HTMLElement} button
 * @param {boolean} isAvailable
 */
export const setAvailable = (button, isAvailable) => void (button.ariaDisabled = String(!isAvailable));

/** @param {...(Node | string)} children */
export const hint = (...children) => make("p", { className: "faint" }, ...children);
