// The daemon's stored tensors, and the names that this browser has given them.
import { send, sendForJson } from "./http.js";

/** Has the event "stored", and "deleted" with the id as its detail. */
export const storeEvents = new EventTarget();

/** @param {string} id */
export const shortId = (id) => id.slice(0, 10);

/** @param {string} id */
export const nameOf = (id) => localStorage.getItem(`name ${id}`) ?? shortId(id);

/**
 * The daemon knows a tensor by its content alone. An earlier name stays unless `replaces`.
 * @param {string} id
 * @param {string} name
 * @param {boolean} replaces
 */
export function noteStored(id, name, replaces) {
  if (replaces || nameOf(id) === shortId(id)) localStorage.setItem(`name ${id}`, name);
  storeEvents.dispatchEvent(new Event("stored"));
}

/**
 * @param {File} file
 * @param {Record<string, string>} readOptions
 * @returns {Call}
 */
export const uploadCall = (file, readOptions) => ({ path: "tensors", query: readOptions, form: { file } });

/**
 * @param {File} file
 * @param {Record<string, string>} readOptions
 * @param {Transfer} transfer
 * @returns {Promise<Tensor>}
 */
export async function upload(file, readOptions, transfer) {
  const { json } = await sendForJson(uploadCall(file, readOptions), transfer);
  noteStored(json.id, file.name, true);
  return json;
}

/**
 * @param {string} id
 * @returns {Call}
 */
export const deleteCall = (id) => ({ method: "DELETE", path: `tensors/${id}` });

/** @param {string} id */
export async function deleteTensor(id) {
  await send(deleteCall(id));
  localStorage.removeItem(`name ${id}`);
  storeEvents.dispatchEvent(new CustomEvent("deleted", { detail: id }));
}
