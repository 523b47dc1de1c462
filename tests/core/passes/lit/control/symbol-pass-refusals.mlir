// RUN: not sinter-opt %s --allow-unregistered-dialect --symbol-dce 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not sinter-opt %s --allow-unregistered-dialect --pass-pipeline='builtin.module(func.func(inline))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SCHEDULED
// RUN: sinter-opt %s --allow-unregistered-dialect --inline | FileCheck %s

// UNKNOWN: :[[@LINE+4]]:1: error: operation contains potentially unknown symbol table
// SCHEDULED: was scheduled to run under the inliner, but does not define a symbol table
// CHECK: func.func private @perhaps_used
func.func private @perhaps_used() { return }
func.func @user() {
  "t.may_be_a_table"() ({ "t.use"() {symbol = @perhaps_used} : () -> () }) : () -> ()
  return
}
