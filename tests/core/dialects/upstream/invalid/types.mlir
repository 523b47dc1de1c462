"t.op"() {
  a = i16777216
} : () -> ()
// -----
"t.op"() {
  a = tensor<4>
} : () -> ()
// -----
"t.op"() {
  a = tensor<4x>
} : () -> ()
// -----
"t.op"() {
  a = tensor<4 4xf32>
} : () -> ()
// -----
"t.op"() {
  a = tensor<*xf32, "encoded">
} : () -> ()
// -----
"t.op"() {
  a = tensor<*x4xf32>
} : () -> ()
// -----
"t.op"() {
  a = tensor<99999999999999999999xf32>
} : () -> ()
// -----
"t.op"() {
  a = tensor<2xtensor<2xf32>>
} : () -> ()
// -----
"t.op"() {
  a = tensor<2xmemref<2xf32>>
} : () -> ()
// -----
"t.op"() {
  a = tensor<2xnone>
} : () -> ()
// -----
"t.op"() {
  a = tensor<2xtuple<>>
} : () -> ()
// -----
"t.op"() {
  a = tensor<2x() -> ()>
} : () -> ()
// -----
"t.op"() {
  a = vector<0xf32>
} : () -> ()
// -----
"t.op"() {
  a = vector<?xf32>
} : () -> ()
// -----
"t.op"() {
  a = vector<[4xf32>
} : () -> ()
// -----
"t.op"() {
  a = vector<[]xf32>
} : () -> ()
// -----
"t.op"() {
  a = vector<2xvector<2xf32>>
} : () -> ()
// -----
"t.op"() {
  a = vector<2xcomplex<f32>>
} : () -> ()
// -----
"t.op"() {
  a = vector<2x!x.y>
} : () -> ()
// -----
"t.op"() {
  a = complex<index>
} : () -> ()
// -----
"t.op"() {
  a = complex<vector<2xf32>>
} : () -> ()
// -----
"t.op"() {
  a = complex<f32, f32>
} : () -> ()
// -----
"t.op"() {
  a = tuple<i32,>
} : () -> ()
// -----
"t.op"() {
  a = (i32) i32
} : () -> ()
// -----
"t.op"() {
  a = memref<2xtensor<2xf32>>
} : () -> ()
// -----
"t.op"() {
  a = memref<2x!x.y>
} : () -> ()
// -----
"t.op"() {
  a = memref<2x2xf32, affine_map<(d0) -> (d0)>>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32, strided<[1, 1]>>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32, strided<[1], 4>>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32, strided<[1.0]>>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32, 1, 2>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32, 1, strided<[1]>>
} : () -> ()
// -----
"t.op"() {
  a = memref<*xf32, strided<[]>>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32, 1.5>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32, [1]>
} : () -> ()
// -----
"t.op"() {
  a = memref<2xf32 1>
} : () -> ()
// -----
"t.op"() {
  a = !missing
} : () -> ()
// -----
"t.op"() {
  a = !x.y<(>)>
} : () -> ()
// -----
"t.op"() {
  a = !arith.nothing
} : () -> ()
// -----
"t.op"() {
  a = !"x"
} : () -> ()
// -----
"t.op"() {
  a = f31
} : () -> ()
