// Bellman-Ford: the least total weight from a vertex, counted from 0, to each vertex that it can reach.
// The entry (i, j) is an edge from i to j. Weights may be negative, but a negative cycle within reach is an error.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
#CV = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64 }>
!matrix = tensor<?x?xf64, #CSR>
!vector = tensor<?xf64, #CV>

func.func @main(%graph: !matrix, %source: index) -> !vector {
  %one = arith.constant 1 : index
  %true = arith.constant true
  %vertices = graphblas.num_rows %graph : !matrix
  %position = tensor.from_elements %source : tensor<1x1xindex>
  %zero = arith.constant dense<0.0> : tensor<1xf64>
  %distances = graphblas.from_coo %position, %zero[%vertices] : tensor<1x1xindex>, tensor<1xf64> to !vector

  scf.while (%round = %one) : (index) -> index {
    %before = graphblas.dup %distances : !vector
    %longer = graphblas.matrix_multiply %distances, %graph {semiring = "fmin_plus"} : (!vector, !matrix) to !vector
    graphblas.update %longer -> %distances {accumulate_operator = "fmin"} : !vector -> !vector
    %settled = graphblas.equal %before, %distances : !vector, !vector
    %more = arith.xori %settled, %true : i1
    // A shortest path has fewer edges than there are vertices.
    %early = arith.cmpi ult, %round, %vertices : index
    %sound = arith.ori %settled, %early : i1
    cf.assert %sound, "the graph has a negative cycle, or a weight that is NaN"
    scf.condition(%more) %round : index
  } do {
  ^bb0(%round: index):
    %next = arith.addi %round, %one : index
    scf.yield %next : index
  }
  return %distances : !vector
}
