// The curl line of a request, safe to paste into a POSIX shell.
import { copyButton, make } from "./dom.js";
import { urlOf } from "./http.js";
import { token } from "./token.js";

const LONGEST_SHOWN = 20_000;
const LOOPBACK = /^((.*\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

/** @param {string} word */
const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * To curl, "-" is standard input.
 * @param {File} file
 */
const pathOf = (file) => (file.name === "-" ? "./-" : file.name);

/**
 * curl has a syntax of its own inside -F, where ";" and "," end a name that is not in double quotes.
 * @param {File} file
 */
function formFile(file) {
  const path = pathOf(file);
  return /^[\w./-]+$/.test(path) ? `@${path}` : `@"${path.replace(/["\\]/g, "\\$&")}"`;
}

/**
 * @param {string} text
 * @returns {string} a here-document that gives it, and in which the shell expands nothing
 */
function hereDocument(text) {
  let end = "EOF";
  while (text.includes(end)) end += "_";
  return `<<'${end}'\n${text}${text.endsWith("\n") ? "" : "\n"}${end}`;
}

/** @param {Call} call */
function curlLine(call) {
  const url = urlOf(call);
  const words = [
    call.output || call.filter ? "--fail" : "--fail-with-body", // or an error would be taken for the result
    ...(call.filter ? ["-sS"] : []),
    ...(LOOPBACK.test(new URL(url).hostname) ? ["--noproxy", "*"] : []), // or http_proxy would get the token
    ...(call.method ? ["-X", call.method] : []),
    ...Object.entries(call.form ?? {}).flatMap(([name, value]) =>
      value instanceof File
        ? ["-F", `${name}=${formFile(value)}`]
        : [/^\w+$/.test(value) ? "-F" : "--form-string", `${name}=${value}`],
    ),
    url,
    ...(call.output ? ["-o", call.output] : []),
    ...(call.text === undefined ? [] : ["-H", "Content-Type: text/plain", "--data-binary", "@-"]),
  ];
  // Unlike a header, curl erases this from the command line that other users can see.
  const authorization = token() ? ['--oauth2-bearer "$SINTER_TOKEN"'] : [];
  const line = ["curl", ...authorization, ...words.map(quote)].join(" ");
  const filter = call.filter ? ` | ${call.filter}` : "";
  if (call.text === undefined) return line + filter;
  return `${line} ${hereDocument(call.text).replace("\n", () => `${filter}\n`)}`;
}

/**
 * A long line is cut short until it is copied, since laying out megabytes would stall typing.
 * @param {string} action
 * @param {Call} call
 */
export function curlBox(action, call) {
  const text = curlLine(call);
  const shown = text.length > LONGEST_SHOWN ? "# This line is too long to show. Copy gives all of it." : text;
  const line = make("code", {}, shown);
  const button = copyButton("Copy", line, text);
  button.title = `Copy the curl line of ${action}`;
  return make("div", { className: "curl" }, make("span", {}, action), line, button);
}
