// Starts the page, and shows the section that the URL's fragment names.
import { find } from "./dom.js";
import { sendForJson } from "./http.js";
import { errorMessage } from "./messages.js";
import { offerStoredTensors, runMultiply } from "./multiply.js";
import { runOptimize } from "./optimize.js";
import { offerPasses } from "./pass_picker.js";
import { listTensors } from "./tensors.js";
import { askForToken } from "./token.js";

/** `run` is what Ctrl+Enter does. */
const SECTIONS = [
  { name: "optimize", enter: runOptimize, run: runOptimize },
  { name: "multiply", enter: offerStoredTensors, run: runMultiply },
  { name: "tensors", enter: listTensors, run: listTensors },
];

const currentSection = () => SECTIONS.find(({ name }) => location.hash === `#${name}`) ?? SECTIONS[0];

function showSection() {
  const current = currentSection();
  for (const { name } of SECTIONS) find(`${name}-section`, HTMLElement).hidden = name !== current.name;
  for (const link of document.querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#${current.name}` ? "page" : null;
    if (!link.ariaCurrent) continue;
    document.title = `${link.text} · sinterd`;
    if (document.activeElement?.closest("section[hidden]")) link.focus();
  }
  current.enter();
}

async function connect() {
  const messages = find("page-messages", HTMLElement);
  messages.replaceChildren();
  showSection();
  try {
    const [{ json: build }, { json: known }] = await Promise.all([
      sendForJson({ path: "version" }),
      sendForJson({ path: "passes" }),
    ]);
    find("version", HTMLElement).textContent = `sinterd ${build.version}, MLIR ${build.mlir}`;
    offerPasses(known.passes);
  } catch (error) {
    messages.replaceChildren(errorMessage(error));
  }
}

addEventListener("hashchange", showSection);
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  currentSection().run();
});
// A file that misses its drop zone would otherwise replace the page.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
find("token-open", HTMLElement).addEventListener("click", async () => {
  if (await askForToken("It is kept until this tab is closed. Leave it empty to use none.")) connect();
});
connect();
