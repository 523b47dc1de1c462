func.func private @unused_declaration()
func.func private @only_used_by_dead()
func.func private @dead_cycle() {
  call @dead_cycle() : () -> ()
  call @only_used_by_dead() : () -> ()
  return
}
func.func nested @nested_at_the_top()
func.func private @called_in_turn()
func.func private @called() {
  call @called_in_turn() : () -> ()
  return
}
func.func private @in_an_attribute()
func.func private @in_a_signature()
func.func private @by_a_plain_op()
func.func @public(%x: i1 {a.b = @in_a_signature}) {
  scf.if %x { func.call @called() : () -> () }
  "t.use"() {deep = [{symbol = @in_an_attribute}], missing = @nowhere} : () -> ()
  return
}
"t.use"() {symbol = @by_a_plain_op} : () -> ()
// -----
module @public {
  func.func nested @hidden_under_an_unnamed_module()
  func.func nested @used_from_outside()
}
module @unused attributes {sym_visibility = "private"} {
  func.func @goes_with_it() { return }
}
module @used attributes {sym_visibility = "private"} {
  func.func nested @wanted() {
    call @helper() : () -> ()
    return
  }
  func.func private @helper()
  func.func private @unwanted()
}
module {
  func.func private @unused()
}
"t.use"() {symbols = [@public::@used_from_outside, @used::@wanted, @unused::@nowhere]} : () -> ()
// -----
module attributes {a.b = @named_by_its_table} {
  func.func private @named_by_its_table()
}
// -----
func.func private @used()
func.func @holds_a_module() {
  builtin.module {
    func.func private @used()
    func.func private @unused()
    "t.use"() {symbol = @used} : () -> ()
  }
  return
}
// -----
func.func private @used_in_a_region()
"t.two_regions"() ({ "t.use"() {symbol = @used_in_a_region} : () -> () }, {}) : () -> ()
