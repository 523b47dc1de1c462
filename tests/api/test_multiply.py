"""POST /multiply and POST /run, against scipy."""

import gzip
import re

import numpy as np
import pytest
import scipy.sparse as sp
from harness import NO_STORE
from samples import COUNTER, SQUARE, assert_equal, mtx, npz, random_matrix, read

A, B = random_matrix(30, 20, seed=1), random_matrix(20, 40, seed=2)
S = random_matrix(25, seed=3)
FILES = {"a": mtx(A), "b": mtx(B)}
DUPLICATES = "%%MatrixMarket matrix coordinate real general\n1 1 2\n1 1 1\n1 1 2\n"


def test_product_in_the_first_operands_format(daemon):
    text = daemon.post("/multiply", files={"a": mtx(A), "b": npz(B)}).ok()
    zipped = daemon.post("/multiply", files={"a": npz(A), "b": mtx(B)}).ok()
    assert text.body.startswith(b"%%MatrixMarket") and zipped.body.startswith(b"PK")
    assert_equal(text.body, A @ B)
    assert_equal(zipped.body, A @ B)
    assert re.fullmatch(r"read;dur=[\d.]+, optimize;dur=[\d.]+, compute;dur=[\d.]+", text.headers["Server-Timing"])


def test_b_is_a_by_default_and_a_may_be_the_body(daemon):
    assert_equal(daemon.post("/multiply", files={"a": gzip.compress(mtx(S))}).ok().body, S @ S)
    assert_equal(daemon.post("/multiply", None, mtx(S)).ok().body, S @ S)


def test_transposes_and_masks(daemon):
    query = {"transpose_a": "true", "transpose_b": "true"}
    assert_equal(daemon.post("/multiply", query, files={"a": mtx(B), "b": mtx(A)}).ok().body, (A @ B).T)
    files, inside = {"a": mtx(S), "mask": mtx(S)}, sp.csr_matrix((S @ S).multiply(S != 0))
    assert_equal(daemon.post("/multiply", files=files).ok().body, inside)
    assert_equal(daemon.post("/multiply", {"mask_complement": "true"}, files=files).ok().body, S @ S - inside)


def test_steps_and_reductions(daemon):
    clipped = (A @ B).minimum(20.5)
    assert_equal(daemon.post("/multiply", {"then": "apply:min:20.5"}, files=FILES).ok().body, clipped)
    assert (
        daemon.post("/multiply", {"then": "apply:min:20.5,reduce:plus"}, files=FILES).json()["value"] == clipped.sum()
    )
    rows = daemon.post("/multiply", {"then": "reduce_rows:plus"}, files=FILES).ok()
    assert np.array_equal(read(rows.body).toarray().ravel(), np.ravel((A @ B).sum(1)))


@pytest.mark.parametrize(
    ("field", "value", "spelled"),
    [
        ("integer", "3000000001", "9000000006000000001"),
        ("real", "inf", '"inf"'),
        ("real", "0.1", "0.010000000000000002"),
        ("complex", "1 2", "[-3,4]"),
    ],
)
def test_scalars_keep_every_digit(daemon, field, value, spelled):
    matrix = f"%%MatrixMarket matrix coordinate {field} general\n1 1 1\n1 1 {value}\n"
    assert f'"value":{spelled},' in daemon.post("/multiply", {"then": "reduce:plus", "format": "npz"}, matrix).ok().text


def test_json_matrices_go_round_exactly(daemon):
    large = {"shape": [1, 1], "type": "i64", "data": [[0, 0, 2**62 + 1]]}
    one = {"shape": [1, 1], "type": "i64", "data": [[0, 0, 1]]}
    answer = daemon.post("/multiply", json_body={"a": large, "b": one}).ok().json()
    assert answer["data"] == large["data"]
    assert daemon.post("/multiply", json_body={"a": answer, "b": one}).ok().json() == answer


def test_explain_shows_the_fusion(daemon):
    plan = daemon.post("/multiply", {"then": "apply:min:2.5,top:2", "explain": "true"}, files=FILES).ok().json()
    assert "graphblas.fused" in plan["after"] and "graphblas.fused" not in plan["before"]
    assert plan["products"] == np.diff(B.indptr)[A.indices].sum() and plan["shape"] == [30, 40]


def test_explain_names_the_method_and_why(daemon):
    plain, masked = (
        daemon.post("/multiply", {"explain": "true"}, files=files).ok().json()
        for files in ({"a": mtx(S)}, {"a": mtx(S), "mask": mtx(S)})
    )
    assert plain["method"] != masked["method"] and "mask" in masked["method_reason"]


def test_notes_reach_the_user_on_a_hit_too(daemon):
    first, second = (daemon.post("/multiply", files={"a": DUPLICATES}).ok() for _ in range(2))
    assert second.was_cached and first.headers.get_all("Sinter-Note") == second.headers.get_all("Sinter-Note")
    assert re.match(r"a\b.*duplicate", first.headers["Sinter-Note"])
    for query in ({"format": "json"}, {"then": "reduce:plus"}, {"format": "tensor"}, {"explain": "true"}):
        assert daemon.post("/multiply", query, files={"a": DUPLICATES}).json()["notes"] == [
            first.headers["Sinter-Note"]
        ]


def test_read_options_belong_to_one_operand(daemon):
    query = {"a.duplicates": "first", "b.duplicates": "last", "then": "reduce:plus"}
    assert daemon.post("/multiply", query, files={"a": DUPLICATES, "b": DUPLICATES}).json()["value"] == 2
    daemon.post("/multiply", {"b.type": "f64"}, files={"a": DUPLICATES}).problem(400, "b.type", "not given")
    daemon.post("/multiply", {"a.index_base": "2"}, files={"a": DUPLICATES}).problem(400, "a.index_base")
    daemon.post("/multiply", {"a.shap": "2"}, files={"a": DUPLICATES}).problem(400, "did you mean 'a.shape'")


def test_inferred_sizes_grow_to_fit(daemon):
    reply = daemon.post(
        "/multiply", {"format": "mtx"}, files={"a": ("a.tns", "1 1 2\n"), "b": ("b.tns", "1 1 3\n3 2 5\n")}
    )
    assert_equal(reply.ok().body, sp.csr_matrix([[6.0, 0]]))


def test_inferred_sizes_grow_until_all_three_operands_agree(daemon):
    files = {"a": ("a.tns", "1 1 2\n"), "mask": ("mask.tns", "1 1 1\n1 2 1\n")}
    assert_equal(daemon.post("/multiply", {"format": "mtx"}, files=files).ok().body, sp.csr_matrix([[4.0, 0], [0, 0]]))


def test_accepting_text_gives_text_whatever_the_operand(daemon):
    text = {"Accept": "text/plain"}
    assert daemon.post("/multiply", None, npz(S)).ok().body.startswith(b"PK")
    assert daemon.post("/multiply", None, npz(S), headers=text).ok().body.startswith(b"%%MatrixMarket")
    assert daemon.post("/multiply", {"format": "npz"}, npz(S), headers=text).ok().body.startswith(b"PK")
    assert daemon.post("/multiply", files={"a": ("a.tns", "1 1 2\n")}, headers=text).ok().text.startswith("#")


def test_a_switch_needs_a_value(daemon):
    daemon.post("/multiply", {"transpose_a": ""}, mtx(S)).problem(400, "'transpose_a' must be true or false")
    daemon.post("/optimize", {"terse": ""}, "").problem(400, "'terse' must be true or false")


def test_only_requests_that_mean_the_same_share_a_key(daemon):
    def key(**query):
        return daemon.post("/multiply", query, mtx(S)).ok().headers["ETag"]

    assert key() == key(semiring="plus_times", then="", type="", overflow="exact", transpose_a="0")
    assert key(then="apply:min:25e-1", transpose_b="1") == key(then=" apply:min:2.5", transpose_b="True")
    others = {"semiring": "min_plus", "then": "top:1", "type": "f32", "overflow": "wrap", "format": "npz"}
    others |= dict.fromkeys(("transpose_a", "transpose_b", "explain"), "true")
    assert len({key(), *(key(**{name: value}) for name, value in others.items())}) == len(others) + 1


@pytest.mark.parametrize("form", ["mtx", "json"])
def test_a_product_sent_while_it_is_computed_keeps_its_notes(daemon, start, form):
    entries = "".join(f"{row} 1 2\n" for row in [1, *range(1, 1201)])
    column = f"%%MatrixMarket matrix coordinate real general\n1200 1 1201\n{entries}"
    query = {"transpose_b": "true", "format": form}
    streamed = start("--memory", "16M").post("/multiply", query, column).ok()
    assert "compute" not in streamed.headers["Server-Timing"] and "duplicate" in streamed.headers["Sinter-Note"]
    assert streamed.body == daemon.post("/multiply", query, column).ok().body


def test_a_product_too_large_to_hold_is_refused_before_any_of_it_is_sent(start):
    entries = "".join(f"{row} 1 {2 if row < 1200 else 2**32}\n" for row in range(1, 1201))
    column = f"%%MatrixMarket matrix coordinate integer general\n1200 1 1200\n{entries}"
    query = {"transpose_b": "true", "format": "json"}
    start("--memory", "16M").post("/multiply", query, column).problem(422, "type=f64")


def test_refusals(daemon):
    bad = "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1,5\n"
    first = daemon.post("/multiply", files={"a": mtx(S), "b": bad}).problem(422, "1,5")["diagnostics"][0]
    assert (first["file"], first["line"]) == ("b", 3)
    daemon.post("/multiply", files={"a": mtx(A)}).problem(422, "30", "20")
    daemon.post("/multiply", files={"b": mtx(B)}).problem(400, "'a' is missing")
    daemon.post("/multiply", {"then": "aply:abs"}, files=FILES).problem(400, "aply", "select")
    daemon.post("/multiply", {"format": "xls"}, files=FILES).problem(400, "xls", "npz")
    daemon.post("/multiply", {"transpose_a": "maybe"}, files=FILES).problem(400, "true or false")
    daemon.post("/multiply", fields={"a": "A.mtx"}).problem(404, "-F a=@FILE")


def test_large_files_are_spooled_and_streamed(daemon):
    large = random_matrix(60_000, per_row=3)
    files = {"a": mtx(large), "b": npz(large)}
    assert_equal(daemon.post("/multiply", {"format": "npz"}, files=files).ok().body, large @ large)
    fresh = daemon.post("/multiply", files=files, headers=NO_STORE).ok()
    assert fresh.body.count(b"\n") == (large @ large).nnz + 2
    assert daemon.post("/multiply", files=files).body == daemon.post("/multiply", files=files).body == fresh.body


def test_thread_count_does_not_change_the_bytes(daemon, start):
    matrix = random_matrix(5000, per_row=12)
    matrix.data = np.random.default_rng(0).uniform(size=matrix.nnz)
    replies = [
        one.post("/multiply", None, npz(matrix)).ok() for one in (daemon, start("--threads", 1), start("--threads", 5))
    ]
    assert len({(reply.body, reply.headers["ETag"]) for reply in replies}) == 1


def test_run_with_scalars(daemon):
    expected = [{"value": 7, "type": "i64"}]
    assert daemon.post("/run", files={"program": COUNTER}, fields={"arg0": "7"}).ok().json()["results"] == expected
    assert daemon.post("/run", json_body={"program": COUNTER, "arg0": 7, "entry": "main"}).json()["results"] == expected
    assert daemon.post("/run", {"arg0": 7}, COUNTER).was_cached


def test_run_stores_a_tensor_or_gives_its_file(daemon):
    files = {"program": SQUARE, "arg0": mtx(S)}
    assert_equal(daemon.post("/run", {"format": "mtx"}, files=files).ok().body, S @ S)
    for _ in range(2):  # the second must not be a cached reply that names a deleted tensor
        (stored,) = daemon.post("/run", files=files).ok().json()["results"]
        reply = daemon.post("/run", {"arg0": stored["id"], "format": "npz"}, files={"program": SQUARE})
        assert_equal(reply.ok().body, S**4)
        daemon.delete(f"/tensors/{stored['id']}").ok()


def test_run_failures(daemon):
    program = """func.func @main(%x: i64) -> i64 {
      graphblas.print %x { strings = ["dividing by "] } : i64
      %y = arith.divsi %x, %x : i64
      return %y : i64
    }"""
    assert "dividing by 3" in daemon.post("/run", {"arg0": 3}, program).ok().json()["output"]
    problem = daemon.post("/run", {"arg0": 0}, program).problem(422, "zero")
    assert problem["diagnostics"][0]["line"] == 3 and "dividing by 0" in problem["output"]
    daemon.post("/run", {"arg1": 3}, program).problem(400, "'arg0' is missing")
    daemon.post("/run", {"arg64": 3}, program).problem(400, "arg0 to arg63")


def one_entry_a_row(columns):
    return sp.csr_matrix((np.arange(1.0, len(columns) + 1), columns, np.arange(len(columns) + 1)))


def bands(*offsets):
    return sp.diags([np.arange(1.0, 401) % 7 + 1] * len(offsets), offsets, (300, 300), format="csr")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        pytest.param(random_matrix(300, seed=4), bands(0), id="diagonal"),
        pytest.param(random_matrix(300, seed=4), one_entry_a_row(3 * np.arange(300)), id="diagonal with gaps"),
        pytest.param(random_matrix(300, seed=4), one_entry_a_row(np.arange(300) // 2), id="columns that meet"),
        pytest.param(bands(-1, 0, 1), bands(-1, 0, 1), id="tridiagonal"),
        pytest.param(bands(0, 31), bands(0, 32), id="as wide as the ring"),
        pytest.param(bands(0, 32), bands(0, 32), id="one column wider"),
    ],
)
def test_structured_operands(daemon, left, right):
    assert_equal(daemon.post("/multiply", files={"a": npz(left), "b": npz(right)}).ok().body, left @ right)
