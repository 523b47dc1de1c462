func.func @public_declaration()
// -----
func.func private @f(%x: i32, i32)
// -----
func.func private @f(i32, %x: i32)
// -----
func.func @f() {
}
// -----
func.func private @f() attributes {sym_name = "g"}
// -----
func.func private @f(i32 {plain})
// -----
func.func private @f() -> (i32 {plain})
// -----
func.func private @f(i32) attributes {arg_attrs = []}
// -----
func.func private @f(i32) attributes {arg_attrs = [1]}
// -----
func.func @f(i32) {
  return
}
// -----
func.func @f(i32) {
^bb0(%x: i64):
  return
}
// -----
func.func @f() -> i32 {
  return
}
// -----
func.func @f(%x: i64) -> i32 {
  return %x : i64
}
// -----
"func.func"() <{sym_name = "f", function_type = i32}> ({}) : () -> ()
// -----
module {
  func.return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  call @missing() : () -> ()
  return
}
// -----
func.func private @g(i32) -> i32
func.func @f(%x: i32, %n: index, %c: i1) {
  call @g() : () -> i32
  return
}
// -----
func.func private @g(i32) -> i32
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = call @g(%n) : (index) -> i32
  return
}
// -----
func.func private @g(i32) -> i32
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = call @g(%x) : (i32) -> i64
  return
}
// -----
func.func private @g(i32) -> i32
func.func @f(%x: i32, %n: index, %c: i1) {
  call @g(%x) : (i32) -> ()
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = func.constant @missing : () -> ()
  return
}
// -----
func.func private @g(i32) -> i32
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = func.constant @g : () -> ()
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  call_indirect %x() : i32
  return
}
// -----
func.func private @g(i32) -> i32
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = func.constant @g : (i32) -> i32
  "func.call_indirect"(%0, %n) : ((i32) -> i32, index) -> i32
  return
}
// -----
func.func private @g(i32) -> i32
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = func.constant @g : (i32) -> i32
  "func.call_indirect"(%0, %x) : ((i32) -> i32, i32) -> i64
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.assert %x, "not a boolean"
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.br ^next(%x : i32)
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.br ^next(%x : i32)
^next(%y: i64):
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.cond_br %c weights([1, 2, 3]), ^next, ^next
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.cond_br %c weights([0, 0]), ^next, ^next
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.switch %x : i32, [1: ^next]
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.switch %x : i32, [default: ^next, 1: ^next(%x : i32)]
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  cf.switch %x : i32, [default: ^next, 1.5: ^next]
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  "cf.switch"(%x)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<1xi8>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  "cf.switch"(%x)[^next, ^next] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<2xi32>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^next:
  return
}
// -----
// Worded differently.
func.func @f(%x: i32, %n: index, %c: i1) {
  "cf.switch"(%x)[^next, ^next] <{case_operand_segments = array<i32: 3>, case_values = dense<1> : vector<1xi32>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^next:
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  "scf.for"(%n, %x, %n) ({
  ^bb0(%i: index):
    scf.yield
  }) : (index, i32, index) -> ()
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  "scf.for"(%n, %n, %n) ({
  ^bb0(%i: i32):
    scf.yield
  }) : (index, index, index) -> ()
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  "scf.for"(%n, %n, %n) ({}) : (index, index, index) -> ()
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.for %i = %n to %n step %n {
    "other.end"() : () -> ()
    scf.yield %x : i32
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %x) -> i32 {
    scf.yield %n : index
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %x) -> i32 {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.if %c -> i32 {
    scf.yield %x : i32
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.if %c -> i32 {
    scf.yield %x : i32
  } else {
    scf.yield %n : index
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.if %c {
    cf.br ^next
^next:
    scf.yield
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  "scf.if"(%c) ({}, {}) : (i1) -> ()
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.while (%a = %x) : (i32) -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.while : () -> () {
    scf.yield
  } do {
    scf.yield
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.while : i32 {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.execute_region {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.execute_region -> i32 {
    scf.yield
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.index_switch %n
  case 1 {
  }
  default {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.index_switch %n
  case 1 { scf.yield }
  case 1 { scf.yield }
  default {}
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.index_switch %n -> i32
  default {}
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  "scf.index_switch"(%n) <{cases = array<i64: 1>}> ({
    scf.yield
  }) : (index) -> ()
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.parallel () = () to () step () {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.parallel (%i, %j) = (%n, %n) to (%n) step (%n, %n) {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %zero = arith.constant 0 : index
  scf.parallel (%i) = (%n) to (%n) step (%zero) {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %back = arith.constant -1 : index
  scf.parallel (%i) = (%n) to (%n) step (%back) {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> i32 {
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> i32 {
    scf.reduce(%n : index) {
    ^bb0(%a: index, %b: index):
      scf.reduce.return %a : index
    }
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> i32 {
    scf.reduce(%x : i32) {
    ^bb0(%a: i32):
      scf.reduce.return %a : i32
    }
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> i32 {
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      scf.reduce.return %n : index
    }
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    scf.yield %x : i32
  }
  return
}
// -----
func.func @f(%x: i32, %n: index, %c: i1) {
  scf.if %c {
    scf.condition(%c)
  }
  return
}
