// What explain=true says: the kernels that will run, and how much they will make.
import { daemon } from "./daemon.js";
import { facts, make } from "./dom.js";
import { formatBytes, formatCount, formatShape } from "./format.js";
import { message } from "./messages.js";
import { highlight } from "./mlir.js";

/** The ops whose bodies are steps of the plan. The regions of any other hold an operator. */
const GROUPS = new Map([
  ["fused", "One kernel"],
  ["by_rows", "A band of rows at a time"],
]);

/**
 * The function's graphblas ops in order, with those of a group in one box. The printer indents a function's ops by
 * four, and each region by two more.
 * @param {string} ir
 */
function chain(ir) {
  const boxes = [make("div", { className: "row chain" })];
  for (const [, indent, name, rest] of ir.matchAll(/^( {4,})%.*? = graphblas\.(\w+)(.*)/gm)) {
    const depth = (indent.length - 4) / 2;
    if (depth >= boxes.length) continue;
    const parent = boxes[depth];
    const title = GROUPS.get(name);
    boxes.length = depth + 1;
    if (parent.querySelector("code")) parent.append("→");
    if (title) parent.append((boxes[depth + 1] = make("div", { className: "row chain kernel" }, title)));
    else parent.append(make("code", {}, /algorithm = "(\w+)"/.exec(rest)?.[1] ?? name.replace(/_generic$/, "")));
  }
  return boxes[0];
}

/**
 * @param {Explanation} plan
 * @param {string} advice on making the result smaller
 */
function limitWarnings({ shape, dense, estimated_bytes: bytes }, advice) {
  const { max_result: largest, memory } = daemon.limits;
  if (shape.length === 0 || (bytes <= largest && bytes <= memory)) return [];
  const limit =
    bytes > largest
      ? `allows ${formatBytes(largest)} for one result. ${advice}, or start the daemon with a larger --max-result`
      : `has ${formatBytes(memory)} of memory to hold it. ${advice}, or ${dense ? "start the daemon with a larger --memory" : "run the curl line, which streams it to a file"}`;
  const text = `the result would take about ${formatBytes(bytes)}, and this daemon ${limit}.`;
  return [message({ severity: "warning", message: text })];
}

/**
 * @param {string} title
 * @param {string} ir
 */
const listing = (title, ir) =>
  make(
    "details",
    {},
    make("summary", {}, title),
    highlight(make("pre", { className: "listing", tabIndex: 0 }), ir.trimEnd()),
  );

/**
 * @param {Explanation} plan
 * @param {string} advice on making the result smaller
 */
export function planView(plan, advice) {
  const size = {
    "Entries, estimated": formatCount(plan.estimated_entries),
    "Memory, estimated": formatBytes(plan.estimated_bytes),
  };
  return [
    chain(plan.after),
    facts({
      Result: `${formatShape(plan.shape)}, ${plan.dense && plan.shape.length ? "dense " : ""}${plan.type}`,
      ...(plan.products ? { Multiplications: formatCount(plan.products) } : {}),
      ...(plan.shape.length ? size : {}),
    }),
    ...limitWarnings(plan, advice),
    make("div", {}, listing("IR as built", plan.before), listing("IR after fusion", plan.after)),
  ];
}
