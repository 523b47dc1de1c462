// What spirv refuses.

func.func @odd_width(%x: i7) {
  %0 = spirv.IAdd %x, %x : i7
  return
}

// -----

func.func @odd_length(%x: vector<5xi8>) {
  %0 = spirv.IMul %x, %x : vector<5xi8>
  return
}

// -----

func.func @brain_float_sum(%x: bf16) {
  %0 = spirv.FAdd %x, %x : bf16
  return
}

// -----

func.func @logic_on_integers(%x: i8) {
  %0 = spirv.LogicalOr %x, %x : i8
  return
}

// -----

// Worded differently.
func.func @index_constant() {
  %0 = spirv.Constant 3 : index
  return
}

// -----

func.func @string_constant() {
  %0 = spirv.Constant "three" : i8
  return
}

// -----

func.func @constant_of_another_type() {
  %0 = "spirv.Constant"() <{value = 3 : i8}> : () -> i16
  return
}

// -----

func.func @list_for_a_struct() {
  %0 = spirv.Constant [1 : i32, 2 : i32] : !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @list_of_other_elements() {
  %0 = spirv.Constant [1 : i8] : !spirv.array<1 x i16>
  return
}

// -----

func.func @too_few_elements() {
  %0 = spirv.Constant dense<1> : tensor<3xi8> : !spirv.array<4 x i8>
  return
}

// -----

func.func @carry_without_a_pair(%x: i32) {
  %0 = spirv.IAddCarry %x, %x : !spirv.struct<(i32)>
  return
}

// -----

func.func @uneven_pair(%x: i32) {
  %0 = spirv.UMulExtended %x, %x : !spirv.struct<(i32, i64)>
  return
}

// -----

func.func @dot_of_another_type(%x: vector<4xf32>) {
  %0 = spirv.Dot %x, %x : vector<4xf32> -> f64
  return
}

// -----

func.func @packed_without_format(%x: i32) {
  %0 = spirv.SDot %x, %x : i32 -> i32
  return
}

// -----

func.func @vector_with_format(%x: vector<4xi8>) {
  %0 = spirv.UDot %x, %x, <PackedVectorFormat4x8Bit> : vector<4xi8> -> i32
  return
}

// -----

func.func @narrow_dot(%x: vector<4xi8>) {
  %0 = spirv.SUDot %x, %x : vector<4xi8> -> i16
  return
}

// -----

func.func @scalar_of_another_type(%x: vector<4xf32>, %s: f16) {
  %0 = spirv.VectorTimesScalar %x, %s : (vector<4xf32>, f16) -> vector<4xf32>
  return
}

// -----

// Worded differently.
func.func @inner_extents_differ(%m: !spirv.matrix<3 x vector<4xf32>>, %x: vector<4xf32>) {
  %0 = spirv.MatrixTimesVector %m, %x : !spirv.matrix<3 x vector<4xf32>>, vector<4xf32> -> vector<4xf32>
  return
}

// -----

// Worded differently.
func.func @transpose_that_keeps(%m: !spirv.matrix<3 x vector<4xf32>>) {
  %0 = spirv.Transpose %m : !spirv.matrix<3 x vector<4xf32>> -> !spirv.matrix<3 x vector<4xf32>>
  return
}

// -----

func.func @scalar_shift_of_vector(%x: vector<2xi32>, %n: i32) {
  %0 = spirv.ShiftLeftLogical %x, %n : vector<2xi32>, i32
  return
}

// -----

func.func @lanes_for_a_scalar(%c: vector<2xi1>, %x: i8) {
  %0 = spirv.Select %c, %x, %x : vector<2xi1>, i8
  return
}

// -----

func.func @resize_that_keeps(%x: i8) {
  %0 = spirv.SConvert %x : i8 to ui8
  return
}

// -----

func.func @conversion_of_length(%x: vector<2xi32>) {
  %0 = spirv.ConvertSToF %x : vector<2xi32> to vector<4xf32>
  return
}

// -----

func.func @bitcast_to_itself(%x: i8) {
  %0 = spirv.Bitcast %x : i8 to i8
  return
}

// -----

func.func @bitcast_that_widens(%x: i8) {
  %0 = spirv.Bitcast %x : i8 to f16
  return
}

// -----

func.func @bitcast_to_pointer(%x: i64) {
  %0 = spirv.Bitcast %x : i64 to !spirv.ptr<i8, Function>
  return
}

// -----

// Worded differently.
func.func @signed_address(%x: si64) {
  %0 = spirv.ConvertUToPtr %x : si64 to !spirv.ptr<i8, Function>
  return
}

// -----

func.func @generic_from_input(%p: !spirv.ptr<i8, Input>) {
  %0 = spirv.PtrCastToGeneric %p : !spirv.ptr<i8, Input> to !spirv.ptr<i8, Generic>
  return
}

// -----

func.func @another_pointee(%p: !spirv.ptr<i8, Generic>) {
  %0 = spirv.GenericCastToPtr %p : !spirv.ptr<i8, Generic> to !spirv.ptr<i16, Function>
  return
}

// -----

func.func @too_few_members(%x: i32) {
  %0 = spirv.CompositeConstruct %x : (i32) -> !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @too_many_lanes(%x: vector<2xi32>) {
  %0 = spirv.CompositeConstruct %x, %x : (vector<2xi32>, vector<2xi32>) -> vector<3xi32>
  return
}

// -----

func.func @member_of_another_type(%x: i32, %y: i8) {
  %0 = spirv.CompositeConstruct %x, %y : (i32, i8) -> !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @index_past_the_end(%x: !spirv.struct<(i32, i32)>) {
  %0 = spirv.CompositeExtract %x[2 : i32] : !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @index_into_a_scalar(%x: !spirv.struct<(i32, i32)>) {
  %0 = spirv.CompositeExtract %x[0 : i32, 0 : i32] : !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @no_index(%x: !spirv.struct<(i32, i32)>) {
  %0 = spirv.CompositeExtract %x[] : !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @object_of_another_type(%x: !spirv.struct<(i32, i32)>, %y: i8) {
  %0 = spirv.CompositeInsert %y, %x[0 : i32] : i8 into !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @too_few_selectors(%x: vector<2xi32>) {
  %0 = spirv.VectorShuffle [0 : i32] %x, %x : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return
}

// -----

func.func @index_of_64_bits(%x: !spirv.struct<(i32, i32)>) {
  %0 = spirv.CompositeExtract %x[0] : !spirv.struct<(i32, i32)>
  return
}

// -----

func.func @selector_past_the_end(%x: vector<2xi32>) {
  %0 = spirv.VectorShuffle [0 : i32, 4 : i32] %x, %x : vector<2xi32>, vector<2xi32> -> vector<2xi32>
  return
}

// -----

func.func @empty_array(%x: !spirv.array<0 x i8>) {
  return
}

// -----

func.func @array_of_tensors(%x: !spirv.array<2 x tensor<2xi8>>) {
  return
}

// -----

func.func @zero_stride(%x: !spirv.rtarray<i8, stride=0>) {
  return
}

// -----

func.func @unknown_storage(%x: !spirv.ptr<i8, Cellar>) {
  return
}

// -----

func.func @matrix_of_integers(%x: !spirv.matrix<2 x vector<2xi32>>) {
  return
}

// -----

module {
  spirv.Return
}
