// The examples of the Optimize section. The first is what a new visitor sees.

const MATRIX = `#CSR = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64
}>
!matrix = tensor<?x?xf64, #CSR>`;

export const irExamples = [
  {
    title: "Fold and merge arithmetic",
    passes: "canonicalize,cse",
    ir: `// Edit this, or drop a file on it. The output follows as you type.
func.func @offset(%row: index, %column: index) -> (index, index) {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %sixteen = arith.constant 16 : index
  %stride = arith.muli %four, %sixteen : index

  %start = arith.muli %row, %stride : index
  %again = arith.muli %row, %stride : index
  %padded = arith.addi %column, %zero : index
  %offset = arith.addi %again, %padded : index
  return %start, %offset : index, index
}
`,
  },
  {
    title: "Fuse multiply and apply",
    passes: "graphblas-structuralize,graphblas-optimize",
    ir: `// The apply moves into the multiply, and caps each entry as it is made.
${MATRIX}

func.func @capped(%a: !matrix, %b: !matrix, %cap: f64) -> !matrix {
  %product = graphblas.matrix_multiply %a, %b {semiring = "plus_times"}
      : (!matrix, !matrix) to !matrix
  %capped = graphblas.apply %product, %cap {apply_operator = "min"}
      : (!matrix, f64) to !matrix
  return %capped : !matrix
}
`,
  },
  {
    title: "Fuse a sparse chain",
    passes: "graphblas-fuse",
    ir: `// Four ops become one kernel, and no matrix between them is built.
${MATRIX}

func.func @strongest_links(%a: !matrix, %b: !matrix) -> f64 {
  %zero = arith.constant 0.0 : f64
  %ten = arith.constant 10 : index
  %product = graphblas.matrix_multiply %a, %b {semiring = "plus_times"}
      : (!matrix, !matrix) to !matrix
  %positive = graphblas.select %product, %zero {selector = "gt"}
      : !matrix, f64 to !matrix
  %best = graphblas.top_k %positive, %ten : !matrix, index to !matrix
  %sum = graphblas.reduce_to_scalar %best {aggregator = "plus"}
      : !matrix to f64
  return %sum : f64
}
`,
  },
  {
    title: "Why a chain is not fused",
    passes: "graphblas-fuse",
    ir: `// The product has two uses. Stop returning it, and the remark goes away.
${MATRIX}

func.func @two_hops(%roads: !matrix) -> (f64, !matrix) {
  %hops = graphblas.matrix_multiply %roads, %roads {semiring = "min_plus"}
      : (!matrix, !matrix) to !matrix
  %longest = graphblas.reduce_to_scalar %hops {aggregator = "max"}
      : !matrix to f64
  return %longest, %hops : f64, !matrix
}
`,
  },
  {
    title: "Inline, then hoist from a loop",
    passes: "inline,loop-invariant-code-motion,cse",
    ir: `func.func private @square(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  return %square : f64
}

func.func @scale(%values: memref<?xf64>, %count: index, %by: f64) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %i = %zero to %count step %one {
    %factor = func.call @square(%by) : (f64) -> f64
    %value = memref.load %values[%i] : memref<?xf64>
    %scaled = arith.mulf %value, %factor : f64
    memref.store %scaled, %values[%i] : memref<?xf64>
  }
  return
}
`,
  },
  {
    title: "Merge two remainders",
    passes: "simplify-remainders,canonicalize",
    ir: `// 8 divides 64, so the first remainder is not needed. 7 does not.
func.func @lanes(%thread: i32) -> (i32, i32) {
  %seven = arith.constant 7 : i32
  %eight = arith.constant 8 : i32
  %wave = arith.constant 64 : i32
  %lane = arith.remui %thread, %wave : i32
  %merged = arith.remui %lane, %eight : i32
  %kept = arith.remui %lane, %seven : i32
  return %merged, %kept : i32, i32
}
`,
  },
];
