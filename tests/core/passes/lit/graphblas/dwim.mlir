// RUN: sinter-opt %s --graphblas-structuralize --graphblas-dwim --terse | FileCheck %s

#CSR = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CSC = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CV = #sparse_tensor.encoding<{ dimLevelType = [ "compressed" ], pointerBitWidth = 64, indexBitWidth = 64 }>
!m = tensor<?x?xf64, #CSR>
!c = tensor<?x?xf64, #CSC>
!v = tensor<?xf64, #CV>
!i = tensor<?x?xi64, #CSR>
!b = tensor<?x?xi8, #CSR>

// CHECK-LABEL: func @converted
// CHECK:         %[[A:.*]] = graphblas.convert_layout %arg1 : tensor<?x?xf64, #CSC64> to tensor<?x?xf64, #CSR64>
// CHECK-NEXT:    %[[B:.*]] = graphblas.convert_layout %arg0 : tensor<?x?xf64, #CSR64> to tensor<?x?xf64, #CSC64>
// CHECK-NEXT:    %[[MASK:.*]] = graphblas.convert_layout %arg1
// CHECK-NEXT:    %[[P:.*]] = graphblas.matrix_multiply_generic %[[A]], %[[B]], %[[MASK]]
// CHECK:         %[[C:.*]] = graphblas.convert_layout %[[P]]
// CHECK-NEXT:    %[[T:.*]] = graphblas.transpose %[[C]]
// CHECK-NEXT:    %[[D:.*]] = graphblas.convert_layout %[[T]]
// CHECK-NEXT:    graphblas.reduce_to_vector_generic %[[D]]
func.func @converted(%rows: !m, %columns: !c) -> !v {
  %0 = graphblas.matrix_multiply %columns, %rows, %columns {semiring = "plus_times"} : (!c, !m, !c) to !m
  %1 = graphblas.transpose %0 : !m to !m
  %2 = graphblas.reduce_to_vector %1 {aggregator = "plus", axis = 0} : !m to !v
  return %2 : !v
}

// CHECK-LABEL: func @already_right
// CHECK-NOT:     convert_layout
func.func @already_right(%rows: !m, %columns: !c) -> !v {
  %0 = graphblas.matrix_multiply %rows, %columns, %rows {semiring = "plus_times"} : (!m, !c, !m) to !m
  %1 = graphblas.transpose %0 : !m to !c
  %2 = graphblas.reduce_to_vector %1 {aggregator = "plus", axis = 0} : !c to !v
  %3 = graphblas.matrix_multiply %2, %columns, %2 {semiring = "plus_times"} : (!v, !c, !v) to !v
  return %3 : !v
}
