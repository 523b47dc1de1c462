// Sums i * 4 + 0 over a loop whose condition is always true. Canonicalize leaves the loop and one multiply.
func.func @sum(%n: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %four = arith.muli %two, %two : index
  %total = scf.for %i = %zero to %n step %one iter_args(%sum = %zero) -> index {
    %always = arith.cmpi eq, %i, %i : index
    %term = scf.if %always -> index {
      %scaled = arith.muli %i, %four : index
      %shifted = arith.addi %scaled, %zero : index
      scf.yield %shifted : index
    } else {
      scf.yield %one : index
    }
    %next = arith.addi %sum, %term : index
    scf.yield %next : index
  }
  return %total : index
}
