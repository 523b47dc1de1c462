// RUN: sinter-opt %s --graphblas-structuralize --graphblas-optimize --terse | FileCheck %s

#CSR = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CSC = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CV = #sparse_tensor.encoding<{ dimLevelType = [ "compressed" ], pointerBitWidth = 64, indexBitWidth = 64 }>
!m = tensor<?x?xf64, #CSR>
!c = tensor<?x?xf64, #CSC>
!v = tensor<?xf64, #CV>
!i = tensor<?x?xi64, #CSR>
!b = tensor<?x?xi8, #CSR>

func.func private @anything()
func.func private @keep(!m)

// The fused op stands below the thunk.
// CHECK-LABEL: func @apply_with_late_thunk
// CHECK:         %[[THUNK:.*]] = arith.negf
// CHECK-NEXT:    graphblas.matrix_multiply_generic %arg0, %arg0, %arg0 {mask_complement = true}
// CHECK:           %[[Q:.*]] = arith.divf %[[THUNK]]
// CHECK-NEXT:      graphblas.yield transform_out %[[Q]]
// CHECK-NOT:     apply
func.func @apply_with_late_thunk(%a: !m, %x: f64) -> !m {
  %0 = graphblas.matrix_multiply %a, %a, %a {semiring = "plus_times", mask_complement = true} : (!m, !m, !m) to !m
  %thunk = arith.negf %x : f64
  %1 = graphblas.apply %thunk, %0 {apply_operator = "div", in_place = true} : (f64, !m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @reduction
// CHECK:         graphblas.matrix_multiply_reduce_to_scalar_generic %arg0, %arg0 {mask_complement = false}
// CHECK-NOT:     graphblas.reduce
func.func @reduction(%a: !m) -> f64 {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.reduce_to_scalar %0 {aggregator = "plus"} : !m to f64
  return %1 : f64
}

// CHECK-LABEL: func @product_has_another_use
// CHECK:         graphblas.apply_generic
func.func @product_has_another_use(%a: !m) -> (!m, !m) {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %0, %1 : !m, !m
}

// Two arguments may be one tensor.
// CHECK-LABEL: func @update_of_an_argument
// CHECK:         graphblas.apply_generic
func.func @update_of_an_argument(%a: !m, %other: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  graphblas.update %a -> %other : !m -> !m
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @update_of_a_private_copy
// CHECK-NOT:     graphblas.apply_generic
func.func @update_of_a_private_copy(%a: !m) -> (!m, !m) {
  %copy = graphblas.dup %a : !m
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  graphblas.update %a -> %copy : !m -> !m
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %1, %copy : !m, !m
}

// A cast to the same type is an alias.
// CHECK-LABEL: func @write_through_an_alias
// CHECK:         graphblas.reduce_to_scalar_generic
func.func @write_through_an_alias(%input: !m, %condition: i1) -> f64 {
  %a = graphblas.dup %input : !m
  %alias = graphblas.cast %a : !m to !m
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  scf.if %condition {
    graphblas.apply %alias {apply_operator = "exp", in_place = true} : (!m) to !m
  }
  %1 = graphblas.reduce_to_scalar %0 {aggregator = "plus"} : !m to f64
  return %1 : f64
}

// CHECK-LABEL: func @store_through_a_view
// CHECK:         graphblas.apply_generic
func.func @store_through_a_view(%input: !m, %x: f64, %at: index) -> !m {
  %a = graphblas.dup %input : !m
  %values = sparse_tensor.values %a : !m to memref<?xf64>
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  memref.store %x, %values[%at] : memref<?xf64>
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @release
// CHECK:         graphblas.apply_generic
func.func @release(%input: !m) -> !m {
  %a = graphblas.dup %input : !m
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  sparse_tensor.release %a : !m
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @call_that_can_reach_the_operand
// CHECK:         graphblas.apply_generic
func.func @call_that_can_reach_the_operand(%input: !m) -> !m {
  %a = graphblas.dup %input : !m
  call @keep(%a) : (!m) -> ()
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  call @anything() : () -> ()
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @call_that_cannot
// CHECK-NOT:     graphblas.apply_generic
func.func @call_that_cannot(%input: !m) -> !m {
  %a = graphblas.dup %input : !m
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  call @anything() : () -> ()
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @alias_carried_by_a_loop
// CHECK:         graphblas.reduce_to_scalar_generic
func.func @alias_carried_by_a_loop(%input: !m, %n: index) {
  %a = graphblas.dup %input : !m
  scf.for %step = %n to %n step %n iter_args(%carried = %input) -> !m {
    %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
    graphblas.update %input -> %carried : !m -> !m
    %1 = graphblas.reduce_to_scalar %0 {aggregator = "plus"} : !m to f64
    graphblas.print %1 {strings = []} : f64
    scf.yield %a : !m
  }
  return
}

// Fused, the multiply would run on every trip.
// CHECK-LABEL: func @consumer_in_a_loop
// CHECK:         graphblas.matrix_multiply_generic
// CHECK:         scf.for
// CHECK-NEXT:      graphblas.apply_generic
func.func @consumer_in_a_loop(%a: !m, %n: index) {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  scf.for %step = %n to %n step %n {
    graphblas.apply %0 {apply_operator = "exp", in_place = true} : (!m) to !m
  }
  return
}

// A multiply's transform_out gets no coordinates.
// CHECK-LABEL: func @region_reads_coordinates
// CHECK:         graphblas.apply_generic
func.func @region_reads_coordinates(%a: !i) -> !i {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!i, !i) to !i
  %1 = graphblas.apply %0 {apply_operator = "row"} : (!i) to !i
  return %1 : !i
}

// A multiply's transform_out keeps the element type.
// CHECK-LABEL: func @element_type_changes
// CHECK:         graphblas.apply_generic
func.func @element_type_changes(%a: !m, %x: f64) -> !b {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.apply %0, %x {apply_operator = "gt"} : (!m, f64) to !b
  return %1 : !b
}
