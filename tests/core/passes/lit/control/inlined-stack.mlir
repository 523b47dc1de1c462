// A callee's alloca is inlined only where it runs at most once before the caller returns.
// RUN: sinter-opt %s --inline | FileCheck %s

func.func private @use(memref<256xi64>)
func.func private @test() -> i1
func.func @step() {
  %room = memref.alloca() : memref<256xi64>
  call @use(%room) : (memref<256xi64>) -> ()
  return
}

// CHECK-LABEL: @once
// CHECK:         scf.if
// CHECK-NEXT:      memref.alloca
func.func @once(%c: i1) {
  scf.if %c { func.call @step() : () -> () }
  return
}

// CHECK-LABEL: @through_another_function
// CHECK:         scf.while
// CHECK:           func.call @once
func.func @through_another_function() {
  scf.while : () -> () {
    %c = func.call @test() : () -> i1
    scf.if %c { func.call @once(%c) : (i1) -> () }
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: @cycle_of_blocks
// CHECK-NEXT:    memref.alloca
// CHECK:       ^bb1:
// CHECK-NEXT:    call @step
// CHECK:       ^bb2:
// CHECK-NEXT:    memref.alloca
func.func @cycle_of_blocks() {
  call @step() : () -> ()
  cf.br ^again
^again:
  call @step() : () -> ()
  %c = call @test() : () -> i1
  cf.cond_br %c, ^again, ^done
^done:
  call @step() : () -> ()
  return
}

// CHECK-LABEL: @recursive
// CHECK-NEXT:    call @step
func.func @recursive() {
  call @step() : () -> ()
  %c = call @test() : () -> i1
  scf.if %c { func.call @recursive() : () -> () }
  return
}
