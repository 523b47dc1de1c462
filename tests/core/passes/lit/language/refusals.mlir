// RUN: sinter-opt %s --split-input-file --verify-diagnostics
// What mlir-opt cannot judge: the spellings of 2022, and input that it misreads or crashes on.

// expected-error @below {{unexpected dimension level type: "sideways"}}
#a = #sparse_tensor.encoding<{dimLevelType = ["sideways"]}>
// -----
// expected-error @below {{expected a permutation}}
#a = #sparse_tensor.encoding<{dimLevelType = ["dense", "dense"], dimOrdering = affine_map<(i, j) -> (i, i)>}>
// -----
// expected-error @below {{mismatch in ordering}}
!a = tensor<2xi8, #sparse_tensor.encoding<{dimLevelType = ["dense"], dimOrdering = affine_map<(i, j) -> (i, j)>}>>
// -----
// expected-error @below {{mixes today's keys with those of 2022}}
#a = #sparse_tensor.encoding<{dimLevelType = ["dense"], posWidth = 8}>
// -----
#v = #sparse_tensor.encoding<{dimLevelType = ["compressed"]}>
func @level(%t: tensor<?xf64, #v>) {
  %c1 = arith.constant 1 : index
  // expected-error @below {{out of bounds}}
  %0 = sparse_tensor.pointers %t, %c1 : tensor<?xf64, #v> to memref<?xindex>
  return
}
// -----
#v = #sparse_tensor.encoding<{dimLevelType = ["compressed"]}>
func @size(%n: index) {
  // expected-error @below {{mismatch with static dimension size 4}}
  %0 = sparse_tensor.init [%n] : tensor<4xf64, #v>
  return
}
// -----
// expected-error @below {{parsed 2 elements}}
#a = dense<(1, 2)> : tensor<1xi8>
// -----
// expected-error @below {{expected integer or float type}}
#a = array<index: 1>
// -----
func.func @one_element(%t: tensor<f32>) {
  // expected-error @below {{multiply to their extent in the source}}
  %0 = tensor.expand_shape %t [] output_shape [2] : tensor<f32> into tensor<2xf32>
  return
}
// -----
// expected-error @below {{with --allow-unregistered-dialect it would pass through}}
!a = !other.type
