// What the ops for expressions refuse.
// RUN: sinter-opt %s --split-input-file --verify-diagnostics

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%d: tensor<2x3xf64>) {
  // expected-error @+1 {{needs a dense tensor with the shape}}
  %0 = graphblas.from_dense %d : tensor<2x3xf64> to !m
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%x: f64) {
  // expected-error @+1 {{needs 2 sizes}}
  %0 = graphblas.from_dense %x : f64 to !m
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m, %i: index) {
  // expected-error @+1 {{needs an index for each dimension}}
  %0 = graphblas.lookup %a, %i : !m, index to f64
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{two dense tensors or two sparse ones}}
  %0 = graphblas.reshape %a : !m to tensor<?x?xf64>
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{a step that is not 0}}
  %0 = graphblas.slice %a {axis = 0, start = 0, step = 0} : !m to tensor<2x?xf64, #CSR>
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{needs a dense operand}}
  %0 = graphblas.dense_multiply %a, %a : !m, !m to tensor<?x?xf64>
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{needs distinct letters of its operands}}
  %0 = graphblas.einsum %a {subscripts = "ij->k"} : !m to tensor<?xf64>
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{needs a letter for each dimension of operand 1}}
  %0 = graphblas.einsum %a, %a {subscripts = "ij->"} : !m, !m to f64
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{takes 1 numbers}}
  %0 = graphblas.algorithm %a {algorithm = "bfs"} : !m to tensor<?xi64>
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{does not read row by row}}
  %0 = graphblas.by_rows(%a) : (!m) -> !m {
  ^bb0(%rows: !m):
    %1 = graphblas.matrix_multiply %rows, %rows {semiring = "plus_times"} : (!m, !m) to !m
    graphblas.fused_yield %1 : !m
  }
  return
}

// -----

#CSR = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed) }>
!m = tensor<?x?xf64, #CSR>
func.func @refused(%a: !m) {
  // expected-error @+1 {{must have as its arguments}}
  %0 = graphblas.by_rows(%a) : (!m) -> !m {
  ^bb0(%rows: !m):
    %1 = graphblas.union %rows, %a {union_operator = "plus"} : (!m, !m) to !m
    graphblas.fused_yield %1 : !m
  }
  return
}
