// Compares IR before and after each pass, off the page's thread.
//
// Erasing one op renumbers every value after it, and without their values' names many ops look alike. So a line is
// known by its text without those names, together with its op's location, which a pass keeps.
import { diffArrays } from "./jsdiff.js";

/** jsdiff takes quadratic time. A longer stretch with no line to hold on to is shown as replaced. */
const LONGEST_EXACT = 2000;

/** @typedef {{ text: string, plain: string, located: string }} Line */

/**
 * @param {string} line
 * @returns {[string, string]} the line without its locations, and those
 */
function splitLocations(line) {
  let [rest, locations, depth] = ["", "", 0];
  for (const [token] of line.matchAll(/"(?:[^"\\]|\\.)*"| loc\(|[^"() ]+|./g)) {
    const isInside = depth > 0 || token === " loc(";
    if (isInside) locations += token;
    else rest += token;
    if (isInside) depth += Number(token === "(" || token === " loc(") - Number(token === ")");
  }
  return [rest, locations];
}

/**
 * @param {string} ir
 * @param {boolean} showsLocations
 * @returns {Line[]}
 */
function linesOf(ir, showsLocations) {
  const all = ir.split("\n");
  const definition = /^(#loc\d*) = loc\((.*)\)$/;
  const aliases = new Map(
    all.map((line) => definition.exec(line)).flatMap((match) => (match ? [[match[1], match[2]]] : [])),
  );
  // Aliases are numbered anew in each dump, and may refer to each other.
  /** @type {(text: string, depth?: number) => string} */
  const expand = (text, depth = 0) =>
    depth > 3 ? "…" : text.replace(/#loc\d*\b/g, (alias) => expand(aliases.get(alias) ?? "", depth + 1).slice(0, 500));
  return all
    .filter((line) => !definition.test(line))
    .map((line) => {
      const [bare, locations] = splitLocations(line);
      const text = showsLocations ? expand(line) : bare;
      const plain = text.replace(/("(?:[^"\\]|\\.)*")|([%^])[\w$.-]+/g, "$1$2");
      return { text, plain, located: plain + expand(locations) };
    });
}

/**
 * The longest run, in order on both sides, of keys that each side has just once.
 * @param {string[]} before
 * @param {string[]} after
 * @returns {[number, number][]}
 */
function anchorsOf(before, after) {
  const [old, fresh] = [before, after].map((keys) => {
    /** @type {Map<string, number>} */
    const places = new Map();
    keys.forEach((key, index) => places.set(key, places.has(key) ? -1 : index));
    return places;
  });
  /** @typedef {{ pair: [number, number], previous?: Link }} Link */
  /** @type {Link[]} The run of each length that ends soonest. */
  const ends = [];
  for (const [key, left] of old) {
    const right = fresh.get(key) ?? -1;
    if (left < 0 || right < 0) continue;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].pair[1] < right) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair: [left, right], previous: ends[low - 1] };
  }
  const pairs = [];
  for (let link = ends.at(-1); link; link = link.previous) pairs.push(link.pair);
  return pairs.reverse();
}

/**
 * @param {string[]} before
 * @param {string[]} after
 * @returns {[number, number][]}
 */
function commonLinesOf(before, after) {
  /** @type {[number, number][]} */
  const pairs = [];
  let [left, right] = [0, 0];
  while (left < before.length && before[left] === after[right]) pairs.push([left++, right++]);
  if (before.length + after.length - 2 * left > LONGEST_EXACT) return pairs;
  for (const { added, removed, value } of diffArrays(before.slice(left), after.slice(right))) {
    if (removed) left += value.length;
    else if (added) right += value.length;
    else value.forEach(() => pairs.push([left++, right++]));
  }
  return pairs;
}

/** Each pairs what those before it left over. A constant, for one, loses its location when it is hoisted. */
const STAGES = /** @type {const} */ ([
  ["located", anchorsOf],
  ["plain", anchorsOf],
  ["plain", commonLinesOf],
]);

/**
 * @param {Line[]} before
 * @param {Line[]} after
 * @param {DiffLine[]} lines
 */
function compare(before, after, lines, stage = 0) {
  if (stage === STAGES.length || before.length === 0 || after.length === 0) {
    for (const { text } of before) lines.push({ kind: "removed", text });
    for (const { text } of after) lines.push({ kind: "added", text });
    return;
  }
  const [key, pair] = STAGES[stage];
  let [old, fresh] = [0, 0];
  for (const [left, right] of pair(
    before.map((line) => line[key]),
    after.map((line) => line[key]),
  )) {
    compare(before.slice(old, left), after.slice(fresh, right), lines, stage + 1);
    lines.push({ kind: before[left].text === after[right].text ? "same" : "renamed", text: after[right].text });
    [old, fresh] = [left + 1, right + 1];
  }
  compare(before.slice(old), after.slice(fresh), lines, stage + 1);
}

addEventListener("message", ({ data: { index, before, after, showsLocations } }) => {
  /** @type {DiffLine[]} */
  const lines = [];
  if (before !== after) compare(linesOf(before, showsLocations), linesOf(after, showsLocations), lines);
  postMessage({ index, lines: lines.some(({ kind }) => kind !== "same") ? lines : [] });
});
