// An unregistered op may be a branch, a loop or a symbol table, and passes must be right for each.
// RUN: sinter-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics --inline --symbol-dce \
// RUN:   --canonicalize=region-simplify=aggressive | FileCheck %s

// CHECK-LABEL: @blocks_keep_what_it_may_pass
// CHECK:         cf.cond_br %arg1, ^[[JUMP:.*]], ^[[SHARED:.*]](%arg0 : i32)
// CHECK:       ^[[JUMP]]:
// CHECK-NEXT:    "t.jump"(%arg0)[^[[SHARED]]]
// CHECK-NEXT:  ^[[SHARED]](%{{.*}}: i32):
func.func @blocks_keep_what_it_may_pass(%a: i32, %c: i1) {
  cf.cond_br %c, ^jump(%a : i32), ^shared(%a : i32)
^jump(%dropped: i32):
  "t.jump"(%a)[^shared] : (i32) -> ()
^shared(%kept: i32):
  return
}

// -----

// CHECK-NOT:   @unused
// CHECK:       func.func private @called
// CHECK:       func.func private @named
// CHECK-LABEL: @names_inside_it_reach_outward
// CHECK:         func.call @called
func.func private @unused() { return }
func.func private @called() { return }
func.func private @named() { return }
func.func @names_inside_it_reach_outward() {
  "t.loop"() ({
    func.call @called() : () -> ()
    "t.yield"() {symbol = @named} : () -> ()
  }) : () -> ()
  return
}

// -----

// CHECK-LABEL: module @outer
// CHECK:         func.func private @kernel(%{{.*}}: i32)
// CHECK:         func.func private @helper(%{{.*}}: i32)
func.func private @helper()
module @outer attributes {sym_visibility = "private"} {
  "t.table"() <{sym_name = "inner"}> ({
    func.func private @kernel(%x: i32) {
      call @helper(%x) : (i32) -> ()
      return
    }
    func.func private @helper(%x: i32) { return }
  }) : () -> ()
}
"t.launch"() {kernel = @outer::@inner::@kernel} : () -> ()

// -----

func.func @a_missing_callee_is_still_an_error() {
  "t.loop"() ({
    // expected-error @+1 {{'nowhere' does not reference a valid function}}
    func.call @nowhere() : () -> ()
  }) : () -> ()
  return
}

// -----

// CHECK-LABEL: @parent_of_the_same_dialect
// CHECK:         tensor.yield
func.func @parent_of_the_same_dialect(%fill: f32) {
  "tensor.pad"() ({ tensor.yield %fill : f32 }) : () -> ()
  return
}

// -----

func.func @parent_of_another_dialect(%fill: f32) {
  // expected-error @+1 {{expects parent op}}
  "t.pad"() ({ tensor.yield %fill : f32 }) : () -> ()
  return
}
