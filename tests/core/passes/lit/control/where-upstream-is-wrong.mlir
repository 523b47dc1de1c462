// RUN: sinter-opt %s --inline | mlir-opt-22 | FileCheck %s

func.func private @use(i8)
func.func private @test(i8) -> i1
func.func private @step(i8) -> i8

// CHECK-LABEL: func.func @distance_past_the_signed_maximum
// CHECK: scf.for
func.func @distance_past_the_signed_maximum() {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  scf.for %i = %low to %high step %high : i8 { func.call @use(%i) : (i8) -> () }
  return
}

// CHECK-LABEL: func.func @unsigned_step_with_its_top_bit_set
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT: call @use(%[[ZERO]])
func.func @unsigned_step_with_its_top_bit_set() {
  %0 = arith.constant 0 : i8
  %5 = arith.constant 5 : i8
  %200 = arith.constant 200 : i8
  scf.for unsigned %i = %0 to %5 step %200 : i8 { func.call @use(%i) : (i8) -> () }
  return
}

// CHECK-LABEL: func.func @if_result_passed_twice
// CHECK: } do {
// CHECK: %[[NEXT:.*]] = func.call @step
// CHECK-NEXT: call @use(%[[NEXT]])
// CHECK-NEXT: scf.yield %[[NEXT]]
func.func @if_result_passed_twice(%x: i8) {
  %0:2 = scf.while (%a = %x) : (i8) -> (i8, i8) {
    %c = func.call @test(%a) : (i8) -> i1
    %next = scf.if %c -> i8 {
      %1 = func.call @step(%a) : (i8) -> i8
      scf.yield %1 : i8
    } else {
      scf.yield %a : i8
    }
    scf.condition(%c) %next, %next : i8, i8
  } do {
  ^bb0(%first: i8, %second: i8):
    func.call @use(%first) : (i8) -> ()
    scf.yield %second : i8
  }
  return
}

// CHECK-LABEL: func.func @callee_that_never_returns
// CHECK-NEXT: ub.unreachable
func.func @callee_that_never_returns() -> i8 {
  %0 = call @never_returns() : () -> i8
  return %0 : i8
}
func.func private @never_returns() -> i8 { ub.unreachable }
