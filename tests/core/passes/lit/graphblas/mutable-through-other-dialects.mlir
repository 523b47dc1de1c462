// Ops that are pure elsewhere are neither merged nor hoisted once a graphblas op may change their sparse tensor.
// RUN: sinter-opt %s --split-input-file --loop-invariant-code-motion --cse | FileCheck %s

// CHECK-LABEL: @with_graphblas
// CHECK:         tensor.extract %arg1
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      sparse_tensor.values
// CHECK-NEXT:      tensor.extract %arg0
// CHECK-NEXT:      graphblas.update
// CHECK-NEXT:      sparse_tensor.values
// CHECK-NEXT:      tensor.extract %arg0
// CHECK-NEXT:      call @use
!v = tensor<?xf64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>>
func.func private @use(memref<?xf64>, memref<?xf64>, f64, f64, f64, f64)
func.func @with_graphblas(%sparse: !v, %dense: tensor<?xf64>, %other: !v, %i: index) {
  %one = arith.constant 1 : index
  %nine = arith.constant 9 : index
  scf.for %k = %one to %nine step %one {
    %0 = sparse_tensor.values %sparse : !v to memref<?xf64>
    %1 = tensor.extract %sparse[%i] : !v
    %2 = tensor.extract %dense[%i] : tensor<?xf64>
    graphblas.update %other -> %sparse : !v -> !v
    %3 = sparse_tensor.values %sparse : !v to memref<?xf64>
    %4 = tensor.extract %sparse[%i] : !v
    %5 = tensor.extract %dense[%i] : tensor<?xf64>
    func.call @use(%0, %3, %1, %2, %4, %5) : (memref<?xf64>, memref<?xf64>, f64, f64, f64, f64) -> ()
  }
  return
}

// -----

// CHECK-LABEL: @without_graphblas
// CHECK:         tensor.extract
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      call @use
!v = tensor<?xf64, #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>>
func.func private @use(f64, f64)
func.func @without_graphblas(%sparse: !v, %i: index) {
  %one = arith.constant 1 : index
  %nine = arith.constant 9 : index
  scf.for %k = %one to %nine step %one {
    %0 = tensor.extract %sparse[%i] : !v
    %1 = tensor.extract %sparse[%i] : !v
    func.call @use(%0, %1) : (f64, f64) -> ()
  }
  return
}
