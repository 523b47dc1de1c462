func.func @later_in_block() {
  %a = arith.addi %b, %b : i32
  %b = arith.constant 1 : i32
  return
}

// -----

func.func @one_arm(%c: i1) -> i32 {
  cf.cond_br %c, ^left, ^join
^left:
  %a = arith.constant 1 : i32
  cf.br ^join
^join:
  return %a : i32
}

// -----

func.func @irreducible(%c: i1) -> i32 {
  cf.cond_br %c, ^one, ^two
^one:
  %a = arith.constant 1 : i32
  cf.cond_br %c, ^two, ^end
^two:
  cf.br ^one
^end:
  cf.cond_br %c, ^last, ^two
^last:
  "x.use"(%b) : (i32) -> ()
  %b = arith.constant 2 : i32
  return %a : i32
}

// -----

%outside = arith.constant 1 : i32
func.func @isolated() -> i32 {
  return %outside : i32
}

// -----

func.func private @twice()
func.func private @twice()

// -----

func.func @result_number() {
  %a:2 = "x.make"() : () -> (i1, i1)
  "x.use"(%a#2) : (i1) -> ()
  return
}

// -----

func.func @argument_reused(%a: index) {
  scf.for %a = %a to %a step %a {
  }
  return
}

// -----

func.func @counts(%a: i32) {
  %b = "arith.addi"(%a) : (i32) -> i32
  return
}

// -----

func.func @segments(%c: i1) {
  "cf.cond_br"(%c)[^next, ^next] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1) -> ()
^next:
  return
}

// -----

func.func @after_terminator() {
  return
  return
}

// -----

module attributes {plain = 1} {}

// -----

"x.text"() {value = "no end} : () -> ()

// -----

// Worded differently.
func.func private @mnemonic(tensor<2xf32, #sparse_tensor.$odd<{}>>)

// -----

// Worded differently.
func.func private @dash(!spirv.array-<2 x i8>)

// -----

// Worded differently.
func.func private @dots(!spirv..struct<(i8)>)
