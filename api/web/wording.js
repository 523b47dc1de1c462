// The daemon's messages name its parameters. On the page they must name the controls that stand for those.
import { formatBytes, formatCount } from "./format.js";

/** The label of each read option's field, and a hint of what it takes. */
export const READ_OPTIONS = {
  format: ["Format", "tns"],
  type: ["Type", "pattern"],
  shape: ["Shape", "3,4"],
  index_base: ["First index", "0"],
  duplicates: ["Duplicates", "max"],
  zeros: ["Zeros", "drop"],
  header: ["Header row", "true"],
  columns: ["Columns", "from,to"],
  labels: ["Ids are labels", "true"],
  symmetric: ["Both ways", "true"],
  member: ["Archive member", "A.mtx"],
  permute: ["Order of axes", "1,0"],
};

const LABELS = new Map([
  ...Object.entries(READ_OPTIONS).map(([name, [label]]) => /** @type {const} */ ([name, label])),
  ["overflow", "Integer overflow"],
  ["engine", "Engine"],
  ["syntax", "Syntax"],
]);

/** @type {[RegExp, (...parts: string[]) => string][]} */
const RULES = [
  [/ with then=top:K/g, () => " with “top”"],
  [/\b(\d{4,}) bytes\b/g, (_, bytes) => formatBytes(Number(bytes))],
  [/\b(\d{4,}) entries\b/g, (_, count) => `${formatCount(BigInt(count))} entries`],
  [/--?allow-unregistered-dialect\b|\ballow_unregistered_dialect(=true)?/g, () => "“Allow unregistered dialects”"],
  [/^no operand is named /g, () => "no stored tensor is named "],
  [/^; those given are .*/g, () => ""],
  [
    /(?<![\w{-])(\w+)=([\w,-]*\w)?/g,
    (whole, name, value) => (LABELS.has(name) ? `“${LABELS.get(name)}${value ? `: ${value}` : ""}”` : whole),
  ],
];

/** @type {[RegExp, string][]} For whole messages. */
const ADVICE = [
  [/^expected an operator, but found ','$/, "$&; write decimals with a point, as in 2.5"],
  [/^there is no stored tensor '[\da-f]{20}.*/, "a tensor that this needs has been deleted"],
];

/**
 * What stands in quotes is the user's own text, and stays.
 * @param {string} text
 */
export const reword = (text) =>
  ADVICE.reduce((done, [from, to]) => done.replace(from, to), text)
    .split(/((?<!\w)'[^']*'|"[^"]*")/)
    .map((part, index) => (index % 2 ? part : RULES.reduce((done, [from, to]) => done.replace(from, to), part)))
    .join("");
