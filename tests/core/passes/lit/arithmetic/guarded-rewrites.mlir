// RUN: sinter-opt %s --canonicalize | FileCheck %s
// Each rewrite that upstream applies too widely: the case that must stay, beside one where it is sound.

// CHECK-LABEL: @carry_of_zero
// CHECK: return %arg0
func.func @carry_of_zero(%x: i32) -> i32 {
  %zero = spirv.Constant 0 : i32
  %both = spirv.IAddCarry %x, %zero : !spirv.struct<(i32, i32)>
  %sum = spirv.CompositeExtract %both[0 : i32] : !spirv.struct<(i32, i32)>
  return %sum : i32
}

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: index to i32
// CHECK-NEXT: %[[CUT:.*]] = arith.index_cast {{.*}} i32 to index
// CHECK-NEXT: return %[[CUT]], %arg0
func.func @there_and_back(%n: index) -> (index, index) {
  %narrow = arith.index_cast %n : index to i32
  %cut = arith.index_cast %narrow : i32 to index
  %wide = arith.index_cast %n : index to i64
  %same = arith.index_cast %wide : i64 to index
  return %cut, %same : index, index
}

// CHECK-LABEL: @merged_constants
// CHECK: arith.addi %arg0, %c-56_i8 overflow<nuw> :
// CHECK: arith.addi %arg0, %c101_i8 overflow<nsw, nuw> :
func.func @merged_constants(%x: i8) -> (i8, i8) {
  %one = arith.constant 1 : i8
  %hundred = arith.constant 100 : i8
  %0 = arith.addi %x, %hundred overflow<nsw, nuw> : i8
  %wraps = arith.addi %0, %hundred overflow<nsw, nuw> : i8
  %fits = arith.addi %0, %one overflow<nsw, nuw> : i8
  return %wraps, %fits : i8, i8
}

// CHECK-LABEL: @roundings
// CHECK: arith.truncf
// CHECK-NEXT: arith.sitofp %arg1 : i16 to bf16
func.func @roundings(%long: i32, %short: i16) -> (bf16, bf16) {
  %rounded = arith.sitofp %long : i32 to f32
  %twice = arith.truncf %rounded : f32 to bf16
  %exact = arith.sitofp %short : i16 to f32
  %once = arith.truncf %exact : f32 to bf16
  return %twice, %once : bf16, bf16
}

// CHECK-LABEL: @special_values
// CHECK-DAG: %[[ANGLE:.*]] = arith.constant 0.000000e+00
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1.000000e+00
// CHECK: return %[[ANGLE]], %[[ONE]]
func.func @special_values() -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %signaling = arith.constant 0x7FA00000 : f32
  %angle = math.atan2 %zero, %zero : f32
  %larger = arith.maxnumf %signaling, %one : f32
  return %angle, %larger : f32, f32
}

!z = complex<f64>

// CHECK-LABEL: @complex_identities_need_flags
// CHECK: complex.add
// CHECK-NEXT: complex.mul
// CHECK-NEXT: complex.sub
// CHECK-NEXT: complex.add
// CHECK-NEXT: complex.log
// CHECK-NEXT: complex.exp
// CHECK-NEXT: complex.exp
// CHECK-NEXT: complex.log
func.func @complex_identities_need_flags(%z: !z, %w: !z) -> !z {
  %zero = complex.constant [0.0, 0.0] : !z
  %one = complex.constant [1.0, 0.0] : !z
  %0 = complex.add %z, %zero : !z
  %1 = complex.mul %0, %one fastmath<nsz> : !z
  %2 = complex.sub %1, %w : !z
  %3 = complex.add %2, %w fastmath<fast> : !z
  %4 = complex.log %3 : !z
  %5 = complex.exp %4 : !z
  %6 = complex.exp %5 fastmath<fast> : !z
  %7 = complex.log %6 fastmath<fast> : !z
  return %7 : !z
}

// CHECK-LABEL: @complex_identities
// CHECK-NEXT: return %arg0
func.func @complex_identities(%z: !z, %w: !z) -> !z {
  %zero = complex.constant [0.0, 0.0] : !z
  %one = complex.constant [1.0, 0.0] : !z
  %0 = complex.sub %z, %zero : !z
  %1 = complex.add %0, %zero fastmath<nsz> : !z
  %2 = complex.div %1, %one fastmath<nnan, ninf, nsz> : !z
  %3 = complex.sub %2, %w fastmath<reassoc, nsz> : !z
  %4 = complex.add %3, %w fastmath<reassoc, nsz> : !z
  return %4 : !z
}
