// Where math folds, and where it does not.

func.func @domains() -> (f64, f64, f64, f64) {
  %c = arith.constant -2.0 : f64
  %0 = math.sqrt %c : f64
  %1 = math.log1p %c : f64
  %2 = math.acos %c : f64
  %3 = math.exp %c : f64
  return %0, %1, %2, %3 : f64, f64, f64, f64
}

// -----

func.func @narrow_floats() -> (f16, f16, f16) {
  %c = arith.constant 2.5 : f16
  %0 = math.round %c : f16
  %1 = math.roundeven %c : f16
  %2 = math.sin %c : f16
  return %0, %1, %2 : f16, f16, f16
}

// -----

func.func @negative_powers() -> (vector<3xi8>, vector<3xi8>) {
  %p = arith.constant dense<-3> : vector<3xi8>
  %c = arith.constant dense<[-1, 1, 5]> : vector<3xi8>
  %d = arith.constant dense<[-1, 0, 5]> : vector<3xi8>
  %0 = math.ipowi %c, %p : vector<3xi8>
  %1 = math.ipowi %d, %p : vector<3xi8>
  return %0, %1 : vector<3xi8>, vector<3xi8>
}

// -----

func.func @never_folded() -> (f32, f32, f32) {
  %c = arith.constant 2.0 : f32
  %n = arith.constant 2 : i8
  %0 = math.fpowi %c, %n : f32, i8
  %1 = math.clampf %c to [%c, %c] : f32
  %2:2 = math.sincos %c : f32
  return %0, %1, %2#0 : f32, f32, f32
}
