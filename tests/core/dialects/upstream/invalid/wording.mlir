// Errors whose words, or whose notes, other people's tests expect.
"t.op"() : () -> (memref<2xf32,>)
// -----
"t.op"() : () -> (!tensor.foo)
// -----
"t.op"() : () -> (!spirv.array<f32>)
// -----
"t.op"() : () -> (!spirv.struct<(f32 [0], i32)>)
// -----
"t.op"() : () -> (!spirv.matrix<5 x vector<3xf32>>)
// -----
"t.op"() : () -> (!spirv.matrix<3 x vector<3xi32>>)
// -----
"t.op"() {a = #sparse_tensor.encodng<{}>} : () -> ()
// -----
"t.op"() {a = #shape.foo} : () -> ()
// -----
"t.op"() {a = dense<256> : tensor<2xi8>} : () -> ()
// -----
"t.op"() {a = dense<> : tensor<2xi8>} : () -> ()
// -----
"t.op"() {a = dense<1> : tensor<2xcomplex<i8>>} : () -> ()
// -----
"t.op"() {a = dense<[1,2]> : tensor<2xcomplex<i8>>} : () -> ()
// -----
"t.op"() {a = sparse<[[0, 0]], [1]> : tensor<2xi32>} : () -> ()
// -----
"t.op"() {a = sparse<[[3]], [1]> : tensor<2xi32>} : () -> ()
// -----
"t.op"() {a = sparse<[[0], [1]], [1]> : tensor<2xi32>} : () -> ()
// -----
"t.op"() {a = sparse<[[0]], [[1]]> : tensor<2xi32>} : () -> ()
// -----
"t.op"() {a = [1, 2} : () -> ()
// -----
"t.op"() {a = affine_map<(i) -> (-)>} : () -> ()
// -----
"t.op"() : () -> (tensor<4xf32, #sparse_tensor.encoding<{map = (d0) -> (d0 : 1)}>>)
// -----
"t.op"() : () -> (tensor<4xf32, #sparse_tensor.encoding<{map = (d0) -> (d0 : dense), posWidth = "x"}>>)
// -----
"t.op"() : () -> (tensor<4xcomplex<f32>, #sparse_tensor.encoding<{map = (d0) -> (d0 : compressed), implicitVal = #complex.number<:f32 0.0, 1.0>}>>)
// -----
"t.op"() : () -> (tensor<4xf32, #sparse_tensor.encoding<{map = (d0) -> (d0 : structured[-2, 4])}>>)
// -----
"t.op"() : () -> (tensor<4xf32, #sparse_tensor.encoding<{map = (d0) -> (d0 : structured[a, 4])}>>)
// -----
func.func @f(%f: f32) {
  %0 = tensor.splat %f : tensor<?xf32>
  return
}
// -----
func.func @f(%f: f32) {
  %0 = tensor.splat %f : memref<2xf32>
  return
}
// -----
func.func @f(%v: vector<4xi32>) {
  %0 = "tensor.splat"(%v) : (vector<4xi32>) -> tensor<8xf32>
  return
}
// -----
func.func @f(%f: f32) {
  %0 = tensor.rank %f : f32
  return
}
// -----
%0 = memref.alloca() : memref<2xf32>
// -----
func.func @f(%a: i32, %i: index, %m: memref<4xf32>) {
  "memref.store"(%a, %m, %i) : (i32, memref<4xf32>, index) -> ()
  return
}
// -----
func.func @f() {
  cf.br ^x()
  ^x:
  return
}
// -----
foo
// -----
"t.a"()[] : () -> ()
// -----
func.func @f() {
  %0 = call @f() : i32
  return
}
// -----
func.func @f(%a: i32) {
  call @f(%a) : () -> ()
  return
}
// -----
func.func @f(%a: i32, %c: i1) {
  %0 = arith.select %c, %a : i32
  return
}
// -----
func.func @f(%a: i32, %b: i32) {
  %0 = arith.cmpf oeq, %a, %b : i32
  return
}
// -----
func.func @f() {
  %0 = spirv.Constant dense<1> : tensor<4xi32> : !spirv.array<4 x f32>
  return
}
// -----
func.func @f() {
  %0 = spirv.Constant dense<1> : tensor<4xi32> : vector<4xi32>
  return
}
// -----
func.func @f(%a: i32, %b: i32, %vb: vector<4xi1>) {
  %0 = spirv.Select %vb, %a, %b : vector<4xi1>, i32
  return
}
// -----
func.func @f(%vb: vector<4xi1>) {
  %0 = spirv.Select %vb, %x, %x : vector<4xi1>, vector<3xi32>
  %x = "t.a"() : () -> vector<3xi32>
  return
}
// -----
func.func @f() {
  %p = "t.a"() : () -> !spirv.ptr<f32, Function>
  %0 = spirv.Bitcast %p : !spirv.ptr<f32, Function> to f32
  return
}
// -----
func.func @f(%l: i64) {
  %0 = spirv.SDot %l, %l, <PackedVectorFormat4x8Bit> : i64 -> i64
  return
}
// -----
func.func @f(%f: f32, %g: f32) {
  %0 = spirv.CompositeConstruct %f, %g : (f32, f32) -> vector<3xf32>
  return
}
// -----
func.func @f(%a: i32, %f: f32) {
  %0 = spirv.CompositeConstruct %f, %a : (f32, i32) -> vector<2xf32>
  return
}
// -----
func.func @f(%a: i32, %f: f32) {
  %0 = spirv.CompositeConstruct %f, %a : (f32, i32) -> vector<3xf32>
  return
}
// -----
func.func @f(%f: f32) {
  %0 = spirv.CompositeConstruct %f : (f32) -> !spirv.array<2 x f32>
  return
}
// -----
func.func @f(%vf: vector<4xf32>) {
  %0 = spirv.CompositeExtract %vf[4 : i32] : vector<4xf32>
  return
}
// -----
func.func @f(%vf: vector<4xf32>) {
  %0 = spirv.CompositeExtract %vf[] : vector<4xf32>
  return
}
// -----
func.func @f(%vf: vector<4xf32>) {
  %0 = spirv.CompositeExtract %vf[1] : vector<4xf32>
  return
}
// -----
func.func @f(%vf: vector<4xf32>) {
  %0 = spirv.CompositeExtract %vf[1.0 : f32] : vector<4xf32>
  return
}
// -----
func.func @f(%a: i32, %vf: vector<4xf32>) {
  %0 = spirv.CompositeExtract %vf[%a] : vector<4xf32>
  return
}
// -----
func.func @f(%f: f32) {
  %0 = spirv.CompositeExtract %f[1 : i32] : f32
  return
}
// -----
func.func @f(%vf: vector<4xf32>) {
  %0 = "spirv.CompositeExtract"(%vf) {indices = [1 : i32]} : (vector<4xf32>) -> i32
  return
}
// -----
func.func @f(%a: i32, %vf: vector<4xf32>) {
  %0 = spirv.CompositeInsert %a, %vf[1 : i32] : i32 into vector<4xf32>
  return
}
// -----
func.func @f(%f: f32, %vf: vector<4xf32>) {
  %0 = "spirv.CompositeInsert"(%f, %vf) {indices = [1 : i32]} : (f32, vector<4xf32>) -> vector<4xi32>
  return
}
// -----
func.func @f() {
  %0 = complex.constant [1.0] : complex<f64>
  return
}
// -----
func.func @f() {
  %0 = complex.constant [1.0, 2.0] : complex<f32>
  return
}
// -----
func.func @f() {
  %0 = complex.constant ["a", "b"] : complex<f32>
  return
}
// -----
func.func @f(%f: f32, %g: f32) {
  %0 = complex.add %f, %g : f32
  return
}
// -----
func.func @f(%a: i32, %i: index, %j: index, %k: index) {
  %0 = "scf.for"(%i, %j, %k, %a) ({ ^x(%p: index): scf.yield %a : i32 }) : (index, index, index, i32) -> i32
  return
}
// -----
func.func @f(%a: i32, %i: index, %j: index, %k: index) {
  %0 = "scf.for"(%i, %j, %k, %a) ({ ^x(%p: index, %q: f32): scf.yield %a : i32 }) : (index, index, index, i32) -> i32
  return
}
// -----
func.func @f(%a: i32, %i: index, %j: index, %k: index) {
  %0 = "scf.for"(%i, %j, %k, %a) ({ ^x(%p: index, %q: i32): scf.yield %a : i32 }) : (index, index, index, i32) -> f32
  return
}
// -----
func.func @f() {
  "t.r"() ({ ^x(%p: i32): "t.use"(%q) : (i32) -> () }, { ^x(%q: i32): "t.use"(%q) : (i32) -> () }) : () -> ()
  return
}
// -----
func.func @f() {
  "t.r"() ({ "t.use"(%q) : (i32) -> () }, { %q = "t.a"() : () -> i32 }) : () -> ()
  return
}
// -----
func.func @f() {
  "t.use"(%q) : (i32) -> ()
  "t.r"() ({ ^x(%q: i32): "t.use"(%q) : (i32) -> () }) : () -> ()
  return
}
// -----
func.func @f() {
  %x = "t.a"() : () -> !spirv.coopmatrix<4x4xi32, Subgroup, MatrixA>
  %0 = spirv.UMod %x, %x : !spirv.coopmatrix<4x4xi32, Subgroup, MatrixA>
  return
}
// -----
func.func @f(%a: i32) {
  %x = "t.a"() : () -> !spirv.coopmatrix<4x4xi32, Subgroup, MatrixA>
  %0 = spirv.MatrixTimesScalar %x, %a : !spirv.coopmatrix<4x4xi32, Subgroup, MatrixA>, i32
  return
}
// -----
func.func @f() {
  %x = "t.a"() : () -> !spirv.ptr<f32, Generic>
  %0 = spirv.GenericCastToPtr %x : !spirv.ptr<f32, Generic> to !spirv.ptr<f32, Input>
  return
}
// -----
func.func @f() {
  %x = "t.a"() : () -> !spirv.ptr<f32, Function>
  %0 = spirv.GenericCastToPtr %x : !spirv.ptr<f32, Function> to !spirv.ptr<f32, Function>
  return
}
// -----
func.func @f() {
  %x = "t.a"() : () -> !spirv.ptr<f32, Function>
  %0 = spirv.PtrCastToGeneric %x : !spirv.ptr<f32, Function> to !spirv.ptr<f32, Function>
  return
}
// -----
"t.op"() : () -> (!spirv.array<4 x vector<8xf32>>)
// -----
"t.op"() : () -> (!spirv.array<4 x i4>)
// -----
"t.op"() : () -> (!spirv.array<4 x vector<2x2xf32>>)
// -----
"t.op"() : () -> (!spirv.matrix<3 x f32>)
