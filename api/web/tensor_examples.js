// The examples of Evaluate and Multiply. Their data is made here, and is the same every time.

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
  return matrixMarket("laplacian.mtx", side * side, entries);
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
  const name = isLowerTriangle ? "graph_lower_half.mtx" : "graph.mtx";
  return matrixMarket(
    name,
    1 << bits,
    [...positions].map((position) => [position >> bits, position % (1 << bits), 1]),
  );
}

/** An edge list with labels, in which each friendship stands both ways. */
function friends() {
  const pairs = "Ada-Ben Ada-Cleo Ada-Dev Ben-Cleo Ben-Eli Cleo-Dev Cleo-Fay Dev-Fay Eli-Fay Eli-Gus Fay-Hana Gus-Hana";
  const rows = pairs.split(" ").map((pair) => pair.replace(/(\w+)-(\w+)/, "$1,$2,1\n$2,$1,1\n"));
  return new File(["person,friend,weight\n", ...rows], "friends.csv");
}

function ratings() {
  const stars = {
    Ada: { curry: 5, ramen: 4, tacos: 1 },
    Ben: { curry: 4, ramen: 5, salad: 2 },
    Cleo: { pizza: 5, tacos: 4 },
    Dev: { pizza: 4, salad: 1, tacos: 5 },
    Eli: { ramen: 2, salad: 5, soup: 4 },
    Fay: { curry: 1, salad: 4, soup: 5 },
  };
  const rows = Object.entries(stars).flatMap(([person, dishes]) =>
    Object.entries(dishes).map(([dish, count]) => `${person},${dish},${count}\n`),
  );
  return new File(["person,dish,stars\n", ...rows], "ratings.csv");
}

/** Each names its one file by that file's stem. */
export const expressionExamples = [
  {
    title: "Suggest new friends",
    file: friends,
    expression: `# For each person, the two strangers with most friends in common
common = offdiag(friends @ friends)
top(without(common, friends), 2)`,
  },
  {
    title: "Dishes that the same people like",
    file: ratings,
    expression: "# Cosine similarity\ndishes = normalize(ratings.T)\ntop(offdiag(dishes @ dishes.T), 1)",
  },
  { title: "Rank by PageRank", file: friends, expression: "pagerank(friends)" },
  {
    title: "Count triangles",
    file: () => socialGraph(false),
    expression:
      "# The product is computed only where L has entries, and is never stored\nL = tril(graph)\nsum(within(L @ L, L))",
  },
];

/** @type {{ title: string, file: () => File, isMasked?: boolean, form: Partial<MultiplyForm> }[]} */
export const productExamples = [
  { title: "Square a Laplacian", file: laplacian, form: {} },
  {
    title: "Most friends in common",
    file: () => socialGraph(false),
    form: {
      multiply: "pair",
      switches: ["transpose_b"],
      steps: [{ name: "select:triu" }, { name: "top", constant: "10" }],
    },
  },
  {
    title: "Count triangles",
    file: () => socialGraph(true),
    isMasked: true,
    form: { multiply: "pair", steps: [{ name: "reduce:plus" }] },
  },
];
