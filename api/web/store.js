// The daemon's stored tensors, and their names.
import { hasStatus, send, sendForJson } from "./http.js";

export const NAME_RULE =
  "a name starts with a letter, has at most 128 letters, digits and _ . - in all, and is not true, false, inf or nan";

/** Words that an expression or its request reads as something else. */
const RESERVED = /^(true|false|none|inf|infinity|nan|expression|format|explain|fuse|name|replace|[\da-f]{64})$/i;

/** Of an operand, which is a parameter of the request. */
const LONGEST_IDENTIFIER = 39;

/** @param {string} identifier */
export const canBeOperand = (identifier) => identifier.length <= LONGEST_IDENTIFIER && !RESERVED.test(identifier);

/** @type {((change: StoreChange) => void)[]} */
const listeners = [];

/** @param {(change: StoreChange) => void} listener hears of what this page does to the store */
export const watchStore = (listener) => void listeners.push(listener);

/** @param {StoreChange} change */
export function announce(change = {}) {
  for (const listener of listeners) listener(change);
}

/**
 * The nearest to a text that is both a tensor's name and a name in an expression.
 * @param {string} text
 * @param {number} [longest] by default with room for a suffix
 */
export function identifierOf(text, longest = LONGEST_IDENTIFIER - 7) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "");
  const word =
    plain
      .replace(/\W+/g, "_")
      .replace(/^_+|_+$/g, "")
      .slice(0, longest) || "data";
  return /^\d/.test(word) || RESERVED.test(word) ? `t_${word}` : word;
}

/** @param {Tensor} tensor whose name may be the one that the daemon makes from an id */
export const isUnnamed = ({ id, name }) => name.startsWith(`tensor-${id.slice(0, 12)}`);

/** @param {File} file */
export const stemOf = (file) => identifierOf(file.name.replace(/(\.\w{1,5})?(\.(gz|bz2|xz|zst|zip))?$/i, ""));

/** @param {string} name */
export const pathOf = (name) => `tensors/${encodeURIComponent(name)}`;

/**
 * @param {string} name or an id
 * @param {Transfer} [transfer]
 * @returns {Promise<Tensor | undefined>}
 */
export async function findTensor(name, transfer) {
  try {
    return (await sendForJson({ path: pathOf(name) }, transfer)).json;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
  }
}

/**
 * @param {Record<string, string>} query
 * @param {Transfer} [transfer]
 * @returns {Promise<Tensor[]>} without the damaged, and those that an admin sees but cannot name
 */
export async function listUsable(query, transfer) {
  /** @type {TensorPage} */
  const page = (await sendForJson({ path: "tensors", query }, transfer)).json;
  return page.tensors.flatMap((each) => ("shape" in each && [page.owner, "_shared"].includes(each.owner) ? each : []));
}

/**
 * @param {string} name
 * @param {Record<string, string>} query
 * @returns {Promise<Tensor>}
 */
const patch = async (name, query) => (await sendForJson({ method: "PATCH", path: pathOf(name), query })).json;

/**
 * @param {string} name
 * @param {string} wanted
 */
export const renameTensor = async (name, wanted) => announce({ name, tensor: await patch(name, { name: wanted }) });

/**
 * Renames it to `wanted`, or to the first of wanted_2, wanted_3 and so on that no other content has.
 * @param {string} name
 * @param {string} wanted
 */
export async function giveFreeName(name, wanted) {
  for (let number = 1; ; number++) {
    try {
      return await patch(name, { name: number > 1 ? `${wanted}_${number}` : wanted });
    } catch (error) {
      if (!hasStatus(error, 409) || number === 1000) throw error;
    }
  }
}

/**
 * @param {File} file
 * @param {Record<string, string>} query
 * @returns {Call}
 */
export const uploadCall = (file, query) => ({ path: "tensors", query, form: { file } });

/**
 * Stores it under its stem, or in place of `earlier` if that is still there. It goes up under a name of its own first,
 * so that a name in use does not cost a second upload. `isNew` is false if the name had this content already.
 * @param {File} file
 * @param {Record<string, string>} [readOptions]
 * @param {Transfer} [transfer]
 * @param {Tensor} [earlier]
 */
export async function storeFile(file, readOptions = {}, transfer = {}, earlier = undefined) {
  const name = `upload-${Math.random().toString(36).slice(2)}`;
  try {
    /** @type {Tensor} */
    const stored = (await sendForJson(uploadCall(file, { ...readOptions, name }), transfer)).json;
    const replaces = earlier && (await findTensor(earlier.name))?.id === earlier.id;
    const named = await (replaces
      ? patch(name, { name: earlier.name, replace: "true" })
      : giveFreeName(name, stemOf(file)));
    announce();
    return { tensor: { ...named, notes: stored.notes }, isNew: replaces || named.created === stored.created };
  } catch (error) {
    if (transfer.signal?.aborted) send(deleteCall(name)).catch(() => {}); // it may have been too late to stop it
    throw error;
  }
}

/**
 * @param {string} name
 * @returns {Call}
 */
export const deleteCall = (name) => ({ method: "DELETE", path: pathOf(name) });

/** @param {string} name */
export async function deleteTensor(name) {
  await send(deleteCall(name));
  announce({ name });
}
