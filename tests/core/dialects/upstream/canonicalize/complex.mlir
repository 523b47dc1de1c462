!z = complex<f32>
func.func @terms_cancel(%z: !z, %w: !z) -> (!z, !z, !z, !z) {
  %difference = complex.sub %z, %w fastmath<fast> : !z
  %sum = complex.add %z, %w fastmath<fast> : !z
  %0 = complex.add %difference, %w fastmath<fast> : !z
  %1 = complex.add %w, %difference fastmath<fast> : !z
  %2 = complex.sub %sum, %w fastmath<fast> : !z
  %stays = complex.sub %difference, %w fastmath<fast> : !z
  return %0, %1, %2, %stays : !z, !z, !z, !z
}
// -----
!z = complex<f64>
func.func @identities_on_the_right(%z: !z) -> (!z, !z, !z, !z, !z, !z, !z) {
  %zero = complex.constant [-0.0, 0.0] : !z
  %one = complex.constant [1.0, 0.0] : !z
  %slanted = complex.constant [1.0, 1.0] : !z
  %0 = complex.add %z, %zero fastmath<fast> : !z
  %1 = complex.sub %z, %zero fastmath<fast> : !z
  %2 = complex.mul %z, %one fastmath<fast> : !z
  %3 = complex.div %z, %one fastmath<fast> : !z
  %4 = complex.mul %z, %slanted fastmath<fast> : !z
  %5 = complex.div %one, %z fastmath<fast> : !z
  %6 = complex.add %z, %one fastmath<fast> : !z
  return %0, %1, %2, %3, %4, %5, %6 : !z, !z, !z, !z, !z, !z, !z
}
// -----
!z = complex<f32>
func.func @inverses(%z: !z) -> (!z, !z, !z) {
  %power = complex.exp %z fastmath<fast> : !z
  %logarithm = complex.log %z fastmath<fast> : !z
  %0 = complex.log %logarithm fastmath<fast> : !z
  %1 = complex.exp %logarithm fastmath<fast> : !z
  %stays = complex.exp %power fastmath<fast> : !z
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
