func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}
func.func private @unused() { return }
func.func private @named_elsewhere() { return }
func.func private @declared()
func.func @only_unused_private_bodies_go(%x: i32) -> i32 attributes {a.b = [{c = @named_elsewhere}]} {
  %0 = call @square(%x) : (i32) -> i32
  %f = constant @square : (i32) -> i32
  %1 = call_indirect %f(%0) : (i32) -> i32
  call @named_elsewhere() : () -> ()
  return %1 : i32
}
// -----
func.func private @effect()
func.func private @refuses() attributes {no_inline} { return }
func.func private @unknown_op() {
  "t.op"() : () -> ()
  return
}
func.func private @plain(%x: i32) -> i64 {
  call @effect() : () -> ()
  %0 = builtin.unrealized_conversion_cast %x : i32 to i64
  return %0 : i64
}
func.func @calls_that_stay(%x: i32) -> (i64, i64) {
  call @refuses() : () -> ()
  call @unknown_op() : () -> ()
  %0 = call @plain(%x) {no_inline} : (i32) -> i64
  "t.two_regions"() ({
    %2 = func.call @plain(%x) : (i32) -> i64
    "t.end"() : () -> ()
  }, {}) : () -> ()
  %1 = call @plain(%x) : (i32) -> i64
  return %0, %1 : i64, i64
}
// -----
func.func private @effect(i32)
func.func private @branches(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^early, ^late
^early:
  return %x : i32
^late:
  call @effect(%x) : (i32) -> ()
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}
func.func @many_blocks_go_only_where_they_fit(%c: i1, %d: i1, %x: i32) -> i32 {
  %0 = call @branches(%c, %x) : (i1, i32) -> i32
  scf.if %d {
    %1 = func.call @branches(%c, %0) : (i1, i32) -> i32
  }
  %2 = scf.execute_region -> i32 no_inline {
    %3 = func.call @branches(%d, %0) : (i1, i32) -> i32
    scf.yield %3 : i32
  }
  return %2 : i32
}
// -----
func.func private @effect()
func.func @itself() {
  call @itself() : () -> ()
  return
}
func.func @a() {
  call @effect() : () -> ()
  call @b() : () -> ()
  return
}
func.func private @b() {
  call @c() : () -> ()
  call @itself() : () -> ()
  return
}
func.func private @c() {
  call @a() : () -> ()
  return
}
// -----
module @outer {
  func.func nested @reachable_from_outside() { return }
  module @inner attributes {sym_visibility = "private"} {
    func.func nested @hidden() { return }
    func.func private @used_from_outside() { return }
  }
  "t.use"() {symbol = @inner::@used_from_outside} : () -> ()
}
func.func @holds_a_module() {
  builtin.module {
    func.func private @inside() { return }
    func.func @caller() {
      call @inside() : () -> ()
      return
    }
  }
  return
}
func.func @stays_a_call() {
  call @holds_a_module() : () -> ()
  return
}
