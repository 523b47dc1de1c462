"""Where integers are exact, a negative power is refused, whether it is run, folded or compiled."""

import pytest
from core.execute.programs import first_error


@pytest.mark.parametrize("passes", [[], ["--inline", "--canonicalize"], ["--graphblas-lower"]])
@pytest.mark.parametrize("base", [0, 1, 2])
def test_a_negative_power_is_refused(passes, base):
    program = f"""module attributes {{graphblas.exact_integers}} {{
      func.func @f(%x: i64, %y: i64) -> i64 {{ %z = math.ipowi %x, %y : i64\nreturn %z : i64 }}
      func.func @main() -> i64 {{ %x = arith.constant {base} : i64\n%y = arith.constant -1 : i64
        %z = call @f(%x, %y) : (i64, i64) -> i64\nreturn %z : i64 }} }}"""
    assert "a negative power of an integer" in first_error(program, *passes, "--run=main")
