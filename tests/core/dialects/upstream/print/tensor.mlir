func.func @elements(%n: index, %x: f32, %v: vector<2xi8>, %u: tensor<*xf32>) {
  %0 = tensor.rank %u : tensor<*xf32>
  %1 = tensor.dim {note} %u, %n : tensor<*xf32>
  %2 = tensor.from_elements %v, %v : tensor<1x2xvector<2xi8>>
  %3 = tensor.from_elements : tensor<0xf32>
  %4 = tensor.splat %x[%n, %n] : tensor<?x2x?xf32>
  %5 = tensor.splat %v : tensor<vector<2xi8>>
  %6 = tensor.generate {
    tensor.yield %x : f32
  } {note} : tensor<f32>
  return
}
// -----
func.func @slices(%n: index, %row: tensor<4xf32>, %all: tensor<?x8xf32>, %one: tensor<f32>) {
  %0 = tensor.insert_slice %row into %all[%n, 1] [1, 4] [1, 2] {note} : tensor<4xf32> into tensor<?x8xf32>
  %1 = tensor.insert_slice %all into %all[0, 0] [%n, 8] [%n, 1] : tensor<?x8xf32> into tensor<?x8xf32>
  %2 = tensor.expand_shape %all [[0, 1], [2, 3]] output_shape [%n, 1, 2, 4] : tensor<?x8xf32> into tensor<?x1x2x4xf32>
  %3 = tensor.expand_shape %one [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  return
}
