// A product and a cap on its values. The default passes make them one op, so the uncapped product never exists.
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64}>
!matrix = tensor<?x?xf64, #CSR>

func.func @capped_product(%a: !matrix, %b: !matrix, %cap: f64) -> !matrix {
  %product = graphblas.matrix_multiply %a, %b {semiring = "plus_times"} : (!matrix, !matrix) to !matrix
  %capped = graphblas.apply %product, %cap {apply_operator = "min"} : (!matrix, f64) to !matrix
  return %capped : !matrix
}
