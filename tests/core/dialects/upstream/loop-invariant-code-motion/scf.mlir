func.func @each_op_goes_as_far_as_it_can(%x: index, %n: index, %memory: memref<index>) {
  %1 = arith.constant 1 : index
  scf.for %i = %x to %n step %1 {
    scf.parallel (%j) = (%x) to (%n) step (%1) {
      %outermost = arith.muli %x, %x : index
      %middle = arith.addi %outermost, %i : index
      %stays = arith.addi %middle, %j : index
      %may_trap = arith.divui %x, %n : index
      %cannot_trap = arith.divui %x, %1 : index
      %reads = memref.load %memory[] : memref<index>
      %unknown = "t.op"() : () -> index
    }
  }
  return
}
// -----
func.func @ops_with_regions(%x: index, %n: index, %c: i1) {
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  scf.for %i = %1 to %2 step %1 {
    %goes = scf.if %c -> index {
      %0 = arith.muli %x, %x : index
      scf.yield %0 : index
    } else {
      scf.yield %n : index
    }
    scf.for %ends = %x to %n step %1 {}
    %uses_counter = scf.if %c -> index { scf.yield %i : index } else { scf.yield %n : index }
    scf.if %c { %may_trap = arith.divsi %x, %n : index }
    scf.for %may_not_end = %x to %n step %2 {}
    scf.while : () -> () { scf.condition(%c) } do { scf.yield }
  }
  return
}
// -----
func.func @both_regions_of_a_while(%x: i32) -> i32 {
  %0 = scf.while (%a = %x) : (i32) -> i32 {
    %limit = arith.muli %x, %x : i32
    %less = arith.cmpi slt, %a, %limit : i32
    scf.condition(%less) %a : i32
  } do {
  ^bb0(%b: i32):
    %step = arith.addi %x, %x : i32
    %next = arith.addi %b, %step : i32
    scf.yield %next : i32
  }
  return %0 : i32
}
