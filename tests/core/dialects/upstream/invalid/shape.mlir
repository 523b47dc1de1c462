func.func @reduce_arguments(%s: !shape.shape, %x: index) {
  %r = shape.reduce(%s, %x) : !shape.shape -> index {
  ^bb0(%i: index, %extent: !shape.size):
    shape.yield %i : index
  }
  return
}

// -----

func.func @yield_type(%s: tensor<?xindex>, %x: f32) {
  %r = shape.reduce(%s, %x) : tensor<?xindex> -> f32 {
  ^bb0(%i: index, %extent: index, %sum: f32):
    shape.yield %i : index
  }
  return
}

// -----

func.func @error_is_lost(%s: !shape.shape, %i: index) {
  %e = shape.get_extent %s, %i : !shape.shape, index -> index
  return
}

// -----

func.func @mixed_extreme(%s: !shape.shape, %n: !shape.size) {
  %m = shape.max %s, %n : !shape.shape, !shape.size -> !shape.shape
  return
}

// -----

func.func @lengths(%a: tensor<2xindex>, %b: tensor<5xindex>) {
  %m = shape.meet %a, %b : tensor<2xindex>, tensor<5xindex> -> tensor<?xindex>
  return
}

// -----

func.func @assuming_results(%w: !shape.witness, %x: f32) {
  %r = shape.assuming %w -> (index) {
    shape.assuming_yield %x : f32
  }
  return
}

// -----

func.func @unknown_length() {
  %s = shape.const_shape [1] : tensor<?xindex>
  return
}
