"""Times the graphblas ops that are no matrix product, through /run, beside SuiteSparse:GraphBLAS on the same operands.

    python tests/bench/operations.py http://127.0.0.1:8080 [--threads N]

Needs scipy and python-graphblas, and a running daemon with as many threads.
"""

import argparse
import io
import json
import re
import time
import urllib.request
from collections.abc import Callable
from typing import Any

import graphblas as gb
import numpy as np
import scipy.sparse as sp

SIDE, ROW_LENGTH, LENGTH, REPEATS = 400_000, 10, 8_000_000, 3
PROGRAM = """
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64}>
#CV = #sparse_tensor.encoding<{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}>
!M = tensor<?x?xf64, #CSR>
!V = tensor<?xf64, #CV>
func.func @main(%a: !M, %b: !M, %x: !V, %u: !V, %v: !V) -> index {
  %r = graphblas.OPERATION to KIND
  %n = graphblas.num_vals %r : KIND
  return %n : index
}"""
# Each has our op, its result's type, and the peer's expression.
CASES: dict[str, tuple[str, str, Callable[..., Any]]] = {
    "union": ('union %a, %b {union_operator = "plus"} : (!M, !M)', "!M", lambda a, b, **_: a.ewise_add(b)),
    "intersect": (
        'intersect %a, %b {intersect_operator = "times"} : (!M, !M)',
        "!M",
        lambda a, b, **_: a.ewise_mult(b),
    ),
    "vector union": ('union %u, %v {union_operator = "plus"} : (!V, !V)', "!V", lambda u, v, **_: u.ewise_add(v)),
    "apply": ('apply %a {apply_operator = "ainv"} : (!M)', "!M", lambda a, **_: a.apply(gb.unary.ainv)),
    "reduce rows": (
        'reduce_to_vector %a {aggregator = "plus", axis = 1} : !M',
        "!V",
        lambda a, **_: a.reduce_rowwise(),
    ),
    "reduce columns": (
        'reduce_to_vector %a {aggregator = "plus", axis = 0} : !M',
        "!V",
        lambda a, **_: a.reduce_columnwise(),
    ),
    "matrix x vector": ('matrix_multiply %a, %x {semiring = "plus_times"} : (!M, !V)', "!V", lambda a, x, **_: a @ x),
    "vector x matrix": ('matrix_multiply %x, %a {semiring = "plus_times"} : (!V, !M)', "!V", lambda a, x, **_: x @ a),
}


def random_matrix(rng: np.random.Generator, rows: int, columns: int, row_length: int, band: int) -> sp.csr_array:
    row = np.repeat(np.arange(rows), row_length)
    column = (row * 7919 + rng.integers(0, band, len(row)) * 104729) % columns
    return sp.csr_array((rng.uniform(1, 2, len(row)), (row, column)), shape=(rows, columns))


def post(url: str, body: bytes, content_type: str) -> tuple[Any, str]:
    request = urllib.request.Request(url, body, {"Content-Type": content_type, "Cache-Control": "no-store"})
    with urllib.request.urlopen(request) as reply:
        return json.load(reply), reply.headers.get("Server-Timing", "")


def store(url: str, matrix: sp.csr_array) -> str:
    file = io.BytesIO()
    sp.save_npz(file, matrix, compressed=False)
    return str(post(f"{url}/tensors", file.getvalue(), "application/octet-stream")[0]["id"])


def time_ours(url: str, program: str, ids: list[str]) -> tuple[float, int]:
    """With no passes, so that the result is built and not merely counted."""
    body = {"program": program, "passes": ""} | {f"arg{index}": name for index, name in enumerate(ids)}
    reply, timing = post(f"{url}/run", json.dumps(body).encode(), "application/json")
    return float(re.findall(r"compute;dur=([\d.]+)", timing)[0]), reply["results"][0]["value"]


def time_peer(expression: Callable[..., Any], operands: dict[str, Any]) -> tuple[float, int]:
    start = time.perf_counter()
    result = expression(**operands).new()
    result.wait()
    return 1000 * (time.perf_counter() - start), result.nvals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    gb.ss.config["nthreads"] = options.threads
    rng = np.random.default_rng(1)
    matrices = {name: random_matrix(rng, SIDE, SIDE, ROW_LENGTH, 3 * ROW_LENGTH) for name in "ab"}
    vectors = {"x": sp.csr_array(rng.uniform(1, 2, (1, SIDE)))}
    vectors |= {name: random_matrix(rng, 1, 16 * LENGTH, LENGTH // 4, LENGTH) for name in "uv"}
    ids = [store(options.url, matrix) for matrix in (matrices | vectors).values()]
    operands = {name: gb.io.from_scipy_sparse(matrix) for name, matrix in matrices.items()}
    operands |= {name: gb.Vector.from_coo(row.indices, row.data, size=row.shape[1]) for name, row in vectors.items()}
    print(f"{'operation':16} {'sinterd':>10} {'GraphBLAS':>11} {'speed-up':>9}")
    for name, (operation, kind, expression) in CASES.items():
        program = PROGRAM.replace("OPERATION", operation).replace("KIND", kind)
        ours = min(time_ours(options.url, program, ids) for _ in range(REPEATS))
        peer = min(time_peer(expression, operands) for _ in range(REPEATS))
        if ours[1] != peer[1]:
            raise SystemExit(f"{name}: {ours[1]} entries, but the peer has {peer[1]}")
        print(f"{name:16} {ours[0]:7.1f} ms {peer[0]:8.1f} ms {peer[0] / ours[0]:8.2f}x")


if __name__ == "__main__":
    main()
