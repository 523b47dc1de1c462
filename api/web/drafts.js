// A form's menu of examples, and the button that brings back what one replaced.
import { find, make } from "./dom.js";

/**
 * @template {{ title: string }} Example
 * @param {import("./state.js").Form<any>} form
 * @param {Example[]} examples
 * @param {(example: Example) => void} load
 */
export function offerExamples(form, examples, load) {
  const menu = find(`${form.name}-example`, HTMLSelectElement);
  const button = make("button", { id: `${form.name}-draft` }, "Bring back my draft");
  const draw = () => {
    if (form.value.isOwn) menu.selectedIndex = 0; // so that the same example can be picked again
    if (form.aside.value.drafts.length === 0 && document.activeElement === button) menu.focus();
    button.hidden = form.aside.value.drafts.length === 0;
  };
  menu.append(new Option("Examples…", ""), ...examples.map(({ title }) => new Option(title)));
  menu.before(button);
  menu.addEventListener("change", () => menu.selectedIndex && load(examples[menu.selectedIndex - 1]));
  button.addEventListener("click", () => form.bringBack());
  form.watch(draw);
  draw();
}
