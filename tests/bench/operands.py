"""Seeded operands for the multiply benchmarks. Each maker takes a scale, which multiplies the work."""

import functools
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

Matrix = sp.csr_array
Pair = tuple[Matrix, Matrix]
Maker = Callable[[float], Pair]


def with_values(pattern: sp.sparray | np.ndarray) -> Matrix:
    """Sorted, with 32-bit indices, which every peer takes without converting, and values around 1."""
    structure = Matrix(pattern)
    structure.sum_duplicates()
    values = 0.5 + np.random.default_rng(structure.nnz).random(structure.nnz)
    return Matrix((values, structure.indices.astype(np.int32), structure.indptr.astype(np.int32)), structure.shape)


def at(rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> Matrix:
    return with_values(sp.coo_array((np.ones(rows.size), (rows, columns)), (height, width)))


def scattered(height: float, width: float, entries: float) -> Matrix:
    height, width, entries = int(height), int(width), int(entries)
    random = np.random.default_rng([height, width, entries])
    return at(random.integers(height, size=entries), random.integers(width, size=entries), height, width)


def drawn_rows(height: float, width: float, length: int, odds: np.ndarray | None = None) -> Matrix:
    """Every row draws the same number of columns."""
    height, width = int(height), int(width)
    columns = np.random.default_rng(height).choice(width, height * length, p=odds)
    return at(np.arange(columns.size) // length, columns, height, width)


def band(size: float, reach: int) -> Matrix:
    offsets = list(range(-reach, reach + 1))
    return with_values(sp.diags_array([1.0] * len(offsets), offsets=offsets, shape=(int(size), int(size))))


def kronecker(*factors: sp.sparray | np.ndarray) -> Matrix:
    return with_values(functools.reduce(lambda left, right: sp.kron(left, right, format="csr"), factors))


def cube_side(side: int, scale: float) -> int:
    return 2 * round(side * scale ** (1 / 3) / 2)


def grid(side: int, unknowns: int = 1) -> Matrix:
    """Each node of a cube is coupled to the 27 around it."""
    return kronecker(*[band(side, 1)] * 3, np.ones((unknowns, unknowns)))


def multigrid(side: int) -> Pair:
    """A grid's operator, and linear interpolation along each axis from every other node."""
    return grid(side), kronecker(*[band(side, 1)[:, ::2]] * 3)


def recursive_graph(levels: int, degree: int) -> Matrix:
    """R-MAT: at each level an edge picks a quadrant, with the odds of Graph500."""
    size, random = 2**levels, np.random.default_rng(levels)
    quadrants = np.digitize(random.random((levels, size * degree), dtype=np.float32), [0.57, 0.76, 0.95])
    weights, names = 2 ** np.arange(levels), random.permutation(size)
    return at(names[weights @ (quadrants >> 1)], names[weights @ (quadrants & 1)], size, size)


def similarity(documents: float) -> Pair:
    """Documents of 30 words by Zipf's law, without the hundred commonest, times their transpose."""
    odds = 1 / (101 + np.arange(50_000))
    words = drawn_rows(documents, odds.size, 30, odds / odds.sum())
    return words, with_values(words.T)


def toward_hubs(graph: Matrix) -> Matrix:
    """Each undirected edge once, pointing to its end of higher degree, which is numbered lower."""
    edges = sp.coo_array(graph + graph.T)
    rank = np.argsort(np.argsort(-np.bincount(edges.row, minlength=graph.shape[0]), kind="stable"))
    kept = rank[edges.row] > rank[edges.col]
    return at(rank[edges.row[kept]], rank[edges.col[kept]], *graph.shape).sign()


def twice(matrix: Matrix) -> Pair:
    return matrix, matrix


def one_full_row(size: int) -> Matrix:
    return with_values(sp.vstack([Matrix(np.ones((1, size))), scattered(1000, size, 4000)]))


def five_point(side: int) -> Matrix:
    line, identity = band(side, 1), sp.eye_array(side)
    return with_values(kronecker(line, identity) + kronecker(identity, line))


def with_holes(matrix: Matrix, share: float) -> Matrix:
    matrix.data[np.random.default_rng(0).random(matrix.nnz) < share] = 0
    matrix.eliminate_zeros()
    return matrix


APPLICATIONS: dict[str, Maker] = {
    "stencil": lambda scale: twice(grid(cube_side(48, scale))),
    "fem": lambda scale: twice(grid(cube_side(20, scale), unknowns=3)),
    "multigrid": lambda scale: multigrid(cube_side(64, scale)),
    "uniform": lambda scale: twice(drawn_rows(3e5 * scale, 3e5 * scale, 8)),
    "power-law": lambda scale: twice(recursive_graph(15 + round(np.log(scale) / np.log(2.9)), 8)),
    "documents": lambda scale: similarity(12_000 * scale**0.5),
}

GRAPHS: dict[str, Maker] = {
    "power-law": lambda _: twice(toward_hubs(recursive_graph(17, 16))),
    "mesh": lambda _: twice(toward_hubs(grid(64))),
}

SHAPES: dict[str, Maker] = {
    "tall": lambda _: (scattered(5e5, 200, 2.5e6), scattered(200, 200, 2000)),
    "wide": lambda _: (scattered(300, 5e5, 2e6), scattered(5e5, 300, 2e6)),
    "banded": lambda _: twice(band(1e5, 10)),
    "tridiagonal": lambda _: twice(band(2e6, 1)),
    "five-point": lambda _: twice(five_point(900)),
    "flawed-grid": lambda _: twice(with_holes(grid(40), 0.002)),
    "block": lambda _: twice(kronecker(scattered(3000, 3000, 12_000), np.ones((8, 8)))),
    "hypersparse": lambda _: twice(scattered(8e6, 8e6, 1e6)),
    "nearly-dense": lambda _: twice(scattered(500, 500, 4e5)),
    "third-full": lambda _: twice(scattered(800, 800, 2.5e5)),
    "enormous-row": lambda _: (one_full_row(400_000), scattered(4e5, 4e5, 4e6)),
    "many-columns": lambda _: (scattered(2e4, 5e4, 4e5), scattered(5e4, 2e7, 1.5e6)),
    "short-rows": lambda _: twice(scattered(2e6, 2e6, 3e6)),
    "permutation": lambda _: twice(drawn_rows(2e6, 2e6, 1)),
    "scaling": lambda _: (scattered(3e5, 3e5, 6e6), band(3e5, 0)),
    "outer": lambda _: (with_values(np.ones((3000, 2))), with_values(np.ones((2, 3000)))),
    "times-vector": lambda _: (scattered(5e5, 5e5, 6e6), with_values(np.ones((500_000, 1)))),
    "times-dense": lambda _: (scattered(1e5, 1e5, 1.5e6), with_values(np.ones((100_000, 32)))),
    "small": lambda _: twice(scattered(5000, 5000, 40_000)),
    "tiny": lambda _: twice(scattered(300, 300, 2400)),
}
