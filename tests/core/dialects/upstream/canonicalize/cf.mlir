func.func private @callee(i32) -> i32
func.func @only_known_callee_is_called_directly(%x: i32, %unknown: (i32) -> i32) -> i32 {
  %known = constant @callee : (i32) -> i32
  %0 = call_indirect %known(%x) {arg_attrs = [{a.b}], a.c} : (i32) -> i32
  %1 = call_indirect %unknown(%0) : (i32) -> i32
  return %1 : i32
}
// -----
func.func @only_true_assertion_goes(%c: i1) {
  %true = arith.constant true
  %false = arith.constant false
  cf.assert %true, "goes"
  cf.assert %c, "stays"
  cf.assert %false, "stays"
  return
}
// -----
func.func @forwarder_whose_argument_is_used_later_stays(%c: i1, %d: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^forwarder(%x : i32), ^other
^other:
  "t.effect"() : () -> ()
  cf.br ^forwarder(%y : i32)
^forwarder(%z: i32):
  cf.br ^loop
^loop:
  "t.use"(%z) : (i32) -> ()
  cf.cond_br %d, ^loop, ^end
^end:
  return %z : i32
}
// -----
func.func @cycle_of_forwarders_stays(%c: i1) {
  cf.cond_br %c, ^a, ^into
^a:
  cf.br ^b
^b:
  cf.br ^c
^c:
  cf.br ^a
^into:
  cf.br ^c
}
// -----
func.func @equal_sides_select_only_with_no_other_way_in(%c: i1, %d: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c weights([1, 9]), ^first(%x : i32), ^first(%y : i32)
^first(%a: i32):
  cf.cond_br %d, ^second(%a : i32), ^second(%y : i32)
^second(%b: i32):
  %again = "t.test"(%b) : (i32) -> i1
  cf.cond_br %again, ^second(%x : i32), ^end
^end:
  return %b : i32
}
// -----
func.func @condition_is_known_only_behind_one_edge(%c: i1) {
  cf.cond_br %c, ^yes, ^either
^yes:
  "t.use"(%c) ({ "t.nested"(%c) : (i1) -> () }) : (i1) -> ()
  cf.cond_br %c, ^either, ^never
^never:
  "t.never"() : () -> ()
  return
^either:
  "t.use"(%c) : (i1) -> ()
  return
}
// -----
func.func @unreachable_side_is_avoided(%c: i1, %d: i1, %e: i1) {
  cf.cond_br %c, ^trap, ^a
^a:
  cf.cond_br %d, ^b, ^trap
^b:
  cf.cond_br %e, ^end, ^trap_after_effect
^trap:
  ub.unreachable
^trap_after_effect:
  "t.effect"() : () -> ()
  ub.unreachable
^end:
  return
}
// -----
func.func @only_cases_like_the_default_go(%flag: i8, %x: i32, %y: i32) -> i32 {
  cf.switch %flag : i8, [default: ^end(%x : i32), 1: ^end(%x : i32), -2: ^end(%y : i32), 3: ^forwarder]
^forwarder:
  cf.br ^end(%x : i32)
^end(%z: i32):
  return %z : i32
}
// -----
func.func @constant_flag(%x: i32, %y: i32) -> i32 {
  %flag = arith.constant -2 : i8
  cf.switch %flag : i8, [default: ^next(%x : i32), 254: ^next(%y : i32)]
^next(%a: i32):
  cf.switch %flag : i8, [default: ^end(%a : i32), 2: ^end(%x : i32)]
^end(%b: i32):
  return %b : i32
}
// -----
func.func @switch_learns_from_the_one_before(%flag: i32, %other: i32) {
  cf.switch %flag : i32, [default: ^not_1_or_2, 1: ^is_1, 2: ^is_2]
^not_1_or_2:
  cf.switch %flag : i32, [default: ^a, 2: ^b, 3: ^c]
^is_1:
  cf.switch %flag : i32, [default: ^a, 1: ^b]
^is_2:
  cf.switch %other : i32, [default: ^a, 2: ^b]
^a:
  "t.a"() : () -> ()
^b:
  "t.b"() : () -> ()
^c:
  "t.c"() : () -> ()
}
// -----
func.func @only_dead_cycle_of_arguments_goes(%x: i32) -> i32 {
  cf.br ^loop(%x, %x : i32, i32)
^loop(%dead: i32, %live: i32):
  %0 = arith.muli %dead, %live : i32
  %1 = arith.muli %live, %live : i32
  %flag = "t.flag"() : () -> i32
  cf.switch %flag : i32, [default: ^loop(%0, %1 : i32, i32), 1: ^end(%0, %1 : i32, i32), 2: ^loop(%1, %x : i32, i32)]
^end(%unused: i32, %result: i32):
  return %result : i32
}
// -----
func.func @unreachable_cycle_of_uses() {
  return
^dead(%x: i32):
  %0 = arith.addi %0, %x : i32
  cf.br ^dead(%0 : i32)
}
// -----
%0 = arith.muli %1, %1 : i32
%1 = arith.muli %0, %0 : i32
"t.graph"() ({
  %2 = arith.muli %2, %2 : i32
  %3 = arith.muli %3, %3 : i32
  "t.use"(%3) : (i32) -> ()
}) : () -> ()
