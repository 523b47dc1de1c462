// Texts that last as long as the browser's tab. Session storage holds a few megabytes in all, so of a long text it
// holds only the key, and IndexedDB the rest.

const LONGEST_IN_SESSION = 200_000;
/** Nothing tells IndexedDB that a tab has closed. Keys start with their date, and old ones are swept. */
const KEPT_MILLISECONDS = 7 * 24 * 3600 * 1000;

/** @type {Promise<IDBDatabase> | undefined} */
let database;
/** @type {Map<string, string>} */
const newest = new Map();

/**
 * @param {(texts: IDBObjectStore) => IDBRequest} work
 * @returns {Promise<any>}
 */
async function transact(work) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("sinterd");
    opening.onupgradeneeded = () => opening.result.createObjectStore("texts");
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  const transaction = (await database).transaction("texts", "readwrite");
  const request = work(transaction.objectStore("texts"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/**
 * @param {string} name
 * @returns {Promise<string | undefined>}
 */
export async function recall(name) {
  const key = sessionStorage.getItem(`key of ${name}`);
  return key ? transact((texts) => texts.get(key)) : (sessionStorage.getItem(name) ?? undefined);
}

/**
 * @param {string} name
 * @param {string} text
 */
export async function keep(name, text) {
  const old = sessionStorage.getItem(`key of ${name}`);
  const key = text.length > LONGEST_IN_SESSION ? `${Date.now()} ${Math.random()}` : "";
  newest.set(name, key);
  if (key) await transact((texts) => texts.put(text, key));
  else sessionStorage.setItem(name, text);
  const isNewest = newest.get(name) === key;
  if (isNewest) sessionStorage.setItem(`key of ${name}`, key);
  const unused = isNewest ? old : key;
  if (unused) await transact((texts) => texts.delete(unused));
  if (key) await transact((texts) => texts.delete(IDBKeyRange.upperBound(String(Date.now() - KEPT_MILLISECONDS))));
}
