func.func private @declared(i32 {a.b}, f32) -> (i32 {a.c = 1 : i8}) attributes {no_inline, z.z}
func.func nested @"odd name"(%unused: i1 loc("there")) -> ((i1) -> i1)
func.func public @empty_dictionaries(%x: i32 {}) -> (i32 {}) { return %x : i32 }
func.func @calls(%x: i32 {a.b}, %y: f32) -> (i32, i32 {a.c}) {
  %f = constant {a.b} @declared : (i32, f32) -> i32
  %g = func.constant @declared : (i32, f32) -> i32
  %0 = call_indirect %f(%x, %y) {arg_attrs = [{}, {a.b}]} : (i32, f32) -> i32
  %1 = call @declared(%x, %y) {no_inline, res_attrs = [{a.b}]} : (i32, f32) -> i32
  return {a.b} %0, %1 : i32, i32
}
// -----
func.func @branches(%x: i8, %c: i1, %wide: i64) {
  cf.assert %c, "say \"why\"" {a.b}
  cf.cond_br %c weights([3, 1]), ^loop(%x : i8), ^plain {a.b}
^loop(%y: i8):
  cf.switch %y : i8, [default: ^loop(%x : i8), -1: ^plain, 5: ^loop(%y : i8), 200: ^two(%x, %c : i8, i1)] {a.b}
^plain:
  cf.switch %c : i1, [default: ^end, 1: ^plain]
^two(%a: i8, %b: i1):
  cf.switch %wide : i64, [default: ^end]
^end:
  cf.br ^end {a.b}
}
// -----
func.func @loops(%x: i32, %n: index, %c: i1, %f: f32) {
  scf.for %i = %n to %n step %n {}
  scf.for %i = %x to %x step %x : i32 {} {a.b}
  scf.for %i = %n to %n step %n iter_args() -> () {}
  %0:2 = scf.for unsigned %i = %x to %x step %x iter_args(%a = %f, %b = %c) -> (f32, i1) : i32 {
    scf.yield {a.b} %a, %b : f32, i1
  }
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {} {a.b}
  %1:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f, %x) -> (f32, i32) {
    scf.reduce(%f, %x : f32, i32) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a {a.b} : f32
    }, {
    ^bb0(%a: i32, %b: i32):
      scf.reduce.return %b : i32
    } {a.b}
  }
  %2 = scf.while (%a = %x, %b = %c) : (i32, i1) -> f32 {
    scf.condition(%b) {a.b} %f : f32
  } do {
  ^bb0(%g: f32):
    scf.yield %x, %c : i32, i1
  } attributes {a.b}
  scf.while : () -> () { scf.condition(%c) } do { scf.yield }
  return
}
// -----
func.func @choices(%x: i32, %n: index, %c: i1) {
  scf.if %c {}
  scf.if %c {} else {} {a.b}
  %0 = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %x : i32 }
  scf.index_switch %n default {}
  scf.index_switch %n case 0 { scf.yield } default { scf.yield {a.b} }
  %1:2 = scf.index_switch %n {a.b} -> i32, i1
  case -4 { scf.yield %x, %c : i32, i1 }
  case 9 { scf.yield %x, %c : i32, i1 }
  default { scf.yield %x, %c : i32, i1 }
  scf.execute_region no_inline { scf.yield } {a.b}
  %2:2 = scf.execute_region -> (i32, i1) {
    cf.br ^next(%x : i32)
  ^next(%y: i32):
    scf.yield %y, %c : i32, i1
  }
  return
}
