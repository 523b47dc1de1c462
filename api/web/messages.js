// Errors, notes and remarks.
import { make } from "./dom.js";
import { Refusal } from "./http.js";

/**
 * @param {Diagnostic} diagnostic
 * @param {Node | string} place what stands before it
 */
export function message({ severity, message }, place = "") {
  return make("p", { className: `message ${severity}` }, place, make("b", {}, `${severity}: `), message);
}

/**
 * A refusal's detail starts with its place, as in "a:3: ...".
 * @param {unknown} error
 * @returns {Diagnostic}
 */
const diagnosticOf = (error) => ({
  severity: "error",
  message: error instanceof Error ? error.message : String(error),
});

/**
 * @param {unknown} error
 * @param {string} [place]
 */
export const errorMessage = (error, place) => message(diagnosticOf(error), place);

/** @param {unknown} error */
export function diagnosticsOf(error) {
  const diagnostics = error instanceof Refusal ? (error.problem.diagnostics ?? []) : [];
  return diagnostics.some(({ severity }) => severity === "error") ? diagnostics : [diagnosticOf(error), ...diagnostics];
}

/** @param {Remarked} reply */
export function remarksOf({ notes = [], remarks = [] }) {
  return [...notes.map((note) => ({ severity: "note", message: note })), ...remarks].map((each) => message(each));
}
