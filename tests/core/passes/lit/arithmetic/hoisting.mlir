// RUN: sinter-opt %s --loop-invariant-code-motion --validate | FileCheck %s
// An op that may fail leaves a loop only if it was certain to run.

// CHECK-LABEL: @loop_may_not_run
// CHECK: arith.remui %arg0, %c2
// CHECK-NEXT: tensor.extract %arg2[%c1]
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.remui
// CHECK-NEXT: arith.floordivsi
// CHECK-NEXT: math.ipowi
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.if
func.func @loop_may_not_run(%x: index, %n: index, %pair: tensor<2xi8>, %a: tensor<?xi8>, %b: tensor<?xi8>, %c: i1) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c1 to %n step %c1 {
    %safe = arith.remui %x, %c2 : index
    %inside = tensor.extract %pair[%c1] : tensor<2xi8>
    %0 = arith.remui %x, %n : index
    %1 = arith.floordivsi %x, %n : index
    %2 = math.ipowi %inside, %inside : i8
    %3 = tensor.extract %pair[%n] : tensor<2xi8>
    %4 = tensor.cast %a : tensor<?xi8> to tensor<2xi8>
    %5 = arith.addi %a, %b : tensor<?xi8>
    scf.if %c {}
  }
  return
}

// CHECK-LABEL: @loop_runs
// CHECK: arith.remui
// CHECK-NEXT: scf.for
// CHECK-NEXT: cf.assert
// CHECK-NEXT: arith.remsi
func.func @loop_runs(%x: index, %n: index, %m: index, %c: i1) {
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  scf.for %i = %c1 to %c9 step %c1 {
    %0 = arith.remui %x, %n : index
    cf.assert %c, "the divisor is zero"
    %1 = arith.remsi %x, %m : index
  }
  return
}
