func.func @conversions(%t: tensor<?x2xf32>, %e: tensor<2xindex>, %n: tensor<3xi32>, %v: !shape.value_shape) {
  %a = shape.shape_of %t : tensor<?x2xf32> -> tensor<2xindex>
  %b = shape.from_extent_tensor %e : tensor<2xindex>
  %c = shape.to_extent_tensor %b : !shape.shape -> tensor<?xindex>
  %d = shape.value_as_shape %n : tensor<3xi32> -> !shape.shape
  %f = shape.with_shape %t, %d : tensor<?x2xf32>, !shape.shape
  %g = shape.value_of %f : tensor<4x2xf32>
  %h = "shape.debug_print"(%d) : (!shape.shape) -> !shape.shape
  %i = shape.const_shape {note = "kept"} [9, 8] : !shape.shape
  %j = shape.const_size -4 {other}
  %k = shape.meet %d, %i, error = "no" : !shape.shape, !shape.shape -> !shape.shape
  %l = shape.broadcast %d, %e {error = "no"} : !shape.shape, tensor<2xindex> -> !shape.shape
  %m:2 = "shape.split_at"(%l, %j) : (!shape.shape, !shape.size) -> (!shape.shape, !shape.shape)
  return
}

// -----

func.func @regions(%s: tensor<?xindex>, %w: !shape.witness, %x: index, %y: f32) {
  %r:2 = shape.reduce(%s, %x, %y) : tensor<?xindex> -> (index, f32) {
  ^bb0(%i: index, %extent: index, %first: index, %second: f32):
    shape.yield %extent, %second : index, f32
  } {tag}
  shape.assuming %w {
    "test.effect"() : () -> ()
  } {tag}
  return
}
