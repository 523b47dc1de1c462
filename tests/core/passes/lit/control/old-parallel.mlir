// RUN: sinter-opt %s --split-input-file --verify-diagnostics | mlir-opt-22 --split-input-file | FileCheck %s

// CHECK-LABEL: func.func @identities
// CHECK: %[[ONE:.*]] = arith.constant 1.000000e+00 : f32
// CHECK: %[[LOWEST:.*]] = arith.constant -128 : i8
// CHECK: %[[ALL:.*]] = arith.constant -1 : i8
// CHECK: %[[INFINITY:.*]] = arith.constant 0x7F800000 : f32
// CHECK: scf.parallel {{.*}} init (%[[ONE]], %[[LOWEST]], %[[ALL]], %[[INFINITY]]) -> (f32, i8, i8, f32)
// CHECK: scf.reduce(%arg1, %arg2, %arg2, %arg1 : f32, i8, i8, f32)
// CHECK: arith.mulf
// CHECK: arith.maxsi
// CHECK: arith.andi
// CHECK: arith.minimumf
func @identities(%n: index, %f: f32, %x: i8) {
  %0:4 = loop.parallel (%i) = (%n) to (%n) step (%n) {
    loop.reduce(%f) {
    ^bb0(%a: f32, %b: f32):
      %1 = mulf %b, %a : f32
      loop.reduce.return %1 : f32
    } : f32
    loop.reduce(%x) {
    ^bb0(%a: i8, %b: i8):
      %1 = arith.maxsi %a, %b : i8
      loop.reduce.return %1 : i8
    } : i8
    loop.reduce(%x) {
    ^bb0(%a: i8, %b: i8):
      %1 = and %a, %b : i8
      loop.reduce.return %1 : i8
    } : i8
    loop.reduce(%f) {
    ^bb0(%a: f32, %b: f32):
      %1 = arith.minimumf %a, %b : f32
      loop.reduce.return %1 : f32
    } : f32
  } : f32, i8, i8, f32
  return
}

// -----

// CHECK-LABEL: func.func @separate_reductions
// CHECK-NEXT: scf.parallel {{.*}} init (%arg1, %arg0) -> (i32, index)
// CHECK-NEXT: %[[LATER:.*]] = arith.muli
// CHECK-NEXT: scf.reduce(%arg1, %[[LATER]] : i32, index)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.subi
// CHECK: scf.parallel
// CHECK-NEXT: scf.reduce
func.func @separate_reductions(%n: index, %x: i32) {
  %0:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x, %n) -> (i32, index) {
    scf.reduce(%x) : i32 {
    ^bb0(%a: i32, %b: i32):
      %1 = arith.subi %a, %b : i32
      scf.reduce.return %1 : i32
    }
    %later = arith.muli %i, %i : index
    scf.reduce(%later) : index {
    ^bb0(%a: index, %b: index):
      scf.reduce.return %a : index
    }
    scf.yield
  }
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    scf.yield
  }
  return
}

// -----

func @subtraction_has_no_identity(%n: index) {
  // expected-error @+1 {{that of reduction #0 cannot be inferred}}
  %0 = loop.parallel (%i) = (%n) to (%n) step (%n) {
    loop.reduce(%i) {
    ^bb0(%a: index, %b: index):
      %1 = subi %a, %b : index
      loop.reduce.return %1 : index
    } : index
  } : index
  return
}

// -----

func @doubling_is_not_a_sum(%n: index) {
  // expected-error @+1 {{that of reduction #0 cannot be inferred}}
  %0 = loop.parallel (%i) = (%n) to (%n) step (%n) {
    loop.reduce(%i) {
    ^bb0(%a: index, %b: index):
      %1 = addi %a, %a : index
      loop.reduce.return %1 : index
    } : index
  } : index
  return
}
