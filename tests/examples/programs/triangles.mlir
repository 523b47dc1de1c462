// Counts the triangles of an undirected graph. An edge may be listed in either direction or in both, and its weight is
// ignored.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
!weights = tensor<?x?xf64, #CSR>
!matrix = tensor<?x?xi64, #CSR>

func.func @main(%graph: !weights) -> i64 {
  %edges = graphblas.cast %graph : !weights to !matrix
  %reversed = graphblas.transpose %edges : !matrix to !matrix
  %both = graphblas.union %edges, %reversed {union_operator = "first"} : (!matrix, !matrix) to !matrix
  // In the lower triangle, a path i > k > j that the edge (i, j) closes is each triangle once.
  %lower = graphblas.select %both {selector = "tril"} : !matrix to !matrix
  %paths = graphblas.matrix_multiply %lower, %lower {semiring = "plus_pair"} : (!matrix, !matrix) to !matrix
  %closed = graphblas.select_mask %paths, %lower : !matrix, !matrix to !matrix
  %count = graphblas.reduce_to_scalar %closed {aggregator = "plus"} : !matrix to i64
  return %count : i64
}
