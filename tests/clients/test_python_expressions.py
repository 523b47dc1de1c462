"""Operators and functions build expressions, which mean the same in process and through a daemon."""

import inspect
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
import sinterd
from in_process import library_under_test

RNG = np.random.default_rng(1)
A, B = (sp.csr_array(RNG.integers(-3, 4, (12, 12)) * (RNG.random((12, 12)) < 0.3), dtype=float) for _ in range(2))
X = RNG.integers(1, 4, 12).astype(float)
EDGES = {"from": ["ann", "bob", "ann"], "to": ["bob", "'=cy", 'd, "e"'], "weight": [1.5, 2.0, 4.0]}


@pytest.fixture(autouse=True)
def library(monkeypatch, clean_surroundings):
    monkeypatch.setenv("SINTER_LIBRARY", library_under_test())


@pytest.fixture
def client(daemon):
    with sinterd.Client(daemon.url) as connected:
        yield connected
        for tensor in list(connected.tensors()):
            tensor.delete()


@pytest.fixture(params=["in process", "stored"])
def hold(request, client):
    return sinterd.tensor if request.param == "in process" else client.store


def dense(result):
    return result.toarray() if sp.issparse(result) else np.asarray(result)


@pytest.mark.parametrize(
    "text",
    [
        "a - (b - a) * 2",
        "-(a @ b).T @ x",
        "(-x) ** 2 - x ** 2 ** 2 + (x ** 2) ** 3 + (-2.0) ** x",
        "12 / (x * x) / x",
        "a @ (b @ a) * (1 + 2j)",
        "(a > 1) * (b != 0) + (1 < a) * 1",
        "abs(a)[2:9:3, -4:] * np.float32(0.5)",
        "a[[3, 1, 1]][:, np.arange(12) % 2 == 0]",
        "a[np.arange(1200) % 12]",
        "a[..., 2] * x",
        "a[4, 5]",
        "((a > 1) | (b > 0) & (a < 0)) * x + ~(x > 1) * (x // 2 - x % 2)",
        "X @ a + a @ X",
        "x[:, None] * a",
    ],
)
def test_operators_mean_what_numpys_do(hold, text):
    expected = eval(text, globals(), {"a": A.toarray(), "b": B.toarray(), "x": X})
    built = eval(text, globals(), {"a": hold(A), "b": hold(B), "x": hold(X)})
    assert built.shape == np.shape(expected)
    np.testing.assert_allclose(dense(built.compute()), expected, rtol=1e-12)


def test_the_package_has_every_function_with_its_parameters(daemon):
    listed = daemon.request("GET", "/functions").json()["functions"]
    assert len(listed) > 30
    for function in listed:
        theirs = inspect.signature(eval(f"lambda {function['parameters']}: 0")).parameters.values()
        ours = inspect.signature(getattr(sinterd, function["name"])).parameters.values()
        assert [(one.name, one.default) for one in ours] == [(one.name, one.default) for one in theirs]


def test_a_shared_part_is_written_once():
    part = sinterd.tensor(A) @ B
    assert str(sinterd.top(part + part.T, 3)) == "part1 = A @ B; top(part1 + part1.T, 3)"
    for _ in range(5000):
        part = part + part
    with pytest.raises(sinterd.SinterError, match="200"):
        part.compute()


def test_an_expression_keeps_what_its_arrays_were(hold):
    x, b = X.copy(), B.copy()
    built = b @ hold(A) @ x
    x[:], b.data[:] = 0, 0
    assert np.array_equal(built.compute(), B @ A @ X)


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max"])
def test_reductions_are_also_methods(name):
    found = getattr(sinterd.tensor(A), name)(axis=1, keepdims=True).compute()
    np.testing.assert_allclose(found, getattr(A.toarray(), name)(axis=1, keepdims=True))


def test_evaluate(client):
    for evaluate in (sinterd.evaluate, client.evaluate):
        found = evaluate("P = A @ B; P * c", A=A.tocsc(), B=sinterd.tensor(B), c=np.float32(0.5))
        assert isinstance(found, sp.csr_array) and np.array_equal(found.toarray(), (A @ B).toarray() / 2)
        block = np.asfortranarray(np.outer(X, [1, 2]))
        np.testing.assert_array_equal(evaluate("A @ X", A=A, X=block), A @ block, strict=True)
        total = evaluate("sum(A)", A=A, read={"A": {"type": "i64"}})
        assert type(total) is int and total == A.sum()
        assert evaluate("sum(x * c)", x=[1, 2], c=-1.5j) == -4.5j
        plan = evaluate("A @ A", A=A, explain=True)
        assert plan["shape"] == [12, 12] and "graphblas" in plan["after"]
        with pytest.raises(sinterd.SinterError, match="'sum'") as refused:
            evaluate("A + summ(A)", A=A)
        assert refused.value.diagnostics[0].column == 5 and "^" in str(refused.value)


def test_no_result_shares_memory_with_an_operand():
    held = sinterd.tensor(A)
    for result in (held.compute(), held.T.compute(), sinterd.evaluate("A", A=A), sinterd.evaluate("A.T", A=A.T)):
        result.data[:] = 7
    sinterd.evaluate("x", x=X)[:] = 7
    assert 7 not in {*X, *A.data, *held.compute().data, *held.T.compute().data}


def test_truth_and_iteration_are_refused(hold):
    a, b = hold(A), hold(B)
    assert a and a in [b, a] and a != b and a != None  # noqa: E711
    for misuse in (lambda: 0 < a < 1, lambda: bool(sinterd.sum(a) == 3), lambda: list(a), lambda: a + "text"):
        with pytest.raises(TypeError):
            misuse()
    with pytest.raises(IndexError, match="2 elements"):
        a[[True, False]]


def test_a_notebook_shows_the_plan_as_text(hold):
    graph = hold(EDGES)
    assert "graphblas" in sinterd.top(hold(A) @ B, 2)._repr_html_()
    shown = graph["<script>"]._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown


def test_a_frame_of_edges_keeps_its_labels(hold, tmp_path):
    graph = hold(EDGES)
    assert graph.labels == (["ann", "bob"], ["'=cy", "bob", 'd, "e"'])
    columns = graph.to_columns()
    assert sorted(zip(*columns.values(), strict=True)) == sorted(zip(*EDGES.values(), strict=True))
    distances = sinterd.shortest_paths(graph, "ann").to_columns()
    assert dict(zip(*distances.values(), strict=True)) == {"'=cy": 3.5, "ann": 0, "bob": 1.5, 'd, "e"': 4}
    (graph * 2).write(tmp_path / "twice.csv")
    assert sinterd.tensor(tmp_path / "twice.csv")["bob", "'=cy"].compute() == 4


@pytest.mark.filterwarnings("ignore:.*inferred")
def test_what_a_frame_may_hold(hold):
    assert hold({"a": ["01", "1"], "b": ["2", "2"]}).labels == (["01", "1"], ["2"])
    assert hold({"target": ["x"], "source": ["y"]}).labels == (["y"], ["x"])
    wide = {"time": [None, None], "to": np.array([1.0, 2.0]), "from": [0, 1], "seen": [True, True]}
    assert hold(wide, columns=["from", "to", "seen"]).to_scipy().toarray()[:2].tolist() == [[0, 1, 0], [0, 0, 1]]
    with pytest.raises(ValueError, match="columns="):
        hold(wide)
    with pytest.raises(ValueError, match="row 1 .* nan"):
        hold({"a": [0, np.nan], "b": [1, 2]})


def test_labels_are_not_dropped_in_silence(client):
    with pytest.warns(sinterd.InputNote, match="as_tensor"):
        sinterd.evaluate("sum(G, axis=1)", G=EDGES)
    totals = sinterd.evaluate("sum(G, axis=1)", G=EDGES, as_tensor=True)
    assert (totals.labels, totals.compute().tolist()) == ((["ann", "bob"],), [5.5, 2])
    with pytest.warns(sinterd.InputNote, match="label"):
        assert client.store(totals).labels == totals.labels


def test_save(client, monkeypatch):
    monkeypatch.setenv("SINTER_URL", client.url)
    for name, a in {"local": sinterd.tensor(A), "stored": client.store(A, "a")}.items():
        saved = (2 * a @ B).save(name)
        assert saved == client.tensor(name) and np.array_equal(saved.compute().toarray(), (2 * A @ B).toarray())
    with pytest.raises(sinterd.SinterError) as refused:
        (3 * a).save("local")
    assert refused.value.status == 409 and (3 * a).save("local", replace=True) != saved
    assert sorted(tensor.name for tensor in client.tensors()) == ["a", "local", "stored"]


def test_a_stored_product_leaves_nothing_until_it_is_asked_to(client):
    a = client.store(A)
    cube, expected = a @ a @ a, (A @ A @ A).toarray()
    assert isinstance(cube, sinterd.Tensor) and repr(cube) and cube.client is client
    assert (cube.shape, cube.type, cube.entries) == ((12, 12), "f64", np.count_nonzero(expected))
    assert np.array_equal(cube.to_scipy().toarray(), expected) and list(client.tensors()) == [a]
    assert client.multiply(cube, then="reduce:plus") == (expected @ expected).sum()
    assert set(client.tensors()) == {a, cube}


def test_a_stored_product_takes_what_it_always_took(client, tmp_path):
    a, b = client.store(A), client.store(B, "b")
    sp.save_npz(path := tmp_path / "b.npz", B)
    products = [a @ other for other in (b, b.id, "b", B, path, str(path), path.read_bytes())]
    path.unlink()
    assert all(np.array_equal(product.to_scipy().toarray(), (A @ B).toarray()) for product in products)


def test_an_operand_may_be_deleted_once_its_product_is_written(client):
    step, power = client.store(A), client.store(B)
    for _ in range(3):
        following = power @ step
        power.delete()
        power = following
    assert np.array_equal(power.to_scipy().toarray(), (B @ A @ A @ A).toarray())
    assert len(list(client.tensors())) == 2


def test_a_chain_of_stored_products_may_be_any_length(client):
    shift = power = client.store(sp.csr_array(np.roll(np.eye(7), 1, axis=1)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for _ in range(300):
            power = power @ shift
    assert np.array_equal(power.to_scipy().toarray(), np.eye(7))
