#a = #sparse_tensor.encoding<{
  map = (i) -> ()
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : sideways)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : compressed(sideways))
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : dense(nonunique))
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : singleton)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : compressed(soa))
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (j : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : dense), posWidth = 7
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : dense), crdWidth = "wide"
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : dense), colour = 1
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i : dense), explicitVal = "one"
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, i : compressed)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : batch)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i, j) -> (i + j : dense, j : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i, j, k) -> (i : compressed(nonunique), j : singleton(soa), k : singleton)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i floordiv 2 : dense, i mod 3 : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i floordiv 4 : compressed, i mod 4 : structured[2, 4])
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i floordiv 2 : dense, i mod 2 : structured[2, 4])
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i) -> (i floordiv 4 : dense, i mod 4 : structured[5, 4])
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i, j) -> (i : structured[2, 4], j : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = {a, b} (i = a) -> (a = i : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = {a, b} (i = a, j = b) -> (b = j : dense, a = i : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i : #sparse_tensor<slice(0, 0, 1)>) -> (i : dense)
}>
// -----
#a = #sparse_tensor.encoding<{
  map = (i : 1) -> (i : dense)
}>
// -----
func.func private @f(tensor<f32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>)
// -----
func.func private @f(tensor<2x2xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>)
// -----
func.func private @f(tensor<2xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed), explicitVal = 1 : i32}>>)
// -----
func.func private @f(tensor<2xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed), implicitVal = 1.0 : f32}>>)
// -----
#V = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @f(%t: tensor<?xf32, #V>) {
  %0 = sparse_tensor.convert %t : tensor<?xf32, #V> to tensor<4xf32>
  return
}
// -----
#V = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @f(%t: tensor<?xf32, #V>) {
  %0 = sparse_tensor.convert %t : tensor<?xf32, #V> to tensor<?x?xf32>
  return
}
// -----
#V = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @f(%t: tensor<?xf32, #V>) {
  %0 = sparse_tensor.values %t : tensor<?xf32, #V> to memref<?xf64>
  return
}
// -----
#V = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @f(%t: tensor<?xf32, #V>) {
  %0 = sparse_tensor.positions %t {level = 1 : index} : tensor<?xf32, #V> to memref<?xindex>
  return
}
// -----
#V = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @f(%t: tensor<?xf32, #V>) {
  %0 = sparse_tensor.coordinates %t {level = 0 : index} : tensor<?xf32, #V> to memref<?xi32>
  return
}
