// Compares IR before and after each pass. A diff can take quadratic time, so this runs in a worker that can be stopped.
import { diffArrays } from "./jsdiff.js";

/**
 * Erasing one op renumbers every value after it, so lines are paired with their values' names left out.
 * @param {string} line
 */
const withoutNames = (line) => line.replace(/([%^])[\w$.-]+/g, "$1");

/**
 * @param {string[]} before
 * @param {string[]} after
 */
function compare(before, after) {
  /** @type {DiffLine[]} */
  const lines = [];
  let [old, fresh] = [0, 0];
  for (const { added, removed, value } of diffArrays(before.map(withoutNames), after.map(withoutNames))) {
    for (let left = value.length; left > 0; left--) {
      if (removed) lines.push({ kind: "removed", text: before[old++] });
      else if (added) lines.push({ kind: "added", text: after[fresh++] });
      else lines.push({ kind: before[old++] === after[fresh] ? "same" : "renamed", text: after[fresh++] });
    }
  }
  return lines;
}

addEventListener("message", ({ data: { index, before, after } }) => {
  postMessage({ index, lines: compare(before.split("\n"), after.split("\n")) });
});
