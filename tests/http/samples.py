"""Inputs for the HTTP tests, and scipy's view of the answers."""

import io

import numpy as np
import scipy.io
import scipy.sparse as sp

FOLDABLE = """func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = arith.addi %x, %zero : i32
  return %sum : i32
}
"""
FOLDED = "module {\n  func.func @f(%arg0: i32) -> i32 {\n    return %arg0 : i32\n  }\n}"

# Counts to its argument, which takes for ever if that is negative.
COUNTER = """func.func @main(%limit: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = scf.while (%i = %zero) : (i64) -> i64 {
    %more = arith.cmpi ne, %i, %limit : i64
    scf.condition(%more) %i : i64
  } do {
  ^body(%i: i64):
    %next = arith.addi %i, %one : i64
    scf.yield %next : i64
  }
  return %count : i64
}
"""

CSR = "tensor<?x?xf64, #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>>"  # noqa: E501
SQUARE = f"""func.func @main(%a: {CSR}) -> {CSR} {{
  %c = graphblas.matrix_multiply %a, %a {{ semiring = "plus_times" }} : ({CSR}, {CSR}) to {CSR}
  return %c : {CSR}
}}
"""


def endless(variant=0):
    """The arguments of a request that never ends; variants are not equal requests."""
    return {"query": {"arg0": -1 - variant}, "files": {"program": COUNTER}}


def many_functions(count):
    return "".join(FOLDABLE.replace("@f", f"@f{index}") for index in range(count))


def random_matrix(rows, columns=None, per_row=4, seed=1):
    """Small whole values, so that every order of summing gives the same bits."""
    rng, count = np.random.default_rng(seed), rows * per_row
    positions = rng.integers(0, rows, count), rng.integers(0, columns or rows, count)
    return sp.csr_matrix((rng.integers(1, 9, count).astype(float), positions), (rows, columns or rows))


def mtx(matrix):
    entries = matrix.tocoo()
    head = f"%%MatrixMarket matrix coordinate real general\n{matrix.shape[0]} {matrix.shape[1]} {entries.nnz}\n"
    triples = zip((entries.row + 1).tolist(), (entries.col + 1).tolist(), entries.data.tolist(), strict=True)
    return (head + "".join(f"{row} {column} {value!r}\n" for row, column, value in triples)).encode()


def npz(matrix):
    file = io.BytesIO()
    sp.save_npz(file, matrix, compressed=False)
    return file.getvalue()


def column(length):
    """Times its transpose, this has length squared entries."""
    return mtx(sp.csr_matrix(np.ones((length, 1))))


def outer_product(length, **query):
    return {"query": {"transpose_b": "true", **query}, "files": {"a": column(length)}}


def read(content):
    file = io.BytesIO(content)
    return sp.csr_matrix(sp.load_npz(file) if content.startswith(b"PK") else scipy.io.mmread(file))


def assert_equal(content, expected):
    matrix = read(content)
    assert matrix.shape == expected.shape and matrix.nnz == expected.nnz and (matrix != expected).nnz == 0
