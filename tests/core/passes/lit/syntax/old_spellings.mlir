// RUN: sinter-opt %s | FileCheck %s
// RUN: sinter-opt %s | mlir-opt-22 -o /dev/null
// RUN: sinter-opt %s --syntax=2022 | FileCheck %s --check-prefix=OLD
// RUN: sinter-opt %s --syntax=2022 | sinter-opt | FileCheck %s

// CHECK-LABEL: func.func @standard
// CHECK-NEXT: arith.constant 2.000000e+00 : f32
// CHECK-NEXT: = constant @standard
// CHECK-NEXT: arith.addf
// CHECK-NEXT: math.absf
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: arith.cmpi slt
// CHECK-NEXT: arith.select
// CHECK-NEXT: scf.if
// CHECK-NEXT: func.call @standard
// CHECK: cf.cond_br
// OLD: {{^  }}func @standard
// OLD: math.abs %
// OLD: = call @standard
func @standard(%x: f32, %n: i32) -> f32 {
  %two = constant 2.0 : f32
  %self = constant @standard : (f32, i32) -> f32
  %sum = addf %x, %two : f32
  %size = math.abs %sum : f32
  %one = divi_signed %n, %n : i32
  %less = cmpi "slt", %one, %n : i32
  %chosen = std.select %less, %size, %x : f32
  loop.if %less {
    %again = call @standard(%x, %n) : (f32, i32) -> f32
  }
  "std.cond_br"(%less, %chosen)[^with, ^without] {operand_segment_sizes = dense<[1, 1, 0]> : vector<3xi32>} : (i1, f32) -> ()
^with(%value: f32):
  return %value : f32
^without:
  return %x : f32
}

// CHECK-LABEL: func.func private @generic(i32)
"builtin.func"() ({}) {sym_name = "generic", sym_visibility = "private", type = (i32) -> ()} : () -> ()
