// Errors, notes and remarks.
import { make } from "./dom.js";
import { Outage, Refusal } from "./http.js";
import { reword } from "./wording.js";

/**
 * @param {Diagnostic} diagnostic
 * @param {Node | string} place what stands before it
 */
export function message({ severity, message }, place = "") {
  return make("p", { className: `message ${severity}` }, place, make("b", {}, `${severity}: `), reword(message));
}

/**
 * @param {unknown} error
 * @returns {Diagnostic[]} with an error among them
 */
export function diagnosticsOf(error) {
  const diagnostics = error instanceof Refusal ? (error.problem.diagnostics ?? []) : [];
  if (diagnostics.some(({ severity }) => severity === "error")) return diagnostics;
  return [{ severity: "error", message: error instanceof Error ? error.message : String(error) }, ...diagnostics];
}

/**
 * One about an outage is removed when that ends.
 * @param {unknown} error
 * @param {boolean} [namesLine] of the file that it is about
 */
export function errorMessage(error, namesLine = false) {
  const [first] = diagnosticsOf(error).filter(({ severity }) => severity === "error");
  const element = message(first, namesLine && first.line ? `line ${first.line}: ` : "");
  element.classList.toggle("outage", error instanceof Outage);
  return element;
}

/** @param {Remarked} reply */
export function remarksOf({ notes = [], remarks = [] }) {
  return [...notes.map((note) => ({ severity: "note", message: note })), ...remarks].map((each) => message(each));
}
