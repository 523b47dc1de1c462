// Constants rise to their function, merge, and stop at an unknown op's region.
func.func @hoisting(%c: i1) {
  %first = arith.constant 1 : i32
  "x.use"(%first) : (i32) -> ()
  %second = arith.constant 2 : i32
  scf.if %c {
    %again = arith.constant 2 : i32
    %third = arith.constant 3 : i32
    "x.use"(%second, %again, %third) : (i32, i32, i32) -> ()
  }
  "x.scope"() ({
    "x.use"() : () -> ()
    %kept = arith.constant 1 : i32
    "x.use"(%kept) : (i32) -> ()
  }) : () -> ()
  return
}

// -----

// A dead block may hold a cycle of uses.
func.func @cycle(%a: i32) -> i32 {
  return %a : i32
^dead:
  %one = arith.constant 1 : i32
  %x = arith.addi %x, %one : i32
  return %x : i32
}

// -----

func.func @casts(%a: i32, %b: f32) -> (i32, f32, i32, i64) {
  %there:2 = builtin.unrealized_conversion_cast %a, %b : i32, f32 to i8, i16
  %back:2 = builtin.unrealized_conversion_cast %there#0, %there#1 : i8, i16 to i32, f32
  %same = builtin.unrealized_conversion_cast %a : i32 to i32
  %part = builtin.unrealized_conversion_cast %there#0 : i8 to i64
  return %back#0, %back#1, %same, %part : i32, f32, i32, i64
}
