"""Where mlir-graphblas is wrong or limited, we give the right answer: as written, and after the passes.

The checks of regions are in test_verifier.py, and the refusals to fuse are also shown in
tests/core/passes/lit/graphblas.
"""

import re

import pytest
from core.execute.programs import ENCODINGS, FUSING, first_error, output_of

TYPES = """
!m = tensor<?x?xf64, #CSR>
!c = tensor<?x?xf64, #CSC>
!v = tensor<?xf64, #CV>
!mi = tensor<?x?xi64, #CSR>
!vi = tensor<?xi64, #CV>
!vb = tensor<?xi8, #CV>
!vs = tensor<?xf32, #CV>
!narrow = tensor<2x2xi32, #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ],
    dimOrdering = affine_map<(i, j) -> (j, i)>, pointerBitWidth = 32, indexBitWidth = 32 }>>
func.func private @create_choose_uniform_context(i64) -> !llvm.ptr<i8>
func.func private @random_double(!llvm.ptr<i8>) -> f64
func.func private @choose_weighted(!llvm.ptr<i8>, i64, i64, memref<?xi64>, memref<?xf64>)
"""
ELEMENTS = {"m": "f64", "c": "f64", "v": "f64", "mi": "i64", "vi": "i64", "vb": "i8", "vs": "f32"}
INFINITY, NAN = "0x7FF0000000000000", "0x7FF8000000000000"


def tensor(name, type_, grid):
    """Defines %name from a grid such as "1 _; _ 2"."""
    rows = [row.split() for row in grid.split(";")]
    element, is_matrix = ELEMENTS[type_], type_[0] != "v"
    entries = [([i, j][not is_matrix :], x) for i, row in enumerate(rows) for j, x in enumerate(row) if x != "_"]
    values = ", ".join(x + "." * (element[0] == "f" and not re.search("[.x]", x)) for _, x in entries)
    dense = f"tensor<{f'{len(rows)}x' * is_matrix}{len(rows[0])}x{element}>"
    literal = f"sparse<{[at for at, _ in entries]}, [{values}]>" if entries else "sparse<>"
    constant = f"%{name}_ = arith.constant {literal} : {dense}"
    return f"{constant}\n%{name} = sparse_tensor.convert %{name}_ : {dense} to !{type_}\n"


def show(name, type_):
    return f"graphblas.print %{name} {{strings = []}} : {type_}\n"


def module(*parts):
    return f"{ENCODINGS}{TYPES}func.func @main() {{\n{chr(10).join(parts)}\nreturn\n}}"


def product(semiring, a="a", b="a", to="!m"):
    return f'%p = graphblas.matrix_multiply %{a}, %{b} {{semiring = "{semiring}"}} : (!m, !m) to {to}'


def reduce(name, type_, aggregator, to="f64", result="r"):
    return f'%{result} = graphblas.reduce_to_scalar %{name} {{aggregator = "{aggregator}"}} : {type_} to {to}'


A = tensor("a", "m", "1 2 _; _ _ _; _ 3 4")  # its square is [1 2 _; _ _ _; _ 12 16]
NEGATE = '%r = graphblas.apply %p {apply_operator = "ainv"} : (!m) to !m'
DOUBLE_A = 'graphblas.update %a -> %a {accumulate_operator = "plus"} : !m -> !m'
TWO = "%two = arith.constant 2.0 : f64"
GENERATOR = """%seed = arith.constant 123456789 : i64
    %generator = call @create_choose_uniform_context(%seed) : (i64) -> !llvm.ptr<i8>"""
NEGATED_SQUARE = "[[-1,-2,_],[_,_,_],[_,-12,-16]]"

RESULTS = {
    "least of a product": ([A, product("plus_times"), reduce("p", "!m", "min"), show("r", "f64")], "1"),
    "product of a product's entries": ([A, product("plus_times"), reduce("p", "!m", "times"), show("r", "f64")], "384"),
    "sum of a min_plus product": ([A, product("min_plus"), reduce("p", "!m", "plus"), show("r", "f64")], "20"),
    "reduction under a complemented mask": (
        [
            A,
            tensor("k", "m", "1 _ _; _ _ _; _ _ 0"),
            '%p = graphblas.matrix_multiply %a, %a, %k {semiring = "plus_times", mask_complement = true}',
            ": (!m, !m, !m) to !m",
            reduce("p", "!m", "plus"),
            show("r", "f64"),
        ],
        "14",
    ),
    "write between a product and its user": (
        [A, product("plus_times"), DOUBLE_A, NEGATE, show("r", "!m")],
        NEGATED_SQUARE,
    ),
    "user in another block": (
        [
            A,
            TWO,
            product("plus_times"),
            """%0 = arith.constant 0 : index
            %1 = arith.constant 1 : index
            %3 = arith.constant 3 : index
            scf.for %i = %0 to %3 step %1 {
              %q = graphblas.apply %p, %two {apply_operator = "times", in_place = true} : (!m, f64) to !m""",
            reduce("q", "!m", "max"),
            show("r", "f64"),
            "}",
        ],
        "32 64 128",
    ),
    "step that reads coordinates": (
        [
            A,
            product("plus_times"),
            '%r = graphblas.apply %p {apply_operator = "column"} : (!m) to !mi',
            show("r", "!mi"),
        ],
        "[[0,1,_],[_,_,_],[_,1,2]]",
    ),
    "step that changes the type": (
        [
            A,
            TWO,
            product("plus_times"),
            '%r = graphblas.apply %p, %two {apply_operator = "gt"} : (!m, f64) to tensor<?x?xi8, #CSR>',
            show("r", "tensor<?x?xi8, #CSR>"),
        ],
        "[[0,0,_],[_,_,_],[_,1,1]]",
    ),
    "thunk defined after the product": (
        [
            A,
            product("plus_times"),
            reduce("a", "!m", "max", result="late"),
            '%r = graphblas.apply %p, %late {apply_operator = "min"} : (!m, f64) to !m',
            show("r", "!m"),
        ],
        "[[1,2,_],[_,_,_],[_,4,4]]",
    ),
    "chain of several steps": (
        [
            A,
            TWO,
            product("plus_times"),
            NEGATE,
            '%s = graphblas.apply %r, %two {apply_operator = "plus"} : (!m, f64) to !m',
            '%t = graphblas.reduce_to_vector %s {aggregator = "plus", axis = 0} : !m to !v',
            show("t", "!v"),
        ],
        "[1,-10,-14]",
    ),
    "masked reduction to a vector": (
        [
            A,
            tensor("k", "v", "_ 1 1"),
            '%r = graphblas.reduce_to_vector %a, %k {aggregator = "plus", axis = 1} : !m, !v to !v',
            show("r", "!v"),
        ],
        "[_,_,7]",
    ),
    "first and last of a vector": (
        [
            tensor("v", "v", "_ 5 6 7"),
            reduce("v", "!v", "first"),
            reduce("v", "!v", "last", result="s"),
            show("r", "f64"),
            show("s", "f64"),
        ],
        "5 7",
    ),
    "equal compares rows": (
        [
            tensor("a", "m", "7 _; _ _"),
            tensor("b", "m", "_ _; 7 _"),
            "%r = graphblas.equal %a, %b : !m, !m",
            show("r", "i1"),
        ],
        "0",
    ),
    "product in any layout": (
        [A, product("plus_times", to="!c"), "graphblas.print_tensor %p {level = 3} : !c"],
        "pointers=(0,1,3,4) indices=(0,0,2,2) values=(1,2,12,16)",
    ),
    "dot product with no overlap": (
        [
            tensor("u", "vi", "1 _"),
            tensor("v", "vi", "_ 1"),
            '%r = graphblas.matrix_multiply %u, %v {semiring = "min_plus"} : (!vi, !vi) to i64',
            show("r", "i64"),
        ],
        "9223372036854775807",
    ),
    "argmax of nothing": ([tensor("v", "v", "_ _"), reduce("v", "!v", "argmax", "i64"), show("r", "i64")], "-1"),
    "unsorted coordinates": (
        [
            """%at = arith.constant dense<[[2], [0]]> : tensor<2x1xindex>
            %values = arith.constant dense<[5.0, 6.0]> : tensor<2xf64>
            %n = arith.constant 3 : index
            %r = graphblas.from_coo %at, %values[%n] : tensor<2x1xindex>, tensor<2xf64> to !v""",
            show("r", "!v"),
        ],
        "[6,_,5]",
    ),
    "printing of dense and CSC tensors": (
        [tensor("a", "c", "1 2; _ 3"), "graphblas.print_tensor %a {level = 0} : !c", show("a_", "tensor<2x2xf64>")],
        "[[1,2],[_,3]] [[1,2],[0,3]]",
    ),
    "comparison in a semiring": ([A, product("plus_lt"), show("p", "!m")], "[[0,1,_],[_,_,_],[_,0,0]]"),
    "identities of min and max": (
        [
            tensor("a", "m", INFINITY),
            tensor("e", "v", "_"),
            product("min_plus"),
            reduce("p", "!m", "min"),
            reduce("e", "!v", "min", result="s"),
            show("r", "f64"),
            show("s", "f64"),
        ],
        "inf 1.79769e+308",
    ),
    "land of nonzero values": ([tensor("v", "vi", "2 2"), reduce("v", "!vi", "land", "i64"), show("r", "i64")], "1"),
    "isinf and ne of a NaN": (
        [
            tensor("v", "v", f"1 {NAN} {INFINITY}"),
            TWO,
            '%r = graphblas.apply %v {apply_operator = "isinf"} : (!v) to !vb',
            '%s = graphblas.apply %v, %two {apply_operator = "ne"} : (!v, f64) to !vb',
            show("r", "!vb"),
            show("s", "!vb"),
        ],
        "[0,1,1] [1,0,1]",
    ),
    "update that reads its output": (
        [
            tensor("in", "v", "5 6 _"),
            tensor("out", "v", "_ 2 3"),
            "graphblas.update %in -> %out(%out) {replace = true} : !v -> !v(!v)",
            show("out", "!v"),
        ],
        "[_,6,_]",
    ),
    "lifetime of a tensor": (
        [
            A,
            """%0 = arith.constant 0 : index
            %1 = arith.constant 1 : index
            %p = scf.for %i = %0 to %1 step %1 iter_args(%x = %a) -> !m {
              %y = graphblas.matrix_multiply %x, %x {semiring = "plus_times"} : (!m, !m) to !m
              scf.yield %y : !m
            }
            sparse_tensor.release %a : !m""",
            NEGATE,
            show("r", "!m"),
        ],
        NEGATED_SQUARE,
    ),
    "unused selection still draws": (
        [
            tensor("v", "v", "1 2"),
            TWO,
            GENERATOR,
            '%unused = graphblas.select %v, %two, %generator {selector = "probability"} : !v, f64, !llvm.ptr<i8> to !v',
            "%third = call @random_double(%generator) : (!llvm.ptr<i8>) -> f64",
            show("third", "f64"),
        ],
        "0.136646",
    ),
    "coordinates in element-wise regions": (
        [
            tensor("a", "mi", "_ 1; 1 1"),
            tensor("v", "vi", "_ 9 9"),
            """%r = graphblas.intersect_generic %a, %a : (!mi, !mi) to !mi {
            ^bb0(%x: i64, %y: i64, %row: index, %column: index):
              %difference = arith.subi %row, %column : index
              %number = arith.index_cast %difference : index to i64
              graphblas.yield mult %number : i64
            }
            %s = graphblas.apply %v {apply_operator = "index"} : (!vi) to !vi
            %t = graphblas.select_generic %v : !vi to !vi {
            ^bb0(%x: i64, %row: index, %column: index):
              %above = arith.cmpi ugt, %column, %row : index
              graphblas.yield select_out %above : i1
            }""",
            show("r", "!mi"),
            show("s", "!vi"),
            show("t", "!vi"),
        ],
        "[[_,-1],[1,0]] [_,1,2] [_,_,_]",
    ),
    "constants of the element type": (
        [
            tensor("v", "vs", "4 0.5"),
            '%r = graphblas.apply %v {apply_operator = "minv"} : (!vs) to !vs',
            show("r", "!vs"),
        ],
        "[0.25,2]",
    ),
    "narrow widths and static shapes": (
        [
            """%dense = arith.constant dense<[[1, 2], [0, 3]]> : tensor<2x2xi32>
            %a = sparse_tensor.convert %dense : tensor<2x2xi32> to !narrow
            %p = graphblas.matrix_multiply %a, %a {semiring = "plus_times"} : (!narrow, !narrow) to !narrow""",
            show("p", "!narrow"),
        ],
        "[[1,8],[_,9]]",
    ),
    "write through an alias": (
        [
            A,
            """%b = graphblas.cast %a : !m to !m
            %c = graphblas.convert_layout %b : !m to !m
            %d = graphblas.apply %c {apply_operator = "identity"} : (!m) to !m""",
            product("plus_times"),
            DOUBLE_A.replace("%a", "%d"),
            NEGATE,
            show("r", "!m"),
            show("a", "!m"),
        ],
        f"{NEGATED_SQUARE} [[2,4,_],[_,_,_],[_,6,8]]",
    ),
}

ERRORS = {
    "first of nothing": ([tensor("v", "v", "_ _"), reduce("v", "!v", "first"), show("r", "f64")], "empty"),
    "mismatched shapes": (
        [A, tensor("b", "m", "1 2"), product("plus_times", b="b"), NEGATE, show("r", "!m")],
        r"3 ?x ?3.*1 ?x ?2",
    ),
    "diagonal of a rectangle": (
        [tensor("b", "m", "1 2"), "%r = graphblas.diag %b : !m to !v", show("r", "!v")],
        "square",
    ),
    "division by zero": (
        [
            tensor("v", "vi", "1 0"),
            '%r = graphblas.intersect %v, %v {intersect_operator = "div"} : (!vi, !vi) to !vi',
            show("r", "!vi"),
        ],
        "division by zero",
    ),
    "use after release": ([A, "sparse_tensor.release %a : !m", show("a", "!m")], "release"),
    "too few positive weights": (
        [
            tensor("a", "m", "0 0 1"),
            GENERATOR,
            "%n = arith.constant 2 : i64",
            "%r = graphblas.matrix_select_random %a, %n, %generator {choose_n = @choose_weighted}",
            ": (!m, i64, !llvm.ptr<i8>) to !m",
        ],
        "positive",
    ),
}

PIPELINES = pytest.mark.parametrize("passes", [[], FUSING[:2], FUSING], ids=["written", "optimized", "fused"])


@PIPELINES
@pytest.mark.parametrize("name", RESULTS)
def test_result(name, passes):
    parts, expected = RESULTS[name]
    printed = output_of(module(*parts), *passes, "--run=main").replace(" ", "")
    assert re.sub(r"(?<=[\[,])\n|\n(?=\])", "", printed).split() == expected.split()


@PIPELINES
@pytest.mark.parametrize("name", ERRORS)
def test_error(name, passes):
    parts, pattern = ERRORS[name]
    assert re.search(pattern, first_error(module(*parts), *passes, "--run=main"))
