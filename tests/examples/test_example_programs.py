"""The example programs, against numpy and scipy."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from samples import mtx, read
from scipy.sparse.csgraph import shortest_path

PROGRAMS = Path(__file__).with_name("programs")
SIZE = 30


def run(daemon, name, graph, **query):
    files = {"program": (PROGRAMS / f"{name}.mlir").read_text(), "arg0": graph}
    return daemon.post("/run", query, files=files)


def random_graph(seed):
    """Directed, with loops, and weights that are not whole."""
    generator = np.random.default_rng(seed)
    return np.where(generator.random((SIZE, SIZE)) < 0.1, generator.integers(1, 40, (SIZE, SIZE)) / 8, 0)


def dense_result(daemon, name, graph, absent, **query):
    result = sp.coo_matrix(read(run(daemon, name, mtx(sp.csr_matrix(graph)), format="mtx", **query).ok().body))
    dense = np.full(result.shape, absent)
    dense[result.row, result.col] = result.data
    return dense.squeeze()


@pytest.mark.parametrize("part", [np.tril, np.triu, np.asarray])
def test_triangles_in_any_direction(daemon, part):
    graph = part(random_graph(1))
    edges = ((graph + graph.T != 0) & ~np.eye(SIZE, dtype=bool)).astype(int)
    count = run(daemon, "triangles", mtx(sp.csr_matrix(graph))).ok().json()["results"][0]["value"]
    assert count == np.trace(edges @ edges @ edges) // 6 > 0


def test_triangles_of_an_edge_list(daemon):
    assert run(daemon, "triangles", ("edges.tns", "1 2 1\n1 3 1\n2 3 1\n")).ok().json()["results"][0]["value"] == 1


@pytest.mark.parametrize(("name", "unweighted"), [("breadth_first_search", True), ("shortest_paths", False)])
def test_distances(daemon, name, unweighted):
    graph = random_graph(2)
    expected = shortest_path(graph, indices=3, unweighted=unweighted)
    assert np.array_equal(dense_result(daemon, name, graph, np.inf, arg1=3), expected)


def test_a_negative_cycle_has_no_distances(daemon):
    path = np.array([[0, 1, 0], [0, 0, -3.0], [0, 0, 0]])
    assert list(dense_result(daemon, "shortest_paths", path, np.inf, arg1=0)) == [0, 1, -2]
    path[2, 0] = 1
    run(daemon, "shortest_paths", mtx(sp.csr_matrix(path)), arg1=0).problem(422, "negative cycle")


def test_a_weight_that_is_nan_matters_only_on_the_only_way(daemon):
    graph = np.array([[0, 1, np.nan], [0, 0, 2], [0, 0, 0]])
    assert list(dense_result(daemon, "shortest_paths", graph, np.inf, arg1=0)) == [0, 1, 3]
    graph[1, 2] = 0
    run(daemon, "shortest_paths", mtx(sp.csr_matrix(graph)), arg1=0).problem(422, "NaN")


def test_pagerank(daemon):
    graph = random_graph(3)
    graph[5] = 0
    edges = np.where(graph.any(axis=1, keepdims=True), graph != 0, 1)
    walk = 0.85 * edges / edges.sum(axis=1, keepdims=True) + 0.15 / SIZE
    expected = np.full(SIZE, 1 / SIZE) @ np.linalg.matrix_power(walk, 20)
    assert np.allclose(dense_result(daemon, "pagerank", graph, 0.0, arg1=0.85, arg2=20), expected)


def test_nearest_neighbours(daemon):
    rows = random_graph(4) + random_graph(5) + np.eye(SIZE)
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = units @ units.T * (1 - np.eye(SIZE))
    nearest = dense_result(daemon, "nearest_neighbours", rows, 0.0)
    assert np.allclose(nearest, np.where(nearest != 0, cosines, 0))
    assert np.allclose(np.sort(nearest)[:, -10:], np.sort(cosines)[:, -10:]) and (nearest != 0).sum(axis=1).max() == 10
