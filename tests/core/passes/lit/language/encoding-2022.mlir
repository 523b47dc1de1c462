// RUN: sinter-opt %s | FileCheck %s --match-full-lines
// RUN: sinter-opt %s | sinter-opt | FileCheck %s --match-full-lines
// RUN: sinter-opt %s --terse | FileCheck %s --match-full-lines --check-prefix=TERSE
// RUN: sinter-opt %s --syntax=current | FileCheck %s --match-full-lines --check-prefix=CURRENT

!pointer = type !llvm.ptr<!llvm.ptr<i8>>
#vector = #sparse_tensor.encoding<{dimLevelType = ["compressed"], indexBitWidth = 64, pointerBitWidth = 64}>
#vector_today = #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>
#columns = #sparse_tensor.encoding<{dimLevelType = ["dense", "compressed"], dimOrdering = affine_map<(i, j) -> (j, i)>,
                                    pointerBitWidth = 64, indexBitWidth = 64}>
#unordered = #sparse_tensor.encoding<{dimLevelType = ["dense", "compressed"]}>

// TERSE:      #CSC64 = #sparse_tensor.encoding<{
// TERSE-NEXT:     dimLevelType = [ "dense", "compressed" ],
// TERSE-NEXT:     dimOrdering = affine_map<(d0, d1) -> (d1, d0)>,
// TERSE:      #CV64 = #sparse_tensor.encoding<{
// TERSE-NEXT:     dimLevelType = [ "compressed" ],
// TERSE-NEXT:     pointerBitWidth = 64,
// TERSE-NEXT:     indexBitWidth = 64
// TERSE-NEXT: }>
// TERSE:      func private @columns(tensor<?x?xf64, #CSC64>)

// CURRENT:      #sparse = #sparse_tensor.encoding<{ map = (d0, d1) -> (d1 : dense, d0 : compressed), posWidth = 64, crdWidth = 64 }>
// CURRENT-NEXT: #sparse1 = #sparse_tensor.encoding<{ map = (d0, d1) -> (d0 : dense, d1 : compressed) }>

// CHECK: func private @columns(tensor<?x?xf64, #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(d0, d1) -> (d1, d0)>, pointerBitWidth = 64, indexBitWidth = 64 }>>)
func private @columns(tensor<?x?xf64, #columns>)

// CHECK: func private @unordered(tensor<?x?xf64, #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], pointerBitWidth = 0, indexBitWidth = 0 }>>, !llvm.ptr<ptr<i8>>)
func private @unordered(tensor<?x?xf64, #unordered>, !pointer)

// Both spellings give one type.
// TERSE:      func @storage(%arg0: index, %arg1: tensor<?xf64>) -> tensor<?xf64, #CV64> {
// TERSE-NEXT:   %0 = sparse_tensor.init[%arg0] : tensor<?xf64, #CV64>
// TERSE-NEXT:   %1 = sparse_tensor.pointers %0, %arg0 : tensor<?xf64, #CV64> to memref<?xi64>
// TERSE-NEXT:   %2 = sparse_tensor.indices %0, %arg0 : tensor<?xf64, #CV64> to memref<?xi64>
// TERSE-NEXT:   %{{.*}} = tensor.expand_shape %arg1 {{\[}}[0, 1]] : tensor<?xf64> into tensor<?x1xf64>
// TERSE-NEXT:   sparse_tensor.release %0 : tensor<?xf64, #CV64>
func @storage(%n: index, %dense: tensor<?xf64>) -> tensor<?xf64, #vector_today> {
  %0 = sparse_tensor.init [%n] : tensor<?xf64, #vector>
  %1 = sparse_tensor.pointers %0, %n : tensor<?xf64, #vector> to memref<?xi64>
  %2 = sparse_tensor.indices %0, %n : tensor<?xf64, #vector> to memref<?xi64>
  %3 = tensor.expand_shape %dense [[0, 1]] : tensor<?xf64> into tensor<?x1xf64>
  sparse_tensor.release %0 : tensor<?xf64, #vector>
  return %0 : tensor<?xf64, #vector>
}
