// Numbers as people read them.

/** @param {Count} count */
export const formatCount = (count) => count.toLocaleString("en-US");

/** @param {Count[]} shape */
export const formatShape = (shape) => shape.map(formatCount).join(" × ") || "scalar";

/** @param {Count} bytes */
export function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = Math.floor(Math.log2(Math.max(Number(bytes), 1)) / 10);
  return `${(Number(bytes) / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** @param {number} milliseconds */
export function formatTime(milliseconds) {
  return milliseconds >= 1000 ? `${(milliseconds / 1000).toFixed(2)} s` : `${Number(milliseconds.toPrecision(3))} ms`;
}

/** @param {Scalar["value"]} value */
export function formatScalar(value) {
  return Array.isArray(value) ? `${value[0]}${String(value[1]).startsWith("-") ? "" : "+"}${value[1]}i` : String(value);
}

/** @param {string} date in RFC 3339 */
export const formatDate = (date) =>
  new Date(date).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * @param {Count} count
 * @param {string} one
 * @param {string} several
 */
export const formatAmount = (count, one, several) => `${formatCount(count)} ${count === 1 ? one : several}`;

/** @param {Job} job */
export function formatProgress({ state, progress }) {
  return state === "running" ? `Running, ${Math.floor(100 * progress)}%` : state[0].toUpperCase() + state.slice(1);
}
