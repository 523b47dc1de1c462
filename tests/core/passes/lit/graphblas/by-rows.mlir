// What runs on bands of rows, each beside the case that must stay whole.
// RUN: sinter-opt %s --graphblas-by-rows --terse | FileCheck %s --implicit-check-not=graphblas.by_rows
// RUN: sinter-opt %s --graphblas-by-rows > %t
// RUN: sinter-opt %t --graphblas-by-rows | diff - %t

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
!m = tensor<?x?xf64, #CSR>

// CHECK-LABEL: func @left_operand
// CHECK-SAME:    (%[[A:.*]]: tensor<{{.*}}>, %[[B:.*]]: tensor
// CHECK-NEXT:    graphblas.by_rows(%[[A]]) :
// CHECK-NEXT:    ^bb0(%[[ROWS:.*]]: tensor
// CHECK-NEXT:      %[[FIRST:.*]] = graphblas.matrix_multiply %[[ROWS]], %[[A]]
// CHECK-NEXT:      graphblas.matrix_multiply %[[FIRST]], %[[B]]
func.func @left_operand(%a: !m, %b: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.matrix_multiply %0, %b {semiring = "plus_times"} : (!m, !m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @right_operand
func.func @right_operand(%a: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.matrix_multiply %0, %0 {semiring = "plus_times"} : (!m, !m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @lookup_in_own_row
// CHECK-NEXT:    graphblas.by_rows
func.func @lookup_in_own_row(%a: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.apply_generic %a : !m to !m {
  ^bb0(%value: f64, %row: index, %column: index):
    %found = graphblas.lookup %0, %row, %column : !m, index, index to f64
    graphblas.yield transform_out %found : f64
  }
  return %1 : !m
}

// CHECK-LABEL: func @lookup_in_another_row
func.func @lookup_in_another_row(%a: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.apply_generic %a : !m to !m {
  ^bb0(%value: f64, %row: index, %column: index):
    %found = graphblas.lookup %0, %column, %row : !m, index, index to f64
    graphblas.yield transform_out %found : f64
  }
  return %1 : !m
}

// CHECK-LABEL: func @write_in_between
func.func @write_in_between(%a: !m, %b: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  graphblas.update %b -> %a : !m -> !m
  %1 = graphblas.union %0, %b {union_operator = "plus"} : (!m, !m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @used_elsewhere
func.func @used_elsewhere(%a: !m) -> (!m, !m) {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.union %0, %a {union_operator = "plus"} : (!m, !m) to !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: func @plain_chain
func.func @plain_chain(%a: !m) -> f64 {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.reduce_to_scalar %0 {aggregator = "plus"} : !m to f64
  return %1 : f64
}
