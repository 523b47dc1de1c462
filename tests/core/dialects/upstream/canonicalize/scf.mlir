func.func @trip_counts(%x: i8, %step: i8) {
  %0 = arith.constant 0 : i8
  %1 = arith.constant 1 : i8
  %5 = arith.constant 5 : i8
  %minus = arith.constant -1 : i8
  scf.for %i = %5 to %0 step %step : i8 { "t.never"(%i) : (i8) -> () }
  scf.for %i = %0 to %minus step %1 : i8 { "t.never"(%i) : (i8) -> () }
  scf.for %i = %x to %step step %0 : i8 { "t.undefined"(%i) : (i8) -> () }
  scf.for %i = %1 to %5 step %5 : i8 { "t.once"(%i) : (i8) -> () }
  scf.for unsigned %i = %0 to %5 step %1 : i8 { "t.stays"(%i) : (i8) -> () }
  scf.for %i = %0 to %1 step %step : i8 { "t.stays"(%i) : (i8) -> () }
  %exact = arith.addi %x, %1 overflow<nsw> : i8
  %below = arith.addi %x, %minus overflow<nsw> : i8
  %wraps = arith.addi %x, %1 : i8
  scf.for %i = %x to %exact step %5 : i8 { "t.once"(%i) : (i8) -> () }
  scf.for %i = %x to %below step %step : i8 { "t.never"(%i) : (i8) -> () }
  scf.for %i = %x to %wraps step %1 : i8 { "t.stays"(%i) : (i8) -> () }
  scf.for unsigned %i = %x to %exact step %1 : i8 { "t.stays"(%i) : (i8) -> () }
  return
}
// -----
func.func @empty_loop_goes_only_if_it_surely_runs(%x: i32, %y: i32, %n: index) -> (i32, i32, index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %9 = arith.constant 9 : index
  %goes = scf.for %i = %0 to %9 step %1 iter_args(%a = %x) -> i32 { scf.yield %y : i32 }
  %may_not_run = scf.for %i = %0 to %n step %1 iter_args(%a = %x) -> i32 { scf.yield %y : i32 }
  %counts = scf.for %i = %0 to %9 step %1 iter_args(%a = %n) -> index { scf.yield %i : index }
  return %goes, %may_not_run, %counts : i32, i32, index
}
// -----
func.func @swapped_values_go_only_if_equal(%x: i32, %y: i32, %n: index, %m: index) -> (i32, i32) {
  %0:4 = scf.for %i = %n to %m step %n iter_args(%a = %x, %b = %x, %c = %x, %d = %y) -> (i32, i32, i32, i32) {
    "t.use"(%a, %c) : (i32, i32) -> ()
    scf.yield %b, %a, %d, %c : i32, i32, i32, i32
  } {a.b}
  return %0#1, %0#3 : i32, i32
}
// -----
func.func @only_cast_to_a_vaguer_shape_moves(%t: tensor<4xf32>, %v: tensor<?xf32>, %n: index, %m: index)
    -> (tensor<?xf32>, tensor<4xf32>) {
  %vague = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %precise = tensor.cast %v : tensor<?xf32> to tensor<4xf32>
  %0:2 = scf.for %i = %n to %m step %n iter_args(%a = %precise, %b = %vague) -> (tensor<4xf32>, tensor<?xf32>) {
    %1:2 = "t.step"(%a) : (tensor<4xf32>) -> (tensor<4xf32>, f32)
    %2 = tensor.insert %1#1 into %b[%i] : tensor<?xf32>
    scf.yield %1#0, %2 : tensor<4xf32>, tensor<?xf32>
  } {a.b}
  return %0#1, %0#0 : tensor<?xf32>, tensor<4xf32>
}
// -----
func.func @neighbours_merge_only_on_one_condition(%c: i1, %d: i1) -> i32 {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %0 = scf.if %c -> i32 {
    %a = "t.a"() : () -> i32
    scf.yield %a : i32
  } else {
    %b = "t.b"() : () -> i32
    scf.yield %b : i32
  }
  scf.if %not { "t.use"(%0, %c) : (i32, i1) -> () }
  scf.if %d { "t.stays"(%0, %c) : (i32, i1) -> () }
  "t.between"() : () -> ()
  scf.if %d { "t.stays"() : () -> () } else {} {a.b}
  return %0 : i32
}
// -----
func.func @nested_ifs_merge_only_if_they_fail_alike(%c: i1, %d: i1, %x: i32, %y: i32) -> (i32, i32, i32) {
  %0:2 = scf.if %c -> (i32, i32) {
    %inner = scf.if %c -> i32 {
      %a = "t.a"() : () -> i32
      scf.yield %a : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %inner, %x : i32, i32
  } else {
    scf.yield %x, %y : i32, i32
  }
  "t.between"() : () -> ()
  %1 = scf.if %c -> i32 {
    %inner = scf.if %d -> i32 {
      %a = "t.a"() : () -> i32
      scf.yield %a : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %inner : i32
  } else {
    scf.yield %y : i32
  }
  return %0#0, %0#1, %1 : i32, i32, i32
}
// -----
func.func @comparison_is_known_after_the_test(%x: i32, %limit: i32) -> i32 {
  %0:2 = scf.while (%a = %x) : (i32) -> (i32, i1) {
    %less = arith.cmpi ult, %a, %limit : i32
    scf.condition(%less) %a, %less : i32, i1
  } do {
  ^bb0(%b: i32, %was_less: i1):
    %same = arith.cmpi ult, %b, %limit : i32
    %inverse = arith.cmpi uge, %b, %limit : i32
    %signed = arith.cmpi slt, %b, %limit : i32
    %other = arith.cmpi ult, %b, %x : i32
    %next = "t.use"(%was_less, %same, %inverse, %signed, %other) : (i1, i1, i1, i1, i1) -> i32
    scf.yield %next : i32
  }
  return %0#0 : i32
}
// -----
func.func @if_moves_down_only_with_an_empty_else(%x: i32) -> (i32, i32) {
  %0 = scf.while (%a = %x) : (i32) -> i32 {
    %c, %extra = "t.test"(%a) : (i32) -> (i1, f32)
    %next = scf.if %c -> i32 {
      %1 = "t.step"(%extra, %a, %x) : (f32, i32, i32) -> i32
      scf.yield %1 : i32
    } else {
      scf.yield %a : i32
    }
    scf.condition(%c) %next : i32
  } do {
  ^bb0(%b: i32):
    "t.use"(%b) : (i32) -> ()
    scf.yield %b : i32
  }
  %2 = scf.while (%a = %x) : (i32) -> i32 {
    %c, %b = "t.test"(%a) : (i32) -> (i1, i32)
    scf.if %c { "t.again"() : () -> () } else { "t.last"() : () -> () }
    scf.condition(%c) %b : i32
  } do {
  ^bb0(%b: i32):
    scf.yield %b : i32
  }
  return %0, %2 : i32, i32
}
// -----
func.func @only_a_permutation_is_put_in_order(%x: i32, %y: f32) -> (f32, i32, f32) {
  %0:2 = scf.while (%a = %x, %b = %y) : (i32, f32) -> (f32, i32) {
    %c = "t.test"() : () -> i1
    scf.condition(%c) %b, %a : f32, i32
  } do {
  ^bb0(%b: f32, %a: i32):
    %1:2 = "t.step"(%a, %b) : (i32, f32) -> (i32, f32)
    scf.yield %1#0, %1#1 : i32, f32
  }
  %2:2 = scf.while (%a = %x, %b = %y) : (i32, f32) -> (f32, i32) {
    %c, %other = "t.test"(%a) : (i32) -> (i1, i32)
    scf.condition(%c) %b, %other : f32, i32
  } do {
  ^bb0(%b: f32, %a: i32):
    %1:2 = "t.step"(%a, %b) : (i32, f32) -> (i32, f32)
    scf.yield %1#0, %1#1 : i32, f32
  }
  return %0#0, %0#1, %2#0 : f32, i32, f32
}
// -----
func.func @blocks_are_inlined_only_where_there_may_be_many(%c: i1, %d: i1, %x: i32) -> (i32, i32) {
  %0 = scf.execute_region -> i32 {
    cf.cond_br %c, ^a, ^b
  ^a:
    %a = "t.a"() : () -> i32
    scf.yield %a : i32
  ^b:
    scf.yield %x : i32
  }
  scf.if %d {
    scf.execute_region {
      cf.cond_br %c, ^a, ^b
    ^a:
      "t.a"() : () -> ()
      scf.yield
    ^b:
      scf.yield
    }
  }
  %1:3 = scf.execute_region -> (i32, i32, i32) no_inline {
    %a = "t.a"() : () -> i32
    scf.yield %x, %a, %a : i32, i32, i32
  }
  "t.use"(%1#0) : (i32) -> ()
  return %0, %1#2 : i32, i32
}
// -----
func.func @index_switch(%n: index, %x: i32) -> (i32, i32, i32) {
  %3 = arith.constant 3 : index
  %0:3 = scf.index_switch %n -> i32, i32, i32
  case 3 {
    %a = "t.a"() : () -> i32
    scf.yield %x, %a, %a : i32, i32, i32
  }
  default { scf.yield %x, %x, %x : i32, i32, i32 }
  %1 = scf.index_switch %3 -> i32
  case 1 { scf.yield %x : i32 }
  case 3 { scf.yield %0#2 : i32 }
  default { scf.yield %x : i32 }
  return %0#0, %0#1, %1 : i32, i32, i32
}
// -----
func.func @parallel_loops_merge_only_if_rectangular(%n: index) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  scf.parallel (%i, %once) = (%0, %0) to (%n, %1) step (%1, %1) {
    scf.parallel (%j) = (%1) to (%n) step (%1) { "t.use"(%i, %once, %j) : (index, index, index) -> () }
  }
  scf.parallel (%i) = (%0) to (%n) step (%1) {
    scf.parallel (%j) = (%0) to (%i) step (%1) { "t.use"(%i, %j) : (index, index) -> () }
  }
  scf.parallel (%i, %never) = (%0, %n) to (%n, %n) step (%1, %1) { "t.never"() : () -> () }
  return
}
