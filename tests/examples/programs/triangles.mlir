// Counts the triangles of an undirected graph.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
!matrix = tensor<?x?xi64, #CSR>

func.func @main(%graph: !matrix) -> i64 {
  // In the lower triangle, a path i > k > j that the edge (i, j) closes is each triangle once.
  %lower = graphblas.select %graph {selector = "tril"} : !matrix to !matrix
  %paths = graphblas.matrix_multiply %lower, %lower {semiring = "plus_pair"} : (!matrix, !matrix) to !matrix
  %closed = graphblas.select_mask %paths, %lower : !matrix, !matrix to !matrix
  %count = graphblas.reduce_to_scalar %closed {aggregator = "plus"} : !matrix to i64
  return %count : i64
}
