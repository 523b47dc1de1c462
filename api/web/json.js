// JSON in which an integer that a double cannot hold is a bigint, with all its digits.

/** @param {string} text */
export const parseJson = (text) =>
  JSON.parse(text, (_key, value, { source }) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value,
  );

/** @param {unknown} value */
export const writeJson = (value) =>
  JSON.stringify(value, (_key, each) => (typeof each === "bigint" ? JSON.rawJSON(String(each)) : each));
