// The expression language in the editor: its tokens, the names that it uses, and completion.
import { daemon } from "./daemon.js";
import { make } from "./dom.js";
import { state } from "./state.js";
import { canBeOperand, identifierOf, isUnnamed, listUsable } from "./store.js";
import { describeSize } from "./upload.js";

const form = state.evaluate;

const COMMENT = /#.*/;
const STRING = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[jJ]?|(?:True|False|None|inf|nan)\b/;
const MEMBER = /\.\s*[A-Za-z_]\w*/;
const CALLED = /[A-Za-z_]\w*(?=\s*\()/;
const ASSIGNED = /[A-Za-z_]\w*(?=\s*=(?!=))/;
const NAME = /[A-Za-z_]\w*/;

CodeMirror.defineSimpleMode("expression", {
  start: [
    { regex: COMMENT, token: "comment" },
    { regex: STRING, token: "string" },
    { regex: NUMBER, token: "number" },
    { regex: MEMBER, token: "operation" },
    { regex: CALLED, token: "operation" },
    { regex: NAME, token: "value" },
  ],
  meta: { lineComment: "#" },
});

/**
 * The identifiers that may be operands. The daemon's parser has the last word on the rest.
 * @param {string} expression
 */
export function identifiersIn(expression) {
  const others = [COMMENT, STRING, NUMBER, MEMBER, CALLED, ASSIGNED].map(({ source }) => source).join("|");
  const words = expression.matchAll(new RegExp(`${others}|(${NAME.source})`, "g"));
  return [...new Set([...words].flatMap(([, name]) => name ?? []))];
}

/** @param {string} identifier */
export const nameBehind = (identifier) =>
  Object.hasOwn(form.value.aliases, identifier) ? form.value.aliases[identifier] : identifier;

/**
 * Writes a stored name. One such as "A.mtx" is no identifier, and gets one that stands for it.
 * @param {CodeMirror.Editor} view
 * @param {string} name
 */
export function insertName(view, name) {
  view.replaceSelection("");
  const used = identifiersIn(view.getValue());
  let identifier = /^\w+$/.test(name) && canBeOperand(name) ? name : identifierOf(name);
  while (used.includes(identifier) && nameBehind(identifier) !== name) identifier += "_";
  form.edit({ aliases: { ...form.value.aliases, [identifier]: name } });
  view.replaceSelection(identifier);
}

/**
 * @param {string} title
 * @param {string} summary
 * @param {CodeMirror.Position} from
 * @param {(view: CodeMirror.Editor) => void} insert in place of the selection
 * @returns {CodeMirror.Hint}
 */
const completion = (title, summary, from, insert) => ({
  text: title,
  render: (element) => element.append(make("code", {}, title), make("span", {}, summary)),
  hint(view) {
    view.setSelection(from, view.getCursor());
    insert(view);
  },
});

/**
 * @param {CodeMirror.Editor} view
 * @returns {Promise<CodeMirror.Hints | null>}
 */
async function completions(view) {
  const to = view.getCursor();
  const word = /\w*$/.exec(view.getLine(to.line).slice(0, to.ch))?.[0] ?? "";
  const from = { line: to.line, ch: to.ch - word.length };
  if (word && !["value", "operation"].includes(view.getTokenTypeAt(to))) return null;
  if (view.getLine(to.line)[from.ch - 1] === ".") return null;
  /** @param {string} name */
  const matches = (name) => name.toLowerCase().startsWith(word.toLowerCase());
  const found = await listUsable({ ...(word && { search: word }), sort: "name", limit: "200" }).catch(() => []);
  const stored = found.filter(({ name }) => matches(name));
  const assigned = [...new Set(view.getValue().match(/(?<=^|;)\s*[A-Za-z_]\w*(?=\s*=(?!=))/gm))].map((each) =>
    each.trim(),
  );
  // A word that is whole needs none, and Enter must then end the line.
  if (assigned.includes(word) || stored.some(({ name }) => name === nameBehind(word) && canBeOperand(word)))
    return null;
  /** @param {Tensor} tensor */
  const ofTensor = (tensor) => completion(tensor.name, describeSize(tensor), from, () => insertName(view, tensor.name));
  const list = [
    ...assigned
      .filter(matches)
      .map((name) => completion(name, "assigned here", from, () => view.replaceSelection(name))),
    ...stored.filter((tensor) => !isUnnamed(tensor)).map(ofTensor),
    ...daemon.functions
      .filter(({ name }) => matches(name))
      .map(({ name, parameters, summary }) =>
        completion(`${name}(${parameters})`, summary, from, () => view.replaceSelection(`${name}(`)),
      ),
    ...stored.filter(isUnnamed).slice(0, 20).map(ofTensor),
  ];
  return { list, from, to };
}

/** @param {CodeMirror.Editor} view */
export function offerCompletion(view) {
  const complete = () => view.showHint({ hint: completions, completeSingle: false, closeCharacters: /\W/ });
  view.addKeyMap({ "Ctrl-Space": complete });
  view.on("inputRead", (_view, { text }) => !view.state.completionActive && /\w$/.test(text.join("")) && complete());
}
