"""Products of tables with labels, dense arrays and vectors, against numpy."""

import csv
import io
import itertools
import shutil

import numpy as np
import pytest
import scipy.sparse as sp
from project import ROOT
from samples import SQUARE, mtx

GENERATOR = np.random.default_rng(1)
A = GENERATOR.integers(1, 9, (5, 4)) * (GENERATOR.random((5, 4)) < 0.6) * np.array([[1], [0], [1], [1], [1.0]])
X, Y = GENERATOR.integers(-4, 5, (4, 3)).astype(float), GENERATOR.integers(-4, 5, (5, 4)).astype(float)
LIKES = "ann,tea,2\nbob,tea,1\nbob,jam,3\ncy,figs,5\n"
SHOPS = "tea,north,10\njam,north,100\njam,east,1\nrye,west,7\n"


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def sparse(array):
    return mtx(sp.csr_matrix(array))


def vector(values):
    lines = (f"{index + 1} {value}\n" for index, value in enumerate(values) if value)
    return f"# extended FROSTT format\n1\n{len(values)}\n{''.join(lines)}"


def array(daemon, files, **query):
    return np.load(io.BytesIO(daemon.post("/multiply", {"format": "npy", **query}, files=files).ok().body))


def rows(reply):
    return [(*ids, float(value)) for *ids, value in list(csv.reader(io.StringIO(reply.ok().text)))[1:]]


def table(daemon, files, **query):
    return rows(daemon.post("/multiply", query, files={name: ("t.csv", text) for name, text in files.items()}))


def test_labelled_axes_are_joined(daemon):
    files = {"a": LIKES, "b": SHOPS}
    assert table(daemon, files) == [("ann", "north", 20), ("bob", "east", 3), ("bob", "north", 310)]
    assert table(daemon, files, then="reduce_rows:plus") == [("ann", 20), ("bob", 313)]
    assert table(daemon, files, then="reduce_columns:max") == [("east", 3), ("north", 310)]
    assert table(daemon, {"a": SHOPS, "b": LIKES}, transpose_a="true", transpose_b="true", then="top:1") == [
        ("east", "bob", 3),
        ("north", "bob", 310),
    ]
    assert table(daemon, {"a": LIKES, "b": "index,value\ntea,2\nrye,1\n"}) == [("ann", 4), ("bob", 2)]
    assert table(daemon, {"a": "index,value\nbob,2\n", "b": LIKES}) == [("jam", 6), ("tea", 2)]
    files["mask"] = "bob,east,1\nabe,north,1\n"
    assert table(daemon, files) == [("bob", "east", 3)]
    assert table(daemon, files, mask_complement="true") == [("ann", "north", 20), ("bob", "north", 310)]


def test_the_diagonal_is_where_labels_are_equal(daemon):
    files = {"a": "b,k,1\nc,k,1\n", "b": "k,a,1\nk,b,1\nk,d,1\n"}
    assert table(daemon, files, then="select:triu") == [("b", "d", 1), ("c", "d", 1)]


def test_labels_against_positions_are_refused(daemon):
    for other in (sparse(np.eye(3)), npy(np.eye(3))):
        daemon.post("/multiply", files={"a": ("a.csv", LIKES), "b": other}).problem(422, "has labels", "labels=true")


def test_a_format_without_labels_says_so(daemon):
    files = {"a": ("a.csv", LIKES), "b": ("b.csv", SHOPS)}
    reply = daemon.post("/multiply", {"format": "npy"}, files=files).ok()
    assert np.load(io.BytesIO(reply.body)).tolist() == [[0, 20, 0], [3, 310, 0], [0, 0, 0]]
    assert "/labels" in reply.headers["Sinter-Note"]


def test_a_streamed_product_has_its_labels(start):
    column = "".join(f"v{index:04},k,1\n" for index in range(1500))
    reply = start("--memory", "24M").post("/multiply", {"transpose_b": "true"}, files={"a": ("a.csv", column)}).ok()
    assert "compute" not in reply.headers["Server-Timing"]
    assert reply.body.count(b"\n") == 1500**2 + 1 and reply.body.endswith(b"\nv1499,v1499,1\n")


def test_a_program_sees_one_numbering_of_all_labels(daemon):
    files = {"program": SQUARE, "arg0": ("a.csv", "b,c,2\na,b,3\n")}
    assert rows(daemon.post("/run", {"format": "csv"}, files=files)) == [("a", "c", 6)]
    reply = daemon.post("/run", {"format": "npy"}, files={"program": SQUARE, "arg0": npy(A[:4])}).ok()
    assert np.array_equal(np.load(io.BytesIO(reply.body)), A[:4] @ A[:4])


def test_version_2_files_open_and_keep_their_ids(start):
    sources = {
        "csv": "from,to,value\nZoë,tea,1.5\nann,jam,2\n".encode(),
        "npy": npy(np.arange(12, dtype=np.float32).reshape(2, 3, 2)),
    }
    ids = {name: start().store(content) for name, content in sources.items()}
    old = start()
    old.stop()
    shutil.rmtree(old.data)
    shutil.copytree(ROOT / "tests/data/version-2", old.data)
    old.start()
    written = {name: old.get(f"/tensors/{ids[name]}", {"format": name}).ok().body for name in sources}
    assert written["csv"] == sources["csv"]
    assert np.array_equal(np.load(io.BytesIO(written["npy"])), np.load(io.BytesIO(sources["npy"])))


def test_labels_are_part_of_what_is_stored(daemon):
    likes = daemon.store(LIKES)
    assert likes == daemon.store("".join(reversed(LIKES.splitlines(True)))) != daemon.store(LIKES.replace("cy", "di"))
    query = {"a": likes, "b": daemon.store(SHOPS), "then": "reduce_rows:plus"}
    assert rows(daemon.post("/multiply", query)) == [("ann", 20), ("bob", 313)]
    stored = daemon.post("/multiply", {**query, "format": "tensor"}).ok().json()["id"]
    assert rows(daemon.get(f"/tensors/{stored}", {"format": "csv"})) == [("ann", 20), ("bob", 313)]


def test_dense_products(daemon):
    for (left, right), flips in itertools.product(
        [(sparse, npy), (npy, sparse), (npy, npy)], itertools.product([False, True], repeat=2)
    ):
        files = {"a": left(A.T if flips[0] else A), "b": right(X.T if flips[1] else X)}
        query = {"transpose_a": str(flips[0]).lower(), "transpose_b": str(flips[1]).lower()}
        assert np.array_equal(array(daemon, files, **query), A @ X)
        assert daemon.post("/multiply", {"format": "numpy", **query}, files=files).body.startswith(b"\x93NUMPY")
    daemon.post("/multiply", files={"a": sparse(A), "b": npy(Y)}).problem(422, "5 x 4")


@pytest.mark.parametrize("add", ["plus", "times", "min", "max", "any", "lor"])
@pytest.mark.parametrize("type_name", ["i32", "f64", "c128"])
def test_every_semiring_gives_what_it_gives_for_entries(daemon, add, type_name):
    full = "%%MatrixMarket matrix array real general\n4 3\n" + "".join(f"{value}\n" for value in X.T.flat)
    for multiply in ("times", "plus", "minus", "first", "second", "pair", "min", "lt", "ne", "land", "overlapi"):
        query = {"semiring": f"{add}_{multiply}", "type": type_name, "format": "npy"}
        dense, entries = (daemon.post("/multiply", query, files={"a": sparse(A), "b": b}) for b in (npy(X), full))
        assert dense.status == entries.status, query
        if dense.status == 200:
            assert np.array_equal(np.load(io.BytesIO(dense.body)), np.load(io.BytesIO(entries.body))), query


def test_steps_see_every_element_of_a_dense_product(daemon):
    files = {"a": sparse(A), "b": npy(X)}
    assert np.array_equal(array(daemon, files, then="apply:plus:1"), A @ X + 1)
    assert np.array_equal(array(daemon, files, then="reduce_rows:max"), (A @ X).max(1))
    assert np.array_equal(array(daemon, files, then="select:gt:0"), np.maximum(A @ X, 0))
    assert array(daemon, files, then="reduce:count") == 15
    explained = daemon.post("/multiply", {"explain": "true"}, files=files).ok().json()
    assert (explained["shape"], explained["estimated_bytes"], explained["method"]) == ([5, 3], 120, "dense operand")


def test_masks_with_dense_operands(daemon):
    mask = GENERATOR.random((5, 3)) < 0.5
    for (left, write), masking in itertools.product([(A, sparse), (Y, npy)], [npy(mask), sparse(mask * 1.0)]):
        files = {"a": write(left), "b": npy(X), "mask": masking}
        assert np.array_equal(array(daemon, files, then="apply:abs"), abs(left @ X) * mask)
        assert np.array_equal(array(daemon, files, mask_complement="true"), left @ X * ~mask)


def test_dense_integers_are_exact_or_refused(daemon):
    files = {"a": npy(np.array([[2**62]])), "b": npy(np.array([[4]]))}
    daemon.post("/multiply", files=files).problem(422, "overflow")
    assert array(daemon, files, overflow="wrap").tolist() == [[0]]


def test_too_large_for_an_array(daemon):
    files = {"a": "%%MatrixMarket matrix coordinate real general\n90000000 90000000 1\n1 1 1\n"}
    daemon.post("/multiply", {"format": "npy"}, files=files).problem(413, "dense array")


def one_dimensional_npz(values):
    (where,) = values.nonzero()
    np.savez(content := io.BytesIO(), format="coo", shape=values.shape, coords=[where], data=values[where])
    return content.getvalue()


@pytest.mark.parametrize("write", [npy, vector, one_dimensional_npz])
def test_vectors_are_as_in_numpy(daemon, write):
    v, w = np.array([1.0, 0, 2, 3]), np.array([2.0, 1, 0, 1, 5])
    assert np.array_equal(array(daemon, {"a": sparse(A), "b": write(v)}), A @ v)
    assert np.array_equal(array(daemon, {"a": write(w), "b": sparse(A)}), w @ A)
    assert np.array_equal(array(daemon, {"a": write(w), "b": sparse(A), "mask": write(v)}), w @ A * (v != 0))
    assert np.array_equal(array(daemon, {"a": write(w), "b": write(v)}, transpose_b="true"), np.outer(w, v))
    assert daemon.post("/multiply", files={"a": write(v)}).ok().json()["value"] == v @ v
    assert daemon.post("/multiply", {"format": "json"}, files={"a": write(w), "b": sparse(A)}).json()["shape"] == [4]


def test_sparse_vectors_that_fit_as_columns_give_matrices(daemon):
    def shape(a, b, **query):
        return daemon.post("/multiply", {"format": "json", **query}, files={"a": a, "b": b}).ok().json()["shape"]

    assert shape(sparse(A), vector([1, 2, 3, 4])) == [5, 1]
    assert shape(vector([1, 2, 3, 4, 5]), sparse(A), transpose_a="true") == [1, 4]
    assert shape(vector([1, 2]), sparse(A[:1])) == [2, 4]
