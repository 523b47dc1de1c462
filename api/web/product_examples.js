// The examples of the Multiply section. Their matrices are made here, and are the same every time.

/**
 * @param {string} name
 * @param {number} size
 * @param {[number, number, number][]} entries rows and columns from 0, and values
 */
function matrixMarket(name, size, entries) {
  const lines = entries.map(([row, column, value]) => `${row + 1} ${column + 1} ${value}\n`);
  return new File(
    [`%%MatrixMarket matrix coordinate integer general\n${size} ${size} ${entries.length}\n`, lines.join("")],
    name,
  );
}

/** The five-point stencil on a square grid. */
function laplacian() {
  const side = 16;
  /** @type {[number, number, number][]} */
  const entries = [];
  for (let point = 0; point < side * side; point++) {
    entries.push([point, point, 4]);
    if (point % side > 0) entries.push([point, point - 1, -1], [point - 1, point, -1]);
    if (point >= side) entries.push([point, point - side, -1], [point - side, point, -1]);
  }
  return matrixMarket("laplacian", side * side, entries);
}

/**
 * A graph with skewed degrees: each bit of an edge's ends picks a quadrant, the first most often (R-MAT).
 * @param {boolean} isLowerTriangle
 */
function socialGraph(isLowerTriangle) {
  const bits = 12;
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const positions = new Set();
  for (let edge = 0; edge < 8 << bits; edge++) {
    let [from, to] = [0, 0];
    for (let bit = 0; bit < bits; bit++) {
      const draw = random();
      from = 2 * from + Number(draw > 0.76);
      to = 2 * to + Number((draw > 0.57 && draw <= 0.76) || draw > 0.95);
    }
    if (from > to || (from < to && !isLowerTriangle)) positions.add((from << bits) + to);
    if (from < to || (from > to && !isLowerTriangle)) positions.add((to << bits) + from);
  }
  const name = isLowerTriangle ? "graph, lower half" : "graph";
  return matrixMarket(
    name,
    1 << bits,
    [...positions].map((position) => [position >> bits, position % (1 << bits), 1]),
  );
}

/** @type {ProductExample[]} */
export const productExamples = [
  { title: "Square a Laplacian", file: laplacian, add: "plus", multiply: "times", steps: [] },
  {
    title: "Most friends in common",
    file: () => socialGraph(false),
    add: "plus",
    multiply: "pair",
    transposesB: true,
    steps: ["select:triu", "top:10"],
  },
  {
    title: "Count triangles",
    file: () => socialGraph(true),
    add: "plus",
    multiply: "pair",
    isMasked: true,
    steps: ["reduce:plus"],
  },
];
