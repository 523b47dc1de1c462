// The bearer token. It lasts as long as the browser tab, and is never put in a URL or a curl line.
import { ask, find } from "./dom.js";

const input = find("token", HTMLInputElement);

/** @type {Promise<boolean> | undefined} */
let question;

export const token = () => sessionStorage.getItem("token") ?? "";

/** @param {string} reason */
async function showDialog(reason) {
  find("token-reason", HTMLElement).textContent = reason;
  const isGiven = await ask(find("token-dialog", HTMLDialogElement));
  if (isGiven) sessionStorage.setItem("token", input.value.trim());
  input.value = "";
  question = undefined;
  return isGiven;
}

/**
 * Tells whether a token was entered. Requests that are refused together share one dialog.
 * @param {string} reason
 */
export const askForToken = (reason) => (question ??= showDialog(reason));
