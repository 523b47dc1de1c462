func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.cast %t : tensor<4xf32> to tensor<4xi32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.dim %z, %n : tensor<f32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.empty() : tensor<?xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.empty() : tensor<*xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.extract %t[] : tensor<4xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = "tensor.extract"(%t, %n) : (tensor<4xf32>, index) -> f64
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.insert %x into %t[%n, %n] : tensor<4xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.insert %n into %t[%n] : tensor<4xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.from_elements %x : tensor<2xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.from_elements %x : tensor<?xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.splat %x : tensor<?xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.generate { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<?xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.generate { ^bb0(%i: i32): tensor.yield %x : f32 } : tensor<2xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.generate { tensor.yield %x : f32 } : tensor<2xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.generate { ^bb0(%i: index): tensor.yield %i : index } : tensor<2xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.generate { ^bb0(%i: index): "t.op"() : () -> () } : tensor<2xf32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.generate {} : tensor<f32>
  return
}
// -----
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.insert_slice %t into %d[0] [4] [1] : tensor<4xf32> into tensor<?x4xf32>
  return
}
// -----
// Worded differently.
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.insert_slice %t into %d[0, 0] [2, 4] [1, 1] : tensor<4xf32> into tensor<?x4xf32>
  return
}
// -----
// Worded differently.
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.insert_slice %t into %d[0, 1] [1, 4] [1, 1] : tensor<4xf32> into tensor<?x4xf32>
  return
}
// -----
// Worded differently.
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.insert_slice %t into %d[-1, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<?x4xf32>
  return
}
// -----
// Worded differently.
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [2, 3] : tensor<4xf32> into tensor<2x3xf32>
  return
}
// -----
// Worded differently.
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.expand_shape %t [[1, 0]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  return
}
// -----
// Worded differently.
func.func @f(%t: tensor<4xf32>, %d: tensor<?x4xf32>, %z: tensor<f32>, %n: index, %x: f32) {
  %0 = tensor.expand_shape %t [[0, 1]] output_shape [4] : tensor<4xf32> into tensor<2x2xf32>
  return
}
