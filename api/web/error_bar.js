// An error stands beside its cause, which may be off the screen. Until it has been in view, a bar repeats it.
import { find } from "./dom.js";

const bar = find("error-bar", HTMLButtonElement);
/** @type {WeakSet<Element>} */
const seen = new WeakSet();
let isDue = false;

function update() {
  isDue = false;
  const errors = [...document.querySelectorAll("main .message.error")].filter((each) => each.checkVisibility());
  const inView = errors.filter((error) => {
    const { top } = error.getBoundingClientRect();
    return top >= 0 && top + 24 <= innerHeight;
  });
  // An editor repeats an error under its line, and either will do.
  for (const error of errors)
    if (inView.some(({ lastChild }) => lastChild?.textContent === error.lastChild?.textContent)) seen.add(error);
  const unseen = errors.find((error) => !seen.has(error) && !error.closest(".CodeMirror"));
  bar.hidden = !unseen;
  bar.textContent = unseen ? `Error: ${unseen.lastChild?.textContent}` : "";
  bar.onclick = () => unseen?.scrollIntoView({ block: "center" });
}

function updateSoon() {
  if (!isDue) requestAnimationFrame(update);
  isDue = true;
}

new MutationObserver(updateSoon).observe(find("main", HTMLElement), {
  subtree: true,
  childList: true,
  attributeFilter: ["hidden"],
});
addEventListener("scroll", updateSoon, { capture: true, passive: true });
addEventListener("resize", updateSoon);
