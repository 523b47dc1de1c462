// Every op prints as it was written, and reads back from both its custom and its generic form.
// RUN: sinter-opt %s | sinter-opt --terse | FileCheck %s -DM='tensor<?x?xf64, #CSR64>' -DV='tensor<?xf64, #CV64>'
// RUN: sinter-opt %s --mlir-print-op-generic | sinter-opt --terse > %t
// RUN: sinter-opt %s --terse | diff - %t
// RUN: sinter-opt %s --syntax=current | sinter-opt --syntax=2022 --terse | diff - %t

#CSR = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CSC = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 64, indexBitWidth = 64 }>
#CV = #sparse_tensor.encoding<{ dimLevelType = [ "compressed" ], pointerBitWidth = 64, indexBitWidth = 64 }>
!m = tensor<?x?xf64, #CSR>
!c = tensor<?x?xf64, #CSC>
!v = tensor<?xf64, #CV>
!i = tensor<?x?xi64, #CSR>
!b = tensor<?x?xi8, #CSR>

// CHECK-LABEL: func @named
func.func @named(%m: !m, %v: !v, %x: f64, %n: index, %k: i64) {
  // CHECK-NEXT: graphblas.size %arg1 : [[V]]
  graphblas.size %v : !v
  // CHECK-NEXT: graphblas.num_rows %arg0 : [[M]]
  graphblas.num_rows %m : !m
  // CHECK-NEXT: graphblas.num_cols %arg0 : [[M]]
  graphblas.num_cols %m : !m
  // CHECK-NEXT: graphblas.num_vals %arg0 {note = "kept"} : [[M]]
  graphblas.num_vals %m { note = "kept" } : !m
  // CHECK-NEXT: graphblas.dup %arg1 : [[V]]
  graphblas.dup %v : !v
  // CHECK-NEXT: graphblas.convert_layout %arg0 : [[M]] to tensor<?x?xf64, #CSC64>
  graphblas.convert_layout %m : !m to !c
  // CHECK-NEXT: graphblas.cast %arg0 : [[M]] to tensor<?x?xi8, #CSR64>
  graphblas.cast %m : !m to !b
  // CHECK-NEXT: graphblas.transpose %arg0 : [[M]] to [[M]]
  graphblas.transpose %m : !m to !m
  // CHECK-NEXT: graphblas.diag %arg1 : [[V]] to [[M]]
  graphblas.diag %v : !v to !m
  // CHECK-NEXT: graphblas.select %arg0, %arg2 {selector = "ge"} : [[M]], f64 to [[M]]
  graphblas.select %m, %x {selector = "ge"} : !m, f64 to !m
  // CHECK-NEXT: graphblas.select_mask %arg1, %arg1 {mask_complement = false} : [[V]], [[V]] to [[V]]
  graphblas.select_mask %v, %v {mask_complement = false} : !v, !v to !v
  // CHECK-NEXT: graphblas.apply %arg2, %arg1 {apply_operator = "minus", in_place = true} : (f64, [[V]]) to [[V]]
  graphblas.apply %x, %v {in_place = true, apply_operator = "minus"} : (f64, !v) to !v
  // CHECK-NEXT: graphblas.reduce_to_vector %arg0, %arg1 {aggregator = "max", axis = 1 : i64} : [[M]], [[V]] to [[V]]
  graphblas.reduce_to_vector %m, %v {axis = 1, aggregator = "max"} : !m, !v to !v
  // CHECK-NEXT: graphblas.reduce_to_scalar %arg1 {aggregator = "argmin"} : [[V]] to i64
  graphblas.reduce_to_scalar %v {aggregator = "argmin"} : !v to i64
  // CHECK-NEXT: graphblas.matrix_multiply %arg0, %arg1 {semiring = "min_plus"} : ([[M]], [[V]]) to [[V]]
  graphblas.matrix_multiply %m, %v {semiring = "min_plus"} : (!m, !v, ) to !v
  // CHECK-NEXT: graphblas.union %arg1, %arg1, %arg1 {union_operator = "min"} : ([[V]], [[V]], [[V]]) to [[V]]
  graphblas.union %v, %v, %v {union_operator = "min"} : (!v, !v, !v) to !v
  // CHECK-NEXT: graphblas.intersect %arg1, %arg1 {intersect_operator = "hypot"} : ([[V]], [[V]]) to [[V]]
  graphblas.intersect %v, %v {intersect_operator = "hypot"} : (!v, !v) to !v
  // CHECK-NEXT: graphblas.update %arg1 -> %arg1(%arg1) {replace = true} : [[V]] -> [[V]]([[V]])
  graphblas.update %v -> %v(%v) {replace = true} : !v -> !v(!v)
  // CHECK-NEXT: graphblas.uniform_complement %arg1, %arg2 : [[V]], f64 to [[V]]
  graphblas.uniform_complement %v, %x : !v, f64 to !v
  // CHECK-NEXT: graphblas.equal %arg1, %arg1 : [[V]], [[V]]
  graphblas.equal %v, %v : !v, !v
  // CHECK-NEXT: graphblas.matrix_select_random %arg0, %arg4, %arg4 {choose_n = @choose_first} : ([[M]], i64, i64) to [[M]]
  graphblas.matrix_select_random %m, %k, %k {choose_n = @choose_first} : (!m, i64, i64) to !m
  // CHECK-NEXT: %[[COO:.*]]:2 = graphblas.to_coo %arg0 : [[M]] to tensor<?x?xindex>, tensor<?xf64>
  %at, %values = graphblas.to_coo %m : !m to tensor<?x?xindex>, tensor<?xf64>
  // CHECK-NEXT: graphblas.from_coo %[[COO]]#0, %[[COO]]#1[%arg3, %arg3] : tensor<?x?xindex>, tensor<?xf64> to [[M]]
  graphblas.from_coo %at, %values [%n, %n] : tensor<?x?xindex>, tensor<?xf64> to !m
  // CHECK-NEXT: graphblas.print %arg2, %arg1 {strings = ["x="]} : f64, [[V]]
  graphblas.print %x, %v {strings = ["x="]} : f64, !v
  // CHECK-NEXT: graphblas.print {strings = ["alone"]}{{$}}
  graphblas.print {strings = ["alone"]}
  // CHECK-NEXT: graphblas.print_tensor %arg0 {level = 3 : i64} : [[M]]
  graphblas.print_tensor %m {level = 3} : !m
  // CHECK-NEXT: graphblas.comment {comment = "hello"}
  graphblas.comment {comment = "hello"}
  // CHECK-NEXT: graphblas.top_k %arg0, %arg3 : [[M]], index to [[M]]
  graphblas.top_k %m, %n : !m, index to !m
  return
}

// CHECK-LABEL: func @generic
// CHECK-NEXT:    graphblas.update_generic %arg1 -> %arg1 : [[V]] -> [[V]] {
// CHECK-NEXT:    ^bb0(%[[OLD:.*]]: f64, %{{.*}}: f64):
// CHECK-NEXT:      graphblas.yield accumulate %[[OLD]] : f64
// CHECK-NEXT:    }
// CHECK-NEXT:    %[[R:.*]] = graphblas.fused -> f64 {
// CHECK-NEXT:      %[[S:.*]] = graphblas.select %arg0 {selector = "triu"} : [[M]] to [[M]]
// CHECK-NEXT:      %[[T:.*]] = graphblas.reduce_to_scalar_generic %[[S]] : [[M]] to f64 {
// CHECK-NEXT:      ^bb0(%{{.*}}: f64, %[[NEXT:.*]]: f64):
// CHECK-NEXT:        graphblas.yield agg %[[NEXT]] : f64
// CHECK-NEXT:      }, {
// CHECK-NEXT:        graphblas.yield agg_identity %arg2 : f64
// CHECK-NEXT:      }
// CHECK-NEXT:      graphblas.fused_yield %[[T]] : f64
// CHECK-NEXT:    }
// CHECK-NEXT:    return %[[R]]
func.func @generic(%m: !m, %v: !v, %x: f64) -> f64 {
  graphblas.update_generic %v -> %v : !v -> !v {
  ^bb0(%old: f64, %new: f64):
    graphblas.yield accumulate %old : f64
  }
  %r = graphblas.fused -> f64 {
    %s = graphblas.select %m {selector = "triu"} : !m to !m
    %t = graphblas.reduce_to_scalar_generic %s : !m to f64 {
    ^bb0(%total: f64, %next: f64):
      graphblas.yield agg %next : f64
    }, {
    ^bb0:
      graphblas.yield agg_identity %x : f64
    }
    graphblas.fused_yield %t : f64
  }
  return %r : f64
}
