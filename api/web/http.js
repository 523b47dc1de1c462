// Requests to the daemon.
import { parseJson } from "./json.js";
import { askForToken, token } from "./token.js";

export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** The daemon is away or too busy. That says nothing about the request, which may succeed later. */
export class Outage extends Error {}

/** Has the event "lost" for each Outage, and "found" when the daemon first answers, and answers again. */
export const connection = new EventTarget();

/** @param {string} reason */
function outage(reason) {
  connection.dispatchEvent(new Event("lost"));
  return new Outage(reason);
}

/**
 * Relative to the page, so that a proxy may serve the daemon under a path.
 * @param {Call} call
 */
export function urlOf(call) {
  const url = new URL(call.path, location.href);
  url.search = String(new URLSearchParams(call.query)).replace(/%2C|%3A/g, decodeURIComponent);
  return url.href;
}

/** @param {Call} call */
function bodyOf(call) {
  if (!call.form) return call.text === undefined ? undefined : new Blob([call.text], { type: "text/plain" });
  const form = new FormData();
  for (const [name, value] of Object.entries(call.form)) form.append(name, value);
  return form;
}

/**
 * XMLHttpRequest, because fetch does not report an upload's progress.
 * @param {Call} call
 * @param {Transfer} transfer
 * @returns {Promise<XMLHttpRequest>}
 */
function exchange(call, { signal, onProgress, onReceived, timeout = 0 }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const body = bodyOf(call);
    request.open(call.method ?? (body ? "POST" : "GET"), urlOf(call));
    request.responseType = "blob";
    request.timeout = timeout;
    if (token()) request.setRequestHeader("Authorization", `Bearer ${token()}`);
    for (const [name, value] of Object.entries(call.headers ?? {})) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onprogress = (event) => onReceived?.(event.loaded);
    request.onload = () => resolve(request);
    request.onerror = request.ontimeout = () =>
      reject(outage("the daemon cannot be reached, or the connection was cut"));
    request.onabort = () => reject(signal?.reason);
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

/**
 * Throws a Refusal or an Outage for any status but success. When a token is wanted, asks for one and tries again.
 * @param {Call} call
 * @param {Transfer} [transfer]
 * @returns {Promise<Reply>}
 */
export async function send(call, transfer = {}) {
  for (;;) {
    const sentToken = token();
    const request = await exchange(call, transfer);
    /** @type {Reply} */
    const reply = { body: request.response, header: (name) => request.getResponseHeader(name) ?? "" };
    const isFromDaemon = reply.header("Sinter-Version") || reply.header("Server").startsWith("sinterd/");
    if (request.status < 300 && isFromDaemon) return reply;
    if (request.status < 300) throw new Error("something that is not sinterd answered; reload the page");
    const reason = token()
      ? "The daemon did not accept that token."
      : "This daemon needs a token from its --token-file.";
    if (request.status === 401 && (token() !== sentToken || (await askForToken(reason)))) continue;
    const isProblem = reply.header("Content-Type") === "application/problem+json"; // a proxy's error is not
    const { status, statusText } = request;
    const problem = isProblem ? JSON.parse(await reply.body.text()) : { status, detail: `${status} ${statusText}` };
    throw status === 503 || (status > 501 && !isFromDaemon) ? outage(problem.detail) : new Refusal(problem);
  }
}

/**
 * @param {Call} call
 * @param {Transfer} [transfer]
 */
export async function sendForJson(call, transfer = {}) {
  const reply = await send(call, transfer);
  const text = await reply.body.text();
  transfer.signal?.throwIfAborted();
  return { ...reply, json: parseJson(text) };
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export const hasStatus = (error, status) => error instanceof Refusal && error.problem.status === status;

/**
 * The milliseconds of each phase that took any.
 * @param {Reply} reply
 * @returns {[string, number][]}
 */
export function timingsOf(reply) {
  const phases = [...reply.header("Server-Timing").matchAll(/(\w+);dur=([\d.]+)/g)];
  return phases.flatMap(([, name, time]) => (Number(time) > 0 ? [[name, Number(time)]] : []));
}
