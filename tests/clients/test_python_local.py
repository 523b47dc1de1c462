"""Products in process: the caller's arrays, Ctrl-C, threads and fork."""

import gc
import os
import signal
import threading
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import sinterd
from in_process import library_under_test


@pytest.fixture(autouse=True)
def library(monkeypatch, clean_surroundings):
    monkeypatch.setenv("SINTER_LIBRARY", library_under_test())
    yield
    sinterd.configure()


def matrix(seed, shape=(30, 30), dtype=np.float64, share=0.2):
    rng = np.random.default_rng(seed)
    return sp.csr_array((rng.integers(1, 9, shape) * (rng.random(shape) < share)).astype(dtype))


def with_indices(sparse, dtype):
    for name in ("indices", "indptr"):
        setattr(sparse, name, getattr(sparse, name).astype(dtype))
    return sparse


def assert_identical(found, expected):
    assert type(found) is type(expected)
    if not sp.issparse(expected):
        return np.testing.assert_array_equal(found, expected, strict=True)
    assert found.shape == expected.shape
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part), strict=True)


def endless():
    """10^12 products, of small operands."""
    column = sp.csr_array(np.ones((10**6, 1)))
    return sinterd.multiply(column, column, transpose_b=True, then="apply:abs,reduce:max")


@pytest.mark.filterwarnings("ignore::sinterd.InputNote")
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_any_entries_give_what_the_daemon_gives(daemon, dtype, layout):
    """Unsorted, with duplicates, stored zeros and empty rows."""
    rng, client = np.random.default_rng(1), sinterd.Client(daemon.url)
    for count in (0, 1, 7, 300):
        lines, indices = np.sort(rng.integers(0, 20, count)), rng.integers(0, 20, count)
        data = (rng.integers(0, 3, count) * 60).astype(dtype)
        parts = (data, (lines, indices)) if layout == "coo" else (data, indices, np.searchsorted(lines, range(21)))
        a = getattr(sp, f"{layout}_array")(parts, shape=(20, 20))
        a = with_indices(a, rng.choice(["i4", "i8"])) if layout != "coo" else a
        before = a.data.copy()
        assert_identical(sinterd.multiply(a, a), client.multiply(a, a))
        assert np.array_equal(a.data, before)


@pytest.mark.parametrize(
    "options",
    [
        {"transpose_b": True, "then": ["select:gt:20", "top:3"]},
        {"semiring": "min_plus", "then": "reduce:plus"},
        {"then": "reduce_rows:max", "type": "f32"},
        {"mask": matrix(4), "mask_complement": True},
        {"read": {"b": {"permute": [1, 0], "type": "i64"}}},
    ],
)
def test_takes_the_clients_arguments(daemon, options):
    for layout in ("csr", "lil", "dok", "dia", "bsr"):
        a = matrix(3).asformat(layout)
        assert_identical(sinterd.multiply(a, a, **options), sinterd.Client(daemon.url).multiply(a, a, **options))


def test_dense_operands(daemon):
    a, block = matrix(1), np.arange(120.0).reshape(30, 4)
    for x in (block, np.asfortranarray(block), block[:, 1], block[::-1, ::2], block.astype(">f8")):
        for multiply in (sinterd.multiply, sinterd.Client(daemon.url).multiply):
            assert_identical(multiply(a, x), a @ x.astype(float))
            assert_identical(multiply(x.T, a), x.T.astype(float) @ a)


def test_files_and_notes(tmp_path):
    path = tmp_path / "twice.mtx"
    path.write_text("%%MatrixMarket matrix coordinate real general\n1 1 2\n0 0 1\n0 0 2\n")
    with pytest.raises(sinterd.SinterError, match="index_base") as refused:
        sinterd.multiply(path)
    assert (refused.value.status, refused.value.diagnostics[0].line) == (422, 3)
    with pytest.warns(sinterd.InputNote, match="duplicate") as notes:
        assert sinterd.multiply(path, read={"a": {"index_base": 0}}, then="reduce:plus") == 9
    assert notes[0].filename == __file__
    with pytest.raises(FileNotFoundError):
        sinterd.multiply("absent.mtx")
    with pytest.raises(sinterd.SinterError, match="did you mean 'semiring'"):
        sinterd.multiply(matrix(1), semirng="min_plus")


@pytest.mark.parametrize("width", ["i4", "i8"])
@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize(
    ("part", "place", "value", "words"),
    [
        ("indices", 0, -1, "index -1"),
        ("indices", -1, 30, "index 30"),
        ("indptr", 0, 1, "first start"),
        ("indptr", 5, 10**6, "less than"),
        ("indptr", -1, 10**6, "last start"),
    ],
)
def test_damaged_arrays_are_refused(width, layout, part, place, value, words):
    a = with_indices(matrix(1).asformat(layout), width)
    getattr(a, part)[place] = value
    with pytest.raises(sinterd.SinterError, match=f"b: .*{words}"):
        sinterd.multiply(matrix(1), a)


def test_what_the_library_cannot_see_is_checked_here():
    short, wide = matrix(1), with_indices(matrix(1), "i8")
    short.indptr = short.indptr[:-1]
    wide.indices[0] += 2**32
    with pytest.raises(ValueError, match="lengths"):
        sinterd.multiply(short)
    with pytest.raises(sinterd.SinterError, match="index 4294967"):
        sinterd.multiply(wide)
    for operand in (np.ones((2, 2), np.longdouble), np.array([["a"]]), np.ma.array(np.eye(2)), object()):
        with pytest.raises(TypeError):
            sinterd.multiply(operand)


def test_one_fall_is_found_wherever_the_work_is_divided():
    identity = sp.identity(1000, format="csr")
    for place in (1, 65535, 65536, 65537, 69999):
        a = sp.csr_array(np.arange(1.0, 70001).reshape(70, 1000))
        a.indices[[place - 1, place]] = a.indices[[place, place - 1]]
        assert_identical(sinterd.multiply(a, identity), sp.csr_array(a.toarray()))


def test_vast_and_nearly_empty():
    a = sp.coo_array(([2.0, 3.0], ([5, 2**40 - 1], [2**40 - 1, 7])), shape=(2**40, 2**40))
    square = sinterd.multiply(a)
    assert (square.shape, square.row.tolist(), square.col.tolist(), square.data.tolist()) == (a.shape, [5], [7], [6.0])
    wide = sp.csr_array(([2.0], [2**21], [0, 0, 1]), shape=(2, 2**22))
    assert sinterd.multiply(wide, wide.T).toarray().tolist() == [[0, 0], [0, 4]]


def test_nothing_is_copied_in_or_out():
    a = matrix(1, (2000, 1000), share=0.5)  # 12 MB
    sinterd.configure(memory=4 << 20, threads=1)
    assert sinterd.multiply(a, matrix(2, (1000, 1)), then="reduce:count") == 2000
    with pytest.raises(sinterd.SinterError, match="memory") as refused:
        sinterd.tensor(a)
    assert refused.value.status == 413
    result = sinterd.multiply(matrix(3))
    assert not result.data.flags.owndata and not result.indices.flags.owndata


def test_a_result_is_the_callers_and_holds_no_operand():
    a = matrix(1)
    expected, operand = sp.csr_array((a @ a).toarray()), weakref.ref(a.data)
    result, other = sinterd.multiply(a), sinterd.multiply(a)
    data = result.data[1:]
    other.data[:] = 0
    other.eliminate_zeros()
    del a, result
    gc.collect()
    sinterd.multiply(matrix(2))
    assert operand() is None and np.array_equal(data, expected.data[1:])


def test_a_tensor_is_a_copy():
    a, x = matrix(1), np.ones(30)
    expected, held, vector = a @ x, sinterd.tensor(a), sinterd.tensor(x)
    a.data[:], a.indices[:], x[:] = 0, 0, 0
    assert (held.shape, held.entries, held.type) == ((30, 30), a.nnz, "f64")
    assert np.array_equal(sinterd.multiply(held, vector), expected)


def test_threads_share_a_tensor():
    a = matrix(1, (300, 300))
    held = sinterd.tensor(a)
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda seed: sinterd.multiply(matrix(seed, (9, 300)), held, transpose_b=True), range(40))
    for seed, result in enumerate(results):
        assert np.array_equal(result.toarray(), (matrix(seed, (9, 300)) @ a.T).toarray())


def test_ctrl_c_stops_the_work_and_progress_is_shown():
    seen = []
    sinterd.configure(progress=lambda *report: seen.append(report))

    def press():
        while not seen:  # this thread runs, so the GIL is free
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=press).start()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        endless()
    signal.signal(signal.SIGINT, handler)
    assert seen[0][0] == "running" and 0 <= seen[0][1] < 1 and seen[-1] == ("done", 1.0)
    assert sinterd.multiply(sp.identity(3, format="csr"), then="reduce:plus") == 3


def test_fork_while_another_thread_computes():
    a = matrix(1, (400, 400))
    held, expected, running, over = sinterd.tensor(a), sinterd.multiply(a), threading.Event(), threading.Event()

    def watch(phase, _):
        running.set()
        if phase == "running" and over.is_set():
            raise InterruptedError

    sinterd.configure(progress=watch)
    with ThreadPoolExecutor(1) as pool, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        background = pool.submit(endless)
        running.wait()
        if (child := os.fork()) == 0:
            try:
                os._exit(int((sinterd.multiply(held) != expected).nnz > 0))
            finally:
                os._exit(2)
        status = os.waitpid(child, 0)[1]
        over.set()
    assert status == 0 and isinstance(background.exception(), InterruptedError)


@pytest.mark.parametrize("dtype", [np.bool_, np.int32, np.int64, np.float32])
def test_a_tensor_keeps_its_conversion(dtype):
    """Later calls have too little memory to convert it again."""
    given = matrix(1, (700, 700), dtype, share=1)
    kept, vector = sinterd.tensor(given), np.arange(700.0)
    sinterd.evaluate("A @ x", A=kept, x=vector)
    sinterd.configure(threads=1, memory=given.nnz * 4)
    assert_identical(sinterd.evaluate("A @ x", A=kept, x=vector), given @ vector)
    with pytest.raises(sinterd.SinterError, match="memory"):
        sinterd.evaluate("A @ x", A=given, x=vector)
