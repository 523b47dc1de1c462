// CodeMirror, and diagnostics on its lines.
import { message } from "./messages.js";
import "./mlir.js";

export class Editor {
  /** @type {(() => void)[]} */
  #erasers = [];

  /**
   * @param {HTMLElement} parent
   * @param {string} label
   * @param {CodeMirror.EditorConfiguration} [settings]
   */
  constructor(parent, label, settings) {
    this.view = CodeMirror(parent, {
      mode: "mlir",
      theme: "sinterd",
      screenReaderLabel: label,
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      dragDrop: false,
      // Tab moves on, so that the keyboard is never trapped here. Ctrl+] and Ctrl+[ indent.
      extraKeys: { Tab: false, "Shift-Tab": false, "Ctrl-/": "toggleComment", "Cmd-/": "toggleComment" },
      ...settings,
    });
    // A wrapped line goes on under its own start, so that regions keep their shape.
    this.view.on("renderLine", (_view, line, element) => {
      const hang = Math.min(line.text.search(/[^ ]|$/), 16) + 4;
      element.style.textIndent = `-${hang}ch`;
      element.style.paddingLeft = `calc(${hang}ch + 4px)`;
    });
    new ResizeObserver(() => this.view.refresh()).observe(parent);
  }

  /**
   * Keeps the editor and a text of the state equal. Ctrl+Z undoes a change from either side.
   * @param {import("./state.js").Slice<any>} slice
   * @param {() => string} read
   * @param {(text: string) => void} write
   */
  bind(slice, read, write) {
    let shown = read();
    this.view.setValue(shown);
    this.view.clearHistory();
    this.view.on("changes", () => {
      const text = this.view.getValue();
      if (text !== shown) write((shown = text));
    });
    slice.watch(() => {
      if (read() === shown) return;
      this.mark([]);
      this.view.setValue((shown = read()));
    });
  }

  /** @param {string} text */
  replaceKeepingScroll(text) {
    const { left, top } = this.view.getScrollInfo();
    this.view.setValue(text);
    this.view.clearHistory();
    this.view.scrollTo(left, top);
  }

  /**
   * The daemon counts columns in bytes of UTF-8, and the editor in units of UTF-16.
   * @param {Diagnostic} diagnostic
   */
  #positionOf({ line = 1, column = 1 }) {
    const index = Math.min(line, this.view.lineCount()) - 1;
    const before = new TextEncoder().encode(this.view.getLine(index)).subarray(0, column - 1);
    return { line: index, ch: new TextDecoder().decode(before).length };
  }

  /** @param {Diagnostic} diagnostic */
  goTo(diagnostic) {
    this.view.focus();
    this.view.setCursor(this.#positionOf(diagnostic));
  }

  /** @param {Diagnostic} diagnostic */
  #markOne(diagnostic) {
    const from = this.#positionOf(diagnostic);
    const word = /^[%^@#!"]?[\w$.]*/.exec(this.view.getLine(from.line).slice(from.ch))?.[0];
    const to = { line: from.line, ch: from.ch + (word?.length || 1) };
    const classes = `marked-line ${diagnostic.severity}`;
    const line = this.view.addLineClass(from.line, "background", classes);
    const underline = this.view.markText(from, to, { className: `marked-text ${diagnostic.severity}` });
    const widget = this.view.addLineWidget(line, message(diagnostic));
    return () => {
      this.view.removeLineClass(line, "background");
      underline.clear();
      widget.clear();
    };
  }

  /** @param {Diagnostic[]} diagnostics which replace those that are marked now */
  mark(diagnostics) {
    this.view.operation(() => {
      for (const erase of this.#erasers) erase();
      this.#erasers = diagnostics.map((diagnostic) => this.#markOne(diagnostic));
    });
  }
}
