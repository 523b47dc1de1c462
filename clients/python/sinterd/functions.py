"""The language's functions. Each builds an `Expression`; docs/reference/expressions.md says what they mean in full."""

from __future__ import annotations

from typing import Any, TypeAlias

from .expression import Expression, call

Value: TypeAlias = Any  # an expression, a tensor, an array, a data frame of edges, a Path or a number
Axes: TypeAlias = "int | tuple[int, ...] | None"

# ---- Element by element ----


def abs(a: Value) -> Expression:
    return call("abs", a)


def sqrt(a: Value) -> Expression:
    return call("sqrt", a)


def exp(a: Value) -> Expression:
    return call("exp", a)


def expm1(a: Value) -> Expression:
    return call("expm1", a)


def log(a: Value) -> Expression:
    return call("log", a)


def log1p(a: Value) -> Expression:
    return call("log1p", a)


def sin(a: Value) -> Expression:
    return call("sin", a)


def cos(a: Value) -> Expression:
    return call("cos", a)


def tanh(a: Value) -> Expression:
    return call("tanh", a)


def sign(a: Value) -> Expression:
    return call("sign", a)


def floor(a: Value) -> Expression:
    return call("floor", a)


def ceil(a: Value) -> Expression:
    return call("ceil", a)


def minimum(a: Value, b: Value) -> Expression:
    return call("minimum", a, b)


def maximum(a: Value, b: Value) -> Expression:
    return call("maximum", a, b)


def where(condition: Value, a: Value, b: Value) -> Expression:
    return call("where", condition, a, b)


def apply(a: Value, name: str) -> Expression:
    """The function of that name, of the entries alone."""
    return call("apply", a, name)


# ---- Reductions ----


def sum(a: Value, axis: Axes = None, keepdims: bool = False) -> Expression:
    return call("sum", a, axis=axis, keepdims=keepdims or None)


def min(a: Value, axis: Axes = None, keepdims: bool = False) -> Expression:
    return call("min", a, axis=axis, keepdims=keepdims or None)


def max(a: Value, axis: Axes = None, keepdims: bool = False) -> Expression:
    return call("max", a, axis=axis, keepdims=keepdims or None)


def mean(a: Value, axis: Axes = None, keepdims: bool = False) -> Expression:
    return call("mean", a, axis=axis, keepdims=keepdims or None)


def count(a: Value, axis: Axes = None, keepdims: bool = False) -> Expression:
    """How many elements are not 0."""
    return call("count", a, axis=axis, keepdims=keepdims or None)


# ---- Choosing entries ----


def keep(
    a: Value,
    *,
    gt: Value = None,
    ge: Value = None,
    lt: Value = None,
    le: Value = None,
    eq: Value = None,
    ne: Value = None,
) -> Expression:
    """The entries that pass every given comparison."""
    return call("keep", a, gt=gt, ge=ge, lt=lt, le=le, eq=eq, ne=ne)


def top(a: Value, count: int) -> Expression:
    """The largest entries of each row; of equal ones, the first."""
    return call("top", a, count)


def within(a: Value, mask: Value) -> Expression:
    """Only where the mask has entries."""
    return call("within", a, mask)


def without(a: Value, mask: Value) -> Expression:
    """Only where the mask has none."""
    return call("without", a, mask)


def tril(a: Value, k: int = 0) -> Expression:
    return call("tril", a, k=k or None)


def triu(a: Value, k: int = 0) -> Expression:
    return call("triu", a, k=k or None)


def offdiag(a: Value) -> Expression:
    """All but the diagonal."""
    return call("offdiag", a)


def diag(a: Value, k: int = 0) -> Expression:
    """A vector as a diagonal matrix, or a matrix's diagonal."""
    return call("diag", a, k=k or None)


def diagonal(a: Value, offset: int = 0) -> Expression:
    return call("diagonal", a, offset=offset or None)


# ---- Whole tensors ----


def pattern(a: Value) -> Expression:
    """1 for each entry."""
    return call("pattern", a)


def dense(a: Value) -> Expression:
    return call("dense", a)


def sparse(a: Value) -> Expression:
    return call("sparse", a)


def normalize(a: Value, norm: str = "l2", axis: int | None = 1) -> Expression:
    """Scales each row, or with `axis=0` each column, to a length of 1 by "l1", "l2" or "max"."""
    return call("normalize", a, norm, axis) if (norm, axis) != ("l2", 1) else call("normalize", a)


def matmul(a: Value, b: Value, semiring: str = "plus_times") -> Expression:
    return call("matmul", a, b, semiring=semiring)


def einsum(subscripts: str, *operands: Value) -> Expression:
    return call("einsum", subscripts, *operands)


# ---- Graphs ----


def bfs(graph: Value, source: int | str) -> Expression:
    """Each vertex's level, or -1 if it cannot be reached."""
    return call("bfs", graph, source)


def shortest_paths(graph: Value, source: int | str) -> Expression:
    """Each vertex's distance, or infinity."""
    return call("shortest_paths", graph, source)


def pagerank(graph: Value, damping: float = 0.85, tolerance: float = 1e-6, rounds: int = 100) -> Expression:
    return call("pagerank", graph, damping=damping, tolerance=tolerance, rounds=rounds)


def components(graph: Value) -> Expression:
    """For each vertex, the lowest one that it is joined to, whichever way the edges point."""
    return call("components", graph)


def triangles(graph: Value) -> Expression:
    return call("triangles", graph)


def k_truss(graph: Value, k: int) -> Expression:
    """The edges that each lie in at least k - 2 triangles of such edges."""
    return call("k_truss", graph, k)


def jaccard(graph: Value) -> Expression:
    """For each edge, the share of its ends' neighbours that they have in common."""
    return call("jaccard", graph)
