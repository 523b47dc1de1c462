// RUN: sinter-opt %s --canonicalize | FileCheck %s

// Upstream crashes on this one.
// CHECK-LABEL: @static_shape
// CHECK: shape.const_shape [5, 6] : !shape.shape
// CHECK: shape.shape_of %arg1
func.func @static_shape(%known: tensor<5x6xi8>, %open: tensor<5x?xi8>) -> (!shape.shape, !shape.shape) {
  %a = shape.shape_of %known : tensor<5x6xi8> -> !shape.shape
  %b = shape.shape_of %open : tensor<5x?xi8> -> !shape.shape
  return %a, %b : !shape.shape, !shape.shape
}

// CHECK-LABEL: @division_rounds_down
// CHECK: %[[DOWN:.*]] = arith.constant -1 : index
// CHECK: %[[KEPT:.*]] = shape.div
// CHECK: return %[[DOWN]], %[[KEPT]]
func.func @division_rounds_down() -> (index, index) {
  %minus_one = arith.constant -1 : index
  %four = arith.constant 4 : index
  %zero = arith.constant 0 : index
  %a = shape.div %minus_one, %four : index, index -> index
  %b = shape.div %four, %zero : index, index -> index
  return %a, %b : index, index
}

// CHECK-LABEL: @spellings_of_2020
// CHECK-DAG: shape.const_shape [7] : !shape.shape
// CHECK-DAG: shape.const_shape [8, 9] : !shape.shape
// CHECK: "shape.split_at"
func @spellings_of_2020() -> (!shape.shape, !shape.shape, !shape.shape) {
  %whole = "shape.const_shape"() {shape = dense<[7, 8, 9]> : tensor<3xi64>} : () -> !shape.shape
  %inside = constant -2 : i32
  %outside = constant -4 : i32
  %a:2 = "shape.split_at"(%whole, %inside) : (!shape.shape, i32) -> (!shape.shape, !shape.shape)
  %b:2 = "shape.split_at"(%whole, %outside) : (!shape.shape, i32) -> (!shape.shape, !shape.shape)
  return %a#0, %a#1, %b#0 : !shape.shape, !shape.shape, !shape.shape
}
