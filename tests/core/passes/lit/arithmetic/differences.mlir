// RUN: sinter-opt %s --canonicalize | sinter-opt | FileCheck %s
// Cases on which mlir-opt-22 crashes, prints what it cannot read, or picks the wrong member.

// CHECK-LABEL: @zero_divisors
// CHECK: %[[FIRST:.*]] = spirv.UMod %arg0
// CHECK-NEXT: %[[SECOND:.*]] = spirv.UMod %[[FIRST]]
// CHECK-NEXT: spirv.UMod %[[SECOND]]
func.func @zero_divisors(%x: vector<2xi8>) -> vector<2xi8> {
  %six = spirv.Constant dense<6> : vector<2xi8>
  %with_zero = spirv.Constant dense<[6, 0]> : vector<2xi8>
  %0 = spirv.UMod %x, %six : vector<2xi8>
  %1 = spirv.UMod %0, %with_zero : vector<2xi8>
  %2 = spirv.UMod %1, %six : vector<2xi8>
  return %2 : vector<2xi8>
}

// CHECK-LABEL: @no_constant_of_unknown_extent
// CHECK-NEXT: arith.cmpi eq
// CHECK-NEXT: arith.xori
func.func @no_constant_of_unknown_extent(%x: tensor<?xi8>) -> (tensor<?xi1>, tensor<?xi8>) {
  %0 = arith.cmpi eq, %x, %x : tensor<?xi8>
  %1 = arith.xori %x, %x : tensor<?xi8>
  return %0, %1 : tensor<?xi1>, tensor<?xi8>
}

// CHECK-LABEL: @carry_of_poison
// CHECK-DAG: %[[SUM:.*]] = ub.poison : i8
// CHECK-DAG: %[[CARRY:.*]] = ub.poison : i1
// CHECK: return %[[SUM]], %[[CARRY]]
func.func @carry_of_poison(%x: i8) -> (i8, i1) {
  %poison = ub.poison : i8
  %0:2 = arith.addui_extended %x, %poison : i8, i1
  return %0#0, %0#1 : i8, i1
}

// CHECK-LABEL: @sign_of_index
// CHECK: arith.mulsi_extended
func.func @sign_of_index(%x: index) -> index {
  %one = arith.constant 1 : index
  %0:2 = arith.mulsi_extended %x, %one : index
  return %0#1 : index
}

!rows = !spirv.array<2 x !spirv.array<2 x i8>>

// CHECK-LABEL: @member_of_dense_elements
// CHECK-DAG: %[[ROW:.*]] = spirv.CompositeExtract %cst[1 : i32]
// CHECK-DAG: %[[THREE:.*]] = spirv.Constant 3 : i8
// CHECK: return %[[ROW]], %[[THREE]]
func.func @member_of_dense_elements() -> (!spirv.array<2 x i8>, i8) {
  %rows = spirv.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8> : !rows
  %0 = spirv.CompositeExtract %rows[1 : i32] : !rows
  %1 = spirv.CompositeExtract %rows[1 : i32, 0 : i32] : !rows
  return %0, %1 : !spirv.array<2 x i8>, i8
}

// The second insertion overwrites the first.
// CHECK-LABEL: @member_inside_a_later_insertion
// CHECK: %[[MEMBER:.*]] = spirv.CompositeExtract
// CHECK-NEXT: return %[[MEMBER]]
func.func @member_inside_a_later_insertion(%rows: !rows, %row: !spirv.array<2 x i8>, %x: i8) -> i8 {
  %0 = spirv.CompositeInsert %x, %rows[0 : i32, 1 : i32] : i8 into !rows
  %1 = spirv.CompositeInsert %row, %0[0 : i32] : !spirv.array<2 x i8> into !rows
  %2 = spirv.CompositeExtract %1[0 : i32, 1 : i32] : !rows
  return %2 : i8
}
