// MLIR's tokens, for the editor and for listings.
import { make } from "./dom.js";

// A token takes the first rule that matches. Each is the class cm-NAME of code.css.
CodeMirror.defineSimpleMode("mlir", {
  start: [
    { regex: /\/\/.*/, token: "comment" },
    { regex: /"\w+\.[\w.]+"(?=\()/, token: "operation" },
    { regex: /"(?:[^"\\]|\\.)*"?/, token: "string" },
    { regex: /%[\w$.-]+(?:#\d+)?/, token: "value" },
    { regex: /\^[\w$.-]+/, token: "block" },
    { regex: /@[\w$.]*/, token: "symbol" },
    { regex: /[#!][\w$.]+/, token: "alias" },
    { regex: /0x[\da-fA-F]+\b/, token: "number" },
    { regex: /(?:(?:\d+|[?*])x)+/, token: "number" },
    { regex: /-?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?|(?:true|false)\b/, token: "number" },
    { regex: /[A-Za-z_]\w*\.[\w$.]+|(?:module|func|return|call)\b/, token: "operation" },
    { regex: /(?:[su]?i\d+|[bt]?f\d+\w*|index|none|tensor|memref|vector|complex|tuple)\b/, token: "type" },
    { regex: /[\w$]+/, token: null },
    { regex: /\{/, token: null, indent: true },
    { regex: /\}/, token: null, dedent: true },
  ],
  meta: { lineComment: "//", electricInput: /^\s*\}$/ },
});

/**
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {string} ir
 */
export function highlight(parent, ir) {
  CodeMirror.runMode(ir, "mlir", (text, token) =>
    parent.append(token ? make("span", { className: `cm-${token}` }, text) : text),
  );
  return parent;
}
