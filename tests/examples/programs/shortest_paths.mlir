// Bellman-Ford: the least total weight from a vertex, counted from 0, to each vertex that it can reach.
// Weights may be negative. It stops after a round for each vertex, so a negative cycle cannot keep it running.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
#CV = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64 }>
!matrix = tensor<?x?xf64, #CSR>
!vector = tensor<?xf64, #CV>

func.func @main(%graph: !matrix, %source: index) -> !vector {
  %one = arith.constant 1 : index
  %vertices = graphblas.num_rows %graph : !matrix
  %position = tensor.from_elements %source : tensor<1x1xindex>
  %zero = arith.constant dense<0.0> : tensor<1xf64>
  %distances = graphblas.from_coo %position, %zero[%vertices] : tensor<1x1xindex>, tensor<1xf64> to !vector

  scf.while (%round = %one) : (index) -> index {
    %before = graphblas.dup %distances : !vector
    %longer = graphblas.matrix_multiply %distances, %graph {semiring = "min_plus"} : (!vector, !matrix) to !vector
    graphblas.update %longer -> %distances {accumulate_operator = "min"} : !vector -> !vector
    %settled = graphblas.equal %before, %distances : !vector, !vector
    %last = arith.select %settled, %round, %vertices : index
    %more = arith.cmpi ult, %round, %last : index
    scf.condition(%more) %round : index
  } do {
  ^bb0(%round: index):
    %next = arith.addi %round, %one : index
    scf.yield %next : index
  }
  return %distances : !vector
}
