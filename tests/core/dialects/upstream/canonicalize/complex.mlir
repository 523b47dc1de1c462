!z = complex<f32>
func.func @terms_cancel(%z: !z, %w: !z) -> (!z, !z, !z, !z) {
  %difference = complex.sub %z, %w : !z
  %sum = complex.add %z, %w : !z
  %0 = complex.add %difference, %w : !z
  %1 = complex.add %w, %difference : !z
  %2 = complex.sub %sum, %w : !z
  %stays = complex.sub %difference, %w : !z
  return %0, %1, %2, %stays : !z, !z, !z, !z
}
// -----
!z = complex<f64>
func.func @identities_on_the_right(%z: !z) -> (!z, !z, !z, !z, !z, !z, !z) {
  %zero = complex.constant [-0.0, 0.0] : !z
  %one = complex.constant [1.0, 0.0] : !z
  %slanted = complex.constant [1.0, 1.0] : !z
  %0 = complex.add %z, %zero : !z
  %1 = complex.sub %z, %zero : !z
  %2 = complex.mul %z, %one : !z
  %3 = complex.div %z, %one : !z
  %4 = complex.mul %z, %slanted : !z
  %5 = complex.div %one, %z : !z
  %6 = complex.add %z, %one : !z
  return %0, %1, %2, %3, %4, %5, %6 : !z, !z, !z, !z, !z, !z, !z
}
// -----
!z = complex<f32>
func.func @inverses(%z: !z) -> (!z, !z, !z) {
  %power = complex.exp %z : !z
  %logarithm = complex.log %z : !z
  %0 = complex.log %power : !z
  %1 = complex.exp %logarithm : !z
  %stays = complex.exp %power : !z
  return %0, %1, %stays : !z, !z, !z
}
// -----
!z = complex<f32>
func.func @parts_of_a_negation(%x: f32, %y: f32, %z: !z) -> (f32, f32, f32) {
  %made = complex.create %x, %y : !z
  %negated = complex.neg %made : !z
  %unknown = complex.neg %z : !z
  %0 = complex.re %negated : !z
  %1 = complex.im %negated : !z
  %stays = complex.re %unknown : !z
  return %0, %1, %stays : f32, f32, f32
}
