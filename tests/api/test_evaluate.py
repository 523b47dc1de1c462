"""POST /evaluate. The language itself is tested in tests/core/frontend."""

import io
from urllib.parse import urlencode

import numpy as np
import pytest
import scipy.sparse as sp
from harness import NO_STORE
from samples import assert_equal, column, mtx, npz, random_matrix
from scipy.sparse import csgraph

FOLLOWS = ("follows.csv", "from,to,weight\nann,bob,1\nbob,cy,2\nann,cy,5\ncy,dee,1\n")
AGES = ("ages.csv", "index,value\nbob,30\ncy,40\neve,50\n")


def evaluate(daemon, text, query=None, **files):
    return daemon.post("/evaluate", query, fields={"expression": text}, files=files)


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def array_of(reply):
    return np.load(io.BytesIO(reply.ok().body))


def rows_of(reply):
    return reply.ok().text.splitlines()[1:]


def test_a_name_is_a_file_a_stored_tensor_or_a_number(daemon):
    a, b = random_matrix(30, 20), random_matrix(20, 10, seed=2)
    daemon.store(npz(b), name="right")
    assert_equal(evaluate(daemon, "scale * A @ B", {"B": "right", "scale": "-2.5"}, A=mtx(a)).ok().body, -2.5 * a @ b)
    by_json = {"expression": "sum(A * k)", "k": 3, "A": {"shape": [2, 2], "data": [[0, 1, 4], [1, 0, 5]]}}
    assert daemon.post("/evaluate", json_body=by_json).ok().json()["value"] == 27
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert (
        daemon.post("/evaluate", None, urlencode({"B": "right", "expression": "count(B)"}), headers=form)
        .ok()
        .json()["value"]
        == b.nnz
    )
    assert daemon.post("/evaluate", {"n": 6}, "m = n + 1  # seven\nm * n").ok().json()["value"] == 42
    assert evaluate(daemon, "A[0, 1]", {"A.index_base": 0}, A=("a.tns", "0 1 7\n1 0 2\n")).ok().json()["value"] == 7


def test_what_is_wrong_with_a_request_is_named(daemon):
    a = mtx(random_matrix(3))
    error = evaluate(daemon, "p = A @ A\ntop(p, kk)", {"k": 1}, A=a).problem(422, "did you mean 'k'")["diagnostics"][0]
    assert (error["line"], error["column"]) == (2, 8)
    evaluate(daemon, "A", {"explian": "true"}, A=a).problem(400, "'explian'", "did you mean 'explain'")
    evaluate(daemon, "A", {"A": "nowhere"}).problem(404, "nowhere")
    evaluate(daemon, "k", {"k": "1 2"}).problem(422, "no number")
    evaluate(daemon, "A", {"A.typ": "f64"}, A=a).problem(400, "did you mean 'A.type'")
    evaluate(daemon, "1 + " * 300_000 + "1").problem(413, "longer than")
    evaluate(daemon, "1", {f"x{number}": 1 for number in range(65)}).problem(413, "64 operands")
    daemon.post("/evaluate", files={"A": a}).problem(400, "'expression' is missing")


def test_the_format_follows_the_files_and_the_result(daemon):
    a = random_matrix(6)
    for text, files, start in [
        ("A + A", {"A": npz(a)}, b"PK"),
        ("dense(A)", {"A": npz(a)}, b"\x93NUMPY"),
        ("A + A", {"A": mtx(a)}, b"%%MatrixMarket"),
        ("A[:, :, None]", {"A": mtx(a)}, b"# extended FROSTT"),
        ("G.T", {"G": FOLLOWS}, b"from,to"),
    ]:
        assert evaluate(daemon, text, **files).ok().body.startswith(start), text
    assert array_of(evaluate(daemon, "count(A)", {"format": "npy"}, A=npz(a))) == a.nnz


def test_results_are_cached_stored_and_jobs(daemon):
    a = random_matrix(40, seed=5)
    assert [evaluate(daemon, text, A=npz(a)).ok().was_cached for text in ("A @ A", "A @ A", "A @ A.T")] == [
        False,
        True,
        False,
    ]
    assert not evaluate(daemon, "A @ A", A=npz(2 * a)).ok().was_cached
    stored = evaluate(daemon, "A @ A", {"name": "square"}, A=npz(a)).ok().json()
    assert stored["name"] == "square" and stored["origin"]["route"].endswith("evaluate")
    job = daemon.submit("/evaluate", {"expression": "S - S.T", "S": "square", "format": "npz"})
    daemon.await_job(job, "done")
    assert_equal(daemon.get(f"{job}/result").ok().body, a @ a - (a @ a).T)


def test_progress_rises_through_all_the_parts_and_a_job_can_be_cancelled(daemon):
    job = daemon.submit(
        "/evaluate", {"expression": "sum((A @ A.T) @ A) + sum(A @ A.T > 1)"}, files={"A": column(100_000)}
    )
    seen = [0]
    while len(set(seen)) < 4:
        seen.append(daemon.await_job(job, "running")["progress"])
    assert seen == sorted(seen) and seen[-1] < 0.5
    daemon.delete(job)


def test_labels_are_joined_kept_and_indexed(daemon):
    def rows(text):
        return rows_of(evaluate(daemon, text, G=FOLLOWS, ages=AGES))

    assert rows("G @ G") == ["ann,cy,2", "ann,dee,5", "bob,dee,2"]
    assert rows('(G + G.T)["cy"]') == ["ann,5", "bob,2", "dee,1"]
    assert rows('G[["ann", "cy"]][:, "\\u0063y"]') == ["ann,5"]
    assert rows("sparse(G @ ages)") == ["ann,230", "bob,80"]
    assert rows("2 * (G @ G) + G.T")[:4] == ["ann,cy,4", "ann,dee,10", "bob,ann,1", "bob,dee,4"]
    assert rows("offdiag(G.T @ G)") == ["bob,cy,5", "cy,bob,5"]
    assert rows('shortest_paths(G, "ann") + 1') == ["ann,1", "bob,2", "cy,4", "dee,5"]
    assert rows('einsum("ij,jk,kl->il", G, G, G)') == ["ann,dee,2"]
    assert "do not ascend" in evaluate(daemon, 'G[["cy", "ann"]]', G=FOLLOWS).ok().headers["Sinter-Note"]
    evaluate(daemon, 'G["anne"]', G=FOLLOWS).problem(422, "no label 'anne'", "did you mean 'ann'")
    evaluate(daemon, "G @ A", G=FOLLOWS, A=mtx(random_matrix(3))).problem(422, "with labels meets one without")


def test_an_inferred_size_grows_with_a_note(daemon):
    reply = evaluate(daemon, "bfs(G, 0)", {"format": "npy"}, G=("g.el", "0 1\n1 3\n"))
    assert array_of(reply).tolist() == [0, 1, -1, 2] and "inferred" in reply.headers["Sinter-Note"]


def test_graph_algorithms(daemon):
    graph = abs(random_matrix(60, per_row=3))
    edges = ((graph + graph.T).toarray() != 0) * (1 - np.eye(60))

    def of(text, matrix=graph):
        return array_of(evaluate(daemon, text, {"format": "npy"}, G=npz(matrix)))

    assert np.allclose(of("shortest_paths(G.T, -1)"), csgraph.shortest_path(graph.T, indices=59))
    assert of("triangles(G)") == np.trace(edges @ edges @ edges) / 6
    assert np.array_equal(of("k_truss(G, 2)"), edges) and np.array_equal(
        of("jaccard(G) > 0"), edges * (edges @ edges > 0)
    )
    assert np.isclose(of("sum(pagerank(dense(G), damping=0.5))"), 1)
    assert of("max(components(tril(G * 0)))") == 59
    downhill = sp.csr_matrix([[0, 2, 1], [0, 0, -3], [0, 0, 0]])
    assert of("shortest_paths(G, 0)", downhill).tolist() == [0, 2, -1]
    evaluate(daemon, "shortest_paths(G + G.T, 0)", G=npz(downhill)).problem(422, "negative")


def test_explain_shows_what_moves_into_a_product(daemon):
    a = random_matrix(300)

    def plan(text):
        return evaluate(daemon, text, {"explain": "true"}, A=npz(a)).ok().json()

    sliced = plan("(A @ A)[7:9]")
    assert sliced["before"].index("matrix_multiply") < sliced["before"].index("graphblas.slice")
    assert sliced["after"].index("graphblas.slice") < sliced["after"].index("matrix_multiply")
    assert (sliced["shape"], sliced["dense"], sliced["estimated_entries"]) == ([2, 300], False, (a @ a)[7:9].nnz)
    masked = plan("within(A @ A, A)")
    assert "select_mask" in masked["before"] and "select_mask" not in masked["after"] and masked["method"] == "masked"
    twice = plan("A @ A @ A")
    assert "by_rows" in twice["after"] and 0.5 < twice["estimated_entries"] / (a @ a @ a).nnz < 2


def test_a_repeated_part_is_held_only_if_that_is_cheaper_and_fits(start):
    def products(daemon, a):
        after = evaluate(daemon, "p = A @ A.T; sum(p) + count(p)", {"explain": "true"}, A=a).ok().json()["after"]
        return after.count("matrix_multiply")

    roomy, tight, full = start("--memory", "2G"), start("--memory", "128M"), npz(sp.csr_matrix(np.ones((3000, 20))))
    assert [products(roomy, full), products(tight, full), products(roomy, column(3000))] == [1, 2, 2]


LENGTH = 3000
WHOLE = LENGTH * LENGTH
NEVER_WHOLE = {
    "sum(A @ A.T + diag(x))": WHOLE + LENGTH,
    "sum(top(normalize(offdiag(A @ A.T), 'max'), 2))": 2 * LENGTH,
    "sum((A @ A.T) @ x)": WHOLE,
    "sum(((A @ A.T) @ diag(x)).T * x)": WHOLE,
    "p = A @ A.T; count(maximum(p, 2 * p - diag(x)) * (A @ A.T))": WHOLE,
    "sum(max(dense(A @ A.T) + 1, axis=0))": 2 * LENGTH,
    "X = dense(A); sum(top(X @ X.T, 3)) + sum(within(X @ X.T + 1, diag(x)))": 5 * LENGTH,
    "sum(diagonal(A @ A.T)) + sum((A @ A.T)[7:9])": 3 * LENGTH,
}


def test_no_large_intermediate_exists(start):
    daemon, files = (
        start("--memory", "64M", "--threads", 2),
        {"A": npz(sp.csr_matrix(np.ones((LENGTH, 1)))), "x": npy(np.ones(LENGTH))},
    )
    for text, value in NEVER_WHOLE.items():
        assert evaluate(daemon, text, **files).ok().json()["value"] == value, text
    evaluate(daemon, "sum(A @ A.T + diag(x))", {"fuse": "false"}, **files).problem(413)


def test_results_past_the_limits(start):
    files = {"A": npz(sp.csr_matrix(np.ones((LENGTH, 1))))}
    streamed = evaluate(start("--memory", "64M"), "2 * (A @ A.T)", **files).ok()
    assert sp.load_npz(io.BytesIO(streamed.body)).sum() == 2 * WHOLE
    limited = start("--max-result", "20M")
    for text in ("A @ A.T", "A @ A.T + A @ A.T * 2", "dense(A) @ A.T"):
        evaluate(limited, text, **files).problem(413, "--max-result")


def test_memory_follows_entries(daemon):
    far = 2**40
    huge = f"%%MatrixMarket matrix coordinate real general\n{far} {far} 3\n1 {far} 3\n1 5 4\n{far} 1 2\n"
    for text, value in {
        "sum(normalize(A) @ A.T)": 7,
        "sum(tril(A @ A + A.T))": 27,
        "max(A) - min(A) + count(A[::2, ::-1])": 6,
        "sum(A / sum(A, axis=0, keepdims=True))": 3,
        "A[-1, 0] + sum(top(A, 1)[[0, 0]])": 10,
        'sum(einsum("ij,ik->ijk", A[:2], A[:2])[:, 4])': 28,
        "sum(within(dense(A) + 1, A.T))": 8,
    }.items():
        assert evaluate(daemon, text, A=huge).ok().json()["value"] == pytest.approx(value), text
    evaluate(daemon, "dense(A)", A=huge).problem(413)


def test_the_bytes_are_the_same_on_any_thread_count(start):
    a = random_matrix(6000, per_row=14)
    a.data = np.sin(a.data * np.arange(a.nnz))
    files = {"A": npz(a), "X": npy(np.cos(np.arange(6000 * 8).reshape(-1, 8)))}
    texts = [
        "sum(A @ A + A, axis=0)",
        "top(normalize(A @ A) - A, 3)",
        "sum((A @ A).T * 2)",
        "tanh((A @ A) @ X) + within(X @ X.T, A) @ X",
    ]
    one, several = start("--threads", 1), start("--threads", 5)
    for text in texts:
        ways = [(one, "true"), (several, "true"), (several, "false")][: 2 if "X.T" in text else 3]
        query = {"expression": text, "format": "npz"}
        bodies = {
            daemon.post("/evaluate", query | {"fuse": fuse}, files=files, headers=NO_STORE).ok().body
            for daemon, fuse in ways
        }
        assert len(bodies) == 1, text


def test_the_functions_are_listed(daemon):
    listed = {row["name"]: row for row in daemon.get("/functions").ok().json()["functions"]}
    assert listed["top"]["parameters"] == "a, count" and listed["pagerank"]["summary"]
