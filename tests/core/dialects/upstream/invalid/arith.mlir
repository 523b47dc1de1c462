// What arith, math and ub refuse.

func.func @signed_constant() {
  %0 = arith.constant 3 : si8
  return
}

// -----

func.func @string_constant() {
  %0 = arith.constant "three" : i8
  return
}

// -----

func.func @constant_of_another_type() {
  %0 = "arith.constant"() {value = 3 : i8} : () -> i9
  return
}

// -----

func.func @scalable_constant() {
  %0 = arith.constant dense<[1, 2]> : vector<[2]xi8>
  return
}

// -----

func.func @unsigned_operands(%x: ui8) {
  %0 = arith.muli %x, %x : ui8
  return
}

// -----

func.func @memref_operands(%x: memref<2xf32>) {
  %0 = arith.mulf %x, %x : memref<2xf32>
  return
}

// -----

func.func @mixed_operands(%x: i8, %y: i9) {
  %0 = "arith.andi"(%x, %y) : (i8, i9) -> i8
  return
}

// -----

// Worded differently.
func.func @unknown_overflow_flag(%x: i8) {
  %0 = arith.addi %x, %x overflow<wrap> : i8
  return
}

// -----

// Worded differently.
func.func @unknown_fastmath_flag(%x: f32) {
  %0 = arith.negf %x fastmath<quick> : f32
  return
}

// -----

// Worded differently.
func.func @flags_of_another_kind(%x: f32) {
  %0 = "arith.negf"(%x) <{fastmath = #arith.overflow<nsw>}> : (f32) -> f32
  return
}

// -----

func.func @exact_remainder(%x: i8) {
  %0 = arith.remsi %x, %x exact : i8
  return
}

// -----

func.func @wide_carry(%x: i8) {
  %0:2 = arith.addui_extended %x, %x : i8, i8
  return
}

// -----

// Worded differently.
func.func @uneven_halves(%x: i8) {
  %0:2 = "arith.mului_extended"(%x, %x) : (i8, i8) -> (i8, i16)
  return
}

// -----

func.func @extension_that_narrows(%x: i8) {
  %0 = arith.extsi %x : i8 to i7
  return
}

// -----

func.func @truncation_that_keeps(%x: f16) {
  %0 = arith.truncf %x : f16 to bf16
  return
}

// -----

// Worded differently.
func.func @unknown_rounding(%x: f32) {
  %0 = "arith.truncf"(%x) <{roundingmode = 5 : i32}> : (f32) -> f16
  return
}

// -----

// Worded differently.
func.func @rounding_of_64_bits(%x: f32) {
  %0 = "arith.truncf"(%x) <{roundingmode = 1}> : (f32) -> f16
  return
}

// -----

// Worded differently.
func.func @scaling_that_narrows(%x: f32) {
  %0 = arith.scaling_extf %x, %x : f32, f32 to f16
  return
}

// -----

func.func @scale_of_another_shape(%x: vector<4xf32>, %s: vector<2xf32>) {
  %0 = arith.scaling_truncf %x, %s : vector<4xf32>, vector<2xf32> to vector<4xf16>
  return
}

// -----

func.func @index_cast_without_index(%x: i8) {
  %0 = arith.index_castui %x : i8 to i16
  return
}

// -----

func.func @conversion_of_index(%x: index) {
  %0 = arith.sitofp %x : index to f32
  return
}

// -----

func.func @bitcast_that_widens(%x: i8) {
  %0 = arith.bitcast %x : i8 to f16
  return
}

// -----

func.func @bitcast_of_index(%x: index) {
  %0 = arith.bitcast %x : index to i64
  return
}

// -----

func.func @cast_that_forgets_an_extent(%x: tensor<3xi8>) {
  %0 = arith.uitofp %x : tensor<3xi8> to tensor<?xf32>
  return
}

// -----

func.func @cast_that_changes_container(%x: tensor<2xi8>) {
  %0 = arith.extui %x : tensor<2xi8> to vector<2xi32>
  return
}

// -----

func.func @cast_from_memref_to_tensor(%x: memref<2xindex>) {
  %0 = arith.index_cast %x : memref<2xindex> to tensor<2xi8>
  return
}

// -----

func.func @cast_that_changes_encoding(%x: tensor<3xi8, "a">) {
  %0 = arith.extui %x : tensor<3xi8, "a"> to tensor<3xi9>
  return
}

// -----

func.func @float_predicate_on_integers(%x: i8) {
  %0 = arith.cmpi oeq, %x, %x : i8
  return
}

// -----

// Worded differently.
func.func @predicate_out_of_range(%x: i8) {
  %0 = "arith.cmpi"(%x, %x) <{predicate = 10}> : (i8, i8) -> i1
  return
}

// -----

func.func @condition_of_another_shape(%c: vector<3xi1>, %x: vector<2xi32>) {
  %0 = arith.select %c, %x, %x : vector<3xi1>, vector<2xi32>
  return
}

// -----

func.func @condition_of_another_rank(%c: tensor<*xi1>, %x: tensor<2xi8>) {
  %0 = arith.select %c, %x, %x : tensor<*xi1>, tensor<2xi8>
  return
}

// -----

func.func @condition_of_another_encoding(%c: tensor<2xi1>, %x: tensor<2xi8, "a">) {
  %0 = arith.select %c, %x, %x : tensor<2xi1>, tensor<2xi8, "a">
  return
}

// -----

func.func @root_of_integer(%x: i8) {
  %0 = math.sqrt %x : i8
  return
}

// -----

func.func @count_of_float(%x: f32) {
  %0 = math.ctpop %x : f32
  return
}

// -----

func.func @float_power(%x: f32) {
  %0 = math.fpowi %x, %x : f32, f32
  return
}

// -----

func.func @power_of_another_shape(%x: vector<4xf32>, %n: i8) {
  %0 = math.fpowi %x, %n : vector<4xf32>, i8
  return
}

// -----

func.func @class_as_float(%x: f32) {
  %0 = "math.isnan"(%x) : (f32) -> f32
  return
}

// -----

// Worded differently.
func.func @poison_with_a_value() {
  %0 = "ub.poison"() <{value = 3}> : () -> i64
  return
}

// -----

func.func @code_after_unreachable() {
  ub.unreachable
  return
  return
}
