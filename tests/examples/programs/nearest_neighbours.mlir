// For each row, the ten nearest by cosine similarity of the other rows that share a column with it. The similarities of
// all pairs are never built.
#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
#CV = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64 }>
!matrix = tensor<?x?xf64, #CSR>
!vector = tensor<?xf64, #CV>

func.func @main(%rows: !matrix) -> !matrix {
  %ten = arith.constant 10 : index
  %squares = graphblas.apply_generic %rows : !matrix to !matrix {
  ^bb0(%value: f64):
    %square = arith.mulf %value, %value : f64
    graphblas.yield transform_out %square : f64
  }
  %sums = graphblas.reduce_to_vector %squares {aggregator = "plus", axis = 1} : !matrix to !vector
  %zero = arith.constant 0.0 : f64
  %nonzero = graphblas.select %sums, %zero {selector = "gt"} : !vector, f64 to !vector
  %lengths = graphblas.apply %nonzero {apply_operator = "sqrt"} : (!vector) to !vector
  %diagonal = graphblas.diag %lengths : !vector to !matrix
  %units = graphblas.matrix_multiply %diagonal, %rows {semiring = "plus_rdiv"} : (!matrix, !matrix) to !matrix

  %columns = graphblas.transpose %units : !matrix to !matrix
  %cosines = graphblas.matrix_multiply %units, %columns {semiring = "plus_times"} : (!matrix, !matrix) to !matrix
  %others = graphblas.select_generic %cosines : !matrix to !matrix {
  ^bb0(%value: f64, %row: index, %column: index):
    %differ = arith.cmpi ne, %row, %column : index
    graphblas.yield select_out %differ : i1
  }
  %nearest = graphblas.top_k %others, %ten : !matrix, index to !matrix
  return %nearest : !matrix
}
