// The curl line of a request, safe to paste into a POSIX shell.
import { make } from "./dom.js";
import { urlOf } from "./http.js";
import { token } from "./token.js";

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

/** @param {Call} call */
function curlLine(call) {
  const url = urlOf(call);
  const words = [
    call.output ? "--fail" : "--fail-with-body", // or an error would be saved as the result
    ...(LOOPBACK.test(new URL(url).hostname) ? ["--noproxy", "*"] : []), // or http_proxy would get the token
    ...(call.method ? ["-X", call.method] : []),
    ...Object.entries(call.headers ?? {}).flatMap(([name, value]) => ["-H", `${name}: ${value}`]),
    ...(call.body ? ["--data-binary", `@${pathOf(call.body)}`] : []),
    ...Object.entries(call.form ?? {}).flatMap(([name, value]) => [
      "-F",
      `${name}=${value instanceof File ? formFile(value) : value}`,
    ]),
    url,
    ...(call.output ? ["-o", call.output] : []),
  ];
  // Unlike a header, curl erases this from the command line that other users can see.
  const authorization = token() ? ['--oauth2-bearer "$SINTER_TOKEN"'] : [];
  return ["curl", ...authorization, ...words.map(quote)].join(" ");
}

/**
 * @param {string} action
 * @param {Call} call
 */
export function curlBox(action, call) {
  const text = curlLine(call);
  const line = make("code", {}, text);
  const button = make("button", { title: `Copy the curl line of ${action}` }, "Copy");
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(line);
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C"; // only HTTPS and localhost may write to the clipboard
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  return make("div", { className: "curl" }, make("span", {}, action), line, button);
}
