"""Inputs for the HTTP tests, and scipy's view of the answers."""

import gzip
import io
import lzma
import tarfile
import zipfile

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


def hoarder(size):
    """A program that touches this many bytes and keeps them for ever, if it is run with no passes."""
    return f"""func.func @main() {{
      %zero = arith.constant 0 : index
      %page = arith.constant 512 : index
      %count = arith.constant {size // 8} : index
      %long = arith.constant 9000000000000000000 : index
      %one = arith.constant 1 : i64
      %held = memref.alloc() : memref<{size // 8}xi64>
      scf.for %i = %zero to %count step %page {{ memref.store %one, %held[%i] : memref<{size // 8}xi64> }}
      scf.for %i = %zero to %long step %page {{ %x = memref.load %held[%zero] : memref<{size // 8}xi64> }}
      return
    }}"""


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


def comments(mebibytes):
    return b"%%MatrixMarket matrix coordinate real general\n1 1 0\n" + (b"%" + b"x" * 1022 + b"\n") * 1024 * mebibytes


def xz(content, dictionary):
    return lzma.compress(content, filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": dictionary}])


def zstd_comments(mebibytes, window_log):
    """One frame, of blocks that are raw or repeat one byte."""

    def block(content, repeats=0):
        return ((repeats or len(content)) << 3 | 2 * bool(repeats)).to_bytes(3, "little") + content

    lines = (block(b"%", 2**17) + block(b"\n")) * 8 * mebibytes
    return b"\x28\xb5\x2f\xfd\x00" + bytes([window_log - 10 << 3]) + block(comments(0)) + lines + b"\x01\0\0"


def zipped(members, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return file.getvalue()


def tarred(**members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


def sparse_tar(extents):
    entry, content = tarfile.TarInfo("a.mtx"), b"%d\n" % extents + b"1\n1\n" * extents
    entry.size, entry.pax_headers = len(content), {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}
    return gzip.compress(entry.tobuf() + content + bytes(2048), 1)
