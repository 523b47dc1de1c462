"""Large operands and results on their way in and out, which are used where they lie."""

import io
import zipfile

import numpy as np
import pytest
import scipy.sparse as sp
from harness import NO_STORE, wait_until
from project import BUILD
from samples import assert_equal, npz, outer_product, random_matrix, tarred

LARGE = random_matrix(40_000, per_row=6)  # 3 MB, and its square 17 MB
measures_memory = pytest.mark.skipif(b"san_init" in (BUILD / "sinterd").read_bytes(), reason="a sanitizer adds its own")


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def arrays(matrix, **changed):
    """As the Python client sends a matrix."""
    members = {"format": b"csr", "shape": matrix.shape, "indptr": matrix.indptr, "indices": matrix.indices}
    return tarred(**{f"{name}.npy": npy(array) for name, array in (members | {"data": matrix.data} | changed).items()})


def reversed_rows(matrix):
    turned = matrix[:, ::-1].sorted_indices()
    return {"indices": matrix.shape[1] - 1 - turned.indices, "data": turned.data}


def doubled(matrix):
    return {"indptr": 2 * matrix.indptr, "indices": matrix.indices.repeat(2), "data": matrix.data.repeat(2) / 2}


SPELLINGS = {
    "sorted": {},
    "unsorted": reversed_rows(LARGE),
    "duplicates": doubled(LARGE),
    "wide": {"indptr": LARGE.indptr.astype("i8"), "indices": LARGE.indices.astype("i8")},
    "wide and unsorted": reversed_rows(LARGE) | {"indices": reversed_rows(LARGE)["indices"].astype("i8")},
    "big-endian": {"indices": LARGE.indices.astype(">i4"), "data": LARGE.data.astype(">f8")},
    "by columns": {"format": b"csc"} | {name: getattr(LARGE.tocsc(), name) for name in ("indptr", "indices", "data")},
}


@pytest.fixture(scope="module")
def square(daemon):
    reply = daemon.post("/multiply", body=npz(LARGE)).ok()
    assert_equal(reply.body, LARGE @ LARGE)
    return reply


def test_a_binary_reply_has_its_length_and_its_checksums(square):
    assert int(square.headers["Content-Length"]) == len(square.body)
    assert zipfile.ZipFile(io.BytesIO(square.body)).testzip() is None


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_tar_of_arrays_reads_as_their_npz(daemon, square, spelling):
    files = dict.fromkeys("ab", arrays(LARGE, **SPELLINGS[spelling])) | {"b": arrays(LARGE)}
    assert daemon.post("/multiply", files=files, headers=NO_STORE).ok().body == square.body


@pytest.mark.parametrize("options", [{"type": "i32"}, {"type": "pattern"}, {"zeros": "drop"}, {"permute": "1,0"}])
def test_read_options_apply_to_arrays_that_are_used_in_place(daemon, options):
    holed = LARGE.copy()
    holed.data[::3] = 0
    assert daemon.store(arrays(holed), **options) == daemon.store(npz(holed), **options)


def test_the_key_and_the_reply_do_not_depend_on_the_way_in_or_out(daemon, start, square):
    content, cramped = arrays(LARGE), start("--memory", "64M")
    held = daemon.post("/multiply", body=content).ok()
    chunked = daemon.post("/multiply", body=iter([content[:99_999], content[99_999:]])).ok()
    spooled = cramped.post("/multiply", body=content + bytes(4 << 20)).ok()
    assert chunked.was_cached and held.body == chunked.body == spooled.body == square.body
    changed = arrays(LARGE, data=np.append(LARGE.data[:-1], 9))
    assert not daemon.post("/multiply", body=changed).ok().was_cached


@pytest.mark.parametrize("position", [0, 65_536, 100_001, LARGE.nnz - 1])
@pytest.mark.parametrize("index", [-1, LARGE.shape[1]])
def test_every_index_is_checked(daemon, position, index):
    indices = LARGE.indices.copy()
    indices[position] = index
    daemon.post("/multiply", body=arrays(LARGE, indices=indices)).problem(422, f"{index} at position {position}")


def test_a_cut_tar_is_refused(daemon):
    daemon.post("/multiply", body=arrays(LARGE)[:-100_000]).problem(422, "damaged")


def test_a_dense_operand_and_result(daemon):
    factor = np.arange(8.0 * LARGE.shape[1]).reshape(-1, 8)
    reply = daemon.post("/multiply", {"format": "npy"}, files={"a": arrays(LARGE), "b": npy(factor)}).ok()
    assert "Content-Length" in reply.headers and np.array_equal(np.load(io.BytesIO(reply.body)), LARGE @ factor)


@pytest.mark.parametrize("format", ["npz", "mtx"])
def test_a_repeat_is_a_hit_before_and_after_the_cache_has_written_it(start, format):
    daemon, request = start(), outer_product(2000, format=format)
    first, again = (daemon.post("/multiply", **request).ok() for _ in range(2))
    daemon.restart()
    last = daemon.post("/multiply", **request).ok()
    assert again.was_cached and last.was_cached and first.body == again.body == last.body
    assert len({(reply.headers["Content-Type"], reply.headers["ETag"]) for reply in (first, again, last)}) == 1


def test_a_request_joins_one_whose_text_has_begun_to_pass(start):
    daemon, request = start(), outer_product(2500, format="mtx")
    response = daemon.send("POST", "/multiply", **request).getresponse()
    beginning = response.read(20 << 20)
    second = daemon.post("/multiply", **request).ok()
    assert second.headers["Cache-Status"] != "sinterd; fwd=miss" and beginning + response.read() == second.body


def test_a_stalled_download_holds_no_memory_of_work(start):
    daemon = start()
    connection = daemon.send("POST", "/multiply", **outer_product(2000, format="npz"), headers=NO_STORE)
    assert connection.getresponse().status == 200
    assert daemon.metric('sinterd_memory_bytes{use="work"}') == 0
    assert daemon.metric('sinterd_memory_bytes{use="transit"}') > 12 * 2000**2
    connection.close()
    wait_until(lambda: daemon.metric("sinterd_memory_bytes") < 1 << 20)


def assert_peak_is_modest(daemon, needed, **request):
    before = daemon.memory()
    daemon.post("/multiply", **request).ok()
    daemon.await_metric("sinterd_cache_entries", 1)
    assert daemon.memory() - before < 1.5 * needed


@measures_memory
@pytest.mark.parametrize("format", ["npz", "mtx", "json"])
def test_a_cached_result_is_in_memory_once(start, format):
    assert_peak_is_modest(start(), 12 * 3000**2, **outer_product(3000, format=format))


@measures_memory
@pytest.mark.parametrize(
    "pack", [arrays, npz, lambda matrix: arrays(matrix, **reversed_rows(matrix))], ids=["arrays", "npz", "unsorted"]
)
def test_an_operand_is_in_memory_once(start, pack):
    full = sp.csr_matrix(np.ones((2500, 2500)))
    assert_peak_is_modest(start(), 12 * full.nnz, files={"a": pack(full), "b": npz(full[:, :1])})
