// RUN: sinter-opt %s --inline --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK: arith.muli {{.*}} loc(callsite("multiply" at callsite("inner call" at "outer call")))
// CHECK-NEXT: arith.muli {{.*}} loc("multiply")
func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32 loc("multiply")
  return %0 : i32
}
func.func private @between(%x: i32) -> i32 {
  %0 = call @square(%x) : (i32) -> i32 loc("inner call")
  return %0 : i32
}
func.func @main(%x: i32) -> i32 {
  %0 = call @between(%x) : (i32) -> i32 loc("outer call")
  %1 = call @square(%0) : (i32) -> i32 loc(unknown)
  return %1 : i32
}
