"""Each fault of a running program ends in an error that names its line, with and without the passes."""

import subprocess

import pytest
from project import BUILD

FUSING = ["--graphblas-structuralize", "--graphblas-optimize", "--graphblas-fuse"]
PROLOGUE = """
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64}>
#CV = #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>
!M = tensor<?x?xi64, #CSR>
!V = tensor<?xi64, #CV>
!P = !llvm.ptr<i8>
func.func private @vector_i64_p64i64_to_ptr8(!V) -> !P
func.func private @ptr8_to_matrix_csr_i64_p64i64(!P) -> !M
func.func private @resize_values(!P, index)
func.func private @resize_dim(!P, index, index)
func.func private @delSparseTensor(!P)
func.func private @random_double(!P) -> i64
func.func private @unknown()
func.func @choose_none(%context: i64, %n: i64, %length: i64, %offsets: memref<?xi64>, %values: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  memref.store %length, %offsets[%c0] : memref<?xi64>
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %large = arith.constant 99 : i64
  %grid = arith.constant dense<[[1, 0, 2], [0, 3, 4]]> : tensor<2x3xi64>
  %row = arith.constant dense<[5, 0, 6]> : tensor<3xi64>
  %m = sparse_tensor.convert %grid : tensor<2x3xi64> to !M
  %t = graphblas.transpose %m : !M to !M
  %v = sparse_tensor.convert %row : tensor<3xi64> to !V
  %p = call @vector_i64_p64i64_to_ptr8(%v) : (!V) -> !P
  %cells = memref.alloc(%c2) : memref<?xi64>
  %indices = sparse_tensor.indices %v, %c0 : !V to memref<?xi64>
  %pointers = sparse_tensor.pointers %m, %c1 : !M to memref<?xi64>
"""
SHOW_MATRIX, SHOW_VECTOR = (f"graphblas.print %r {{strings = []}} : {kind}" for kind in ("!M", "!V"))
SHOW = "graphblas.print %r {strings = []} : i64"
USE_VECTOR = "graphblas.print %v {strings = []} : !V // here"
USE_MATRIX = "graphblas.print %m {strings = []} : !M // here"


def region(*lines):
    head = "%r = graphblas.apply_generic %m : !M to !M { ^bb0(%x: i64, %i: index, %j: index):"
    return [head, *lines, "}", SHOW_MATRIX]


def from_coo(coordinates):
    return [
        f"%k = arith.constant dense<{coordinates}> : tensor<3x1xindex>",
        "%r = graphblas.from_coo %k, %row[%c9] : tensor<3x1xindex>, tensor<3xi64> to !V // here",
        SHOW_VECTOR,
    ]


YIELD = "graphblas.yield transform_out %y : i64"
CASES = {
    "2 x 3 and 2 x 3: the inner dimensions": [
        '%r = graphblas.matrix_multiply %m, %m {semiring = "plus_times"} : (!M, !M) to !M // here',
        SHOW_MATRIX,
    ],
    "the product and its mask do not match: 2 x 2 and 2 x 3": [
        '%q = graphblas.matrix_multiply %m, %t, %m {semiring = "plus_times"} : (!M, !M, !M) to !M // here',
        '%r = graphblas.reduce_to_scalar %q {aggregator = "plus"} : !M to i64',
        SHOW,
    ],
    "the operands do not match: 2 x 3 and 3 x 2": [
        '%r = graphblas.union %m, %t {union_operator = "plus"} : (!M, !M) to !M // here',
        SHOW_MATRIX,
    ],
    "the operands do not match: 3 x 2 and 2 x 3": ["graphblas.update %m -> %t : !M -> !M // here"],
    "the tensor and its mask do not match: 2 and 3": [
        '%r = graphblas.reduce_to_vector %m, %v {aggregator = "plus", axis = 1} : !M, !V to !V // here',
        SHOW_VECTOR,
    ],
    "only a square matrix": ["%r = graphblas.diag %m : !M to !V // here", SHOW_VECTOR],
    "a shape of 3 does not match": [
        "%w = tensor.cast %v : !V to tensor<4xi64, #CV> // here",
        "graphblas.print %w {strings = []} : tensor<4xi64, #CV>",
    ],
    "shapes do not match: 2 and 9": [
        "%b = memref.alloc(%c9) : memref<?xi64>",
        "memref.copy %cells, %b : memref<?xi64> to memref<?xi64> // here",
    ],
    "division by zero": ["%r = arith.divsi %one, %zero : i64 // here", SHOW],
    "division by zero#named step": [
        '%q = graphblas.matrix_multiply %m, %t {semiring = "plus_times"} : (!M, !M) to !M',
        '%s = graphblas.apply %q, %zero {apply_operator = "div"} : (!M, i64) to !M // here',
        '%r = graphblas.reduce_to_scalar %s {aggregator = "plus"} : !M to i64',
        SHOW,
    ],
    "division by zero#register program": region(
        "%d = arith.subi %x, %one : i64", "%y = arith.remsi %large, %d : i64 // here", YIELD
    ),
    "division by zero#interpreted region": region(
        "%y = scf.execute_region -> i64 {", "%q = arith.divui %x, %zero : i64 // here", "scf.yield %q : i64 }", YIELD
    ),
    "made by 'arith.shli' on line": ["%r = arith.shli %one, %large : i64", SHOW + " // here"],
    "made by 'arith.shrui' on line": region(
        "%s = arith.muli %x, %large : i64", "%y = arith.shrui %x, %s : i64", YIELD + " // here"
    ),
    "index 2 is out of bounds for dimension 0": ["memref.store %one, %cells[%c2] : memref<?xi64> // here"],
    "index 9 is out of bounds for dimension 1": ["%r = tensor.extract %grid[%c0, %c9] : tensor<2x3xi64> // here", SHOW],
    "index 2 is out of bounds#view": ["memref.store %one, %indices[%c2] : memref<?xi64> // here"],
    "out of bounds#region": region("%y = memref.load %cells[%j] : memref<?xi64> // here", YIELD),
    "coordinate 9 in dimension 0, out of bounds": from_coo([[0], [9], [1]]),
    "more than once#from_coo": from_coo([[4], [1], [4]]),
    "use after release": ["sparse_tensor.release %v : !V", USE_VECTOR],
    "use after release#twice": ["sparse_tensor.release %v : !V", "call @delSparseTensor(%p) : (!P) -> () // here"],
    "use after release#view": [
        "sparse_tensor.release %v : !V",
        "memref.store %one, %indices[%c0] : memref<?xi64> // here",
    ],
    "use after release#memref": [
        "memref.dealloc %cells : memref<?xi64>",
        "memref.store %one, %cells[%c0] : memref<?xi64> // here",
    ],
    "this view is stale": [
        "graphblas.update %v -> %v : !V -> !V",
        "memref.store %one, %indices[%c0] : memref<?xi64> // here",
    ],
    "index 99 at position 1 is out of bounds": ["memref.store %large, %indices[%c1] : memref<?xi64>", USE_VECTOR],
    "the indices do not ascend": ["memref.store %zero, %indices[%c1] : memref<?xi64>", USE_VECTOR],
    "the first pointer is 1": ["memref.store %one, %pointers[%c0] : memref<?xi64>", USE_MATRIX],
    "the pointers descend": ["memref.store %large, %pointers[%c1] : memref<?xi64>", USE_MATRIX],
    "the last pointer is 99": ["memref.store %large, %pointers[%c2] : memref<?xi64>", USE_MATRIX],
    "there are 1 values": ["call @resize_values(%p, %c1) : (!P, index) -> ()", USE_VECTOR],
    "out of bounds for an extent of 1": ["call @resize_dim(%p, %c0, %c1) : (!P, index, index) -> ()", USE_VECTOR],
    "a vector of i64 is not a": ["%r = call @ptr8_to_matrix_csr_i64_p64i64(%p) : (!P) -> !M // here"],
    "does not have the type": ["%r = call @random_double(%p) : (!P) -> i64 // here"],
    "@unknown has no body": ["call @unknown() : () -> () // here"],
    "offsets must ascend and be below 2": [
        "%r = graphblas.matrix_select_random %m, %one, %one {choose_n = @choose_none} : (!M, i64, i64) to !M // here"
    ],
    "endless recursion": ["call @main() : () -> () // here"],
    "nest more than": region("func.call @main() : () -> ()", "%y = arith.addi %x, %x : i64", YIELD),
    "step must be positive": [
        "%step = memref.load %cells[%c0] : memref<?xi64>",
        "scf.for %i = %zero to %one step %step : i64 { func.call @unknown() : () -> () } // here",
    ],
    "assertion failed: not so": ["%no = arith.constant false", 'cf.assert %no, "not so" // here'],
    "the extent -1 is negative": [
        "%n = arith.subi %c0, %c1 : index",
        "%b = memref.alloc(%n) : memref<?xi64> // here",
        "memref.dealloc %b : memref<?xi64>",
    ],
}
CASES["nest more than"][0] += " // here"


@pytest.mark.parametrize("passes", [[], FUSING], ids=["as written", "fused"])
@pytest.mark.parametrize("case", CASES)
def test_fault_names_its_line(case, passes):
    text = PROLOGUE + "\n".join(CASES[case]) + "\nreturn\n}\n"
    (line,) = (number for number, content in enumerate(text.split("\n"), 1) if content.endswith("// here"))
    done = subprocess.run(
        [BUILD / "sinter-opt", *passes, "--run=main"], input=text, capture_output=True, text=True, timeout=60
    )
    (error,) = (message for message in done.stderr.splitlines() if ": error: " in message)
    assert done.returncode == 1
    assert error.startswith(f"<stdin>:{line}:")
    assert case.partition("#")[0] in error
