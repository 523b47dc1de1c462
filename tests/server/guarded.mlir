// Each part has a rewrite that upstream applies where it changes a result.
func.func @carry(%x: i32) -> !spirv.struct<(i32, i32)> {
  %zero = spirv.Constant 0 : i32
  %both = spirv.IAddCarry %x, %zero : !spirv.struct<(i32, i32)>
  return %both : !spirv.struct<(i32, i32)>
}
// -----
func.func @unsigned_casts(%n: index, %m: i32) -> (index, i32) {
  %narrow = arith.index_castui %n : index to i8
  %cut = arith.index_castui %narrow : i8 to index
  %wide = arith.index_castui %m : i32 to index
  %same = arith.index_castui %wide : index to i32
  return %cut, %same : index, i32
}
// -----
func.func @product(%x: i8) -> (i8, i8) {
  %two = arith.constant 2 : i8
  %many = arith.constant 64 : i8
  %0 = arith.muli %x, %many overflow<nsw> : i8
  %wraps = arith.muli %0, %two overflow<nsw> : i8
  %1 = arith.muli %x, %two overflow<nsw> : i8
  %fits = arith.muli %1, %two overflow<nsw> : i8
  return %wraps, %fits : i8, i8
}
// -----
func.func @high_byte(%x: i16) -> i8 {
  %eight = arith.constant 8 : i16
  %0 = arith.shrsi %x, %eight : i16
  %1 = arith.trunci %0 overflow<nsw> : i16 to i8
  return %1 : i8
}
// -----
func.func @truncations(%x: i32) -> i8 {
  %0 = arith.trunci %x overflow<nsw> : i32 to i16
  %1 = arith.trunci %0 overflow<nsw, nuw> : i16 to i8
  return %1 : i8
}
// -----
func.func @unsigned_roundings(%x: i32) -> bf16 {
  %0 = arith.uitofp %x : i32 to f32
  %1 = arith.truncf %0 : f32 to bf16
  return %1 : bf16
}
// -----
func.func @no_negative_zero(%x: f4E2M1FN) -> (f4E2M1FN, f4E2M1FN) {
  %0 = arith.extf %x : f4E2M1FN to f8E4M3FNUZ
  %1 = arith.truncf %0 : f8E4M3FNUZ to f4E2M1FN
  %2 = arith.extf %x : f4E2M1FN to f32
  %3 = arith.truncf %2 : f32 to f4E2M1FN
  return %1, %3 : f4E2M1FN, f4E2M1FN
}
// -----
func.func @no_infinity(%x: i32, %y: i8) -> (i1, i1) {
  %one = arith.constant 1.0 : f8E4M3FN
  %0 = arith.sitofp %x : i32 to f8E4M3FN
  %1 = arith.cmpf olt, %0, %one : f8E4M3FN
  %2 = arith.sitofp %y : i8 to f8E4M3FN
  %3 = arith.cmpf olt, %2, %one : f8E4M3FN
  return %1, %3 : i1, i1
}
// -----
func.func @lanes() -> (vector<2xf32>, vector<2xf32>) {
  %signaling = arith.constant dense<[0x7FA00000, 2.0]> : vector<2xf32>
  %zeros = arith.constant dense<[0.0, -0.0]> : vector<2xf32>
  %0 = arith.minnumf %signaling, %zeros : vector<2xf32>
  %1 = math.atan2 %zeros, %zeros : vector<2xf32>
  return %0, %1 : vector<2xf32>, vector<2xf32>
}
// -----
!pairs = !spirv.array<2 x vector<2xi32>>
func.func @overlapping_insertion(%all: !pairs, %pair: vector<2xi32>, %x: i32) -> i32 {
  %0 = spirv.CompositeInsert %x, %all[0 : i32, 1 : i32] : i32 into !pairs
  %1 = spirv.CompositeInsert %pair, %0[0 : i32] : vector<2xi32> into !pairs
  %2 = spirv.CompositeExtract %1[0 : i32, 1 : i32] : !pairs
  return %2 : i32
}
// -----
!rows = !spirv.array<2 x !spirv.array<2 x i32>>
func.func @row() -> !spirv.array<2 x i32> {
  %rows = spirv.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32> : !rows
  %row = spirv.CompositeExtract %rows[1 : i32] : !rows
  return %row : !spirv.array<2 x i32>
}
// -----
func.func @zero_divisor(%x: i32) -> i32 {
  %zero = spirv.Constant 0 : i32
  %four = spirv.Constant 4 : i32
  %0 = spirv.UMod %x, %zero : i32
  %1 = spirv.UMod %0, %four : i32
  return %1 : i32
}
// -----
func.func @rounds_down() -> (index, index) {
  %minus = arith.constant -1 : index
  %two = arith.constant 2 : index
  %0 = shape.div %minus, %two : index, index -> index
  %1 = shape.div %two, %minus : index, index -> index
  return %0, %1 : index, index
}
// -----
func.func @load_and_store(%m: memref<?xi32>, %n: index, %x: i32) -> (i32, i32) {
  %t = tensor.generate %n {
  ^body(%i: index):
    %v = memref.load %m[%i] : memref<?xi32>
    tensor.yield %v : i32
  } : tensor<?xi32>
  %before = tensor.extract %t[%n] : tensor<?xi32>
  memref.store %x, %m[%n] : memref<?xi32>
  %after = tensor.extract %t[%n] : tensor<?xi32>
  return %before, %after : i32, i32
}
// -----
func.func private @effect()
func.func @nested(%c: i1, %d: i1) {
  scf.if %c {
    scf.if %d {
      func.call @effect() : () -> ()
    }
  }
  return
}
// -----
func.func private @grow(tensor<?xf32>) -> tensor<?xf32>
func.func @carried(%t: tensor<2xf32>, %n: index) -> (tensor<?xf32>, tensor<?xf32>) {
  %vague = tensor.cast %t : tensor<2xf32> to tensor<?xf32>
  %one = arith.constant 1 : index
  %1 = scf.for %i = %one to %n step %one iter_args(%x = %vague) -> tensor<?xf32> {
    %y = func.call @grow(%x) : (tensor<?xf32>) -> tensor<?xf32>
    scf.yield %y : tensor<?xf32>
  }
  %2 = scf.for %i = %one to %n step %one iter_args(%x = %vague) -> tensor<?xf32> {
    %y = arith.addf %x, %x : tensor<?xf32>
    scf.yield %y : tensor<?xf32>
  }
  return %1, %2 : tensor<?xf32>, tensor<?xf32>
}
// -----
func.func private @use(i32, i32)
func.func private @next() -> i32
func.func private @test() -> i1
func.func @passed_twice(%other: i32) -> (i32, i32) {
  %r:2 = scf.while : () -> (i32, i32) {
    %c = func.call @test() : () -> i1
    %v = scf.if %c -> i32 {
      %n = func.call @next() : () -> i32
      scf.yield %n : i32
    } else {
      scf.yield %other : i32
    }
    scf.condition(%c) %v, %v : i32, i32
  } do {
  ^bb0(%a: i32, %b: i32):
    func.call @use(%a, %b) : (i32, i32) -> ()
    scf.yield
  }
  return %r#0, %r#1 : i32, i32
}
// -----
func.func @listed_vectors() -> tensor<2xvector<2xi32>> {
  %v = arith.constant dense<[1, 2]> : vector<2xi32>
  %t = tensor.from_elements %v, %v : tensor<2xvector<2xi32>>
  return %t : tensor<2xvector<2xi32>>
}
// -----
func.func @listed_poison() -> tensor<2xi32> {
  %v = ub.poison : i32
  %c = arith.constant 5 : i32
  %t = tensor.from_elements %v, %c : tensor<2xi32>
  return %t : tensor<2xi32>
}
// -----
func.func @unregistered_branch(%x: i32) {
  "other.br"(%x)[^a] : (i32) -> ()
^a(%y: i32):
  return
}
// -----
func.func @unknown_extents(%x: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi1>, tensor<?xi32>) {
  %a = arith.xori %x, %x : tensor<?xi32>
  %b = arith.cmpi eq, %x, %x : tensor<?xi32>
  %c = arith.subi %x, %x : tensor<?xi32>
  return %a, %b, %c : tensor<?xi32>, tensor<?xi1>, tensor<?xi32>
}
// -----
!v = tensor<2xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
func.func @written_constant(%x: i64) -> (i64, !v, index) {
  %0 = arith.constant 0 : index
  %a = arith.constant sparse<[[0]], [1]> : !v
  %b = arith.constant sparse<[[0]], [1]> : !v
  %values = sparse_tensor.values %a : !v to memref<?xi64>
  memref.store %x, %values[%0] : memref<?xi64>
  %entry = tensor.extract %a[%0] : !v
  %size = tensor.dim %a, %0 : !v
  return %entry, %b, %size : i64, !v, index
}
// -----
!v = tensor<2xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
func.func @written_after_it_is_made(%x: i64, %y: i64, %t: !v) -> (i64, i64) {
  %0 = arith.constant 0 : index
  %a = tensor.insert %y into %t[%0] : !v
  %b = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %y : i64
  } : !v
  %of_a = sparse_tensor.values %a : !v to memref<?xi64>
  %of_b = sparse_tensor.values %b : !v to memref<?xi64>
  memref.store %x, %of_a[%0] : memref<?xi64>
  memref.store %x, %of_b[%0] : memref<?xi64>
  %first = tensor.extract %a[%0] : !v
  %second = tensor.extract %b[%0] : !v
  return %first, %second : i64, i64
}
// -----
func.func @no_infinity() -> (f4E2M1FN, f4E2M1FN, tensor<2xf6E2M3FN>, f8E4M3FN, f16) {
  %written = arith.constant -1.0e400 : f4E2M1FN
  %one = arith.constant 1.0 : f4E2M1FN
  %zero = arith.constant 0.0 : f4E2M1FN
  %quotient = arith.divf %one, %zero : f4E2M1FN
  %lanes = arith.constant dense<[1.0e400, 1.0]> : tensor<2xf6E2M3FN>
  %has_nan = arith.constant 1.0e400 : f8E4M3FN
  %has_both = arith.constant 1.0e400 : f16
  return %written, %quotient, %lanes, %has_nan, %has_both : f4E2M1FN, f4E2M1FN, tensor<2xf6E2M3FN>, f8E4M3FN, f16
}
