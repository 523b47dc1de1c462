// RUN: sinter-opt %s --run=main | FileCheck %s --match-full-lines
// RUN: sinter-opt %s --graphblas-structuralize --graphblas-optimize --graphblas-fuse --run=main > %t
// RUN: FileCheck %s --match-full-lines < %t

#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64}>
#CSC = #sparse_tensor.encoding<{map = (i, j) -> (j : dense, i : compressed), posWidth = 64, crdWidth = 64}>
#CV = #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>
!Rows = tensor<?x?xf64, #CSR>
!Columns = tensor<?x?xf64, #CSC>
!Vector = tensor<?xf64, #CV>
!Pointer = !llvm.ptr<i8>
!Offsets = memref<?xi64, strided<[?], offset: ?>>
!Weights = memref<?xf64, strided<[?], offset: ?>>

func.func private @matrix_csc_f64_p64i64_to_ptr8(!Columns) -> !Pointer
func.func private @ptr8_to_matrix_csc_f64_p64i64(!Pointer) -> !Columns
func.func private @resize_pointers(!Pointer, index, index)
func.func private @resize_index(!Pointer, index, index)
func.func private @resize_values(!Pointer, index)
func.func private @resize_dim(!Pointer, index, index)
func.func private @dup_tensor(!Pointer) -> !Pointer
func.func private @create_choose_uniform_context(i64) -> !Pointer
func.func private @random_double(!Pointer) -> f64
func.func private @choose_weighted(!Pointer, i64, i64, !Offsets, !Weights)

// A matrix built by hand. A copy taken on the way keeps what it had.
func.func @build() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1 : i64
  %value = arith.constant 1.5 : f64
  %matrix = sparse_tensor.init [%c2, %c1] : !Columns
  %pointer = call @matrix_csc_f64_p64i64_to_ptr8(%matrix) : (!Columns) -> !Pointer
  %snapshot = call @dup_tensor(%pointer) : (!Pointer) -> !Pointer
  call @resize_dim(%pointer, %c0, %c2) : (!Pointer, index, index) -> ()
  call @resize_pointers(%pointer, %c1, %c3) : (!Pointer, index, index) -> ()
  call @resize_index(%pointer, %c1, %c1) : (!Pointer, index, index) -> ()
  call @resize_values(%pointer, %c1) : (!Pointer, index) -> ()
  %pointers = sparse_tensor.pointers %matrix, %c1 : !Columns to memref<?xi64>
  %values = sparse_tensor.values %matrix : !Columns to memref<?xf64>
  memref.store %one, %pointers[%c2] : memref<?xi64>
  memref.store %value, %values[%c0] : memref<?xf64>
  // CHECK:      [
  // CHECK-NEXT:   [_, 1.5],
  // CHECK-NEXT:   [_, _]
  // CHECK-NEXT: ]
  graphblas.print_tensor %matrix {level = 0} : !Columns
  // CHECK-NEXT: rev=(1, 0)
  // CHECK-NEXT: shape=(2, 1)
  // CHECK-NEXT: pointers=(0, 0)
  // CHECK-NEXT: indices=()
  // CHECK-NEXT: values=()
  %before = call @ptr8_to_matrix_csc_f64_p64i64(%snapshot) : (!Pointer) -> !Columns
  graphblas.print_tensor %before {level = 5} : !Columns

  // A view follows an in-place apply, and a transpose does not follow the view.
  // CHECK-NEXT: -1.5 values=(1.5)
  %transpose = graphblas.transpose %matrix : !Columns to !Rows
  graphblas.apply %matrix {apply_operator = "ainv", in_place = true} : (!Columns) to !Columns
  %seen = memref.load %values[%c0] : memref<?xf64>
  %kept = graphblas.reduce_to_scalar %transpose {aggregator = "plus"} : !Rows to f64
  graphblas.print %seen, %kept {strings = ["", " values=(", ")"]} : f64, f64
  return
}

// Memory follows entries, not extents.
func.func @huge() {
  %literal = arith.constant sparse<[[5, 3000000000], [3000000000, 5]], [2.0, 0.0]> : tensor<3000000001x3000000001xf64>
  %matrix = sparse_tensor.convert %literal : tensor<3000000001x3000000001xf64> to !Rows
  %transpose = graphblas.transpose %matrix : !Rows to !Rows
  %sum = graphblas.union %matrix, %transpose {union_operator = "plus"} : (!Rows, !Rows) to !Rows
  %square = graphblas.matrix_multiply %sum, %sum {semiring = "plus_times"} : (!Rows, !Rows) to !Rows
  %diagonal = graphblas.diag %square : !Rows to !Vector
  %positions, %values = graphblas.to_coo %diagonal : !Vector to tensor<?x?xindex>, tensor<?xf64>
  // CHECK-NEXT: [
  // CHECK-NEXT:   [5],
  // CHECK-NEXT:   [3000000000]
  // CHECK-NEXT: ] [4, 4]
  graphblas.print %positions, %values {strings = []} : tensor<?x?xindex>, tensor<?xf64>
  return
}

func.func @choose_last(%context: i64, %count: i64, %length: i64, %offsets: !Offsets, %weights: !Weights) {
  %c0 = arith.constant 0 : index
  %last = arith.subi %length, %count : i64
  memref.store %last, %offsets[%c0] : !Offsets
  return
}

func.func @random() {
  %seed = arith.constant 123456789 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %generator = call @create_choose_uniform_context(%seed) : (i64) -> !Pointer
  %first = call @random_double(%generator) : (!Pointer) -> f64
  %second = call @random_double(%generator) : (!Pointer) -> f64
  // CHECK-NEXT: 0.348872 0.266886
  graphblas.print %first, %second {strings = []} : f64, f64
  %literal = arith.constant sparse<[[0, 0], [0, 1], [0, 2], [1, 1]], [1.0e-9, 0.0, 1.0e9, 0.0]> : tensor<2x3xf64>
  %matrix = sparse_tensor.convert %literal : tensor<2x3xf64> to !Rows
  // However lopsided the weights, both positive ones are found.
  // CHECK-NEXT: indices=(0, 2, 1)
  %weighted = graphblas.matrix_select_random %matrix, %two, %generator {choose_n = @choose_weighted}
      : (!Rows, i64, !Pointer) to !Rows
  graphblas.print_tensor %weighted {level = 2} : !Rows
  // CHECK:      indices=(2, 1)
  %own = graphblas.matrix_select_random %matrix, %one, %one {choose_n = @choose_last} : (!Rows, i64, i64) to !Rows
  graphblas.print_tensor %own {level = 2} : !Rows
  return
}

// Regions that look up a dense tensor, and that loop.
func.func @regions() {
  %scales = arith.constant dense<[10.0, 20.0, 30.0]> : tensor<3xf64>
  %literal = arith.constant dense<[2.0, 0.0, 3.0]> : tensor<3xf64>
  %vector = sparse_tensor.convert %literal : tensor<3xf64> to !Vector
  %scaled = graphblas.apply_generic %vector : !Vector to !Vector {
  ^bb0(%value: f64, %row: index, %column: index):
    %scale = tensor.extract %scales[%row] : tensor<3xf64>
    %product = arith.mulf %value, %scale : f64
    graphblas.yield transform_out %product : f64
  }
  %powers = graphblas.apply_generic %scaled : !Vector to !Vector {
  ^bb0(%value: f64, %row: index, %column: index):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %power = scf.for %i = %c0 to %column step %c1 iter_args(%partial = %value) -> f64 {
      %next = arith.mulf %partial, %value : f64
      scf.yield %next : f64
    }
    graphblas.yield transform_out %power : f64
  }
  // CHECK:      [20, _, 729000]
  graphblas.print %powers {strings = []} : !Vector
  return
}

func.func @main() {
  call @build() : () -> ()
  call @huge() : () -> ()
  call @random() : () -> ()
  call @regions() : () -> ()
  return
}
