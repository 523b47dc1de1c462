// The number of edges from a vertex, counted from 0, to each vertex that it can reach.
// The entry (i, j) is an edge from i to j, and its weight is ignored.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
#CV = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64 }>
!matrix = tensor<?x?xf64, #CSR>
!vector = tensor<?xf64, #CV>
!counts = tensor<?xi64, #CV>

func.func @main(%graph: !matrix, %source: index) -> !counts {
  %none = arith.constant 0 : index
  %one = arith.constant 1.0 : f64
  %vertices = graphblas.num_rows %graph : !matrix
  %position = tensor.from_elements %source : tensor<1x1xindex>
  %zero = arith.constant dense<0.0> : tensor<1xf64>
  %start = graphblas.from_coo %position, %zero[%vertices] : tensor<1x1xindex>, tensor<1xf64> to !vector
  %levels = graphblas.dup %start : !vector

  scf.while (%frontier = %start) : (!vector) -> !vector {
    %size = graphblas.num_vals %frontier : !vector
    %more = arith.cmpi ne, %size, %none : index
    scf.condition(%more) %frontier : !vector
  } do {
  ^bb0(%frontier: !vector):
    // Each unvisited neighbour takes the level of a vertex that reaches it, plus one.
    %reached = graphblas.matrix_multiply %frontier, %graph, %levels {semiring = "any_first", mask_complement = true}
        : (!vector, !matrix, !vector) to !vector
    %next = graphblas.apply %reached, %one {apply_operator = "plus"} : (!vector, f64) to !vector
    graphblas.update %next -> %levels {accumulate_operator = "first"} : !vector -> !vector
    scf.yield %next : !vector
  }
  %counts = graphblas.cast %levels : !vector to !counts
  return %counts : !counts
}
