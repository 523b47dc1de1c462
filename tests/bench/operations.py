"""Times the graphblas ops that are no matrix product, through /run, beside SuiteSparse:GraphBLAS on the same operands.

`make bench` runs it.
"""

import io
import re
import time
from collections.abc import Callable
from typing import Any

import graphblas as gb
import numpy as np
import scipy.sparse as sp
from harness import NO_STORE, Daemon

SIDE, ROW_LENGTH, LENGTH, REPEATS = 400_000, 10, 8_000_000, 3
SETTLING_SECONDS = 0.25  # OpenMP threads spin for a while after their work, and would slow whoever runs next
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


def store(daemon: Daemon, matrix: sp.csr_array) -> str:
    sp.save_npz(file := io.BytesIO(), matrix, compressed=False)
    return str(daemon.store(file.getvalue()))


def time_ours(daemon: Daemon, program: str, ids: list[str]) -> tuple[float, int]:
    """With no passes, so that the result is built and not merely counted."""
    query = {"program": program, "passes": ""} | {f"arg{index}": name for index, name in enumerate(ids)}
    reply = daemon.post("/run", query, headers=NO_STORE).ok()
    (milliseconds,) = re.findall(r"compute;dur=([\d.]+)", reply.headers["Server-Timing"])
    return float(milliseconds), reply.json()["results"][0]["value"]


def time_peer(expression: Callable[..., Any], operands: dict[str, Any]) -> tuple[float, int]:
    start = time.perf_counter()
    result = expression(**operands).new()
    result.wait()
    return 1000 * (time.perf_counter() - start), result.nvals


def compare(daemon: Daemon) -> None:
    rng = np.random.default_rng(1)
    matrices = {name: random_matrix(rng, SIDE, SIDE, ROW_LENGTH, 3 * ROW_LENGTH) for name in "ab"}
    vectors = {"x": sp.csr_array(rng.uniform(1, 2, (1, SIDE)))}
    vectors |= {name: random_matrix(rng, 1, 16 * LENGTH, LENGTH // 4, LENGTH) for name in "uv"}
    ids = [store(daemon, matrix) for matrix in (matrices | vectors).values()]
    operands = {name: gb.io.from_scipy_sparse(matrix) for name, matrix in matrices.items()}
    operands |= {name: gb.Vector.from_coo(row.indices, row.data, size=row.shape[1]) for name, row in vectors.items()}
    print(f"{'operation':16} {'sinterd':>10} {'GraphBLAS':>11} {'speed-up':>9}")
    for name, (operation, kind, expression) in CASES.items():
        program = PROGRAM.replace("OPERATION", operation).replace("KIND", kind)
        time.sleep(SETTLING_SECONDS)
        ours = min(time_ours(daemon, program, ids) for _ in range(REPEATS))
        time.sleep(SETTLING_SECONDS)
        peer = min(time_peer(expression, operands) for _ in range(REPEATS))
        if ours[1] != peer[1]:
            raise SystemExit(f"{name}: {ours[1]} entries, but the peer has {peer[1]}")
        print(f"{name:16} {ours[0]:7.1f} ms {peer[0]:8.1f} ms {peer[0] / ours[0]:8.2f}x")


if __name__ == "__main__":
    with Daemon() as running:
        compare(running)
