// Beside each rewrite, the case that must stay. test_random_arithmetic.py covers the plain folds.

func.func @offsets_merge_and_keep_shared_flags(%x: i8) -> i8 {
  %c = arith.constant 3 : i8
  %d = arith.constant 20 : i8
  %0 = arith.subi %x, %c overflow<nsw, nuw> : i8
  %r = arith.subi %d, %0 overflow<nsw> : i8
  return %r : i8
}

// -----

func.func @offset_that_drops_flags(%x: i8) -> i8 {
  %c = arith.constant 3 : i8
  %d = arith.constant 20 : i8
  %0 = arith.addi %x, %c overflow<nuw> : i8
  %r = arith.subi %0, %d overflow<nuw> : i8
  return %r : i8
}

// -----

func.func @vector_offsets_stay(%x: vector<2xi32>) -> vector<2xi32> {
  %c = arith.constant dense<3> : vector<2xi32>
  %0 = arith.addi %x, %c : vector<2xi32>
  %r = arith.addi %0, %c : vector<2xi32>
  return %r : vector<2xi32>
}

// -----

func.func @no_zero_of_unknown_extent(%x: tensor<?xi8>) -> tensor<?xi8> {
  %r = arith.subi %x, %x : tensor<?xi8>
  return %r : tensor<?xi8>
}

// -----

func.func @huge_splat_stays_a_splat() -> tensor<1000000x1000000xi8> {
  %c = arith.constant dense<6> : tensor<1000000x1000000xi8>
  %r = arith.muli %c, %c : tensor<1000000x1000000xi8>
  return %r : tensor<1000000x1000000xi8>
}

// -----

func.func @no_lanes() -> tensor<0xi8> {
  %c = arith.constant dense<> : tensor<0xi8>
  %r = arith.addi %c, %c : tensor<0xi8>
  return %r : tensor<0xi8>
}

// -----

func.func @sparse_constants() -> tensor<2x2xi8> {
  %c = arith.constant sparse<[[0, 1], [1, 0]], [5, 7]> : tensor<2x2xi8>
  %d = arith.constant dense<1> : tensor<2x2xi8>
  %r = arith.subi %c, %d : tensor<2x2xi8>
  return %r : tensor<2x2xi8>
}

// -----

func.func @zero_width(%x: i0) -> (i8, i0, i0, i0) {
  %c = arith.constant 0 : i0
  %0 = arith.extui %c : i0 to i8
  %1 = arith.shrsi %x, %c : i0
  %2 = arith.maxui %x, %c : i0
  %3 = arith.minui %x, %c : i0
  return %0, %1, %2, %3 : i8, i0, i0, i0
}

// -----

func.func @quotient_of_product_needs_its_flag(%x: i8, %y: i8) -> (i8, i8) {
  %0 = arith.muli %x, %y overflow<nuw> : i8
  %1 = arith.divui %0, %y : i8
  %2 = arith.divsi %0, %y : i8
  return %1, %2 : i8, i8
}

// -----

func.func @undefined_divisions_stay() -> (i8, i8, i8, i8) {
  %least = arith.constant -128 : i8
  %minus = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %0 = arith.divsi %least, %minus : i8
  %1 = arith.remui %least, %zero : i8
  %2 = arith.floordivsi %least, %minus : i8
  %3 = arith.remsi %least, %minus : i8
  return %0, %1, %2, %3 : i8, i8, i8, i8
}

// -----

func.func @sum_of_negation(%x: i8, %y: i8) -> i8 {
  %c = arith.constant -1 : i8
  %0 = arith.muli %x, %c : i8
  %r = arith.addi %0, %y : i8
  return %r : i8
}

// -----

func.func @complements(%x: i8, %y: i8) -> (i8, i8, i8) {
  %c = arith.constant -1 : i8
  %0 = arith.xori %x, %c : i8
  %1 = arith.andi %0, %x : i8
  %2 = arith.ori %x, %0 : i8
  %3 = arith.andi %0, %y : i8
  return %1, %2, %3 : i8, i8, i8
}

// -----

func.func @signed_product_by_one(%x: i8, %b: i1) -> (i8, i1) {
  %c = arith.constant 1 : i8
  %t = arith.constant true
  %0:2 = arith.mulsi_extended %x, %c : i8
  %1:2 = arith.mulsi_extended %b, %t : i1
  return %0#1, %1#1 : i8, i1
}

// -----

func.func @bitwise_of_like_extensions(%x: i8, %y: i8) -> (i16, i16) {
  %0 = arith.extsi %x : i8 to i16
  %1 = arith.extsi %y : i8 to i16
  %2 = arith.extui %y : i8 to i16
  %3 = arith.ori %0, %1 : i16
  %4 = arith.ori %0, %2 : i16
  return %3, %4 : i16, i16
}

// -----

func.func @high_half(%x: i32) -> (i8, i16) {
  %c = arith.constant 24 : i32
  %0 = arith.shrsi %x, %c exact : i32
  %1 = arith.trunci %0 : i32 to i8
  %2 = arith.trunci %0 : i32 to i16
  return %1, %2 : i8, i16
}

// -----

func.func @high_half_of_lanes(%x: vector<2xi32>) -> vector<2xi8> {
  %c = arith.constant dense<24> : vector<2xi32>
  %0 = arith.shrsi %x, %c : vector<2xi32>
  %r = arith.trunci %0 overflow<nuw> : vector<2xi32> to vector<2xi8>
  return %r : vector<2xi8>
}

// -----

func.func @float_identities(%x: f32) -> (f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %0 = arith.addf %x, %zero : f32
  %1 = arith.subf %x, %zero : f32
  %2 = arith.mulf %x, %zero fastmath<nnan> : f32
  %3 = arith.mulf %x, %zero fastmath<nnan,nsz> : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}

// -----

func.func @extension_that_loses_range(%x: f8E8M0FNU, %y: f8E5M2FNUZ, %z: f8E4M3FN) -> (f8E8M0FNU, f8E5M2FNUZ, f8E4M3FN) {
  %0 = arith.extf %x : f8E8M0FNU to f16
  %1 = arith.truncf %0 : f16 to f8E8M0FNU
  %2 = arith.extf %y : f8E5M2FNUZ to f16
  %3 = arith.truncf %2 : f16 to f8E5M2FNUZ
  %4 = arith.extf %z : f8E4M3FN to f16
  %5 = arith.truncf %4 : f16 to f8E4M3FN
  return %1, %3, %5 : f8E8M0FNU, f8E5M2FNUZ, f8E4M3FN
}

// -----

func.func @only_exact_truncations_fold() -> (f4E2M1FN, f4E2M1FN) {
  %c = arith.constant 1.5 : f32
  %d = arith.constant 1.25 : f32
  %0 = arith.truncf %c : f32 to f4E2M1FN
  %1 = arith.truncf %d upward : f32 to f4E2M1FN
  return %0, %1 : f4E2M1FN, f4E2M1FN
}

// -----

func.func @scaling_stays() -> f32 {
  %c = arith.constant 2.0 : f16
  %r = arith.scaling_extf %c, %c : f16, f16 to f32
  return %r : f32
}

// -----

func.func @comparison_that_rounding_could_change(%x: i32) -> (i1, i1) {
  %near = arith.constant 100.5 : f32
  %far = arith.constant 16777216.0 : f32
  %0 = arith.sitofp %x : i32 to f32
  %1 = arith.cmpf olt, %0, %near : f32
  %2 = arith.cmpf oeq, %0, %far : f32
  return %1, %2 : i1, i1
}

// -----

func.func @select_of_complex_lanes() -> tensor<2xcomplex<f32>> {
  %c = arith.constant dense<[true, false]> : tensor<2xi1>
  %0 = arith.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
  %1 = arith.constant dense<[(3.0, 4.0), (5.0, 6.0)]> : tensor<2xcomplex<f32>>
  %r = arith.select %c, %0, %1 : tensor<2xi1>, tensor<2xcomplex<f32>>
  return %r : tensor<2xcomplex<f32>>
}

// -----

func.func @selects_on_one_condition(%c: i1, %d: i1, %x: f32, %y: f32, %z: f32) -> (f32, f32) {
  %0 = arith.select %c, %x, %y : f32
  %1 = arith.select %c, %z, %0 : f32
  %2 = arith.select %d, %z, %0 : f32
  return %1, %2 : f32, f32
}

// -----

func.func @select_on_negation(%c: i1, %lanes: vector<2xi1>, %x: vector<2xi32>, %y: vector<2xi32>) -> (vector<2xi32>, vector<2xi32>) {
  %t = arith.constant true
  %all = arith.constant dense<true> : vector<2xi1>
  %0 = arith.xori %c, %t : i1
  %1 = arith.xori %lanes, %all : vector<2xi1>
  %2 = arith.select %0, %x, %y : vector<2xi32>
  %3 = arith.select %1, %x, %y : vector<2xi1>, vector<2xi32>
  return %2, %3 : vector<2xi32>, vector<2xi32>
}

// -----

func.func @round_trip_needs_contraction_twice(%x: f32) -> (f32, f32) {
  %0 = arith.truncf %x fastmath<contract> : f32 to f16
  %1 = arith.extf %0 fastmath<contract> : f16 to f32
  %2 = arith.extf %0 : f16 to f32
  return %1, %2 : f32, f32
}

// -----

func.func @equality_of_extensions(%x: i8, %y: i8) -> (i1, i1) {
  %0 = arith.extui %x : i8 to i16
  %1 = arith.extui %y : i8 to i16
  %2 = arith.cmpi ne, %0, %1 : i16
  %3 = arith.cmpi slt, %0, %1 : i16
  return %2, %3 : i1, i1
}

// -----

func.func @bound_below_every_integer(%x: i8) -> (i1, i1) {
  %low = arith.constant -128.5 : f32
  %least = arith.constant -128.0 : f32
  %0 = arith.sitofp %x : i8 to f32
  %1 = arith.cmpf ogt, %0, %low : f32
  %2 = arith.cmpf ogt, %0, %least : f32
  return %1, %2 : i1, i1
}

// -----

func.func @select_by_equality(%x: i8, %y: i8) -> (i8, i8, i8) {
  %0 = arith.cmpi eq, %y, %x : i8
  %1 = arith.cmpi ne, %x, %y : i8
  %2 = arith.cmpi ult, %x, %y : i8
  %3 = arith.select %0, %x, %y : i8
  %4 = arith.select %1, %x, %y : i8
  %5 = arith.select %2, %x, %y : i8
  return %3, %4, %5 : i8, i8, i8
}

// -----

func.func @select_of_truth_values(%c: i1) -> (i1, i1, i1) {
  %t = arith.constant true
  %f = arith.constant false
  %0 = arith.select %c, %t, %f : i1
  %1 = arith.select %c, %f, %t : i1
  %2 = arith.select %c, %t, %c : i1
  return %0, %1, %2 : i1, i1, i1
}

// -----

func.func @only_the_last_lane_is_checked() -> (vector<2xi32>, vector<2xi32>) {
  %c = arith.constant dense<9> : vector<2xi32>
  %first = arith.constant dense<[0, 2]> : vector<2xi32>
  %last = arith.constant dense<[2, 0]> : vector<2xi32>
  %0 = arith.floordivsi %c, %first : vector<2xi32>
  %1 = arith.floordivsi %c, %last : vector<2xi32>
  return %0, %1 : vector<2xi32>, vector<2xi32>
}

// -----

func.func @unused_poison() {
  %0 = ub.poison : i8
  ub.unreachable
}
