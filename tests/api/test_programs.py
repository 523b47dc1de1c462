"""The example programs against independent answers, and the steps of /multiply on a product too large to build."""

import re
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from project import EXAMPLES, ROOT
from samples import SQUARE, mtx, outer_product, random_matrix, read
from scipy.sparse import csgraph

PROGRAMS = EXAMPLES / "programs"


def example(name):
    return read((PROGRAMS / name).read_bytes())


def undirected(matrix):
    return sp.csr_matrix(matrix + matrix.T)


def run(daemon, program, matrix, **query):
    files = {"program": (PROGRAMS / f"{program}.mlir").read_text(), "arg0": mtx(matrix)}
    return daemon.post("/run", query, files=files).ok()


def run_for_vector(daemon, program, matrix, **query):
    """With infinity where the result has no entry."""
    entries = read(run(daemon, program, matrix, format="mtx", **query).body).tocoo()
    vector = np.full(matrix.shape[0], np.inf)
    vector[entries.row + entries.col] = entries.data
    return vector


FRIENDS = pytest.mark.parametrize("graph", [example("friends.mtx"), undirected(random_matrix(150, per_row=2))])
ROADS = pytest.mark.parametrize("graph", [example("roads.mtx"), random_matrix(150, per_row=2)])


@FRIENDS
def test_triangles(daemon, graph):
    edges = (graph.toarray() != 0).astype(int)
    np.fill_diagonal(edges, 0)
    expected = np.trace(edges @ edges @ edges) // 6
    assert expected > 0 and run(daemon, "triangles", graph).json()["results"][0]["value"] == expected


@FRIENDS
def test_breadth_first_search(daemon, graph):
    expected = csgraph.shortest_path(graph, unweighted=True, indices=1)
    np.testing.assert_array_equal(run_for_vector(daemon, "breadth_first_search", graph, arg1=1), expected)


@ROADS
def test_shortest_paths(daemon, graph):
    expected = csgraph.dijkstra(graph, indices=0)
    np.testing.assert_array_equal(run_for_vector(daemon, "shortest_paths", graph, arg1=0), expected)


@ROADS
def test_pagerank(daemon, graph):
    edges, size = (graph.toarray() != 0).astype(float), graph.shape[0]
    edges[edges.sum(axis=1) == 0] = 1
    walk = edges / edges.sum(axis=1, keepdims=True)
    expected = np.linalg.solve(np.eye(size) - 0.85 * walk.T, np.full(size, 0.15 / size))
    np.testing.assert_allclose(run_for_vector(daemon, "pagerank", graph, arg1=0.85, arg2=200), expected, rtol=1e-10)


@pytest.mark.parametrize("rows", [example("ratings.mtx"), random_matrix(150, 12, per_row=3)])
def test_nearest_neighbours(daemon, rows):
    dense = rows.toarray()
    units = dense / np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1e-300)
    cosines = units @ units.T
    np.fill_diagonal(cosines, 0)
    nearest = read(run(daemon, "nearest_neighbours", rows, format="mtx").body).toarray()
    # Rounding may settle a tie either way, so compare each row's values and then where they stand.
    expected = np.sort(cosines)
    expected[:, :-10] = 0
    np.testing.assert_allclose(np.sort(nearest), expected, rtol=1e-12)
    np.testing.assert_allclose(nearest[nearest > 0], cosines[nearest > 0], rtol=1e-12)


def test_the_documented_commands_run(daemon):
    commands = re.findall(r"^curl .*", (ROOT / "docs" / "guides" / "programs.md").read_text(), re.MULTILINE)
    assert len(commands) == len(list(PROGRAMS.glob("*.mlir")))
    for command in commands:
        command = command.replace("localhost:8080", daemon.url).replace("curl", "curl --silent --noproxy '*'")
        done = subprocess.run(command, shell=True, cwd=PROGRAMS, capture_output=True, text=True, check=True, timeout=60)
        assert done.stdout.startswith("%%MatrixMarket") or '"results"' in done.stdout


def test_remarks_reach_the_reply(daemon):
    reply = run(daemon, "pagerank", example("roads.mtx"), arg1=0.85, arg2=1)
    assert "the product is also used on line" in reply.text


def test_a_chain_never_builds_its_product(start):
    daemon, length = start("--memory", "32M"), 6000  # the product alone would take 400 MiB
    total = daemon.post("/multiply", **outer_product(length, then="apply:min:2.5,select:gt:0,reduce:plus"))
    assert total.ok().json()["value"] == length**2
    top = read(daemon.post("/multiply", **outer_product(length, then="top:10")).ok().body)
    assert top.nnz == 10 * length and top.indices.max() == 9


def test_advice_names_what_this_route_takes(daemon):
    fraction = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2.5\n"
    misfit = daemon.post("/run", files={"program": SQUARE.replace("f64", "i64"), "arg0": fraction})
    assert "type=" not in misfit.problem(422, "arg0", "declare the function's argument with values of f64")["detail"]
    mislabelled = {"program": SQUARE, "arg0": fraction.replace("real", "integer")}
    daemon.post("/run", files=mislabelled).problem(422, "set arg0.type=f64")
    daemon.post("/run", {"arg0.type": "f64"}, files=mislabelled).ok()
    weighted = fraction.replace("real", "pattern")
    daemon.post("/multiply", None, weighted).problem(422, " a.type=f64", " a.type=pattern")
    daemon.post("/tensors", None, weighted).problem(422, " type=f64")


PRINTS = """func.func @main() -> tensor<1xf64> {
  graphblas.print {strings = ["converged"]}
  %small = arith.constant dense<1.0> : tensor<1xf64>
  return %small : tensor<1xf64>
}"""


def test_what_was_printed_comes_with_a_file(daemon):
    reply = daemon.post("/run", {"format": "json"}, PRINTS).ok().json()
    assert (reply["output"], reply["shape"]) == ("converged \n", [1])
    assert daemon.post("/run", {"format": "mtx"}, PRINTS).ok().headers["Sinter-Note"].endswith(": converged")


def test_results_are_stored_all_or_none(start):
    program = """func.func @main() -> (tensor<1xf64>, tensor<200xf64>) {
      graphblas.print {strings = ["converged"]}
      %small = arith.constant dense<1.0> : tensor<1xf64>
      %large = arith.constant dense<2.0> : tensor<200xf64>
      return %small, %large : tensor<1xf64>, tensor<200xf64>
    }"""
    daemon = start("--max-stored", "1K")
    assert daemon.post("/run", None, program).problem(507)["output"] == "converged \n"
    assert daemon.get("/tensors").json()["tensors"] == []
