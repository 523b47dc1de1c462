// Each kind of chain that fuses, followed by the case that must stay and the remark that says why.
// RUN: sinter-opt %s --graphblas-fuse --verify-diagnostics --terse | FileCheck %s --implicit-check-not=graphblas.fused
// RUN: sinter-opt %s --graphblas-fuse > %t
// RUN: sinter-opt %t --graphblas-fuse | diff - %t

#CSR = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CSC = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CV = #sparse_tensor.encoding<{ dimLevelType = [ "compressed" ], pointerBitWidth = 64, indexBitWidth = 64 }>
!m = tensor<?x?xf64, #CSR>
!c = tensor<?x?xf64, #CSC>
!v = tensor<?xf64, #CV>
!i = tensor<?x?xi64, #CSR>
!b = tensor<?x?xi8, #CSR>

// A chain of steps fuses, also where one takes coordinates or changes the element type.
// CHECK-LABEL: func @whole_chain
// CHECK-NEXT:    %[[R:.*]] = graphblas.fused -> i64 {
// CHECK-NEXT:      graphblas.matrix_multiply
// CHECK-NEXT:      graphblas.apply {{.*}}"min", in_place = false
// CHECK-NEXT:      graphblas.select
// CHECK-NEXT:      graphblas.top_k
// CHECK-NEXT:      graphblas.apply {{.*}}"column"
// CHECK-NEXT:      %[[SUM:.*]] = graphblas.reduce_to_scalar
// CHECK-NEXT:      graphblas.fused_yield %[[SUM]]
// CHECK-NEXT:    }
// CHECK-NEXT:    return %[[R]]
func.func @whole_chain(%a: !m, %x: f64, %k: index) -> i64 {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.apply %0, %x {apply_operator = "min", in_place = true} : (!m, f64) to !m
  %2 = graphblas.select %1 {selector = "triu"} : !m to !m
  %same = graphblas.cast %2 : !m to !m
  %3 = graphblas.top_k %same, %k : !m, index to !m
  %4 = graphblas.apply %3 {apply_operator = "column"} : (!m) to !i
  %5 = graphblas.reduce_to_scalar %4 {aggregator = "plus"} : !i to i64
  return %5 : i64
}

// CHECK-LABEL: func @another_use
func.func @another_use(%a: !m) -> (!m, !m) {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  // expected-remark @+1 {{not fused with the graphblas.matrix_multiply on line 40: the product is also used on line 43}}
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: func @no_multiply
// CHECK-NEXT:    graphblas.fused -> tensor<?xi64, #CV64> {
// CHECK-NEXT:      graphblas.apply
// CHECK-NEXT:      graphblas.cast
// CHECK-NEXT:      graphblas.reduce_to_vector
// CHECK-NEXT:      graphblas.fused_yield
func.func @no_multiply(%a: !m) -> tensor<?xi64, #CV> {
  %0 = graphblas.apply %a {apply_operator = "abs"} : (!m) to !m
  %1 = graphblas.cast %0 : !m to !i
  %2 = graphblas.reduce_to_vector %1 {aggregator = "argmax", axis = 0} : !i to tensor<?xi64, #CV>
  return %2 : tensor<?xi64, #CV>
}

// CHECK-LABEL: func @in_place_on_an_argument
// CHECK-NEXT:    in_place = true
func.func @in_place_on_an_argument(%a: !m) -> f64 {
  %0 = graphblas.apply %a {apply_operator = "exp", in_place = true} : (!m) to !m
  // expected-remark @+1 {{it changes a tensor that others may read}}
  %1 = graphblas.reduce_to_scalar %0 {aggregator = "plus"} : !m to f64
  return %1 : f64
}

// CHECK-LABEL: func @vector_product
// CHECK-NEXT:    graphblas.fused -> index {
// CHECK-NEXT:      graphblas.matrix_multiply
// CHECK-NEXT:      graphblas.num_vals
// CHECK-NEXT:      graphblas.fused_yield
func.func @vector_product(%a: !m, %v: !v) -> index {
  %0 = graphblas.matrix_multiply %a, %v {semiring = "min_plus"} : (!m, !v) to !v
  %1 = graphblas.num_vals %0 : !v
  return %1 : index
}

// CHECK-LABEL: func @operand_changes
func.func @operand_changes(%a: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  graphblas.update %a -> %a {accumulate_operator = "plus"} : !m -> !m
  // expected-remark-re @+1 {{the graphblas.update on line {{[0-9]+}} may change an operand in between}}
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @different_blocks
func.func @different_blocks(%a: !m, %condition: i1) {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  scf.if %condition {
    // expected-remark @+1 {{the two are in different blocks}}
    %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  }
  return
}

// CHECK-LABEL: func @views
// CHECK-NEXT:    graphblas.fused -> tensor<?x?xf64, #CSC64> {
// CHECK-NEXT:      graphblas.transpose %arg0
// CHECK-NEXT:      graphblas.convert_layout %arg0
// CHECK-NEXT:      graphblas.matrix_multiply
// CHECK-NEXT:      graphblas.convert_layout
// CHECK-NEXT:      graphblas.fused_yield
func.func @views(%a: !m) -> !c {
  %t = graphblas.transpose %a : !m to !m
  %c = graphblas.convert_layout %a : !m to !c
  %0 = graphblas.matrix_multiply %c, %t {semiring = "plus_times"} : (!c, !m) to !m
  %1 = graphblas.convert_layout %0 : !m to !c
  return %1 : !c
}

// CHECK-LABEL: func @view_is_a_snapshot
func.func @view_is_a_snapshot(%a: !m) -> !m {
  %t = graphblas.transpose %a : !m to !m
  graphblas.apply %a {apply_operator = "exp", in_place = true} : (!m) to !m
  // expected-remark @+1 {{may change an operand in between}}
  %0 = graphblas.matrix_multiply %a, %t {semiring = "plus_times"} : (!m, !m) to !m
  return %0 : !m
}

// CHECK-LABEL: func @transposed_product
// CHECK-NEXT:    graphblas.fused -> tensor<4x2xf64, #CSR64> {
// CHECK-NEXT:      %[[B:.*]] = graphblas.transpose %arg1
// CHECK-NEXT:      %[[A:.*]] = graphblas.transpose %arg0
// CHECK-NEXT:      graphblas.matrix_multiply_generic %[[B]], %[[A]]
// CHECK:           ^bb0(%{{.*}}: f64, %[[FROM_A:.*]]: f64):
// CHECK:           ^bb0(%{{.*}}: f64, %[[FROM_A:.*]]: f64):
// CHECK-NEXT:        graphblas.yield mult %[[FROM_A]]
// CHECK:           graphblas.top_k
// CHECK-NEXT:      graphblas.fused_yield
!tall = tensor<4x2xf64, #CSR>
func.func @transposed_product(%a: tensor<2x3xf64, #CSR>, %b: tensor<3x4xf64, #CSR>, %x: f64, %k: index) -> !tall {
  %0 = graphblas.matrix_multiply_generic %a, %b {mask_complement = false}
      : (tensor<2x3xf64, #CSR>, tensor<3x4xf64, #CSR>) to tensor<2x4xf64, #CSR> {
    graphblas.yield add_identity %x : f64
  }, {
  ^bb0(%total: f64, %term: f64):
    graphblas.yield add %term : f64
  }, {
  ^bb0(%from_a: f64):
    graphblas.yield mult %from_a : f64
  }
  %1 = graphblas.transpose %0 : tensor<2x4xf64, #CSR> to !tall
  %2 = graphblas.top_k %1, %k : !tall, index to !tall
  return %2 : !tall
}

// CHECK-LABEL: func @transpose_after_top_k
func.func @transpose_after_top_k(%a: !m, %k: index) -> !m {
  %0 = graphblas.top_k %a, %k : !m, index to !m
  %1 = graphblas.transpose %0 : !m to !m
  // expected-remark @+1 {{the ops before the transpose cannot give their result by columns}}
  %2 = graphblas.apply %1 {apply_operator = "abs"} : (!m) to !m
  return %2 : !m
}

// CHECK-LABEL: func @later_mask
// CHECK-NEXT:    %[[MASK:.*]] = graphblas.dup
// CHECK-NEXT:    graphblas.fused
// CHECK-NEXT:      graphblas.matrix_multiply %arg0, %arg0, %[[MASK]] {mask_complement = true
// CHECK-NEXT:      graphblas.apply
// CHECK-NEXT:      graphblas.reduce_to_scalar
// CHECK-NEXT:      graphblas.fused_yield
func.func @later_mask(%a: !m) -> f64 {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.apply %0 {apply_operator = "abs"} : (!m) to !m
  %mask = graphblas.dup %a : !m
  %2 = graphblas.select_mask %1, %mask {mask_complement = true} : !m, !m to !m
  %3 = graphblas.reduce_to_scalar %2 {aggregator = "plus"} : !m to f64
  return %3 : f64
}

// CHECK-LABEL: func @mask_of_an_update
// CHECK-NEXT:    %[[P:.*]] = graphblas.matrix_multiply %arg0, %arg0, %arg1 {mask_complement = true
// CHECK-NEXT:    graphblas.update %[[P]] -> %arg1(%arg1) {mask_complement = true}
func.func @mask_of_an_update(%a: !m, %out: !m) {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  graphblas.update %0 -> %out(%out) {mask_complement = true} : !m -> !m(!m)
  return
}

// CHECK-LABEL: func @mask_after_top_k
// CHECK-NEXT:    graphblas.fused
// CHECK-NEXT:      graphblas.matrix_multiply %arg0, %arg0 {
// CHECK:           graphblas.fused_yield
// CHECK:         graphblas.select_mask
func.func @mask_after_top_k(%a: !m, %k: index) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  %1 = graphblas.top_k %0, %k : !m, index to !m
  // expected-remark @+1 {{must see the entries that the mask removes}}
  %2 = graphblas.select_mask %1, %a : !m, !m to !m
  return %2 : !m
}

// CHECK-LABEL: func @mask_after_integer_division
// CHECK:         graphblas.select_mask
func.func @mask_after_integer_division(%a: !i) -> !i {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_div"} : (!i, !i) to !i
  // expected-remark @+1 {{could fail on an entry that the mask removes}}
  %1 = graphblas.select_mask %0, %a : !i, !i to !i
  return %1 : !i
}

// CHECK-LABEL: func @mask_after_safe_shift
// CHECK:         graphblas.fused
// CHECK:         graphblas.fused_yield
// CHECK-NOT:     graphblas.select_mask
func.func @mask_after_safe_shift(%a: !i) -> !i {
  %two = arith.constant 2 : i64
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!i, !i) to !i
  %1 = graphblas.apply_generic %0 : !i to !i {
  ^bb0(%x: i64):
    %y = arith.shrsi %x, %two : i64
    graphblas.yield transform_out %y : i64
  }
  %2 = graphblas.select_mask %1, %a : !i, !i to !i
  return %2 : !i
}

// CHECK-LABEL: func @mask_after_shift_by_entry
// CHECK:         graphblas.fused
// CHECK:         graphblas.fused_yield
// CHECK:         graphblas.select_mask
func.func @mask_after_shift_by_entry(%a: !i) -> !i {
  %two = arith.constant 2 : i64
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!i, !i) to !i
  %1 = graphblas.apply_generic %0 : !i to !i {
  ^bb0(%x: i64):
    %y = arith.shrsi %two, %x : i64
    graphblas.yield transform_out %y : i64
  }
  // expected-remark @+1 {{could fail on an entry that the mask removes}}
  %2 = graphblas.select_mask %1, %a : !i, !i to !i
  return %2 : !i
}

// CHECK-LABEL: func @mask_after_promise
// CHECK:         graphblas.fused
// CHECK:         graphblas.fused_yield
// CHECK:         graphblas.select_mask
func.func @mask_after_promise(%a: !i) -> !i {
  %two = arith.constant 2 : i64
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!i, !i) to !i
  %1 = graphblas.apply_generic %0 : !i to !i {
  ^bb0(%x: i64):
    %y = arith.muli %x, %x overflow<nsw> : i64
    graphblas.yield transform_out %y : i64
  }
  // expected-remark @+1 {{could fail on an entry that the mask removes}}
  %2 = graphblas.select_mask %1, %a : !i, !i to !i
  return %2 : !i
}

// CHECK-LABEL: func @second_mask
// CHECK-NEXT:    %[[BOTH:.*]] = graphblas.select_mask %arg1, %arg0 {mask_complement = true}
// CHECK-NEXT:    graphblas.matrix_multiply %arg0, %arg0, %[[BOTH]] {mask_complement = false
// CHECK-NEXT:    return
func.func @second_mask(%a: !m, %mask: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a, %a {semiring = "plus_times", mask_complement = true} : (!m, !m, !m) to !m
  %1 = graphblas.select_mask %0, %mask : !m, !m to !m
  return %1 : !m
}

// CHECK-LABEL: func @second_mask_in_another_layout
// CHECK-NEXT:    graphblas.matrix_multiply
// CHECK-NEXT:    graphblas.select_mask
func.func @second_mask_in_another_layout(%a: !m, %columns: !c, %mask: !m) -> !m {
  %0 = graphblas.matrix_multiply %a, %a, %columns {semiring = "plus_times"} : (!m, !m, !c) to !m
  // expected-remark @+1 {{the multiply has a mask already}}
  %1 = graphblas.select_mask %0, %mask : !m, !m to !m
  return %1 : !m
}

// CHECK-LABEL: func @mask_with_no_multiply
// CHECK:         graphblas.select_mask
func.func @mask_with_no_multiply(%a: !m) -> !m {
  %0 = graphblas.select %a {selector = "triu"} : !m to !m
  // expected-remark @+1 {{only a multiply can take a mask}}
  %1 = graphblas.select_mask %0, %a : !m, !m to !m
  return %1 : !m
}

// CHECK-LABEL: func @monoid_over_columns
// CHECK:         graphblas.fused -> f64
// CHECK:           graphblas.fused_yield
func.func @monoid_over_columns(%a: !c) -> f64 {
  %zero = arith.constant 0.0 : f64
  %0 = graphblas.select %a {selector = "tril"} : !c to !c
  %1 = graphblas.reduce_to_scalar_generic %0 : !c to f64 {
    graphblas.yield agg_identity %zero : f64
  }, {
  ^bb0(%total: f64, %x: f64):
    %sum = arith.addf %x, %total : f64
    graphblas.yield agg %sum : f64
  }
  return %1 : f64
}

// CHECK-LABEL: func @serial_fold_over_columns
func.func @serial_fold_over_columns(%a: !c, %start: f64) -> f64 {
  %0 = graphblas.select %a {selector = "tril"} : !c to !c
  // expected-remark @+1 {{it is no known monoid, so it must fold a CSC matrix column by column}}
  %1 = graphblas.reduce_to_scalar_generic %0 : !c to f64 {
    graphblas.yield agg_identity %start : f64
  }, {
  ^bb0(%total: f64, %x: f64):
    %sum = arith.addf %x, %total : f64
    graphblas.yield agg %sum : f64
  }
  return %1 : f64
}

// CHECK-LABEL: func @effects
func.func @effects(%a: !m, %chance: f64, %generator: i64) -> !m {
  %0 = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!m, !m) to !m
  // expected-remark @+1 {{it draws random numbers}}
  %1 = graphblas.select %0, %chance, %generator {selector = "probability"} : !m, f64, i64 to !m
  // expected-remark @+1 {{it draws random numbers}}
  %2 = graphblas.apply %1 {apply_operator = "abs"} : (!m) to !m
  // expected-remark @+1 {{one of its regions has side effects}}
  %3 = graphblas.apply_generic %2 : !m to !m {
  ^bb0(%x: f64):
    graphblas.print %x {strings = []} : f64
    graphblas.yield transform_out %x : f64
  }
  return %3 : !m
}
