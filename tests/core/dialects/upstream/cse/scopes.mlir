// Operands in any order merge only where the op is commutative.
func.func @order(%a: i32, %b: i32) -> (i32, i32, i32, i32, i32) {
  %0 = arith.muli %a, %b : i32
  %1 = arith.muli %b, %a : i32
  %2 = arith.subi %a, %b : i32
  %3 = arith.subi %b, %a : i32
  %4 = arith.muli %a, %b overflow<nsw> : i32
  return %0, %1, %2, %3, %4 : i32, i32, i32, i32, i32
}

// -----

// A value serves the blocks that it dominates, and no sibling.
func.func @branches(%c: i1, %a: i32) -> i32 {
  %top = arith.addi %a, %a : i32
  cf.cond_br %c, ^left, ^right
^left:
  %0 = arith.addi %a, %a : i32
  %1 = arith.muli %0, %top : i32
  cf.br ^join(%1 : i32)
^right:
  %2 = arith.muli %top, %top : i32
  cf.br ^join(%2 : i32)
^join(%x: i32):
  %3 = arith.muli %top, %top : i32
  %4 = arith.addi %3, %x : i32
  return %4 : i32
}

// -----

// Reads merge up to a write, and not across blocks; allocations never do.
func.func @memory(%m: memref<f32>, %c: i1) {
  %0 = memref.load %m[] : memref<f32>
  %1 = memref.load %m[] : memref<f32>
  scf.if %c {
    %inner = memref.load %m[] : memref<f32>
    memref.store %inner, %m[] : memref<f32>
  }
  %2 = memref.load %m[] : memref<f32>
  %3 = memref.alloc() : memref<f32>
  %4 = memref.alloc() : memref<f32>
  %5 = memref.load %m[] : memref<f32>
  "x.use"(%0, %1, %2, %3, %4, %5) : (f32, f32, f32, memref<f32>, memref<f32>, f32) -> ()
  return
}

// -----

// Loops merge when their bodies agree, and an unknown op's region is a scope of its own.
func.func @regions(%n: index, %a: i32, %b: i32) -> (i32, i32, i32) {
  %0 = scf.for %i = %n to %n step %n iter_args(%x = %a) -> i32 {
    %y = arith.addi %x, %b : i32
    scf.yield %y : i32
  }
  %1 = scf.for %i = %n to %n step %n iter_args(%x = %a) -> i32 {
    %y = arith.addi %b, %x : i32
    scf.yield %y : i32
  }
  %2 = scf.for %i = %n to %n step %n iter_args(%x = %a) -> i32 {
    %y = arith.addi %x, %b : i32
    scf.yield %y : i32
  }
  %3 = arith.xori %0, %2 : i32
  "x.scope"() ({
    %4 = arith.xori %0, %2 : i32
    "x.use"(%4) : (i32) -> ()
  }) : () -> ()
  return %1, %2, %3 : i32, i32, i32
}

// -----

// Only ops that are dead when they are met go.
func.func @dead(%a: i32) {
  %0 = arith.addi %a, %a : i32
  %1 = arith.muli %0, %0 : i32
  return
}
