// RUN: sinter-opt %s --shape-check --split-input-file --verify-diagnostics

func.func @certain(%x: tensor<?x3xf32>, %unknown: !shape.shape, %n: index) {
  %of_x = shape.shape_of %x : tensor<?x3xf32> -> !shape.shape
  %five = shape.const_shape [5] : !shape.shape
  // expected-error@+1 {{shapes [?, 3] and [5] cannot broadcast}}
  %a = shape.broadcast %of_x, %unknown, %five : !shape.shape, !shape.shape, !shape.shape -> !shape.shape
  %joined = shape.concat %five, %of_x : !shape.shape, !shape.shape -> !shape.shape
  %minus_four = arith.constant -4 : index
  // expected-error@+1 {{position -4 is outside shape [5, ?, 3]}}
  %b:2 = "shape.split_at"(%joined, %minus_four) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %two = arith.constant 2 : index
  %c:2 = "shape.split_at"(%joined, %two) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  // expected-error@+1 {{shapes [3] and [5] cannot broadcast}}
  %d = shape.cstr_broadcastable %c#1, %five : !shape.shape, !shape.shape
  %listed = shape.from_extents %n, %two : index, index
  // expected-error@+1 {{shapes [?, 2] and [?, 3] are not equal}}
  %e = shape.cstr_eq %listed, %of_x : !shape.shape, !shape.shape
  %false = arith.constant false
  // expected-error@+1 {{the condition of "must hold" is false}}
  %f = shape.cstr_require %false, "must hold"
  return
}

// -----

// Each of these holds for some extents, so nothing is reported.
func.func @possible(%x: tensor<?x1xf32>, %y: tensor<*xf32>, %condition: i1) {
  %of_x = shape.shape_of %x : tensor<?x1xf32> -> !shape.shape
  %of_y = shape.shape_of %y : tensor<*xf32> -> !shape.shape
  %other = shape.const_shape [4, 7] : !shape.shape
  %column = shape.const_shape [4, 1] : !shape.shape
  %a = shape.broadcast %of_x, %other : !shape.shape, !shape.shape -> !shape.shape
  %b = shape.cstr_eq %of_x, %column, %of_y : !shape.shape, !shape.shape, !shape.shape
  %nine = arith.constant 9 : index
  %c:2 = "shape.split_at"(%of_y, %nine) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %d = shape.cstr_require %condition, "may hold"
  return
}
