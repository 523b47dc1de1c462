// RUN: sinter-opt %s --graphblas-structuralize --terse | FileCheck %s

#CSR = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CSC = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CV = #sparse_tensor.encoding<{ dimLevelType = [ "compressed" ], pointerBitWidth = 64, indexBitWidth = 64 }>
!m = tensor<?x?xf64, #CSR>
!c = tensor<?x?xf64, #CSC>
!v = tensor<?xf64, #CV>
!i = tensor<?x?xi64, #CSR>
!b = tensor<?x?xi8, #CSR>

// CHECK-LABEL: func @constants_lead_in_order_of_appearance
// CHECK-NEXT:    %[[SIGN:.*]] = arith.constant 63 : i64
// CHECK-NEXT:    %[[ONE:.*]] = arith.constant 1 : i64
// CHECK-NEXT:    %[[LOWEST:.*]] = arith.constant -9223372036854775808 : i64
// CHECK-NEXT:    graphblas.apply_generic %arg0 {in_place = false}
// CHECK-NEXT:    ^bb0(%[[X:.*]]: i64):
// CHECK-NEXT:      %[[S:.*]] = arith.shrsi %[[X]], %[[SIGN]]
// CHECK-NEXT:      %[[T:.*]] = arith.addi %[[S]], %[[X]]
// CHECK-NEXT:      %[[U:.*]] = arith.xori %[[S]], %[[T]]
// CHECK-NEXT:      %[[C:.*]] = arith.cmpi eq, %[[U]], %[[ONE]]
// CHECK-NEXT:      %[[E:.*]] = arith.extsi %[[C]] : i1 to i64
// CHECK-NEXT:      arith.andi %[[E]], %[[X]]
// CHECK:         graphblas.yield agg_identity %[[LOWEST]]
func.func @constants_lead_in_order_of_appearance(%a: !i) -> i64 {
  %0 = graphblas.apply %a {apply_operator = "minv"} : (!i) to !i
  %1 = graphblas.reduce_to_scalar %0 {aggregator = "max"} : !i to i64
  return %1 : i64
}

// CHECK-LABEL: func @thunk_keeps_its_side
// CHECK:         ^bb0(%[[X:.*]]: f64):
// CHECK-NEXT:      %[[C:.*]] = arith.cmpf olt, %arg1, %[[X]]
// CHECK-NEXT:      arith.select %[[C]], %c1_i8, %c0_i8 : i8
func.func @thunk_keeps_its_side(%a: !m, %t: f64) -> !b {
  %0 = graphblas.apply %t, %a {apply_operator = "lt"} : (f64, !m) to !b
  return %0 : !b
}

// CHECK-LABEL: func @identity_is_its_input
// CHECK-NEXT:    return %arg0
func.func @identity_is_its_input(%a: !m) -> !m {
  %0 = graphblas.apply %a {apply_operator = "identity"} : (!m) to !m
  return %0 : !m
}

// CHECK-LABEL: func @masks_go_on_the_operands
// CHECK-NEXT:    %[[A:.*]] = graphblas.select_mask %arg0, %arg2 {mask_complement = true}
// CHECK-NEXT:    %[[B:.*]] = graphblas.select_mask %arg1, %arg2 {mask_complement = true}
// CHECK-NEXT:    %[[U:.*]] = graphblas.union_generic %[[A]], %[[B]] :
// CHECK:         graphblas.select_mask %[[U]], %arg0 :
func.func @masks_go_on_the_operands(%a: !m, %b: !m, %mask: !i) -> !m {
  %0 = graphblas.union %a, %b, %mask {union_operator = "plus", mask_complement = true} : (!m, !m, !i) to !m
  %1 = graphblas.intersect %a, %0 {intersect_operator = "second"} : (!m, !m) to !m
  return %1 : !m
}

// CHECK-LABEL: func @only_what_has_an_expansion
// CHECK:         graphblas.update_generic %arg1 -> %arg1 {mask_complement = false, replace = false}
// CHECK:         graphblas.update %arg1 -> %arg1 :
// CHECK:         graphblas.reduce_to_vector %arg0 {aggregator = "first"
// CHECK:         %[[N:.*]] = graphblas.num_vals
// CHECK-NEXT:    arith.index_cast %[[N]] : index to i64
// CHECK-NOT:     graphblas.dup
// CHECK:         graphblas.apply %arg2 {apply_operator = "abs"}
func.func @only_what_has_an_expansion(%a: !m, %v: !v, %unsigned: tensor<?xui8, #CV>) -> i64 {
  graphblas.update %v -> %v {accumulate_operator = "times"} : !v -> !v
  graphblas.update %v -> %v : !v -> !v
  %0 = graphblas.reduce_to_vector %a {aggregator = "first", axis = 0} : !m to !v
  %1 = graphblas.reduce_to_scalar %0 {aggregator = "count"} : !v to i64
  %dead = graphblas.dup %a : !m
  graphblas.apply %unsigned {apply_operator = "abs"} : (tensor<?xui8, #CV>) to tensor<?xui8, #CV>
  return %1 : i64
}

// Constants have the element type.
// CHECK-LABEL: func @single_precision
// CHECK-NEXT:    arith.constant 3.40282347E+38 : f32
// CHECK:         ^bb0(%{{.*}}: f32, %{{.*}}: f32, %{{.*}}: index, %{{.*}}: index, %[[K:.*]]: index):
// CHECK-NEXT:      %[[N:.*]] = arith.index_cast %[[K]] : index to i32
// CHECK-NEXT:      arith.sitofp %[[N]] : i32 to f32
func.func @single_precision(%v: tensor<?xf32, #CV>) -> f32 {
  %0 = graphblas.matrix_multiply %v, %v {semiring = "min_overlapi"} : (tensor<?xf32, #CV>, tensor<?xf32, #CV>) to f32
  return %0 : f32
}

// CHECK-LABEL: func @complex_elements
// CHECK-NEXT:    complex.constant [0.000000e+00, 0.000000e+00] : complex<f64>
// CHECK:         complex.add
// CHECK:         complex.mul
!z = tensor<?xcomplex<f64>, #CV>
func.func @complex_elements(%v: !z) -> complex<f64> {
  %0 = graphblas.matrix_multiply %v, %v {semiring = "plus_times"} : (!z, !z) to complex<f64>
  return %0 : complex<f64>
}
