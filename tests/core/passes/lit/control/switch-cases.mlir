// RUN: sinter-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: 255: ^bb1
// CHECK: 128: ^bb1
func.func @unsigned_or_signed(%flag: i8) {
  cf.switch %flag : i8, [default: ^end, 255: ^end, -128: ^end]
^end:
  return
}

// -----

func.func @too_wide(%flag: i8) {
  // expected-error @+1 {{case value does not fit the flag's 8 bits}}
  cf.switch %flag : i8, [default: ^end, 300: ^end]
^end:
  return
}
