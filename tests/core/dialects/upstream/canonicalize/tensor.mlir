func.func @cast_chains(%a: tensor<*xf32>, %b: tensor<?x?xf32>, %c: tensor<2x3xf32>, %d: tensor<?xf32, "x">) -> (tensor<2x3xf32>, tensor<?x3xf32>, tensor<3x2xf32>, tensor<2x3xf32>, tensor<*xf32>, tensor<4xf32>) {
  %0 = tensor.cast %a : tensor<*xf32> to tensor<2x?xf32>
  %1 = tensor.cast %0 : tensor<2x?xf32> to tensor<2x3xf32>
  %2 = tensor.cast %b : tensor<?x?xf32> to tensor<2x?xf32>
  %3 = tensor.cast %2 : tensor<2x?xf32> to tensor<?x3xf32>
  %4 = tensor.cast %c : tensor<2x3xf32> to tensor<*xf32>
  %5 = tensor.cast %4 : tensor<*xf32> to tensor<3x2xf32>
  %6 = tensor.cast %4 : tensor<*xf32> to tensor<2x3xf32>
  %7 = tensor.cast %0 : tensor<2x?xf32> to tensor<*xf32>
  %8 = tensor.cast %d : tensor<?xf32, "x"> to tensor<?xf32>
  %9 = tensor.cast %8 : tensor<?xf32> to tensor<4xf32>
  return %1, %3, %5, %6, %7, %9 : tensor<2x3xf32>, tensor<?x3xf32>, tensor<3x2xf32>, tensor<2x3xf32>, tensor<*xf32>, tensor<4xf32>
}
// -----
func.func @dims(%a: tensor<4x?xf32>, %u: tensor<*xf32>, %n: index, %x: f32) -> (index, index, index, index, index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %0 = tensor.dim %a, %c0 : tensor<4x?xf32>
  %1 = tensor.dim %a, %c7 : tensor<4x?xf32>
  %r = tensor.cast %u : tensor<*xf32> to tensor<?x?xf32>
  %2 = tensor.dim %r, %n : tensor<?x?xf32>
  %e = tensor.empty(%n) : tensor<3x?xf32>
  %3 = tensor.dim %e, %c1 : tensor<3x?xf32>
  %4 = tensor.dim %e, %n : tensor<3x?xf32>
  %i = tensor.insert %x into %a[%n, %n] : tensor<4x?xf32>
  %5 = tensor.dim %i, %c1 : tensor<4x?xf32>
  %s = tensor.splat %x[%n] : tensor<?xf32>
  %6 = tensor.dim %s, %c0 : tensor<?xf32>
  %7 = tensor.rank %a : tensor<4x?xf32>
  %8 = tensor.rank %u : tensor<*xf32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : index, index, index, index, index, index, index, index, index
}
// -----
func.func @empties(%n: index) -> (tensor<?x?xi8>, tensor<?xi8>, tensor<5x?xi8>, tensor<?xi8>, tensor<?xi8, "x">, tensor<4xi8>) {
  %c3 = arith.constant 3 : index
  %minus = arith.constant -3 : index
  %0 = tensor.empty(%c3, %n) : tensor<?x?xi8>
  %1 = tensor.empty(%minus) : tensor<?xi8>
  %2 = tensor.empty(%n, %n) : tensor<?x?xi8>
  %3 = tensor.cast %2 : tensor<?x?xi8> to tensor<5x?xi8>
  %4 = tensor.empty() : tensor<2xi8>
  %5 = tensor.cast %4 : tensor<2xi8> to tensor<?xi8>
  %8 = tensor.empty(%c3) : tensor<?xi8, "x">
  %9 = tensor.empty(%c3) : tensor<?xi8>
  %10 = tensor.cast %9 : tensor<?xi8> to tensor<4xi8>
  return %0, %1, %3, %5, %8, %10 : tensor<?x?xi8>, tensor<?xi8>, tensor<5x?xi8>, tensor<?xi8>, tensor<?xi8, "x">, tensor<4xi8>
}
// -----
func.func @extract_constants(%n: index) -> (f16, i32, i32, f32, f32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %splat = arith.constant dense<2.5> : tensor<9x9xf16>
  %dense = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %sparse = arith.constant sparse<[[0, 1], [2, 2]], [7.0, 8.0]> : tensor<3x3xf32>
  %0 = tensor.extract %splat[%n, %n] : tensor<9x9xf16>
  %1 = tensor.extract %dense[%c1, %c0] : tensor<2x2xi32>
  %2 = tensor.extract %dense[%c0, %c2] : tensor<2x2xi32>
  %3 = tensor.extract %sparse[%c2, %c2] : tensor<3x3xf32>
  %4 = tensor.extract %sparse[%c1, %c0] : tensor<3x3xf32>
  %5 = tensor.extract %dense[%c1, %n] : tensor<2x2xi32>
  return %0, %1, %2, %3, %4, %5 : f16, i32, i32, f32, f32, i32
}
// -----
func.func @extract_what_was_inserted(%t: tensor<4xf32>, %x: f32, %n: index) -> (f32, f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.insert %x into %t[%c1] : tensor<4xf32>
  %b = tensor.insert %x into %t[%n] : tensor<4xf32>
  %s = tensor.splat %x : tensor<4xf32>
  %0 = tensor.extract %a[%c1] : tensor<4xf32>
  %1 = tensor.extract %a[%c0] : tensor<4xf32>
  %2 = tensor.extract %b[%n] : tensor<4xf32>
  %3 = tensor.extract %s[%n] : tensor<4xf32>
  return %0, %1, %2, %3 : f32, f32, f32, f32
}
// -----
func.func @extract_through(%t: tensor<4xi32>, %u: tensor<*xi32>, %n: index, %a: i8, %b: i8) -> (i32, i32, index, i8, i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %vague = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %ranked = tensor.cast %u : tensor<*xi32> to tensor<?xi32>
  %indices = arith.index_cast %t : tensor<4xi32> to tensor<4xindex>
  %listed = tensor.from_elements %a, %a, %b, %a : tensor<2x2xi8>
  %0 = tensor.extract %vague[%n] : tensor<?xi32>
  %1 = tensor.extract %ranked[%n] : tensor<?xi32>
  %2 = tensor.extract %indices[%n] : tensor<4xindex>
  %3 = tensor.extract %listed[%c1, %c0] : tensor<2x2xi8>
  %4 = tensor.extract %listed[%c0, %c2] : tensor<2x2xi8>
  return %0, %1, %2, %3, %4 : i32, i32, index, i8, i8
}
// -----
func.func @inserts(%t: tensor<4xi32>, %v: tensor<?xi32>, %n: index) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<?xi32>, tensor<4xi32>) {
  %c1 = arith.constant 1 : index
  %five = arith.constant 5 : i32
  %six = arith.constant 6 : i32
  %fives = arith.constant dense<5> : tensor<4xi32>
  %0 = tensor.insert %five into %fives[%n] : tensor<4xi32>
  %1 = tensor.insert %six into %fives[%n] : tensor<4xi32>
  %2 = tensor.insert %six into %fives[%c1] : tensor<4xi32>
  %vague = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %3 = tensor.insert %six into %vague[%n] {kept} : tensor<?xi32>
  %precise = tensor.cast %v : tensor<?xi32> to tensor<4xi32>
  %4 = tensor.insert %six into %precise[%n] : tensor<4xi32>
  return %0, %1, %2, %3, %4 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<?xi32>, tensor<4xi32>
}
// -----
func.func @constants(%n: index) -> (tensor<2xf32>, tensor<2xf32>, tensor<0xf32>, tensor<1000000x1000000xf32>, tensor<?xf32>, tensor<?xf32>, tensor<2xf32>) {
  %c2 = arith.constant 2 : index
  %a = arith.constant 1.5 : f32
  %b = arith.constant 2.5 : f32
  %poison = ub.poison : f32
  %0 = tensor.from_elements %a, %b : tensor<2xf32>
  %1 = tensor.from_elements %a, %a : tensor<2xf32>
  %2 = tensor.from_elements : tensor<0xf32>
  %3 = tensor.splat %a : tensor<1000000x1000000xf32>
  %4 = tensor.splat %a[%n] : tensor<?xf32>
  %5 = tensor.splat %a[%c2] : tensor<?xf32>
  %6 = tensor.splat %poison : tensor<2xf32>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<2xf32>, tensor<2xf32>, tensor<0xf32>, tensor<1000000x1000000xf32>, tensor<?xf32>, tensor<?xf32>, tensor<2xf32>
}
// -----
func.func @generated(%n: index, %m: memref<?xindex>) -> (index, index, index, tensor<?x?xindex>) {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %0 = tensor.generate %c6, %n {
  ^bb0(%i: index, %j: index):
    %product = arith.muli %i, %j : index
    tensor.yield %product : index
  } : tensor<?x?xindex>
  %loaded = tensor.generate %n {
  ^bb0(%i: index):
    %value = memref.load %m[%i] : memref<?xindex>
    tensor.yield %value : index
  } : tensor<?xindex>
  %1 = tensor.extract %0[%n, %c6] : tensor<?x?xindex>
  %2 = tensor.dim %0, %c1 : tensor<?x?xindex>
  %3 = tensor.extract %loaded[%n] : tensor<?xindex>
  return %1, %2, %3, %0 : index, index, index, tensor<?x?xindex>
}
