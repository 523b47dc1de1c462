"""No pass changes the result of a fold by making its regions recognisable."""

import pytest
from core.execute.programs import ENCODINGS, FUSING, output_of

PIPELINES = [["--canonicalize"], ["--inline"], ["--graphblas-fuse"], ["--inline", *FUSING, "--cse", "--canonicalize"]]
# Each is how an identity and a sum are spelled.
PLAIN = "%identity = arith.constant 0.0 : f64", "%y = arith.addf %total, %x : f64"
DISGUISES = [
    ("%identity = arith.subf %one, %one : f64", PLAIN[1]),
    ("%identity = func.call @zero() : () -> f64", PLAIN[1]),
    (PLAIN[0], "%same = arith.mulf %x, %one : f64 %y = arith.addf %total, %same : f64"),
]


def program(identity, body, values, layout="CSR"):
    return f"""{ENCODINGS}
    !M = tensor<?x?xf64, #{layout}>
    func.func private @zero() -> f64 {{ %zero = arith.constant 0.0 : f64 return %zero : f64 }}
    func.func @main() -> f64 {{
      %one = arith.constant 1.0 : f64
      %dense = arith.constant dense<{values}> : tensor<2x2xf64>
      %m = sparse_tensor.convert %dense : tensor<2x2xf64> to !M
      {identity}
      {body}
      return %result : f64
    }}"""


def total(identity, combine, layout):
    """It is 0 row by row, 1 one by one along the rows, and 2 along the columns."""
    body = f"""%result = graphblas.reduce_to_scalar_generic %m : !M to f64 {{
        graphblas.yield agg_identity %identity : f64
      }}, {{ ^bb0(%total: f64, %x: f64): {combine} graphblas.yield agg %y : f64 }}"""
    return program(identity, body, [[1e17, 1.0], [-1e17, 1.0]], layout).replace("e+17", ".0e17")


def assert_always_gives(text, expected):
    assert float(output_of(text, "--run=main")) == expected
    for passes in PIPELINES:
        assert float(output_of(output_of(text, *passes), "--run=main")) == expected, passes


@pytest.mark.parametrize(("layout", "expected"), [("CSR", 1), ("CSC", 2)])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_fold_keeps_its_order(disguise, layout, expected):
    assert_always_gives(total(*disguise, layout), expected)
    assert_always_gives(total(*PLAIN, layout), 0)


def test_a_product_keeps_its_identity():
    """A known `min` would fold from the infinity, and so give it."""
    identity = "%least = arith.constant 0xFFEFFFFFFFFFFFFF : f64 %identity = arith.negf %least : f64"
    body = """%p = graphblas.matrix_multiply_generic %m, %m {mask_complement = false} : (!M, !M) to !M {
        graphblas.yield add_identity %identity : f64
      }, { ^bb0(%a: f64, %b: f64):
        %less = arith.cmpf olt, %a, %b : f64
        %y = arith.select %less, %a, %b : f64
        graphblas.yield add %y : f64
      }, { ^bb0(%a: f64, %b: f64): graphblas.yield mult %a : f64 }
      %result = graphblas.reduce_to_scalar %p {aggregator = "max"} : !M to f64"""
    assert_always_gives(program(identity, body, "0x7FF0000000000000"), 1.79769e308)


def test_only_a_fold_that_could_change_is_marked():
    assert "as_written" in output_of(total(*DISGUISES[0], "CSR"), "--canonicalize")
    assert "as_written" not in output_of(total(*PLAIN, "CSR"), "--canonicalize")
    assert "as_written" not in output_of(total(PLAIN[0], "%y = arith.subf %x, %total : f64", "CSR"), "--canonicalize")
    integers = total("%identity = arith.subi %one, %one : f64", "%y = arith.addi %total, %x : f64", "CSR")
    integers = integers.replace("f64", "i64").replace(".0e17", "").replace(".0", "")
    assert "as_written" not in output_of(integers, "--canonicalize")
