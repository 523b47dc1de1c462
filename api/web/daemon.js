// What the daemon is and knows. This is asked at the start, and again after every outage until it answers.
import { find } from "./dom.js";
import { connection, Outage, sendForJson } from "./http.js";
import { pause } from "./latest.js";
import { errorMessage, message } from "./messages.js";

const RETRY_MILLISECONDS = 500;
const LONGEST_RETRY_MILLISECONDS = 8000;

export const daemon = {
  /** @type {{ memory: Count, max_result: Count, max_upload: Count }} */
  limits: { memory: Infinity, max_result: Infinity, max_upload: Infinity },
  /** @type {Pass[]} */
  passes: [],
  /** @type {Engine[]} */
  engines: [],
  /** @type {LanguageFunction[]} */
  functions: [],
};

const messages = find("page-messages", HTMLElement);
let isConnecting = false;
let foundAt = -Infinity;
let firstWait = 0;

async function ask() {
  const replies = ["version", "passes", "functions"].map((path) => sendForJson({ path }, { timeout: 30_000 }));
  const [build, { passes, engines }, { functions }] = (await Promise.all(replies)).map(({ json }) => json);
  Object.assign(daemon, { limits: build.limits, passes, engines, functions });
  find("version", HTMLElement).textContent = `sinterd ${build.version}, MLIR ${build.mlir}`;
}

/** @param {number} [delay] before the first try */
export async function connect(delay = 0) {
  if (isConnecting) return;
  isConnecting = true;
  for (let wait = delay; isConnecting; wait = RETRY_MILLISECONDS) {
    await pause(wait);
    try {
      await ask();
      isConnecting = false;
      foundAt = performance.now();
      messages.replaceChildren();
      for (const stale of document.querySelectorAll(".outage")) stale.remove();
      connection.dispatchEvent(new Event("found"));
    } catch (error) {
      if (error instanceof Outage) continue;
      isConnecting = false;
      messages.replaceChildren(errorMessage(error));
    }
  }
}

connection.addEventListener("lost", () => {
  const text = "the daemon is not answering. The page keeps trying, and your work is kept.";
  if (!messages.querySelector(".warning")) messages.replaceChildren(message({ severity: "warning", message: text }));
  if (isConnecting) return;
  // A busy daemon answers these questions and refuses the work, which must not then be sent again at full speed.
  const isAgain = performance.now() - foundAt < 1000;
  firstWait = Math.min(RETRY_MILLISECONDS + (isAgain ? firstWait : 0), LONGEST_RETRY_MILLISECONDS);
  connect(firstWait);
});
