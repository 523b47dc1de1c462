// Block labels, predecessor comments, result groups and empty regions.
func.func @graph(%a: i32) -> i32 {
  %pair:2, %third = "x.make"(%a) <{own = 1}> ({
  ^entry(%x: i32):
    "x.jump"()[^loop, ^loop] : () -> ()
  ^loop:
    "x.jump"()[^loop] : () -> ()
  ^orphan(%unused: f32):
    "x.jump"()[^loop] : () -> ()
  }, {}, {^empty:}) {flag, "odd name" = 2} : (i32) -> (i32, i32, f32)
  "x.use"(%third, %pair) : (f32, i32) -> (() -> ())
  return %pair#1 : i32
}

// -----

// A use before its definition, where no order is demanded.
"x.graph"() ({
  %a = "x.node"(%b#1, %a) : (i8, i1) -> i1
  %b:2 = "x.node"(%a) : (i1) -> (i8, i8)
}) : () -> ()

// -----

// Names that clash get suffixes, and sibling regions start from the same numbers.
func.func @names(%c: i1) {
  %a = arith.constant 1 : i32
  scf.if %c {
    %b = arith.constant 1 : i32
    %d = arith.addi %a, %b : i32
  } else {
    %b = arith.constant 1 : i32
    %d = arith.subi %a, %b : i32
    func.call @names(%c) : (i1) -> ()
  }
  %e = arith.constant 1 : i32
  return
}

// -----

module @outer attributes {x.tag = 1} {
  module {}
  module @"inner one" attributes {sym_visibility = "private"} {
    %a = unrealized_conversion_cast to i32
    %b:2 = unrealized_conversion_cast %a, %a : i32, i32 to f32, f32 {x.note}
  }
}

// -----

// Aliases are numbered in the order in which upstream meets them.
"x.holder"() ({
  "x.inner"() {map = affine_map<(i) -> (i + 1)>} : () -> ()
}) {map = affine_map<(i) -> (i + 2)>} : () -> memref<4xf32, affine_map<(i) -> (i + 3)>>
