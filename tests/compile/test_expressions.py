"""A compiled expression gives the bits that /evaluate gives."""

import io
import os
import random
import re

import numpy as np
import pytest
import scipy.sparse as sp
from compiled import Compiled, CompiledError, Vector
from numpy_meaning import NAMES, SIZES, Writer

ROUNDS = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "16"))
TYPES = {"float64": "f64", "float32": "f32", "int32": "i32", "int64": "i64", "complex128": "c128"}


def make_operands():
    generator, arrays = np.random.default_rng(2), {}
    for name in NAMES:
        shape = [SIZES[axis] for axis in name[1:]]
        values = generator.normal(0, 3, shape) * (generator.random(shape) < (1 if name[0] == "D" else 0.45))
        arrays[name] = values.astype(np.int32 if name[0] == "N" else float)
    graph = (generator.random((40, 40)) < 0.15) * generator.integers(1, 9, (40, 40))
    return arrays | {
        "Cij": arrays["Sij"] + 1j * arrays["Nij"],
        "G": graph,
        "W": graph * generator.random((40, 40)),
        "Signed": np.triu(graph, 1) * generator.choice([-1.5, 1, 2], (40, 40)),
        "Big": sp.random(2101, 2101, 0.001, random_state=3).toarray(),
    }


OPERANDS = make_operands()


def names_in(text):
    return sorted(set(compile(text, "expression", "exec").co_names) & set(OPERANDS))


def ask_daemon(daemon, text, **query):
    files = {}
    for name in names_in(text):
        saved, array = io.BytesIO(), OPERANDS[name]
        places = np.nonzero(array)
        if name[0] == "D":
            np.save(saved, array)
        else:
            np.savez(saved, format="coo", coords=np.array(places), data=array[places], shape=array.shape)
        files[name] = (f"{name}.np{'y' if name[0] == 'D' else 'z'}", saved.getvalue())
    return daemon.post("/evaluate", query, files=files, fields={"expression": text})


def by_daemon(daemon, text):
    reply = ask_daemon(daemon, text, format="npy")
    if reply.status != 200:
        return None
    return reply.json()["value"] if reply.body[:1] == b"{" else np.load(io.BytesIO(reply.body))


def by_compiled(daemon, text, has_shapes=False, matrices="csr"):
    query, arguments = {"expression": text}, []
    for name in names_in(text):
        array, is_dense = OPERANDS[name], name[0] == "D"
        layouts = ["dense_vector", "dense", "dense"] if is_dense else ["vector", matrices]
        query |= {f"{name}.type": TYPES[array.dtype.name], f"{name}.layout": layouts[array.ndim - 1]}
        if has_shapes:
            query[f"{name}.shape"] = ",".join(map(str, array.shape))
        places = np.flatnonzero(array)
        arguments.append(
            array if is_dense else sp.csr_array(array) if array.ndim == 2 else Vector(array.size, places, array[places])
        )
    result = Compiled(daemon, **query).evaluate(*arguments)
    return result.toarray() if hasattr(result, "toarray") else result


def assert_same(ours, expected, text):
    np.testing.assert_array_equal(np.ravel(ours), np.ravel(expected), text)


@pytest.mark.parametrize(
    "text",
    [
        "top(offdiag(normalize(Sij) @ normalize(Sij).T), 3)",
        "p = Sij @ Sjk; p / (sum(abs(p), axis=1, keepdims=True) + 1)",
        "(Sij @ Djk) @ Djk.T + Dij @ Sjk @ Djk.T + within(Dij @ Djk, Sik) @ Djk.T",
        "Nij.T @ Nij @ dense(Nij).T @ Di + Sij.T @ Si",
        "abs(Cij @ Cij.T) / 3",
        "bfs(G, 3) + 100 * components(tril(G) > 7) + triangles(G)",
        "shortest_paths(G, 1) + shortest_paths(W, 2) + minimum(shortest_paths(Signed, 0), 99)",
        "pagerank(W) + pagerank(G > 0, 0.5) + pagerank(Signed)",
        "pagerank(Big)",
        "k_truss(G, 4) + jaccard(W)",
    ],
)
def test_with_unknown_sizes(daemon, text):
    assert_same(by_compiled(daemon, text, matrices="csc" if len(text) % 2 else "csr"), by_daemon(daemon, text), text)


def has_higher_order(daemon, text):
    """Whether a part has more than two axes, or is an einsum that is no product, which cannot be lowered."""
    program = ask_daemon(daemon, text, explain="true").json()["after"]
    return "graphblas.einsum" in program or re.search(r"tensor<(\d+x){3,}\w+, ", program)


def test_random_expressions_with_fixed_sizes(daemon):
    compared = 0
    for seed in range(10 * ROUNDS):
        chooser = random.Random(seed)
        text = Writer(chooser)("".join(chooser.choices("ijk", k=chooser.choice([0, 1, 2, 2]))), chooser.randint(2, 4))
        names = names_in(text)
        expected = by_daemon(daemon, text) if names and all(OPERANDS[name].ndim < 3 for name in names) else None
        if expected is None or has_higher_order(daemon, text):
            continue
        assert_same(by_compiled(daemon, text, has_shapes=True), expected, text)
        compared += 1
        if compared == ROUNDS:
            return
    pytest.fail("too few could be compared")


@pytest.mark.parametrize(
    ("text", "status"),
    [("Sij @ Sik", "SHAPE"), ("Sij * Dik", "SHAPE"), ("bfs(G, 40)", "INDEX"), ("shortest_paths(-G, 0)", "VALUE")],
)
def test_failures(daemon, text, status):
    with pytest.raises(CompiledError, match=status):
        by_compiled(daemon, text)


def test_the_header_has_the_names(daemon):
    query = {"expression": "top(B @ A, 10)", "A.layout": "csc", "B.type": "f64", "entry": "best", "emit": "header"}
    declaration = "int best(const sinter_csc_f64 *A, const sinter_csr_f64 *B, sinter_csr_f64 *result0);"
    assert declaration in daemon.post("/compile", query).ok().text


@pytest.mark.parametrize(
    ("query", "status", "phrase"),
    [
        ({"expression": "A @ B", "A.type": "f64"}, 422, "'B'"),
        ({"expression": "A @ A", "A.type": "f64", "B.type": "f64"}, 400, "no name 'B'"),
        ({"expression": "A @ A"}, 400, "A.layout=csr"),
        ({"expression": "A @ A", "A.layout": "crs"}, 400, "csr"),
        ({"expression": "A @ A", "A.shape": "3"}, 400, "two sizes"),
        ({"expression": "A @ B", "A.shape": "3,3", "B.type": "f64"}, 400, "every name"),
        ({"expression": 'einsum("ij,ik,il->jkl", A, A, A)', "A.shape": "3,3"}, 422, "cannot be lowered"),
        ({"ir": "", "A.type": "f64"}, 400, "goes with 'expression'"),
        ({"ir": "", "expression": "1"}, 400, "not both"),
    ],
)
def test_refusals(daemon, query, status, phrase):
    daemon.post("/compile", query).problem(status, phrase)
