// Bellman-Ford: the least total weight from a vertex, counted from 0, to each vertex that it can reach.
// The entry (i, j) is an edge from i to j. Weights may be negative, but a negative cycle within reach is an error.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
#CV = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64 }>
!matrix = tensor<?x?xf64, #CSR>
!vector = tensor<?xf64, #CV>
!truths = tensor<?xi8, #CV>

func.func @main(%graph: !matrix, %source: index) -> !vector {
  %none = arith.constant 0 : index
  %one = arith.constant 1 : index
  %false = arith.constant 0 : i8
  %vertices = graphblas.num_rows %graph : !matrix
  %position = tensor.from_elements %source : tensor<1x1xindex>
  %zero = arith.constant dense<0.0> : tensor<1xf64>
  %start = graphblas.from_coo %position, %zero[%vertices] : tensor<1x1xindex>, tensor<1xf64> to !vector
  %distances = graphblas.dup %start : !vector

  // Only a vertex whose distance has just changed can change another's.
  scf.while (%changed = %start, %round = %none) : (!vector, index) -> (!vector, index) {
    %size = graphblas.num_vals %changed : !vector
    %more = arith.cmpi ne, %size, %none : index
    scf.condition(%more) %changed, %round : !vector, index
  } do {
  ^bb0(%changed: !vector, %round: index):
    // A shortest path has fewer edges than there are vertices.
    %early = arith.cmpi ult, %round, %vertices : index
    cf.assert %early, "the graph has a negative cycle"
    %offered = graphblas.matrix_multiply %changed, %graph {semiring = "fmin_plus"} : (!vector, !matrix) to !vector
    %is_useless = graphblas.intersect_generic %offered, %distances {mask_complement = false}
        : (!vector, !vector) to !truths {
    ^bb0(%offer: f64, %distance: f64):
      // Any number is better than a NaN.
      %is_no_less = arith.cmpf oge, %offer, %distance : f64
      %is_nan = arith.cmpf uno, %offer, %offer : f64
      %either = arith.ori %is_no_less, %is_nan : i1
      %truth = arith.extui %either : i1 to i8
      graphblas.yield mult %truth : i8
    }
    %useless = graphblas.select %is_useless, %false {selector = "ne"} : !truths, i8 to !truths
    %better = graphblas.select_mask %offered, %useless {mask_complement = true} : !vector, !truths to !vector
    graphblas.update %better -> %distances {accumulate_operator = "second"} : !vector -> !vector
    %next = arith.addi %round, %one : index
    scf.yield %better, %next : !vector, index
  }
  %are_numbers = graphblas.equal %distances, %distances : !vector, !vector
  cf.assert %are_numbers, "the only way to some vertex has a weight that is NaN"
  return %distances : !vector
}
