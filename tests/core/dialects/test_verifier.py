"""Each message of the dialect's verifier, word for word. In a case, `%x` has type `!x`."""

import re

import pytest
from core.execute.programs import ENCODINGS, first_error

ROWS = 'dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>'


def encoded(shape, keys):
    return f"tensor<{shape}, #sparse_tensor.encoding<{{ {keys} }}>>"


TYPES = {
    "m": "tensor<2x2xf64, #CSR>",
    "csc": "tensor<2x2xf64, #CSC>",
    "wide": "tensor<2x3xf64, #CSR>",
    "big": "tensor<3x3xf64, #CSR>",
    "mi": "tensor<2x2xi64, #CSR>",
    "mz": "tensor<2x2xcomplex<f64>, #CSR>",
    "v": "tensor<2xf64, #CV>",
    "v3": "tensor<3xf64, #CV>",
    "vi": "tensor<2xi64, #CV>",
    "vz": "tensor<2xcomplex<f64>, #CV>",
    "dense": "tensor<2x2xf64>",
    "list": "tensor<2xf64>",
    "ints": "tensor<2xi64>",
    "coo": "tensor<2x2xindex>",
    "scoo": "tensor<2x2xindex, #CSR>",
    "dcsr": encoded("2x2xf64", 'dimLevelType = [ "compressed", "compressed" ]'),
    "unordered": encoded("2x2xf64", 'dimLevelType = [ "dense", "compressed" ]'),
    "full": encoded("2xf64", 'dimLevelType = [ "dense" ]'),
    "cube": encoded("2x2x2xf64", 'dimLevelType = [ "dense", "dense", "compressed" ]'),
    "p32": encoded("2x2xf64", f"{ROWS}, pointerBitWidth = 32, indexBitWidth = 64"),
    "x32": encoded("2x2xf64", f"{ROWS}, pointerBitWidth = 64, indexBitWidth = 32"),
    "f": "f64",
    "half": "f16",
    "i": "i64",
    "int": "i32",
    "odd": "i7",
    "n": "index",
    "z": "complex<f64>",
    "ref": "memref<2xf64>",
}


def region(kind, arguments="", value="%f : f64"):
    return f"{{ ^bb0({arguments}): graphblas.yield {kind} {value} }}"


TWO = "%p: f64, %q: f64"
OUT = region("transform_out", "%p: f64")
SEMIRING = ", ".join([region("add_identity"), region("add", TWO), region("mult", TWO)])
MONOID = ", ".join([region("agg_identity"), region("agg", TWO)])
LEVELS = (
    'must have CSR or CSC compression, i.e. must have dimLevelType = [ "dense", "compressed" ] in the sparse encoding.'
)
COMPRESSED = 'must be sparse, i.e. must have dimLevelType = [ "compressed" ] in the sparse encoding.'
MULTIPLY_REDUCE = "matrix_multiply_reduce_to_scalar_generic"


def apply(name, *operands, to, more=""):
    values, types = ", ".join(f"%{x}" for x in operands), ", ".join(f"!{x}" for x in operands)
    return f'apply {values} {{apply_operator = "{name}"{more}}} : ({types}) to !{to}'


def select(name, *operands, to="m"):
    values, types = ", ".join(f"%{x}" for x in operands), ", ".join(f"!{x}" for x in operands)
    return f'select {values} {{selector = "{name}"}} : {types} to !{to}'


def grouped(op, attribute, name, operands, to):
    values, types = ", ".join(f"%{x}" for x in operands), ", ".join(f"!{x}" for x in operands)
    return f'{op} {values} {{{attribute} = "{name}"}} : ({types}) to !{to}'


def multiply(*operands, to, semiring="plus_times"):
    return grouped("matrix_multiply", "semiring", semiring, operands, to)


def elementwise(op, name, *operands, to="m"):
    return grouped(op, f"{op}_operator", name, operands, to)


def reduce_to_vector(name, *operands, to, axis=1):
    values, types = ", ".join(f"%{x}" for x in operands), ", ".join(f"!{x}" for x in operands)
    return f'reduce_to_vector {values} {{aggregator = "{name}", axis = {axis}}} : {types} to !{to}'


def reduce_to_scalar(name, operand, to):
    return f'reduce_to_scalar %{operand} {{aggregator = "{name}"}} : !{operand} to !{to}'


def fused(body, value="%r : !m"):
    return f"fused -> !m {{ {body} graphblas.fused_yield {value} }}"


ABS = f"%r = graphblas.{apply('abs', 'm', to='m')}\n"

CASES = [
    (
        "size %dense : !dense",
        "'graphblas.size' op operand #0 must be 1D tensor of any type values, but got 'tensor<2x2xf64>'",
    ),
    (
        "num_rows %list : !list",
        "'graphblas.num_rows' op operand #0 must be 2D tensor of any type values, but got 'tensor<2xf64>'",
    ),
    ("cast %m : !m to f64", "'graphblas.cast' op result #0 must be 1D/2D tensor of any type values, but got 'f64'"),
    (
        "to_coo %m : !m to !dense, !list",
        "'graphblas.to_coo' op result #0 must be 2D tensor of index values, but got 'tensor<2x2xf64>'",
    ),
    ("select %m : !m to !m", "'graphblas.select' op requires attribute 'selector'"),
    ("num_vals %dense : !dense", "operand must be a sparse tensor."),
    ("num_vals %dcsr : !dcsr", f"operand {LEVELS}"),
    ("num_vals %full : !full", f"operand {COMPRESSED}"),
    ("num_vals %unordered : !unordered", "operand dimOrdering must be present in sparse tensor encoding"),
    ("print_tensor %list {level = 1} : !list", "input must be a sparse tensor."),
    ("dup %dense : !dense", "operand must be a sparse tensor"),
    ("convert_layout %m : !m to !dense", "result must be a sparse tensor."),
    ("convert_layout %m : !m to !mi", "Input and output tensors must have same element type."),
    ("convert_layout %m : !m to !wide", "Input and output shapes are expected to be the same."),
    ("convert_layout %m : !m to !p32", "Input and output pointer bit widths do not match: 64!=32"),
    ("transpose %m : !m to !mi", "Input and output tensors have different element types."),
    ("transpose %wide : !wide to !wide", "Input and output shapes are expected to be swapped."),
    ("transpose %x32 : !x32 to !m", "Input and output index bit widths do not match: 32!=64"),
    ("cast %m : !m to !v", "Input and output ranks must match."),
    ("cast %m : !m to !wide", "Input and output shapes must match."),
    ("cast %m : !m to !csc", "result must have CSR compression."),
    ("cast %csc : !csc to !m", "result must have CSC compression."),
    ("cast %v : !v to !list", "operand must be a sparse tensor."),
    (
        "cast %m : !m to !x32",
        "Changing bit width is not yet supported. Input and output index bit widths do not match: 64!=32",
    ),
    ("diag %m : !m to !vi", "input and output types must match."),
    ("diag %v : !v to !v", "operand must have rank 2."),
    ("diag %m : !m to !m", "operand must have rank 1."),
    ("diag %wide : !wide to !v", "Input shape must be square."),
    ("diag %v : !v to !wide", "Output shape must be square."),
    ("diag %v3 : !v3 to !m", "Input shape is not compatible with output shape."),
    (apply("plus", "m", "m", to="m"), "Exactly one operand must be a ranked tensor."),
    (apply("abs", "f", to="m"), "Exactly one operand must be a ranked tensor."),
    (apply("abs", "m", to="v"), "operand and result must have the same rank"),
    (apply("abs", "m", to="wide"), "operand and result shapes must match"),
    (
        apply("abs", "m", to="mi", more=", in_place = true"),
        "operand and result types must match when changes are in-place.",
    ),
    (apply("hypot", "m", "f", to="m"), '"hypot" is not a supported operator.'),
    (apply("sin", "m", "f", to="m"), '"sin" is a unary operator, but was given a thunk.'),
    (apply("pow", "m", to="m"), '"pow" requires a thunk.'),
    (apply("plus", "i", "m", to="m"), "Element type of input tensor does not match type of thunk."),
    (
        f"apply_generic %m {{in_place = true}} : !m to !mi {OUT}",
        "operand and result types must match when changes are in-place.",
    ),
    ("apply_generic %m : !m to !m", "Must have at least 1 region: transform_out."),
    (select("triu", "m", to="mi"), "result type must match input type."),
    (select("min", "m"), '"min" is not a supported selector.'),
    (select("tril", "v", to="v"), "Selector 'tril' not allowed for vectors."),
    (select("le", "m"), "Selector 'le' requires a thunk."),
    (select("le", "m", "f", "f", "f"), "Too many thunk values provided."),
    (select("tril", "m", "f"), "Selector 'tril' cannot take a thunk."),
    (select("probability", "m", "i"), "Select 'probability' requires f64 thunk."),
    (select("probability", "m", "f"), "Selector 'probability' requires a RNG context"),
    (select("eq", "m", "f", "f"), "Too many thunks provided for selector 'eq'"),
    (select("eq", "m", "i"), "Thunk type must match operand type."),
    ("select_generic %m : !m to !m", "Must have at least 1 region: select_out."),
    ("select_mask %m, %m : !m, !m to !mi", '"input" and "output" must have identical types.'),
    ("select_mask %m, %wide : !m, !wide to !m", '"output" and "mask" must have identical shapes.'),
    ("select_mask %m, %csc : !m, !csc to !m", '"mask" must have CSR compression.'),
    (reduce_to_vector("minus", "m", to="v"), '"minus" is not a supported aggregator.'),
    (reduce_to_vector("plus", "m", "list", to="v"), "mask must be a sparse tensor."),
    (reduce_to_vector("plus", "m", to="v", axis=2), "The axis attribute is expected to be 0 or 1."),
    (reduce_to_vector("plus", "wide", to="v3"), "Operand and output shapes are incompatible."),
    (reduce_to_vector("plus", "m", "v3", to="v"), "Mask and output shapes must match."),
    (reduce_to_vector("count", "m", to="v"), '"count" requires the output vector to have i64 elements.'),
    (reduce_to_vector("last", "m", to="vi"), "Operand and output types are incompatible."),
    ("reduce_to_vector_generic %m {axis = 0} : !m to !v", "Must have at least 2 regions: agg_identity, agg."),
    (reduce_to_scalar("count", "m", "f"), '"count" requires the output type to be i64.'),
    (reduce_to_scalar("max", "m", "i"), "Operand and output types are incompatible."),
    (reduce_to_scalar("first", "m", "f"), '"first" only supported for vectors.'),
    (
        f"reduce_to_scalar_generic %m : !m to f64 {region('agg', TWO)}",
        "Must have at least 2 regions: agg_identity, agg.",
    ),
    (multiply("v", "v", to="v"), "Vector-vector multiplication must result in a scalar result-type."),
    (multiply("m", "m", to="mi"), "Result element type differs from the input element types."),
    (multiply("m", "mi", to="m"), "Operand element types must be identical."),
    (multiply("dense", "m", to="m"), "1st operand must be a sparse tensor."),
    (multiply("m", "full", to="v"), f"2nd operand {COMPRESSED}"),
    (multiply("m", "v3", to="v3"), "Operand shapes incompatible with output shape."),
    (multiply("v3", "m", to="v3"), "Operand shapes are incompatible."),
    (multiply("wide", "m", to="m"), "Operand shapes are incompatible."),
    (multiply("v", "v", "v", to="f"), "Mask not allowed for vector times vector multiplication."),
    (multiply("m", "m", "v", to="m"), "3rd operand (mask) must have rank 2."),
    (multiply("m", "v", "v3", to="v"), "Mask shape must match shape of matrix multiply result."),
    (multiply("m", "m", to="m", semiring="minus_times"), '"minus" is not a supported monoid.'),
    (multiply("m", "m", to="m", semiring="plus"), '"" is not a supported binary operator.'),
    (
        "matrix_multiply_generic %m, %m {mask_complement = false} : (!m, !m) to !m",
        "Must have at least 3 regions: add_identity, add, mult.",
    ),
    (
        f"{MULTIPLY_REDUCE} %m, %m : (!m, !m) to f64 {SEMIRING}",
        "Must have at least 4 regions: add_identity, add, mult, agg.",
    ),
    (elementwise("union", "minus", "m", "m"), '"minus" is not a supported union operator.'),
    (elementwise("union", "plus", "m", "wide"), '"a" and "b" must have identical shapes.'),
    (elementwise("union", "plus", "m", "m", to="mi"), '"input" and "output" must have identical types.'),
    (elementwise("intersect", "land", "m", "m"), '"land" is not a supported intersect operator.'),
    (elementwise("intersect", "plus", "m", "m", "csc"), '"mask" must have CSR compression.'),
    ("union_generic %m, %m : (!m, !m) to !m", "Must have at least 1 region: mult."),
    ('update %m -> %m {accumulate_operator = "div"} : !m -> !m', '"div" is not a supported accumulate operator.'),
    ("update %m -> %csc : !m -> !csc", '"output" must have CSR compression.'),
    ("update_generic %m -> %m : !m -> !m", "Must have at least 1 region: accumulate."),
    ("uniform_complement %m, %i : !m, !i to !m", "Element type of result must match type of value"),
    ("equal %m, %mi : !m, !mi", '"a" and "b" must have identical types.'),
    ("matrix_select_random %csc, %i, %i {choose_n = @f} : (!csc, !i, !i) to !csc", "input must have CSR compression."),
    (
        "matrix_select_random %m, %i, %i {choose_n = @f} : (!m, !i, !i) to !mi",
        "Input and output tensor type must be identical.",
    ),
    (
        "matrix_select_random %m, %int, %i {choose_n = @f} : (!m, !int, !i) to !m",
        "n must match bit width of input sparse tensor index type",
    ),
    ("from_coo %scoo, %list[%n, %n] : !scoo, !list to !m", "Indices must be a dense tensor."),
    ("from_coo %coo, %v[%n, %n] : !coo, !v to !m", "Values must be a dense tensor."),
    ("from_coo %coo, %list[%n] : !coo, !list to !m", "Length of sizes must match result."),
    ("from_coo %coo, %list[%n, %n] : !coo, !list to !csc", "result must have CSR compression."),
    ("from_coo %coo, %ints[%n, %n] : !coo, !ints to !m", "Value type must match return type"),
    ("to_coo %m : !m to !scoo, !list", "Returned indices must be a dense tensor."),
    ("to_coo %m : !m to !coo, !v", "Returned values must be a dense tensor."),
    ("to_coo %m : !m to !coo, !ints", "Input type must match return value type"),
    ("print %odd {strings = []} : !odd", "Cannot print integer with bit width of 7."),
    ("print %half {strings = []} : !half", "Cannot print float with bit width of 16."),
    ("print %full {strings = []} : !full", "Vectors must be dense or sparse."),
    ("print %dcsr {strings = []} : !dcsr", LEVELS),
    ("print %cube {strings = []} : !cube", "Can only print sparse tensors with rank 1 or 2."),
    ("print %ref {strings = []} : !ref", "Printing for the type memref<2xf64> is not yet supported."),
    # What verifies can be compiled.
    (multiply("m", "m", to="m", semiring="plus_index"), '"index" is not a supported binary operator.'),
    (multiply("m", "m", to="m", semiring="lor_times"), "lor requires integer type input"),
    (multiply("mi", "mi", to="mi", semiring="plus_hypot"), "hypot requires float type input"),
    (apply("sqrt", "mi", to="mi"), "sqrt requires float type input"),
    (select("isinf", "mi", to="mi"), "isinf requires float type input"),
    (select("probability", "m"), "Selector 'probability' requires a thunk."),
    (reduce_to_scalar("land", "m", "f"), "land requires integer type input"),
    (apply("identity", "m", to="mi"), '"identity" requires the result to have f64 elements.'),
    (apply("gt", "m", "f", to="m"), '"gt" requires the result to have i8 elements.'),
    (apply("row", "m", to="m"), '"row" requires the result to have i64 elements.'),
    (elementwise("intersect", "first", "m", "m", to="mi"), '"first" requires the result to have f64 elements.'),
    # Complex numbers have no order.
    (multiply("mz", "mz", to="mz", semiring="min_plus"), "min requires real type input"),
    (select("gt", "mz", "z", to="mz"), "gt requires real type input"),
    (reduce_to_scalar("argmax", "vz", "i"), "argmax requires real type input"),
    (apply("abs", "mz", to="mz"), '"abs" requires the result to have f64 elements.'),
    ("top_k %mz, %n : !mz, index to !mz", "top_k requires real type input"),
    # Regions, and the results that went unchecked.
    (
        "apply_generic %m : !m to !m { ^bb0(%p: f64): func.return }",
        "extension blocks must have a graphblas.yield terminator",
    ),
    ("apply_generic %m : !m to !m {}", "extension blocks must have a graphblas.yield terminator"),
    (
        f"apply_generic %m : !m to !m {region('transform_in_a')}",
        "extension block transform_in_a not allowed for this op",
    ),
    (f"apply_generic %m : !m to !m {OUT}, {OUT}", "extension block transform_out given more than once"),
    (
        f"apply_generic %m : !m to !m {region('transform_out', TWO)}",
        "extension block transform_out cannot take 2 arguments",
    ),
    (
        f"apply_generic %m : !m to !m {region('transform_out', '%p: i64')}",
        "argument #0 of extension block transform_out must be 'f64', but got 'i64'",
    ),
    (f"apply_generic %m : !m to !mi {OUT}", "extension block transform_out must yield one value of type 'i64'"),
    (
        f"select_generic %m : !m to !m {region('select_out')}",
        "extension block select_out must yield one value of type 'i1'",
    ),
    (
        f"union_generic %m, %m : (!m, !m) to !m {region('mult', TWO + ', %r: i64, %c: i64')}",
        "argument #2 of extension block mult must be 'index', but got 'i64'",
    ),
    (
        f"{MULTIPLY_REDUCE} %m, %m : (!m, !m) to f64 {SEMIRING}, {region('agg', TWO)}",
        "required extension block agg_identity not found",
    ),
    (
        f"{MULTIPLY_REDUCE} %m, %m, %big : (!m, !m, !big) to f64 {SEMIRING}, {MONOID}",
        "Mask shape must match shape of matrix multiply result.",
    ),
    (
        f"{MULTIPLY_REDUCE} %m, %m : (!m, !m) to i64 {SEMIRING}, {MONOID}",
        "Result element type differs from the input element types.",
    ),
    (f"reduce_to_scalar_generic %m : !m to i64 {MONOID}", "Operand and output types are incompatible."),
    (multiply("m", "m", to="f"), "result must be a sparse tensor."),
    # Our own ops.
    ("top_k %m, %n : !m, index to !mi", "result type must match input type."),
    (
        fused("", "%m : !m"),
        "'graphblas.fused' op must hold one chain: a multiply or none, then steps, then a reduction or none",
    ),
    (
        fused("%r = graphblas.transpose %m : !m to !m"),
        "'graphblas.fused' op must hold one chain: a multiply or none, then steps, then a reduction or none",
    ),
    (fused(ABS, "%mi : !mi"), "'graphblas.fused' op must yield a value of its result type"),
    (fused(ABS, "%m : !m"), "'graphblas.apply' op must be used exactly once, by a later op of its graphblas.fused"),
    (fused("%r = graphblas.dup %m : !m"), "'graphblas.dup' op cannot be part of a graphblas.fused"),
    (
        fused("%r = graphblas.cast %m : !m to !m"),
        "'graphblas.cast' op cannot be part of a graphblas.fused: it returns its own operand",
    ),
    (
        "fused -> !m { ^bb0(%p: !m): graphblas.fused_yield %p : !m }",
        "'graphblas.fused' op needs a block that takes no arguments and ends in graphblas.fused_yield",
    ),
]


@pytest.mark.parametrize(("op", "message"), CASES, ids=[re.sub(r"\W+", "_", message)[:40] for _, message in CASES])
def test_message(op, message):
    aliases = "".join(f"!{name} = {type_}\n" for name, type_ in TYPES.items())
    arguments = ", ".join(f"%{name}: !{name}" for name in TYPES)
    assert first_error(f"{ENCODINGS}{aliases}func.func @f({arguments}) {{\n graphblas.{op}\n return\n}}") == message
