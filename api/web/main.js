// Starts the page, and shows the screen that the address names: #screen, or #screen/what/it/shows.
import { handOverNames } from "./browser_names.js";
import { connect } from "./daemon.js";
import { find } from "./dom.js";
import "./error_bar.js";
import { evaluateScreen } from "./evaluate.js";
import { connection } from "./http.js";
import { jobsScreen } from "./jobs.js";
import { multiplyScreen } from "./multiply.js";
import { optimizeScreen } from "./optimize.js";
import { tensorsScreen } from "./tensors.js";
import { askForToken } from "./token.js";

/** @type {Record<string, { enter: (path: string[]) => unknown, run: () => unknown }>} `run` is what Ctrl+Enter does. */
const SCREENS = {
  optimize: optimizeScreen,
  evaluate: evaluateScreen,
  multiply: multiplyScreen,
  tensors: tensorsScreen,
  jobs: jobsScreen,
};

function readAddress() {
  const [name, ...path] = location.hash.slice(1).split("/");
  return Object.hasOwn(SCREENS, name) ? { name, path } : { name: "optimize", path: [] };
}

function showScreen() {
  const { name, path } = readAddress();
  for (const each of Object.keys(SCREENS)) find(`${each}-section`, HTMLElement).hidden = each !== name;
  for (const link of find("screens", HTMLElement).querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (!link.ariaCurrent) continue;
    document.title = `${link.text} · sinterd`;
    if (document.activeElement?.closest("section[hidden]")) link.focus();
  }
  SCREENS[name].enter(path);
}

addEventListener("hashchange", showScreen);
connection.addEventListener("found", () => {
  showScreen();
  handOverNames();
});
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  SCREENS[readAddress().name].run();
});
// A file that misses its drop zone would otherwise replace the page.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
find("token-open", HTMLElement).addEventListener("click", async () => {
  if (await askForToken("It is kept until this tab is closed. Leave it empty to use none.")) connect();
});
find("page-messages", HTMLElement).replaceChildren();
showScreen();
connect();
