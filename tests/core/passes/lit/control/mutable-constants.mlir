// A sparse constant is a new tensor each time it runs, in a module that can change one.
// RUN: sinter-opt %s --split-input-file --graphblas-optimize --canonicalize --cse | FileCheck %s

// Passes in a row give what they give one at a time, also once the last graphblas op has gone.
// RUN: sinter-opt %s --split-input-file --canonicalize | sinter-opt --split-input-file --cse > %t
// RUN: sinter-opt %s --split-input-file --canonicalize --cse | diff - %t
// RUN: sinter-opt %s --split-input-file -p 'builtin.module(func.func(canonicalize,cse))' | diff - %t

// CHECK-LABEL: @updated
// CHECK:         %[[KEPT:.*]] = arith.constant sparse
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      %[[FRESH:.*]] = arith.constant sparse
// CHECK-NEXT:      graphblas.update %[[KEPT]] -> %[[FRESH]]
// CHECK-NEXT:      tensor.extract %[[FRESH]]
!v = tensor<1xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>>
func.func private @use(i64)
func.func @updated(%n: index) {
  %0 = arith.constant 0 : index
  %a = arith.constant sparse<[[0]], [1]> : !v
  scf.for %i = %0 to %n step %n {
    %b = arith.constant sparse<[[0]], [1]> : !v
    graphblas.update %a -> %b {accumulate_operator = "plus"} : !v -> !v
    %entry = tensor.extract %b[%0] : !v
    func.call @use(%entry) : (i64) -> ()
  }
  return
}

// -----

// CHECK-LABEL: @written_through_a_view
// CHECK:         memref.store
// CHECK-NEXT:    tensor.extract
!v = tensor<1xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>>
func.func @written_through_a_view(%x: i64) -> i64 {
  %0 = arith.constant 0 : index
  %a = arith.constant sparse<[[0]], [1]> : !v
  %values = sparse_tensor.values %a : !v to memref<?xi64>
  memref.store %x, %values[%0] : memref<?xi64>
  %entry = tensor.extract %a[%0] : !v
  return %entry : i64
}

// -----

// CHECK-LABEL: @released
// CHECK-COUNT-2: sparse_tensor.convert
!v = tensor<1xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>>
func.func @released(%dense: tensor<1xi64>) -> !v {
  %a = sparse_tensor.convert %dense : tensor<1xi64> to !v
  %b = sparse_tensor.convert %dense : tensor<1xi64> to !v
  sparse_tensor.release %a : !v
  return %b : !v
}

// -----

// CHECK-LABEL: @only_read
// CHECK-NEXT:    arith.constant 1 : i64
// CHECK-NEXT:    tensor.extract
// CHECK-NEXT:    sparse_tensor.values
// CHECK-NEXT:    memref.load
// CHECK-NEXT:    return
!v = tensor<1xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>>
func.func @only_read(%t: !v, %i: index) -> (i64, i64, i64, i64) {
  %0 = arith.constant 0 : index
  %a = arith.constant sparse<[[0]], [1]> : !v
  %entry = tensor.extract %a[%0] : !v
  %x = tensor.extract %t[%i] : !v
  %y = tensor.extract %t[%i] : !v
  %values = sparse_tensor.values %t : !v to memref<?xi64>
  %z = memref.load %values[%i] : memref<?xi64>
  return %entry, %x, %y, %z : i64, i64, i64, i64
}

// -----

!v = tensor<1xi64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>>
func.func @before_the_last_graphblas_op(%t: !v, %i: index) -> (i64, i64) {
  %x = tensor.extract %t[%i] : !v
  %y = tensor.extract %t[%i] : !v
  return %x, %y : i64, i64
}
func.func @with_the_last_graphblas_op(%t: !v) {
  %dead = graphblas.num_vals %t : !v
  return
}
