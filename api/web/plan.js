// What /multiply?explain=true says: the kernels that will run, and how much they will make.
import { facts, make } from "./dom.js";
import { formatBytes, formatCount, formatShape } from "./format.js";
import { highlight } from "./mlir.js";

/**
 * The function's graphblas ops in order, with those of a graphblas.fused in one box. The printer indents a function's
 * ops by four and a fused op's by six; what lies deeper is an operator's region.
 * @param {string} ir
 */
function chain(ir) {
  const outer = make("div", { className: "row chain" });
  let kernel = outer;
  for (const [, indent, name] of ir.matchAll(/^( {4}| {6})%\S+ = graphblas\.(\w+)/gm)) {
    const parent = indent.length === 4 ? outer : kernel;
    if (parent.querySelector("code")) parent.append("→");
    if (name === "fused") outer.append((kernel = make("div", { className: "row chain kernel" }, "One kernel")));
    else parent.append(make("code", {}, name.replace(/_generic$/, "")));
  }
  return outer;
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

/** @param {Explanation} plan */
export function planView(plan) {
  const size = {
    "Entries, estimated": formatCount(plan.estimated_entries),
    "Memory, estimated": formatBytes(plan.estimated_bytes),
  };
  return [
    chain(plan.after),
    facts({
      Result: `${formatShape(plan.shape)}, ${plan.type}`,
      Multiplications: formatCount(plan.products),
      ...(plan.shape.length ? size : {}),
    }),
    make("div", {}, listing("IR as built", plan.before), listing("IR after fusion", plan.after)),
  ];
}
