#rows = #sparse_tensor.encoding<{map = (r, c) -> (r : dense, c : compressed), crdWidth = 32, posWidth = 0}>
#columns = #sparse_tensor.encoding<{map = (r, c) -> (c : dense, r : loose_compressed(nonordered, nonunique))}>
func.func @views(%dense: tensor<2x3xf64>) {
  %0 = sparse_tensor.convert %dense : tensor<2x3xf64> to tensor<?x3xf64, #rows>
  %1 = sparse_tensor.convert %0 : tensor<?x3xf64, #rows> to tensor<?x?xf64, #columns>
  %2 = sparse_tensor.positions %0 {level = 1 : index} : tensor<?x3xf64, #rows> to memref<?xindex>
  %3 = sparse_tensor.coordinates %0 {level = 1 : index} : tensor<?x3xf64, #rows> to memref<?xi32>
  %4 = sparse_tensor.values %1 : tensor<?x?xf64, #columns> to memref<?xf64>
  return
}
// -----
"t.encodings"() {
  half_sliced = #sparse_tensor.encoding<{map = (i, j : #sparse_tensor<slice(2, ?, 3)>) -> (i : dense, j : compressed)}>,
  slice = #sparse_tensor<slice(?, 1, ?)>,
  symbols = #sparse_tensor.encoding<{map = [a, b](i) -> (i * b + a : compressed)}>,
  bracketed = #sparse_tensor<encoding<{map = (i, j) -> (i : batch, j : compressed), implicitVal = -0.0}>>
} : () -> ()
// -----
#turned = #sparse_tensor.encoding<{
  map = (i) -> (i : compressed), explicitVal = #complex.number<:f64 0.0, 1.0>, implicitVal = #complex.number<:f64 0.0, 0.0>
}>
func.func private @complex_values(tensor<9xcomplex<f64>, #turned>) attributes {t.unit = #complex.number<:f16 1.0, -0.5>}
// -----
func.func private @passed_through(!llvm.array<4 x i8>, !spirv.arm.tensor<2xi8>) attributes {t.kind = #sparse_tensor<kind lvl_sz>}
