// RUN: sinter-opt %s --simplify-remainders | FileCheck %s

// CHECK-LABEL: @chain_of_divisors
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant 5
// CHECK-NEXT: %[[RESULT:.*]] = arith.remui %arg0, %[[FIVE]]
// CHECK-NEXT: return %[[RESULT]]
func.func @chain_of_divisors(%x: index) -> index {
  %sixty = arith.constant 60 : index
  %twenty = arith.constant 20 : index
  %five = arith.constant 5 : index
  %0 = arith.remui %x, %sixty : index
  %1 = arith.remui %0, %twenty : index
  %2 = arith.remui %1, %five : index
  return %2 : index
}

// Divisors are unsigned: -6 is 250, which is above 7 and a multiple of 125.
// CHECK-LABEL: @unsigned_divisors
// CHECK: %[[SMALL:.*]] = arith.remui %arg0, %c7_i8
// CHECK-NEXT: %[[DIVIDES:.*]] = arith.remui %arg0, %c125_i8
// CHECK-NEXT: return %[[SMALL]], %[[DIVIDES]]
func.func @unsigned_divisors(%x: i8) -> (i8, i8) {
  %large = arith.constant -6 : i8
  %seven = arith.constant 7 : i8
  %half = arith.constant 125 : i8
  %0 = arith.remui %x, %seven : i8
  %1 = arith.remui %0, %large : i8
  %2 = arith.remui %x, %large : i8
  %3 = arith.remui %2, %half : i8
  return %1, %3 : i8, i8
}

// CHECK-LABEL: @equal_divisors
// CHECK: %[[INNER:.*]] = spirv.UMod %arg0
// CHECK-NEXT: return %[[INNER]], %[[INNER]]
func.func @equal_divisors(%x: i16) -> (i16, i16) {
  %nine = spirv.Constant 9 : i16
  %0 = spirv.UMod %x, %nine : i16
  %1 = spirv.UMod %0, %nine : i16
  return %0, %1 : i16, i16
}

// CHECK-LABEL: @lane_by_lane
// CHECK-NEXT: %[[OUTER:.*]] = spirv.Constant dense<[3, 4]>
// CHECK-NEXT: %[[RESULT:.*]] = spirv.UMod %arg0, %[[OUTER]]
// CHECK-NEXT: return %[[RESULT]]
func.func @lane_by_lane(%x: vector<2xi16>) -> vector<2xi16> {
  %inner = spirv.Constant dense<12> : vector<2xi16>
  %outer = spirv.Constant dense<[3, 4]> : vector<2xi16>
  %0 = spirv.UMod %x, %inner : vector<2xi16>
  %1 = spirv.UMod %0, %outer : vector<2xi16>
  return %1 : vector<2xi16>
}

// One lane wants each rule, so neither holds.
// CHECK-LABEL: @lanes_disagree
// CHECK: %[[INNER:.*]] = arith.remui %arg0
// CHECK-NEXT: arith.remui %[[INNER]]
func.func @lanes_disagree(%x: tensor<2xi16>) -> tensor<2xi16> {
  %inner = arith.constant dense<[12, 3]> : tensor<2xi16>
  %outer = arith.constant dense<4> : tensor<2xi16>
  %0 = arith.remui %x, %inner : tensor<2xi16>
  %1 = arith.remui %0, %outer : tensor<2xi16>
  return %1 : tensor<2xi16>
}

// CHECK-LABEL: @all_stay
// CHECK: %[[BY_TEN:.*]] = arith.remui %arg0, %c10_i8
// CHECK-NEXT: arith.remui %[[BY_TEN]], %c4_i8
// CHECK-NEXT: arith.remui %[[BY_TEN]], %c0_i8
// CHECK-NEXT: arith.remui %[[BY_TEN]], %arg1
// CHECK-NEXT: %[[BY_ZERO:.*]] = arith.remui %arg0, %c0_i8
// CHECK-NEXT: arith.remui %[[BY_ZERO]], %c4_i8
// CHECK-NEXT: %[[SIGNED:.*]] = arith.remsi %arg0, %c4_i8
// CHECK-NEXT: arith.remui %[[SIGNED]], %c10_i8
func.func @all_stay(%x: i8, %unknown: i8) -> (i8, i8, i8, i8, i8) {
  %zero = arith.constant 0 : i8
  %four = arith.constant 4 : i8
  %ten = arith.constant 10 : i8
  %0 = arith.remui %x, %ten : i8
  %1 = arith.remui %0, %four : i8
  %2 = arith.remui %0, %zero : i8
  %3 = arith.remui %0, %unknown : i8
  %4 = arith.remui %x, %zero : i8
  %5 = arith.remui %4, %four : i8
  %6 = arith.remsi %x, %four : i8
  %7 = arith.remui %6, %ten : i8
  return %1, %2, %3, %5, %7 : i8, i8, i8, i8, i8
}
