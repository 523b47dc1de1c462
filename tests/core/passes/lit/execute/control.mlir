// RUN: sinter-opt %s --split-input-file --run=main | FileCheck %s --match-full-lines

// Deep recursion, through a function value.
// CHECK: 1250025000
func.func @sum(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %done = arith.cmpi eq, %n, %zero : i64
  cf.cond_br %done, ^base, ^step
^base:
  return %zero : i64
^step:
  %one = arith.constant 1 : i64
  %less = arith.subi %n, %one : i64
  %self = func.constant @sum : (i64) -> i64
  %rest = call_indirect %self(%less) : (i64) -> i64
  %total = arith.addi %rest, %n : i64
  return %total : i64
}
func.func @main() -> i64 {
  %n = arith.constant 50000 : i64
  %total = call @sum(%n) : (i64) -> i64
  return %total : i64
}

// -----

// Carried values are passed all at once, so they may swap. A counter stops at the end of its range, and never wraps.
// CHECK:      [2]
// CHECK-NEXT: [1]
// CHECK-NEXT: -56
// CHECK-NEXT: 100
func.func @main() -> (tensor<1xi8>, tensor<1xi8>, i8, i8) {
  %first = arith.constant dense<1> : tensor<1xi8>
  %second = arith.constant dense<2> : tensor<1xi8>
  %zero = arith.constant 0 : i8
  %step = arith.constant 100 : i8
  %highest = arith.constant 127 : i8
  %all = arith.constant 255 : i8
  %r:3 = scf.for unsigned %i = %zero to %all step %step iter_args(%a = %first, %b = %second, %last = %zero)
      -> (tensor<1xi8>, tensor<1xi8>, i8) : i8 {
    scf.yield %b, %a, %i : tensor<1xi8>, tensor<1xi8>, i8
  }
  %signed = scf.for %i = %zero to %highest step %step iter_args(%last = %zero) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %r#0, %r#1, %r#2, %signed : tensor<1xi8>, tensor<1xi8>, i8, i8
}

// -----

// Switches, and a parallel loop with two reductions.
// CHECK:      21
// CHECK-NEXT: 0
// CHECK-NEXT: 20
func.func @main() -> (index, index, index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %seven = arith.constant 7 : index
  %r:2 = scf.parallel (%i) = (%zero) to (%seven) step (%one) init (%zero, %seven) -> (index, index) {
    scf.reduce(%i, %i : index, index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }, {
    ^bb0(%a: index, %b: index):
      %least = arith.minui %a, %b : index
      scf.reduce.return %least : index
    }
  }
  %chosen = scf.index_switch %seven -> i32
  case 1 {
    %ten = arith.constant 10 : i32
    scf.yield %ten : i32
  }
  case 7 {
    %twenty = arith.constant 20 : i32
    scf.yield %twenty : i32
  }
  default {
    %thirty = arith.constant 30 : i32
    scf.yield %thirty : i32
  }
  %number = arith.index_cast %chosen : i32 to index
  cf.switch %chosen : i32, [default: ^end(%zero : index), 10: ^end(%one : index), 20: ^end(%number : index)]
^end(%passed: index):
  return %r#0, %r#1, %passed : index, index, index
}
