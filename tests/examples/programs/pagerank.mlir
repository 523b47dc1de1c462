// PageRank by power iteration. The entry (i, j) is an edge from i to j, and its weight is ignored. A vertex with no
// edge out shares its rank among all.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
#CV = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64 }>
!matrix = tensor<?x?xf64, #CSR>
!vector = tensor<?xf64, #CV>
!counts = tensor<?xi64, #CV>

func.func @main(%graph: !matrix, %damping: f64, %rounds: index) -> !vector {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %vertices = graphblas.num_rows %graph : !matrix
  %count = arith.index_cast %vertices : index to i64
  %size = arith.sitofp %count : i64 to f64
  %edges = graphblas.reduce_to_vector %graph {aggregator = "count", axis = 1} : !matrix to !counts
  %degrees = graphblas.cast %edges : !counts to !vector
  %empty = sparse_tensor.init [%vertices] : !vector
  %even = arith.divf %one, %size : f64
  %start = graphblas.uniform_complement %empty, %even : !vector, f64 to !vector

  %result = scf.for %round = %first to %rounds step %step iter_args(%ranks = %start) -> !vector {
    %shares = graphblas.intersect %ranks, %degrees {intersect_operator = "div"} : (!vector, !vector) to !vector
    %received = graphblas.matrix_multiply %shares, %graph {semiring = "plus_first"} : (!vector, !matrix) to !vector
    %followed = graphblas.apply %received, %damping {apply_operator = "times"} : (!vector, f64) to !vector
    // All the rank that followed no edge is spread evenly.
    %moved = graphblas.reduce_to_scalar %followed {aggregator = "plus"} : !vector to f64
    %rest = arith.subf %one, %moved : f64
    %each = arith.divf %rest, %size : f64
    %next = graphblas.uniform_complement %empty, %each : !vector, f64 to !vector
    graphblas.update %followed -> %next {accumulate_operator = "plus"} : !vector -> !vector
    scf.yield %next : !vector
  }
  return %result : !vector
}
