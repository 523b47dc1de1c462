// Counts the triangles of an undirected graph. An edge may be listed in either direction or in both, and its weight is
// ignored.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
!weights = tensor<?x?xf64, #CSR>
!matrix = tensor<?x?xi64, #CSR>

func.func @main(%graph: !weights) -> i64 {
  // A file with no header may not have come out square.
  %rows = graphblas.num_rows %graph : !weights
  %columns = graphblas.num_cols %graph : !weights
  %vertices = arith.maxui %rows, %columns : index
  %listed = graphblas.cast %graph : !weights to !matrix
  %ends, %values = graphblas.to_coo %listed : !matrix to tensor<?x?xindex>, tensor<?xi64>
  %edges = graphblas.from_coo %ends, %values[%vertices, %vertices] : tensor<?x?xindex>, tensor<?xi64> to !matrix
  %reversed = graphblas.transpose %edges : !matrix to !matrix
  %both = graphblas.union %edges, %reversed {union_operator = "first"} : (!matrix, !matrix) to !matrix
  // In the lower triangle, a path i > k > j that the edge (i, j) closes is each triangle once.
  %lower = graphblas.select %both {selector = "tril"} : !matrix to !matrix
  %paths = graphblas.matrix_multiply %lower, %lower {semiring = "plus_pair"} : (!matrix, !matrix) to !matrix
  %closed = graphblas.select_mask %paths, %lower : !matrix, !matrix to !matrix
  %count = graphblas.reduce_to_scalar %closed {aggregator = "plus"} : !matrix to i64
  return %count : i64
}
