// Sparse tensors are mutable, so ops that make or read one are never merged.
// RUN: sinter-opt %s --cse --canonicalize --terse | FileCheck %s

#CSR = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CSC = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CV = #sparse_tensor.encoding<{ dimLevelType = [ "compressed" ], pointerBitWidth = 64, indexBitWidth = 64 }>
!m = tensor<?x?xf64, #CSR>
!c = tensor<?x?xf64, #CSC>
!v = tensor<?xf64, #CV>
!i = tensor<?x?xi64, #CSR>
!b = tensor<?x?xi8, #CSR>

// CHECK-COUNT-2: graphblas.dup
// CHECK-COUNT-2: graphblas.num_vals
// CHECK-COUNT-1: arith.addi
// CHECK-NOT:     arith.addi
func.func @snapshots(%a: !m) -> (!m, !m, index, index) {
  %0 = graphblas.dup %a : !m
  %1 = graphblas.dup %a : !m
  %2 = graphblas.num_vals %0 : !m
  graphblas.update %a -> %0 : !m -> !m
  %3 = graphblas.num_vals %0 : !m
  %4 = arith.addi %2, %3 : index
  %5 = arith.addi %2, %3 : index
  return %0, %1, %4, %5 : !m, !m, index, index
}
