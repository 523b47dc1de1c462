"""Each operator gives numpy's values, as a named op and as its expansion."""

import re

import numpy as np
import pytest
from core.execute.programs import ENCODINGS, FUSING, output_of

from core.execute import dense_oracle as oracle

SAMPLES = {
    "i32": np.array([-7, -1, 1, 2, 40], np.int32),
    "f64": np.array([-0.75, -0.125, 0.25, 0.5, 1.0]),
    "complex<f64>": np.array([1 + 2j, -0.5 + 0.25j, 0.5 + 0j, 3j]),
}
THUNKS = {"i32": np.int32(2), "f64": np.float64(0.5), "complex<f64>": np.complex128(0.5)}
FUNCTIONS = {name: getattr(np, name) for name in ["cos", "exp", "log", "sin", "sqrt", "tan"]}
COMMON = {"abs": abs, "ainv": np.negative, "minv": lambda x: 1 / x}
UNARY = {
    "i32": {**COMMON, "minv": lambda x: x * (abs(x) == 1)},
    "f64": {**COMMON, **FUNCTIONS, "acos": np.arccos, "asin": np.arcsin},
    "complex<f64>": {**COMMON, **FUNCTIONS},
}
FIELD = {name: oracle.BINARY[name] for name in ["plus", "minus", "times", "first", "second"]}
ORDERED = {**FIELD, **oracle.COMPARISONS, "min": min, "max": max, "div": oracle.divide}
BINARY = {
    "i32": ORDERED,
    "f64": {**ORDERED, "pow": np.power},
    "complex<f64>": {**FIELD, "div": np.divide, "pow": np.power, "eq": np.equal, "ne": np.not_equal},
}


def literal(value):
    return f"({float(value.real)}, {float(value.imag)})" if np.iscomplexobj(value) else str(value)


def printing(element, result):
    """Prints %r's real parts, and then any imaginary ones."""
    if result != "complex<f64>":
        return f"graphblas.print %r {{strings = []}} : tensor<?x{result}, #CV>"
    return "\n".join(
        f"""%{part} = graphblas.apply_generic %r : !v to tensor<?xf64, #CV> {{ ^bb0(%z: {element}):
              %x = complex.{part} %z : {element}
              graphblas.yield transform_out %x : f64 }}
            graphblas.print %{part} {{strings = []}} : tensor<?xf64, #CV>"""
        for part in ["re", "im"]
    )


def check(element, name, operands, expected):
    values, thunk = SAMPLES[element], literal(THUNKS[element])
    is_complex = element == "complex<f64>"
    result = "i8" if name in oracle.COMPARISONS else "f64" if is_complex and name == "abs" else element
    constant = f"complex.constant [{thunk[1:-1]}]" if is_complex else f"arith.constant {thunk}"
    dense = f"tensor<{len(values)}x{element}>"
    text = f"""{ENCODINGS} !v = tensor<?x{element}, #CV> !t = {element}
    func.func @main() {{
      %dense = arith.constant dense<[{", ".join(map(literal, values))}]> : {dense}
      %v = sparse_tensor.convert %dense : {dense} to !v
      %t = {constant} : {element}
      %r = graphblas.apply {operands} {{apply_operator = "{name}"}} : ({operands.replace("%", "!")})
          to tensor<?x{result}, #CV>
      {printing(element, result)}
      return
    }}"""
    expected = np.array(expected)
    parts = [*expected.real, *expected.imag] if result == "complex<f64>" else expected.real.astype(float)
    for passes in [[], FUSING, [*FUSING, "--canonicalize"]]:
        printed = re.findall(r"[^\s\[\],]+", output_of(text, *passes, "--run=main"))
        np.testing.assert_allclose([float(word) for word in printed], parts, rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize(("element", "name"), [(element, name) for element in UNARY for name in UNARY[element]])
def test_unary(element, name):
    with np.errstate(all="ignore"):
        check(element, name, "%v", UNARY[element][name](SAMPLES[element]))


@pytest.mark.parametrize(("element", "name"), [(element, name) for element in BINARY for name in BINARY[element]])
def test_with_a_thunk_on_either_side(element, name):
    function, thunk = BINARY[element][name], THUNKS[element]
    with np.errstate(all="ignore"):
        check(element, name, "%v, %t", [function(value, thunk) for value in SAMPLES[element]])
        check(element, name, "%t, %v", [function(thunk, value) for value in SAMPLES[element]])
