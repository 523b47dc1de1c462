// Every op and type of the part of spirv that we know.

func.func @constants() {
  %0 = spirv.Constant 250 : ui8
  %1 = spirv.Constant -2 : si16
  %2 = spirv.Constant 250 : i8
  %3 = spirv.Constant false
  %4 = spirv.Constant 0.25 : bf16
  %5 = spirv.Constant dense<[1, 2, 3]> : vector<3xui64>
  %6 = spirv.Constant [1.0 : f32, 2.0 : f32] : !spirv.array<2xf32>
  %7 = spirv.Constant dense<7> : tensor<6xi8> : !spirv.array<3 x !spirv.array<2 x i8, stride=1>>
  %8 = spirv.Undef : !spirv.matrix<3 x vector<4xf32>>
  spirv.Return
}

// -----

func.func @types(%a: !spirv.rtarray<vector<2xi32>, stride=8>, %b: !spirv.rtarray<i1>, %c: !spirv.struct<()>, %d: !spirv.struct<light, (f32 [0, NonWritable], !spirv.matrix<3 x vector<4xf32>> [16, MatrixStride=16, ColMajor]), Block>, %e: !spirv.struct<node, (!spirv.ptr<!spirv.struct<node>, StorageBuffer>)>, %f: !spirv.struct<(i8 [], i8 [Flat])>) {
  return
}

// -----

func.func @integers(%x: vector<16xsi64>) {
  %IAdd = spirv.IAdd %x, %x : vector<16xsi64>
  %ISub = spirv.ISub %x, %x : vector<16xsi64>
  %IMul = spirv.IMul %x, %x : vector<16xsi64>
  %SDiv = spirv.SDiv %x, %x : vector<16xsi64>
  %UDiv = spirv.UDiv %x, %x : vector<16xsi64>
  %SRem = spirv.SRem %x, %x : vector<16xsi64>
  %SMod = spirv.SMod %x, %x : vector<16xsi64>
  %UMod = spirv.UMod %x, %x : vector<16xsi64>
  %BitwiseAnd = spirv.BitwiseAnd %x, %x : vector<16xsi64>
  %BitwiseOr = spirv.BitwiseOr %x, %x : vector<16xsi64>
  %BitwiseXor = spirv.BitwiseXor %x, %x : vector<16xsi64>
  %IEqual = spirv.IEqual %x, %x : vector<16xsi64>
  %INotEqual = spirv.INotEqual %x, %x : vector<16xsi64>
  %SLessThan = spirv.SLessThan %x, %x : vector<16xsi64>
  %SLessThanEqual = spirv.SLessThanEqual %x, %x : vector<16xsi64>
  %SGreaterThan = spirv.SGreaterThan %x, %x : vector<16xsi64>
  %SGreaterThanEqual = spirv.SGreaterThanEqual %x, %x : vector<16xsi64>
  %ULessThan = spirv.ULessThan %x, %x : vector<16xsi64>
  %ULessThanEqual = spirv.ULessThanEqual %x, %x : vector<16xsi64>
  %UGreaterThan = spirv.UGreaterThan %x, %x : vector<16xsi64>
  %UGreaterThanEqual = spirv.UGreaterThanEqual %x, %x : vector<16xsi64>
  %SNegate = spirv.SNegate %x : vector<16xsi64>
  %Not = spirv.Not %x : vector<16xsi64>
  %BitCount = spirv.BitCount %x : vector<16xsi64>
  %BitReverse = spirv.BitReverse %x : vector<16xsi64>
  return
}

// -----

func.func @floats(%x: f16) {
  %FAdd = spirv.FAdd %x, %x : f16
  %FSub = spirv.FSub %x, %x : f16
  %FMul = spirv.FMul %x, %x : f16
  %FDiv = spirv.FDiv %x, %x : f16
  %FRem = spirv.FRem %x, %x : f16
  %FMod = spirv.FMod %x, %x : f16
  %Ordered = spirv.Ordered %x, %x : f16
  %Unordered = spirv.Unordered %x, %x : f16
  %FOrdEqual = spirv.FOrdEqual %x, %x : f16
  %FOrdNotEqual = spirv.FOrdNotEqual %x, %x : f16
  %FOrdLessThan = spirv.FOrdLessThan %x, %x : f16
  %FOrdLessThanEqual = spirv.FOrdLessThanEqual %x, %x : f16
  %FOrdGreaterThan = spirv.FOrdGreaterThan %x, %x : f16
  %FOrdGreaterThanEqual = spirv.FOrdGreaterThanEqual %x, %x : f16
  %FUnordEqual = spirv.FUnordEqual %x, %x : f16
  %FUnordNotEqual = spirv.FUnordNotEqual %x, %x : f16
  %FUnordLessThan = spirv.FUnordLessThan %x, %x : f16
  %FUnordLessThanEqual = spirv.FUnordLessThanEqual %x, %x : f16
  %FUnordGreaterThan = spirv.FUnordGreaterThan %x, %x : f16
  %FUnordGreaterThanEqual = spirv.FUnordGreaterThanEqual %x, %x : f16
  %FNegate = spirv.FNegate %x : f16
  %IsFinite = spirv.IsFinite %x : f16
  %IsInf = spirv.IsInf %x : f16
  %IsNan = spirv.IsNan %x : f16
  return
}

// -----

func.func @logic(%c: i1, %lanes: vector<2xi1>, %x: vector<2xi32>, %p: !spirv.ptr<i8, Private>) {
  %LogicalAnd = spirv.LogicalAnd %lanes, %lanes : vector<2xi1>
  %LogicalOr = spirv.LogicalOr %lanes, %lanes : vector<2xi1>
  %LogicalEqual = spirv.LogicalEqual %lanes, %lanes : vector<2xi1>
  %LogicalNotEqual = spirv.LogicalNotEqual %lanes, %lanes : vector<2xi1>
  %0 = spirv.LogicalNot %c : i1 {note}
  %1 = spirv.Select %lanes, %x, %x : vector<2xi1>, vector<2xi32>
  %2 = spirv.Select %c, %p, %p : i1, !spirv.ptr<i8, Private>
  spirv.ReturnValue %1 : vector<2xi32>
}

// -----

func.func @attributes(%x: i32) {
  %0 = spirv.IAdd %x, %x {no_signed_wrap} : i32
  %1 = spirv.Not %x : i32 {note}
  %2 = spirv.IEqual %x, %x : i32 {note}
  %3 = spirv.BitwiseOr %x, %x {note} : i32
  %4 = spirv.ShiftLeftLogical %x, %x {note} : i32, i32
  %5 = spirv.IAddCarry {note} %x, %x : !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @bits(%x: vector<2xi32>, %n: vector<2xui8>, %at: i64) {
  %ShiftLeftLogical = spirv.ShiftLeftLogical %x, %n : vector<2xi32>, vector<2xui8>
  %ShiftRightLogical = spirv.ShiftRightLogical %x, %n : vector<2xi32>, vector<2xui8>
  %ShiftRightArithmetic = spirv.ShiftRightArithmetic %x, %n : vector<2xi32>, vector<2xui8>
  %BitFieldSExtract = spirv.BitFieldSExtract %x, %at, %at : vector<2xi32>, i64, i64
  %BitFieldUExtract = spirv.BitFieldUExtract %x, %at, %at : vector<2xi32>, i64, i64
  %0 = spirv.BitFieldInsert %x, %x, %at, %at : vector<2xi32>, i64, i64
  return
}

// -----

func.func @extended(%x: i32) {
  %IAddCarry = spirv.IAddCarry %x, %x : !spirv.struct<(i32, i32)>
  %ISubBorrow = spirv.ISubBorrow %x, %x : !spirv.struct<(i32, i32)>
  %SMulExtended = spirv.SMulExtended %x, %x : !spirv.struct<(i32, i32)>
  %UMulExtended = spirv.UMulExtended %x, %x : !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @dots(%x: vector<4xf32>, %bytes: vector<4xi8>, %packed: i32, %sum: i64) {
  %0 = spirv.Dot %x, %x : vector<4xf32> -> f32
  %SDot = spirv.SDot %bytes, %bytes : vector<4xi8> -> i32
  %UDot = spirv.UDot %bytes, %bytes : vector<4xi8> -> i32
  %SUDot = spirv.SUDot %bytes, %bytes : vector<4xi8> -> i32
  %SDotAccSat = spirv.SDotAccSat %packed, %packed, %sum, <PackedVectorFormat4x8Bit> : i32 -> i64
  %UDotAccSat = spirv.UDotAccSat %packed, %packed, %sum, <PackedVectorFormat4x8Bit> : i32 -> i64
  %SUDotAccSat = spirv.SUDotAccSat %packed, %packed, %sum, <PackedVectorFormat4x8Bit> : i32 -> i64
  return
}

// -----

func.func @matrices(%m: !spirv.matrix<3 x vector<4xf32>>, %three: vector<3xf32>, %four: vector<4xf32>, %s: f32) {
  %0 = spirv.VectorTimesScalar %four, %s : (vector<4xf32>, f32) -> vector<4xf32>
  %1 = spirv.MatrixTimesScalar %m, %s : !spirv.matrix<3 x vector<4xf32>>, f32
  %2 = spirv.MatrixTimesVector %m, %three : !spirv.matrix<3 x vector<4xf32>>, vector<3xf32> -> vector<4xf32>
  %3 = spirv.VectorTimesMatrix %four, %m : vector<4xf32>, !spirv.matrix<3 x vector<4xf32>> -> vector<3xf32>
  %4 = spirv.Transpose %m : !spirv.matrix<3 x vector<4xf32>> -> !spirv.matrix<4 x vector<3xf32>>
  %5 = spirv.MatrixTimesMatrix %4, %m : !spirv.matrix<4 x vector<3xf32>>, !spirv.matrix<3 x vector<4xf32>> -> !spirv.matrix<3 x vector<3xf32>>
  return
}

// -----

func.func @cooperative(%m: !spirv.coopmatrix<4x8xf16, Workgroup, MatrixB>, %s: f16) {
  %0 = spirv.FAdd %m, %m : !spirv.coopmatrix<4x8xf16, Workgroup, MatrixB>
  %1 = spirv.ConvertFToS %m : !spirv.coopmatrix<4x8xf16, Workgroup, MatrixB> to !spirv.coopmatrix<4x8xi16, Workgroup, MatrixB>
  %2 = spirv.MatrixTimesScalar %m, %s : !spirv.coopmatrix<4x8xf16, Workgroup, MatrixB>, f16
  %3 = spirv.CompositeConstruct %s : (f16) -> !spirv.coopmatrix<4x8xf16, Workgroup, MatrixB>
  %4 = spirv.CompositeExtract %m[5 : i32] : !spirv.coopmatrix<4x8xf16, Workgroup, MatrixB>
  return
}

// -----

func.func @casts(%i: i16, %f: f32) {
  %ConvertFToS = spirv.ConvertFToS %f : f32 to ui8
  %ConvertFToU = spirv.ConvertFToU %f : f32 to ui8
  %ConvertSToF = spirv.ConvertSToF %i : i16 to bf16
  %ConvertUToF = spirv.ConvertUToF %i : i16 to bf16
  %Bitcast = spirv.Bitcast %i : i16 to bf16
  %SConvert = spirv.SConvert %i : i16 to i8
  %UConvert = spirv.UConvert %i : i16 to i8
  %0 = spirv.FConvert %f : f32 to f16
  %1 = spirv.Bitcast %f : f32 to vector<4xi8>
  %2 = spirv.INTEL.ConvertFToBF16 %f : f32 to i16
  %3 = spirv.INTEL.ConvertBF16ToF %i : i16 to f32
  %4 = spirv.INTEL.RoundFToTF32 %f : f32 to f32
  return
}

// -----

func.func @pointers(%p: !spirv.ptr<f32, Workgroup>) {
  %0 = spirv.PtrCastToGeneric %p : !spirv.ptr<f32, Workgroup> to !spirv.ptr<f32, Generic>
  %GenericCastToPtr = spirv.GenericCastToPtr %0 : !spirv.ptr<f32, Generic> to !spirv.ptr<f32, Function>
  %GenericCastToPtrExplicit = spirv.GenericCastToPtrExplicit %0 : !spirv.ptr<f32, Generic> to !spirv.ptr<f32, Function>
  %1 = spirv.ConvertPtrToU %0 : !spirv.ptr<f32, Generic> to i64
  %2 = spirv.ConvertUToPtr %1 : i64 to !spirv.ptr<i8, Generic>
  %3 = spirv.Bitcast %2 : !spirv.ptr<i8, Generic> to !spirv.ptr<i16, Generic>
  return
}

// -----

func.func @composites(%x: i32, %v: vector<2xi32>) {
  %0 = spirv.CompositeConstruct %v, %x : (vector<2xi32>, i32) -> vector<3xi32>
  %1 = spirv.CompositeConstruct %x, %v : (i32, vector<2xi32>) -> !spirv.struct<(i32, vector<2xi32>)>
  %2 = spirv.CompositeExtract %1[1 : i32, 0 : i32] : !spirv.struct<(i32, vector<2xi32>)>
  %3 = spirv.CompositeInsert %v, %1[1 : i32] : vector<2xi32> into !spirv.struct<(i32, vector<2xi32>)>
  %4 = spirv.VectorExtractDynamic %v[%x] : vector<2xi32>, i32
  %5 = spirv.VectorInsertDynamic %x, %v[%x] : vector<2xi32>, i32
  %6 = spirv.VectorShuffle [4 : i32, 0xffffffff : i32] %v, %0 : vector<2xi32>, vector<3xi32> -> vector<2xi32>
  return
}
