"""One product over three daemons, on a real `distributed` cluster."""

import contextlib
import os
import pickle
import signal

import distributed
import numpy as np
import pytest
import samples
import scipy.sparse as sp
import sinterd
from harness import Daemon, wait_until
from sinterd import cluster


def matrix(seed, size=400, density=0.03):
    """Its first rows are much fuller than its last, and its sums depend on their order."""
    rng = np.random.default_rng(seed)
    present = rng.random((size, size)) < density * np.linspace(4, 0, size)[:, None]
    return sp.csr_array(rng.normal(size=(size, size)) * 10.0 ** rng.integers(-6, 6, (size, size)) * present)


def bits(result):
    if not sp.issparse(result):
        return repr(result)
    return result.shape, result.indptr.tolist(), result.indices.tolist(), result.data.tobytes()


@pytest.fixture(scope="module")
def daemons():
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Daemon()) for _ in range(3)]


@pytest.fixture(scope="module")
def dask():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as client:
        yield client


def urls(daemons):
    return [daemon.url for daemon in daemons]


def test_blocks_have_equal_work():
    a, b = matrix(1), matrix(2)
    lengths = np.diff(b.indptr)
    bounds = cluster.split_rows(a, lengths, 5)
    work = [lengths[a[first:stop, :].indices].sum() for first, stop in zip(bounds, bounds[1:], strict=False)]
    assert len(work) == 5 and max(work) < 1.15 * min(work) and max(np.diff(bounds)) > 3 * min(np.diff(bounds))
    assert cluster.split_rows(sp.csr_array((3, 3)), np.zeros(3, int), 4) == [0, 3]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"semiring": "min_plus", "transpose_a": True, "transpose_b": True},
        {"then": "select:triu,top:3", "mask": matrix(5), "mask_complement": True},
        {"then": "reduce:plus"},
        {"then": "apply:gt:0,reduce:plus"},
        {"then": "reduce:count"},
        {"then": "apply:abs,reduce_rows:max"},
    ],
    ids=lambda options: options.get("then", options.get("semiring", "plain")),
)
def test_same_bits_as_one_daemon(dask, daemons, options):
    a, b = matrix(3), matrix(4)
    expected = sinterd.Client(daemons[0].url).multiply(a, b, **options)
    assert bits(cluster.multiply(dask, urls(daemons), a, b, **options)) == bits(expected)


def repeated(dtype, seed=9):
    """Most positions are listed several times, in no order."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=600) * 10.0 ** rng.integers(-6, 6, 600) if dtype is float else rng.integers(0, 128, 600)
    return sp.coo_array((values.astype(dtype), rng.integers(0, 6, (2, 600))), shape=(6, 6))


NANS = sp.csr_array(np.diag([np.nan, 3, np.nan, 1, np.nan]))
LARGE = sp.csr_array(np.diag([2 * 10**9] * 3))
BLOCKS = sp.bsr_array(np.eye(6), blocksize=(2, 2))


@pytest.mark.filterwarnings("ignore::sinterd.InputNote")
@pytest.mark.parametrize(
    ("a", "options"),
    [
        (repeated(np.int8), {}),
        (repeated(float), {"b": repeated(float, 10), "transpose_a": True, "transpose_b": True}),
        (repeated(np.int8), {"read": {"a": {"duplicates": "last"}}}),
        (repeated(np.int8), {"b": repeated(np.int8), "read": {"b": {"duplicates": "min", "zeros": "drop"}}}),
        (repeated(bool), {"mask": BLOCKS}),
        (BLOCKS, {"then": "reduce : count"}),
        (NANS, {"then": "reduce:max"}),
        (NANS, {"then": "select:ne:9,select:ne:1,reduce:min"}),
        (NANS, {"then": "select:gt:10,reduce:min"}),
        (LARGE, {"then": "reduce:plus", "overflow": "wrap"}),
        (sp.csr_array(np.ones((200, 200), np.int8)), {"semiring": "any_pair", "type": "i8", "then": "reduce:count"}),
    ],
)
def test_the_client_does_no_arithmetic_of_its_own(dask, daemons, a, options):
    expected = sinterd.Client(daemons[0].url).multiply(a, **options)
    assert bits(cluster.multiply(dask, urls(daemons), a, blocks=3, **options)) == bits(expected)


def test_integers_are_exact_or_refused(dask, daemons):
    twice = sp.coo_array((np.array([100, 100], np.int8), ([0, 0], [0, 0])))
    assert cluster.multiply(dask, urls(daemons), twice, then="reduce:plus") == 200**2
    with pytest.raises(sinterd.SinterError, match="type=f64"):
        cluster.multiply(dask, urls(daemons), LARGE, then="reduce:plus", blocks=3)


@pytest.mark.parametrize("has_b", [False, True], ids=["before it has B", "after"])
def test_a_draining_daemon_is_passed_over(dask, daemons, start, has_b, monkeypatch):
    draining, a = start(), matrix(11)
    job = draining.submit("/run", **samples.endless())

    def drain():
        draining.process.terminate()
        wait_until(lambda: draining.get("/readyz").status == 503)

    def split_and_drain(*arguments, split=cluster.split_rows):
        wait_until(lambda: draining.get("/tensors").json()["tensors"])
        drain()
        return split(*arguments)

    monkeypatch.setattr(cluster, "split_rows", split_and_drain) if has_b else drain()
    found = cluster.multiply(dask, [draining.url, daemons[0].url], a, then="reduce:plus", retries=0)
    assert found == sinterd.Client(daemons[0].url).multiply(a, then="reduce:plus")
    draining.delete(job).ok()
    assert draining.process.wait(20) == 0


def test_no_task_holds_the_token(dask, start, tmp_path, monkeypatch):
    (tmp_path / "tokens").write_text("a-secret-token")
    guarded, submitted, submit = start("--token-file", tmp_path / "tokens"), [], dask.submit
    monkeypatch.setattr(dask, "submit", lambda *task, **options: submitted.append(task) or submit(*task, **options))
    assert cluster.multiply(dask, [guarded.url], 3 * sp.identity(2), then="reduce:plus", token="a-secret-token") == 18
    assert submitted and b"a-secret-token" not in pickle.dumps(submitted)
    assert "secret" not in repr(cluster._Daemons(("http://me:secret@127.0.0.1",), "a-secret-token"))


def test_b_goes_once_to_each_daemon(dask, daemons):
    def uploads(daemon):
        return sum(line.get("method") == "POST" and line.get("path") == "/tensors" for line in daemon.log())

    before = list(map(uploads, daemons))
    cluster.multiply(dask, urls(daemons), matrix(6), blocks=9)
    assert [uploads(daemon) - earlier for daemon, earlier in zip(daemons, before, strict=True)] == [1, 1, 1]


def test_refusals(dask, daemons):
    with pytest.raises(ValueError, match="reduce_rows"):
        cluster.multiply(dask, urls(daemons), matrix(7), then="reduce_columns:plus")
    with pytest.raises(sinterd.SinterError, match="plus_tims"):
        cluster.multiply(dask, urls(daemons), matrix(7), semiring="plus_tims", retries=0)


def test_worker_and_daemon_killed_midway(dask, daemons):
    a = matrix(8, size=900)
    expected = sinterd.Client(daemons[0].url).multiply(a)
    process_ids = dask.run(os.getpid)
    with contextlib.ExitStack() as stack:
        doomed = Daemon()
        doomed.start()
        stack.callback(doomed.folder.cleanup)
        stack.callback(doomed.kill)
        blocks = cluster.multiply_blocks(dask, [doomed.url, *urls(daemons[:2])], a, blocks=40)
        finished = wait_until(lambda: [block.rows for block in blocks if block.rows.done()], 60)
        (holder, *_) = dask.who_has(finished[:1])[finished[0].key]
        os.kill(process_ids[holder], signal.SIGKILL)
        doomed.kill()
        assert not all(block.rows.done() for block in blocks), "the kill came too late to prove anything"
        assert bits(cluster.join(blocks)) == bits(expected)
    assert holder not in dask.scheduler_info()["workers"]
