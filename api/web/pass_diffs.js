// What each pass changed, from the IR dumps in a reply's log.
import { make } from "./dom.js";
import { formatCount } from "./format.js";
import { highlight } from "./mlir.js";

const CONTEXT_LINES = 3;
const MOST_LINES = 2000;
const MOST_RUNS = 200;

// The content security policy lets this one URL become a script, and no other.
const workerUrl = new URL("diff_worker.js", import.meta.url).href;
const policy = window.trustedTypes?.createPolicy("diff-worker", { createScriptURL: () => workerUrl });

/** @type {Worker | undefined} */
let worker;

/**
 * A nested pass runs once for each function. One that failed has no dump after it, and is left out.
 * @param {string} log
 */
function runsOf(log) {
  const pieces = log.split(/^\/\/ -----\/\/ IR Dump (Before|After) .* \((.*)\) \/\/----- \/\/\n/m);
  const runs = [];
  for (let index = 1; index + 3 < pieces.length; index += 3) {
    const [moment, name, before, nextMoment, , after] = pieces.slice(index, index + 6);
    if (moment === "Before" && nextMoment === "After")
      runs.push({ name, before: before.trimEnd(), after: after.trimEnd() });
  }
  return runs;
}

/** @param {DiffLine[]} lines */
function listing(lines) {
  const rows = make("pre");
  /** @param {string} text */
  const skip = (text) => rows.append(make("span", { className: "skipped" }, text));
  let [skipped, shown] = [0, 0];
  const endSkipped = () => {
    if (skipped > 0) skip(`${formatCount(skipped)} unchanged`);
    skipped = 0;
  };
  for (const [index, { kind, text }] of lines.entries()) {
    const near = lines.slice(Math.max(index - CONTEXT_LINES, 0), index + CONTEXT_LINES + 1);
    if (near.every((line) => line.kind === "same")) {
      skipped++;
      continue;
    }
    if (shown++ === MOST_LINES) {
      skipped = 0;
      skip(`only the first ${formatCount(MOST_LINES)} lines are shown`);
      break;
    }
    endSkipped();
    rows.append(
      highlight(make(kind === "added" ? "ins" : kind === "removed" ? "del" : "span", { className: kind }), text),
    );
  }
  endSkipped();
  return make("div", { className: "diff", tabIndex: 0 }, rows);
}

/** @param {DiffLine[]} lines */
function tally(lines) {
  const counts = ["added", "removed", "renamed"].map((kind) => ({
    kind,
    count: lines.filter((line) => line.kind === kind).length,
  }));
  return counts
    .flatMap(({ kind, count }) =>
      count ? `${formatCount(count)} ${kind === "renamed" ? "with other values" : kind}` : [],
    )
    .join(", ");
}

/** @param {ReturnType<typeof runsOf>[number]} run */
function section({ name, before }) {
  const status = make("span", { className: "faint" }, "comparing…");
  const subject = /^(?!module)\S+ (?:\w+ )?(@[\w$.]+)/.exec(before)?.[1] ?? "";
  const summary = make("summary", {}, make("b", {}, name), make("code", {}, subject), status);
  const body = make("div");
  const details = make("details", { className: "pass" }, summary, body);
  let draw = () => {};
  details.addEventListener("toggle", () => draw());
  /**
   * @param {DiffLine[]} lines
   * @param {boolean} opens
   */
  const fill = (lines, opens) => {
    status.textContent = tally(lines) || "no change";
    if (lines.length === 0) return;
    draw = () => void (details.open && !body.firstChild && body.append(listing(lines)));
    details.open ||= opens;
    draw();
  };
  return { details, fill };
}

/**
 * @param {HTMLElement} parent
 * @param {string} log with locations, by which an op is known before and after a pass
 * @param {boolean} showsLocations
 */
export function showPassDiffs(parent, log, showsLocations) {
  const runs = runsOf(log);
  const sections = runs.slice(0, MOST_RUNS).map(section);
  parent.replaceChildren(...sections.map(({ details }) => details));
  if (runs.length === 0) parent.append(make("p", { className: "faint" }, "No pass ran to its end."));
  if (runs.length > MOST_RUNS)
    parent.append(
      make("p", { className: "faint" }, `Only the first ${MOST_RUNS} of ${formatCount(runs.length)} runs are shown.`),
    );

  worker?.terminate();
  worker = new Worker(policy?.createScriptURL("") ?? workerUrl, { type: "module" });
  let linesSoFar = 0;
  worker.onmessage = ({ data: { index, lines } }) => {
    sections[index].fill(lines, linesSoFar < MOST_LINES);
    linesSoFar += lines.length;
  };
  for (const [index, { before, after }] of runs.slice(0, MOST_RUNS).entries())
    worker.postMessage({ index, before, after, showsLocations });
}
