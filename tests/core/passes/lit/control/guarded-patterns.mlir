// RUN: sinter-opt %s --canonicalize --validate | FileCheck %s

// The bit is poison when the shift is too far, and then it is never tested.
// CHECK-LABEL: @inner_condition_may_be_poison
// CHECK:         %[[BOTH:.*]] = arith.select %{{.*}}, %{{.*}}, %false
// CHECK-NEXT:    scf.if %[[BOTH]]
// CHECK-NOT:     scf.if
func.func @inner_condition_may_be_poison(%x: i32, %n: i32, %out: memref<i32>) {
  %width = arith.constant 32 : i32
  %fits = arith.cmpi ult, %n, %width : i32
  %shifted = arith.shrui %x, %n : i32
  %bit = arith.trunci %shifted : i32 to i1
  scf.if %fits {
    scf.if %bit { memref.store %n, %out[] : memref<i32> }
  }
  return
}

// CHECK-LABEL: @trip_changes_the_extent
// CHECK:         scf.for {{.*}} -> (tensor<?xi32>)
func.func @trip_changes_the_extent(%t: tensor<2xi32>, %other: tensor<3xi32>, %n: index) -> index {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %vague = tensor.cast %t : tensor<2xi32> to tensor<?xi32>
  %longer = tensor.cast %other : tensor<3xi32> to tensor<?xi32>
  %last = scf.for %i = %0 to %n step %1 iter_args(%before = %vague) -> tensor<?xi32> {
    scf.yield %longer : tensor<?xi32>
  }
  %extent = tensor.dim %last, %0 : tensor<?xi32>
  return %extent : index
}

// CHECK-LABEL: @trip_keeps_the_extent
// CHECK:         scf.for {{.*}} -> (tensor<2xi32>)
func.func @trip_keeps_the_extent(%t: tensor<2xi32>, %n: index) -> tensor<?xi32> {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %vague = tensor.cast %t : tensor<2xi32> to tensor<?xi32>
  %last = scf.for %i = %0 to %n step %1 iter_args(%before = %vague) -> tensor<?xi32> {
    %twice = arith.addi %before, %before : tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  }
  return %last : tensor<?xi32>
}
