// RUN: sinter-opt %s --allow-unregistered-dialect --inline --canonicalize --validate --verify-diagnostics

// Inputs that divide by zero prove nothing; the others are compared.
func.func @sometimes_undefined(%x: i32, %y: i32) -> i32 {
  %unused = arith.divsi %x, %y : i32
  return %x : i32
}

// Poison may become any value, and so may fresh memory and the bits of a NaN.
func.func @refined(%x: i8, %f: f32) -> (i1, tensor<2xi8>, i32) {
  %one = arith.constant 1 : i8
  %next = arith.addi %x, %one overflow<nsw> : i8
  %back = arith.subi %next, %one : i8
  %same = arith.cmpi eq, %back, %x : i8
  %empty = tensor.empty() : tensor<2xi8>
  %negative = arith.negf %f : f32
  %square = arith.mulf %negative, %negative : f32
  %bits = arith.bitcast %square : f32 to i32
  return %same, %empty, %bits : i1, tensor<2xi8>, i32
}

// Dividing poison by zero is undefined, and stays so when the poison has become a number.
func.func @divides_poison(%f: f32, %d: i32) -> i32 {
  %bits = arith.bitcast %f : f32 to i32
  %same = arith.bitcast %bits : i32 to f32
  %is_nan = arith.cmpf uno, %same, %same : f32
  %number = arith.extui %is_nan : i1 to i32
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %really_nan = arith.cmpf uno, %f, %f : f32
  %divisor = arith.select %really_nan, %zero, %two : i32
  %quotient = arith.divsi %number, %divisor : i32
  return %quotient : i32
}

// Both products become 0: a dividend, and a base that has no negative power.
// expected-remark @+1 {{@poison_by_zero was not validated: it is undefined on the inputs tried: division by zero}}
func.func @poison_by_zero(%x: i32) -> (i32, i32) {
  %poison = ub.poison : i32
  %zero = arith.constant 0 : i32
  %dividend = arith.muli %poison, %zero : i32
  %quotient = arith.divsi %dividend, %zero : i32
  return %quotient, %x : i32, i32
}
func.func @power_of_poison(%x: i32) -> (i32, i32) {
  %poison = ub.poison : i32
  %zero = arith.constant 0 : i32
  %base = arith.muli %poison, %zero : i32
  %power = math.ipowi %base, %x : i32
  return %power, %x : i32, i32
}

// expected-remark @+1 {{@always_undefined was not validated: it is undefined on the inputs tried: division by zero}}
func.func @always_undefined(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %quotient = arith.divui %x, %zero : i32
  return %quotient : i32
}

// expected-remark @+1 {{@only_poison was not validated}}
func.func @only_poison() -> i32 {
  %poison = ub.poison : i32
  return %poison : i32
}

// expected-remark @+1 {{@endless was not validated: it takes too many steps}}
func.func @endless(%x: i32) {
  cf.br ^again
^again:
  cf.br ^again
}

// expected-remark @+1 {{@foreign was not validated: 'other.op' cannot be executed}}
func.func @foreign() {
  "other.op"() : () -> ()
  return
}

func.func private @elsewhere()
// expected-remark @+1 {{@external was not validated: @elsewhere has no body}}
func.func @external() {
  call @elsewhere() : () -> ()
  return
}

// expected-remark @+1 {{@opaque was not validated: there are no inputs of type '!other.thing'}}
func.func @opaque(%x: !other.thing) {
  return
}
