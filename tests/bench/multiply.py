"""Times /multiply beside SuiteSparse:GraphBLAS, MKL and scipy, and prints the tables of docs/reference/performance.md.

Run it as `make bench`, or `make bench BENCH="shapes --only banded"`. Ours is the daemon's `compute` time; a peer's is
its call, with the operands already in its own form. All take turns, and each keeps its best time.
"""

import argparse
import io
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import graphblas
import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import NO_STORE, Daemon
from operands import APPLICATIONS, GRAPHS, SHAPES, Maker, Matrix
from sparse_dot_mkl import dot_product_mkl

LIMIT = 2.5
SETTLING_SECONDS = 0.25  # OpenMP threads spin for a while after their work, and would slow whoever runs next
CACHING_SECONDS = 2  # the cache is written after the reply
Row = dict[str, Any]


@dataclass
class Contest:
    query: dict[str, str]
    operands: dict[str, Matrix]
    peers: dict[str, Callable[[], Any]] = field(default_factory=dict)
    agrees: Callable[[Any], bool] | None = None


def by_scipy(left: Matrix, right: Matrix) -> Matrix:
    return (left @ right).sorted_indices()


def by_mkl(left: Matrix, right: Matrix, ordered: bool) -> sp.csr_matrix:
    return dot_product_mkl(sp.csr_matrix(left), sp.csr_matrix(right), reorder_output=ordered)


def in_suitesparse(*matrices: Matrix) -> list[graphblas.Matrix]:
    return [graphblas.io.from_scipy_sparse(matrix) for matrix in matrices]


def whole_product(left: Matrix, right: Matrix) -> Contest:
    first, second = in_suitesparse(left, right)

    def agrees(ours: Matrix) -> bool:
        expected = by_scipy(left, right)
        same_places = np.array_equal(ours.indptr, expected.indptr) and np.array_equal(ours.indices, expected.indices)
        return same_places and np.allclose(ours.data, expected.data, rtol=1e-12, atol=0)

    peers = {
        "SuiteSparse": lambda: first.mxm(second).new().wait(),
        "MKL": lambda: by_mkl(left, right, ordered=True),
        "scipy": lambda: (left @ right).sort_indices(),
    }
    return Contest({"format": "npz"}, {"a": left, "b": right}, peers, agrees)


def clipped_sum(left: Matrix, right: Matrix) -> Contest:
    first, second = in_suitesparse(left, right)
    peers = {
        "SuiteSparse": lambda: graphblas.binary.min(first.mxm(second).new(), LIMIT).new().reduce_scalar().new(),
        "MKL": lambda: by_mkl(left, right, ordered=False).data.clip(max=LIMIT).sum(),
        "scipy": lambda: (left @ right).data.clip(max=LIMIT).sum(),
    }
    query = {"then": f"apply:min:{LIMIT},reduce:plus"}
    return Contest(query, {"a": left, "b": right}, peers, lambda ours: np.isclose(ours, peers["scipy"](), rtol=1e-9))


def ten_largest(left: Matrix, right: Matrix) -> Contest:
    first, second = in_suitesparse(left, right)

    def select() -> graphblas.Matrix:
        return first.mxm(second).new().ss.compactify("largest", 10).wait()

    def agrees(ours: Matrix) -> bool:
        expected = Matrix(graphblas.io.to_scipy_sparse(select()))
        return np.allclose(ours.sum(axis=1), expected.sum(axis=1), rtol=1e-12)

    return Contest({"then": "top:10", "format": "npz"}, {"a": left, "b": right}, {"SuiteSparse": select}, agrees)


def triangle_count(edges: Matrix, _: Matrix) -> Contest:
    (graph,) = in_suitesparse(edges)

    def count(other: graphblas.Matrix) -> int:
        return graph.mxm(other, graphblas.semiring.plus_pair[int]).new(mask=graph.S).reduce_scalar().new().value

    peers = {"SuiteSparse": lambda: count(graph), "SuiteSparse, dot": lambda: count(graph.T)}
    query = {"semiring": "plus_pair", "then": "reduce:plus"}
    return Contest(query, {"a": edges, "mask": edges}, peers, lambda ours: ours == count(graph))


def seconds_of(work: Callable[[], Any]) -> float:
    time.sleep(SETTLING_SECONDS)
    start = time.perf_counter()
    result = work()
    elapsed = time.perf_counter() - start
    del result  # freeing it is not part of the work
    return elapsed


def ask(daemon: Daemon, contest: Contest, headers: dict[str, str] = NO_STORE) -> tuple[float, Any]:
    files = {}
    for name, matrix in contest.operands.items():
        sp.save_npz(content := io.BytesIO(), matrix, compressed=False)
        files[name] = (f"{name}.npz", content.getvalue())
    time.sleep(SETTLING_SECONDS)
    reply = daemon.post("/multiply", contest.query, files=files, headers=headers).ok()
    (milliseconds,) = re.findall(r"compute;dur=([\d.]+)", reply.headers["Server-Timing"])
    answer = Matrix(sp.load_npz(io.BytesIO(reply.body))) if "format" in contest.query else reply.json()["value"]
    return float(milliseconds) / 1000, answer


def hold(contest: Contest, repeat: int) -> Row:
    ours, theirs = [], {name: float("inf") for name in contest.peers}
    with Daemon() as daemon:
        for _ in range(repeat):
            seconds, answer = ask(daemon, contest)
            ours.append(seconds)
            theirs = {name: min(theirs[name], seconds_of(work)) for name, work in contest.peers.items()}
    if contest.agrees and not contest.agrees(answer):
        raise SystemExit(f"wrong answer to {contest.query}")
    milliseconds = {
        name: 1000 * seconds for name, seconds in {"sinterd": min(ours), "first": ours[0], **theirs}.items()
    }
    return {**milliseconds, "ratio": min(theirs.values()) / min(ours)}


def copy_bandwidth() -> float:
    """Bytes read plus bytes written each second, with a thread on every core."""
    cores = len(os.sched_getaffinity(0))
    sources, targets = np.ones((cores, 2**25)), np.ones((cores, 2**25))
    with ThreadPoolExecutor(cores) as pool:
        return (
            2 * sources.nbytes / min(seconds_of(lambda: list(pool.map(np.copyto, targets, sources))) for _ in range(3))
        )


def stored_bytes(matrix: Matrix) -> int:
    return 12 * matrix.nnz + 8 * matrix.shape[0]


def count_products(left: Matrix, right: Matrix) -> int:
    return int(np.diff(right.indptr)[left.indices].sum())


def describe_scaling(make: Maker, repeat: int) -> Row:
    """The peak is that of a new daemon, over one request whose reply it caches."""
    pair, tenth = make(1), make(0.1)
    whole, small = (Contest({"format": "npz"}, {"a": left, "b": right}) for left, right in (pair, tenth))
    with Daemon() as daemon, Daemon("--threads", "1") as single:
        product = ask(daemon, whole, headers={})[1]
        time.sleep(CACHING_SECONDS)
        peak_bytes, bytes_moved = daemon.memory(), sum(map(stored_bytes, (*pair, product)))
        runs = (daemon, whole), (single, whole), (daemon, small)
        turns = [[ask(*run, headers={"Cache-Control": "no-cache, no-store"})[0] for run in runs] for _ in range(repeat)]
    seconds, single_seconds, small_seconds = np.min(turns, axis=0)
    return {
        "one thread, ms": 1000 * single_seconds,
        "speed-up": single_seconds / seconds,
        "ns a product": 1e9 * seconds / count_products(*pair),
        "at a tenth the size": 1e9 * small_seconds / count_products(*tenth),
        "time over a copy's": seconds * copy_bandwidth() / bytes_moved,
        "peak over data": peak_bytes / bytes_moved,
    }


def file_to_file(make: Maker, repeat: int) -> Row:
    """Two .mtx files to one. Ours is curl's whole time, with the cache written but not read."""
    operands = make(1)
    with tempfile.TemporaryDirectory() as name, Daemon() as daemon:
        a, b, ours, theirs = (Path(name) / f"{stem}.mtx" for stem in ("a", "b", "ours", "theirs"))
        for path, matrix in zip((a, b), operands, strict=True):
            scipy.io.mmwrite(path, matrix, symmetry="general")

        def read(path: Path) -> Matrix:
            return Matrix(scipy.io.mmread(path, spmatrix=False))

        curl = ["curl", "-sSf", "--noproxy", "*", "-H", "Cache-Control: no-cache", "-F", f"a=@{a}", "-F", f"b=@{b}"]
        runners = {
            "sinterd": lambda: subprocess.run([*curl, "-o", ours, f"{daemon.url}/multiply"], check=True),
            "MKL": lambda: scipy.io.mmwrite(theirs, by_mkl(read(a), read(b), ordered=True), symmetry="general"),
            "scipy": lambda: scipy.io.mmwrite(theirs, by_scipy(read(a), read(b)), symmetry="general"),
        }
        rounds = [{who: seconds_of(work) for who, work in runners.items()} for _ in range(repeat)]
        if (read(ours) != read(theirs)).nnz:
            raise SystemExit("the files differ")
    best = {who: 1000 * min(times[who] for times in rounds) for who in runners}
    return {**best, "ratio": min(best["MKL"], best["scipy"]) / best["sinterd"]}


def contests(prepare: Callable[[Matrix, Matrix], Contest]) -> Callable[[Maker, int], Row]:
    return lambda make, repeat: hold(prepare(*make(1)), repeat)


TABLES = {
    "kernel": (APPLICATIONS, contests(whole_product)),
    "fused": (APPLICATIONS, contests(clipped_sum)),
    "top": (APPLICATIONS, contests(ten_largest)),
    "triangles": (GRAPHS, contests(triangle_count)),
    "files": (APPLICATIONS, file_to_file),
    "shapes": (SHAPES, contests(whole_product)),
    "scaling": (APPLICATIONS, describe_scaling),
}


def table_lines(title: str, only: list[str], repeat: int) -> Iterator[str]:
    makers, measure = TABLES[title]
    rows = []
    for name in [name for name in makers if name in only or not only]:
        rows.append(row := measure(makers[name], repeat))
        if len(rows) == 1:
            yield f"\n| {title} | {' | '.join(row)} |\n| --- |{' ---: |' * len(row)}"
        yield f"| {name} | {' | '.join(f'{cell:.0f}' if cell >= 100 else f'{cell:.3g}' for cell in row.values())} |"
    if ratios := [row["ratio"] for row in rows if "ratio" in row]:
        yield f"\n{title}: geometric mean {statistics.geometric_mean(ratios):.1f}, lowest {min(ratios):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", choices=TABLES, help="all, if none is named")
    parser.add_argument("--only", nargs="+", default=[], choices={*APPLICATIONS, *GRAPHS, *SHAPES}, metavar="OPERANDS")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    print(f"Copying memory moves {copy_bandwidth() / 1e9:.0f} GB/s. Times are in ms.")
    for title in options.tables or TABLES:
        for line in table_lines(title, options.only, options.repeat):
            print(line, flush=True)


if __name__ == "__main__":
    main()
