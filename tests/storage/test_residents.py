"""Stored tensors that are in use stay in memory, until other work needs it."""

import concurrent.futures
import io

import pytest
import scipy.sparse as sp
from harness import NO_STORE
from samples import assert_equal, npz, random_matrix

RESIDENT = 'sinterd_memory_bytes{use="resident"}'
CORPUS = random_matrix(20_000)


def query(daemon, corpus, row, **parameters):
    asked = {"b": corpus, "transpose_b": "true", **parameters}
    return daemon.post("/multiply", asked, files={"a": npz(row)}, headers=NO_STORE).ok().body


@pytest.mark.parametrize("kind", ["float64", "int64"])
def test_a_query_neither_reads_nor_transposes_the_corpus_again(start, kind):
    daemon, corpus = start(), (10 * CORPUS).astype(kind)
    stored = daemon.post("/tensors", {"name": "corpus"}, npz(corpus)).ok().json()
    assert daemon.metric(RESIDENT) == 0
    assert_equal(query(daemon, "corpus", CORPUS[[1]]), CORPUS[[1]] @ corpus.T)
    kept = daemon.metric(RESIDENT)
    assert kept > 1.9 * stored["bytes"] and daemon.metric('sinterd_memory_bytes{use="work"}') == 0
    with (daemon.data / f"tensors/{stored['id']}.tensor").open("r+b") as file:
        file.seek(4096)
        file.write(b"not read again")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        for row, reply in enumerate(pool.map(lambda row: query(daemon, "corpus", CORPUS[[row]]), range(8))):
            assert_equal(reply, CORPUS[[row]] @ corpus.T)
    assert daemon.metric(RESIDENT) == kept


def test_what_is_kept_follows_the_content_and_not_the_name(start):
    daemon = start()
    for factor in (1, 2):
        daemon.store(npz(factor * CORPUS), name="corpus", replace="true")
        for _ in range(2):
            assert_equal(query(daemon, "corpus", CORPUS[[1]]), factor * CORPUS[[1]] @ CORPUS.T)
    daemon.delete("/tensors/corpus").ok()
    daemon.post("/multiply", {"a": "corpus"}).problem(404)


def test_residents_give_way_within_the_limit(start):
    daemon, large = start("--memory", "32M"), random_matrix(100_000)
    stored = [daemon.post("/tensors", None, npz(factor * large)).ok().json() for factor in range(1, 7)]
    assert 2 * sum(tensor["bytes"] for tensor in stored) > 32 << 20
    for factor, tensor in [*enumerate(stored, 1), (1, stored[0])]:
        assert_equal(query(daemon, tensor["id"], large[[1]]), factor * large[[1]] @ large.T)
        assert 0 < daemon.metric(RESIDENT) <= 32 << 20
    assert daemon.metric('sinterd_restarts_total{reason="memory"}') == 0


def test_work_that_cannot_fit_beside_its_own_operand_is_refused_and_not_tried_for_ever(start):
    daemon = start("--memory", "16M")
    stored = daemon.store(npz(random_matrix(100_000)))
    daemon.get(f"/tensors/{stored}/entries").ok()
    daemon.post("/multiply", {"a": stored, "transpose_b": "true", "format": "tensor"}).problem(413, "--memory")


@pytest.mark.parametrize("kind", ["float64", "float32", "int64"])
def test_a_row_against_a_wide_corpus_is_its_row_of_the_whole_product(daemon, kind):
    """A lone row has a method of its own, and a small query runs on the event loop."""
    corpus, rows = random_matrix(140_000, 40, per_row=1).astype(kind), random_matrix(3, 40, per_row=9).astype(kind)
    stored = daemon.store(npz(corpus))
    for parameters in ({}, {"semiring": "min_plus"}, {"semiring": "max_second", "then": "top:5"}):
        whole = sp.load_npz(io.BytesIO(query(daemon, stored, rows, **parameters)))
        for row in range(3):
            assert_equal(query(daemon, stored, rows[[row]], **parameters), whole[[row]])
    assert_equal(query(daemon, stored, rows[[0]]), rows[[0]] @ corpus.T)
