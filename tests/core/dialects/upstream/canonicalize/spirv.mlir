// Beside each rewrite, the case that must stay. test_random_arithmetic.py covers the plain folds.

func.func @remainder_by_lanes(%x: vector<2xi32>) -> (vector<2xi32>, vector<2xi32>) {
  %a = spirv.Constant dense<[12, 10]> : vector<2xi32>
  %b = spirv.Constant dense<[4, 5]> : vector<2xi32>
  %c = spirv.Constant dense<[4, 4]> : vector<2xi32>
  %0 = spirv.UMod %x, %a : vector<2xi32>
  %1 = spirv.UMod %0, %b : vector<2xi32>
  %2 = spirv.UMod %0, %c : vector<2xi32>
  return %1, %2 : vector<2xi32>, vector<2xi32>
}

// -----

func.func @constant_remainders() -> (i8, i8, i8, i8) {
  %a = spirv.Constant -9 : i8
  %b = spirv.Constant 5 : i8
  %zero = spirv.Constant 0 : i8
  %0 = spirv.UMod %a, %b : i8
  %1 = spirv.SMod %a, %b : i8
  %2 = spirv.SRem %a, %b : i8
  %3 = spirv.UMod %a, %zero : i8
  return %0, %1, %2, %3 : i8, i8, i8, i8
}

// -----

func.func @mask_after_conversion(%x: i8) -> (i32, i32) {
  %all = spirv.Constant 511 : i32
  %some = spirv.Constant 127 : i32
  %0 = spirv.UConvert %x : i8 to i32
  %1 = spirv.BitwiseAnd %0, %all : i32
  %2 = spirv.BitwiseAnd %0, %some : i32
  return %1, %2 : i32, i32
}

// -----

func.func @constant_pairs() -> (!spirv.struct<(vector<2xi32>, vector<2xi32>)>, !spirv.struct<(vector<2xi32>, vector<2xi32>)>, !spirv.struct<(vector<2xi32>, vector<2xi32>)>, !spirv.struct<(vector<2xi32>, vector<2xi32>)>) {
  %a = spirv.Constant dense<[-2, 70000]> : vector<2xi32>
  %IAddCarry = spirv.IAddCarry %a, %a : !spirv.struct<(vector<2xi32>, vector<2xi32>)>
  %ISubBorrow = spirv.ISubBorrow %a, %a : !spirv.struct<(vector<2xi32>, vector<2xi32>)>
  %SMulExtended = spirv.SMulExtended %a, %a : !spirv.struct<(vector<2xi32>, vector<2xi32>)>
  %UMulExtended = spirv.UMulExtended %a, %a : !spirv.struct<(vector<2xi32>, vector<2xi32>)>
  return %IAddCarry, %ISubBorrow, %SMulExtended, %UMulExtended : !spirv.struct<(vector<2xi32>, vector<2xi32>)>, !spirv.struct<(vector<2xi32>, vector<2xi32>)>, !spirv.struct<(vector<2xi32>, vector<2xi32>)>, !spirv.struct<(vector<2xi32>, vector<2xi32>)>
}

// -----

func.func @trivial_pairs(%x: i32) -> (!spirv.struct<(i32, i32)>, !spirv.struct<(i32, i32)>, !spirv.struct<(i32, i32)>, !spirv.struct<(i32, i32)>) {
  %zero = spirv.Constant 0 : i32
  %one = spirv.Constant 1 : i32
  %0 = spirv.SMulExtended %zero, %x : !spirv.struct<(i32, i32)>
  %1 = spirv.SMulExtended %x, %one : !spirv.struct<(i32, i32)>
  %2 = spirv.UMulExtended %one, %x : !spirv.struct<(i32, i32)>
  %3 = spirv.IAddCarry %x, %x : !spirv.struct<(i32, i32)>
  return %0, %1, %2, %3 : !spirv.struct<(i32, i32)>, !spirv.struct<(i32, i32)>, !spirv.struct<(i32, i32)>, !spirv.struct<(i32, i32)>
}

// -----

func.func @select_by_lanes(%x: vector<2xi32>) -> (vector<2xi32>, vector<2xi32>) {
  %c = spirv.Constant dense<[false, true]> : vector<2xi1>
  %a = spirv.Constant dense<[1, 2]> : vector<2xi32>
  %b = spirv.Constant dense<7> : vector<2xi32>
  %0 = spirv.Select %c, %a, %b : vector<2xi1>, vector<2xi32>
  %1 = spirv.Select %c, %a, %x : vector<2xi1>, vector<2xi32>
  return %0, %1 : vector<2xi32>, vector<2xi32>
}

// -----

func.func @member_of_constant() -> (vector<2xi32>, i32) {
  %c = spirv.Constant [dense<[1, 2]> : vector<2xi32>, dense<[3, 4]> : vector<2xi32>] : !spirv.array<2 x vector<2xi32>>
  %0 = spirv.CompositeExtract %c[1 : i32] : !spirv.array<2 x vector<2xi32>>
  %1 = spirv.CompositeExtract %c[0 : i32, 1 : i32] : !spirv.array<2 x vector<2xi32>>
  return %0, %1 : vector<2xi32>, i32
}

// -----

func.func @member_through_insertions(%x: i32, %y: i32, %p: !spirv.struct<(i32, i32)>) -> (i32, i32, i32) {
  %0 = spirv.CompositeInsert %x, %p[1 : i32] : i32 into !spirv.struct<(i32, i32)>
  %1 = spirv.CompositeExtract %0[1 : i32] : !spirv.struct<(i32, i32)>
  %2 = spirv.CompositeExtract %0[0 : i32] : !spirv.struct<(i32, i32)>
  %3 = spirv.CompositeConstruct %x, %y : (i32, i32) -> !spirv.struct<(i32, i32)>
  %4 = spirv.CompositeExtract %3[1 : i32] : !spirv.struct<(i32, i32)>
  return %1, %2, %4 : i32, i32, i32
}

// -----

func.func @constants_move_right(%x: vector<4xf32>, %b: vector<4xi8>, %n: i32) -> (f32, i32, i32, i32, i32) {
  %c = spirv.Constant dense<2.0> : vector<4xf32>
  %d = spirv.Constant dense<2> : vector<4xi8>
  %0 = spirv.Dot %c, %x : vector<4xf32> -> f32
  %SDot = spirv.SDot %d, %b : vector<4xi8> -> i32
  %UDot = spirv.UDot %d, %b : vector<4xi8> -> i32
  %SUDot = spirv.SUDot %d, %b : vector<4xi8> -> i32
  %1 = spirv.SDotAccSat %d, %b, %n : vector<4xi8> -> i32
  return %0, %SDot, %UDot, %SUDot, %1 : f32, i32, i32, i32, i32
}

// -----

func.func @unused(%p: !spirv.ptr<i8, Generic>, %f: f32, %x: i32, %m: !spirv.matrix<3 x vector<4xf32>>) {
  %0 = spirv.ConvertPtrToU %p : !spirv.ptr<i8, Generic> to i32
  %1 = spirv.ConvertUToPtr %x : i32 to !spirv.ptr<i8, Generic>
  %2 = spirv.GenericCastToPtr %p : !spirv.ptr<i8, Generic> to !spirv.ptr<i8, Function>
  %3 = spirv.INTEL.ConvertFToBF16 %f : f32 to i16
  %4 = spirv.INTEL.RoundFToTF32 %f : f32 to f32
  %5 = spirv.Undef : i8
  %6 = spirv.MatrixTimesScalar %m, %f : !spirv.matrix<3 x vector<4xf32>>, f32
  %7 = spirv.BitFieldUExtract %x, %x, %x : i32, i32, i32
  return
}
