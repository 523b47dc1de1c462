"""Times what a Python caller waits for, beside the call that they would otherwise write, and checks both answers.

`make bench` runs it. Each figure is wall time, the best of a few turns; the ratio is the fastest peer's over ours.
Operands that a peer gets in its own form, ours gets as a handle.
"""

# A case is timed before the next is made, so its functions may use the variables of the loop that made it.
# ruff: noqa: B023

import argparse
import contextlib
import io
import itertools
import json
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import graphblas
import numpy as np
import scipy.sparse as sp
import sinterd
from harness import NO_STORE, Daemon
from multiply import by_mkl, in_suitesparse, seconds_of
from operands import APPLICATIONS, Matrix, Pair, five_point, recursive_graph, similarity, with_values
from operations import store
from scipy.sparse import csgraph
from sparse_dot_mkl import dot_product_mkl

PROGRAMS = Path(__file__).parents[1] / "examples" / "programs"
DAMPING, ROUNDS, WIDTH, RANK, QUERIES = 0.85, 20, 32, 16, 200
SCALES = 0.001, 0.03, 4
Work = Callable[[], Any]
random = np.random.default_rng(0)


@dataclass
class Case:
    name: str
    ours: Work
    peers: dict[str, Work]
    expected: Work | None = None  # the first peer's answer, unless given


def agree(ours: Any, expected: Any) -> bool:
    if not sp.issparse(expected):
        return np.allclose(ours.toarray().ravel() if sp.issparse(ours) else ours, expected, rtol=1e-9, atol=0)
    return bool(ours.nnz == expected.nnz and abs(ours - expected).max() <= 1e-9 * abs(expected).max())


def applications() -> Iterator[tuple[str, Pair]]:
    return ((name, make(1)) for name, make in APPLICATIONS.items())


def variations() -> Iterator[tuple[str, Pair]]:
    """Other sizes, and arrays in forms that must be converted."""
    for name, scale in itertools.product(("stencil", "uniform"), SCALES):
        yield f"{name} x {scale:g}", APPLICATIONS[name](scale)
    grid, _ = APPLICATIONS["stencil"](0.5)
    order = random.permutation(grid.shape[0])
    wide = grid.copy()
    wide.indices, wide.indptr = grid.indices.astype(np.int64), grid.indptr.astype(np.int64)
    forms = {"unsorted rows": grid[order][:, order], "64-bit indices": wide, "CSC": grid.tocsc()}
    yield from ((name, (matrix, matrix)) for name, matrix in forms.items())


def for_peers(operand: Matrix) -> Matrix:
    """MKL and SuiteSparse are not charged for converting."""
    rows = Matrix(operand).sorted_indices()
    return Matrix((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)


def products(multiply: Callable[[Matrix, Matrix], Matrix], pairs: Iterator[tuple[str, Pair]]) -> Iterator[Case]:
    for name, (left, right) in pairs:
        rows = for_peers(left), for_peers(right)
        first, second = in_suitesparse(*rows)
        peers = {
            "scipy": lambda: left @ right,
            "MKL": lambda: by_mkl(*rows, ordered=False),
            "SuiteSparse": lambda: first.mxm(second).new(),
        }
        yield Case(name, lambda: multiply(left, right), peers)


def through_daemon(pairs: Iterator[tuple[str, Pair]]) -> Iterator[Case]:
    with Daemon() as daemon:
        yield from products(sinterd.Client(daemon.url, headers={"Cache-Control": "no-cache"}).multiply, pairs)


def local() -> Iterator[Case]:
    return products(sinterd.multiply, applications())


def local_variations() -> Iterator[Case]:
    return products(sinterd.multiply, variations())


def client() -> Iterator[Case]:
    return through_daemon(applications())


def client_variations() -> Iterator[Case]:
    return through_daemon(variations())


def networks() -> Iterator[tuple[str, Matrix, int]]:
    """Undirected and weighted, each with its vertex of highest degree."""
    for name, make in {"power-law": lambda: recursive_graph(19, 16), "road": lambda: five_point(700)}.items():
        directed = make()
        half = with_values(sp.triu(directed + directed.T, 1))
        graph = Matrix(half + half.T)
        yield name, graph, int(np.diff(graph.indptr).argmax())


def factorization_step() -> Case:
    """MTTKRP. The peer multiplies along the last mode, scales each fibre, and adds up the fibres of each slice."""
    shape, entries = (12_000, 9_000, 28_000), 4_000_000
    places = tuple((side * random.power(1 / 3, entries)).astype(np.int64) % side for side in shape)
    cube = sp.coo_array((random.random(entries), places), shape=shape)
    cube.sum_duplicates()
    handle, second, third = sinterd.tensor(cube), random.random((shape[1], RANK)), random.random((shape[2], RANK))
    (slices, middles), fibres = np.unique(np.stack(cube.coords[:2]), axis=1, return_inverse=True)
    along = sp.csr_matrix((cube.data, (fibres, cube.coords[2])), shape=(slices.size, shape[2]))
    adding = sp.csr_matrix((np.ones(slices.size), (slices, np.arange(slices.size))), shape=(shape[0], slices.size))
    return Case(
        "MTTKRP",
        lambda: sinterd.evaluate('einsum("ijk,jr,kr->ir", T, B, C)', T=handle, B=second, C=third),
        {"MKL": lambda: dot_product_mkl(adding, second[middles] * dot_product_mkl(along, third))},
    )


def dense() -> Iterator[Case]:
    for name, graph, _ in networks():
        handle, legacy, size = sinterd.tensor(graph), sp.csr_matrix(graph), graph.shape[0]
        for kind, shape in {"vector": (size,), f"{WIDTH} columns": (size, WIDTH)}.items():
            factor = random.random(shape)
            peers = {"scipy": lambda: graph @ factor, "MKL": lambda: dot_product_mkl(legacy, factor)}
            yield Case(f"{name}, {kind}", lambda: sinterd.evaluate("A @ X", A=handle, X=factor), peers)
        (mask,), rows = in_suitesparse(graph), graphblas.Matrix.from_dense(factor)
        peers = {"SuiteSparse": lambda: rows.mxm(rows.T).new(mask=mask.S)}
        yield Case(
            f"{name}, masked",
            lambda: sinterd.evaluate("within(X @ X.T, A)", A=handle, X=factor),
            peers,
            lambda: graphblas.io.to_scipy_sparse(peers["SuiteSparse"]()),
        )
    yield factorization_step()


def levels_by_suitesparse(graph: graphblas.Matrix, source: int, unreached: int) -> Any:
    levels, front = graphblas.Vector(int, graph.nrows), graphblas.Vector(bool, graph.nrows)
    front[source] = True
    for level in range(graph.nrows):
        levels(mask=front.S)[:] = level
        front(mask=~levels.S, replace=True) << front.vxm(graph, graphblas.semiring.any_pair[bool])
        if not front.nvals:
            break
    return levels.to_dense(unreached)


def distances_by_suitesparse(graph: graphblas.Matrix, source: int) -> Any:
    """Bellman and Ford, from the vertices that the last round improved."""
    best = graphblas.Vector(float, graph.nrows)
    best[source] = 0
    front = best.dup()
    while front.nvals:
        reached = front.vxm(graph, graphblas.semiring.min_plus).new()
        no_better = best.ewise_mult(reached, graphblas.binary.le).new()
        front = reached.dup(mask=~no_better.V)
        best(accum=graphblas.binary.min) << front
    return best.to_dense(0)


def ranks_by(follow: Callable[[Any], Any], totals: Any) -> Any:
    ranks, divisors = np.full(totals.size, 1 / totals.size), np.where(totals, totals, 1)
    for _ in range(ROUNDS):
        ranks = follow(ranks / divisors) * DAMPING
        ranks += (1 - ranks.sum()) / totals.size
    return ranks


def lowest_joined(graph: Matrix) -> Any:
    _, first, numbers = np.unique(csgraph.connected_components(graph)[1], return_index=True, return_inverse=True)
    return first[numbers]


def graphs() -> Iterator[Case]:
    for name, graph, source in networks():
        handle, legacy, totals = sinterd.tensor(graph), sp.csr_matrix(graph), graph.sum(axis=1)
        (theirs,) = in_suitesparse(graph)
        calls: dict[str, dict[str, Work]] = {
            f"bfs(G, {source})": {
                "SuiteSparse": lambda: levels_by_suitesparse(theirs, source, -1),
                "scipy": lambda: csgraph.breadth_first_order(graph, source),
            },
            f"shortest_paths(G, {source})": {"scipy": lambda: csgraph.dijkstra(graph, indices=source)},
            f"pagerank(G, tolerance=0, rounds={ROUNDS})": {
                "MKL": lambda: ranks_by(lambda shares: dot_product_mkl(legacy, shares), totals)
            },
            "components(G)": {"scipy": lambda: csgraph.connected_components(graph, directed=False)},
        }
        for call, peers in calls.items():
            expected = (lambda: lowest_joined(graph)) if call == "components(G)" else None
            yield Case(f"{name}, {call.split('(')[0]}", lambda: sinterd.evaluate(call, G=handle), peers, expected)


def programs() -> Iterator[Case]:
    """The example programs on a stored graph, beside the same algorithms."""
    with Daemon() as daemon:
        for name, graph, source in networks():
            stored, (theirs,) = store(daemon, graph), in_suitesparse(graph)

            def follow(shares: Any) -> Any:
                return graphblas.Vector.from_dense(shares).vxm(theirs, graphblas.semiring.plus_first).new().to_dense(0)

            runs: dict[str, tuple[list[Any], Work]] = {
                "breadth_first_search": ([source], lambda: levels_by_suitesparse(theirs, source, 0)),
                "shortest_paths": ([source], lambda: distances_by_suitesparse(theirs, source)),
                "pagerank": ([DAMPING, ROUNDS], lambda: ranks_by(follow, np.diff(graph.indptr))),
            }
            for program, (arguments, peer) in runs.items():
                query = {f"arg{index}": value for index, value in enumerate([stored, *arguments])} | {"format": "npz"}
                files = {"program": (f"{program}.mlir", (PROGRAMS / f"{program}.mlir").read_bytes())}
                yield Case(
                    f"{name}, {program}",
                    lambda: sp.load_npz(io.BytesIO(fetch(daemon, "POST", "/run", query, files=files))),
                    {"SuiteSparse": peer},
                )


def query() -> Iterator[Case]:
    """The ten nearest documents to one, beside a request that does nothing."""
    corpus, _ = similarity(300_000)
    turned = Matrix(corpus.T)
    with Daemon() as daemon:
        options = {"b": store(daemon, corpus), "transpose_b": "true", "then": "top:10,reduce:plus"}
        bodies = [{"a": ("a.npz", saved(corpus[[row]]))} for row in range(QUERIES)]
        yield Case(
            f"{QUERIES} rows",
            lambda: [json.loads(fetch(daemon, "POST", "/multiply", options, files=body))["value"] for body in bodies],
            {"nothing": lambda: [json.loads(fetch(daemon, "GET", "/version")) for _ in bodies]},
            lambda: [np.sort((corpus[[row]] @ turned).data)[-10:].sum() for row in range(QUERIES)],
        )


def saved(matrix: Matrix) -> bytes:
    sp.save_npz(file := io.BytesIO(), matrix, compressed=False)
    return file.getvalue()


def fetch(daemon: Daemon, *request: Any, **options: Any) -> bytes:
    """Without the harness's checks of the reply, which would be timed too."""
    with contextlib.closing(daemon.send(*request, headers=NO_STORE, **options)) as connection:
        response = connection.getresponse()
        body: bytes = response.read()
    if response.status != 200:
        raise SystemExit(body.decode())
    return body


def race(case: Case, repeat: int) -> float:
    runners = {"sinterd": case.ours, **case.peers}
    turns = [{who: seconds_of(work) for who, work in runners.items()} for _ in range(repeat)]
    if not agree(case.ours(), (case.expected or next(iter(case.peers.values())))()):
        raise SystemExit(f"wrong answer: {case.name}")
    best = {who: 1000 * min(turn[who] for turn in turns) for who in runners}
    peer = min(case.peers, key=best.__getitem__)
    ratio, first = best[peer] / best["sinterd"], 1000 * turns[0]["sinterd"]
    print(
        f"| {case.name} | {best['sinterd']:.1f} | {first:.1f} | {peer} | {best[peer]:.1f} | {ratio:.2f} |", flush=True
    )
    return ratio


def main() -> None:
    tables = {
        make.__name__: make
        for make in (local, local_variations, client, client_variations, dense, graphs, programs, query)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", choices=tables, help="all, if none is named")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    for title in options.tables or tables:
        print(f"\n| {title} | sinterd, ms | first call | fastest peer | ms | ratio |")
        print("| --- | ---: | ---: | --- | ---: | ---: |")
        ratios = [race(case, options.repeat) for case in tables[title]()]
        print(f"\n{title}: geometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}")


if __name__ == "__main__":
    main()
