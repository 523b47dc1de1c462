import json
import math
import socket

import numpy as np
import pytest
import scipy
import scipy.sparse as sp
import sinterd
from samples import SQUARE, assert_equal
from scripted import STRANGER, json_reply, scripted
from sinterd.transport import is_this_machine

ENDLESS = """func.func @main() {
  cf.br ^again
^again:
  cf.br ^again
}"""
SCALE = """
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64}>
func.func @main(%a: tensor<?x?xf64, #CSR>, %by: f64, %flag: i1) -> (tensor<?x?xf64, #CSR>, f64, index, i1) {
  %scaled = graphblas.apply %a, %by {apply_operator = "times"} : (tensor<?x?xf64, #CSR>, f64) to tensor<?x?xf64, #CSR>
  %count = graphblas.num_vals %a : tensor<?x?xf64, #CSR>
  graphblas.print %by {strings = ["by "]} : f64
  return %scaled, %by, %count, %flag : tensor<?x?xf64, #CSR>, f64, index, i1
}"""


def matrix(seed, shape=(30, 30), dtype=np.float64):
    rng = np.random.default_rng(seed)
    return sp.csr_array((rng.integers(1, 9, shape) * (rng.random(shape) < 0.2)).astype(dtype))


def assert_same(found, expected):
    assert isinstance(found, sp.csr_array) and found.dtype == expected.dtype
    assert np.array_equal(found.toarray(), expected.toarray())


@pytest.fixture(params=[False, lambda *_: None], ids=["direct", "as a job"])
def client(daemon, request):
    with sinterd.Client(daemon.url, progress=request.param) as connected:
        yield connected


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64, np.complex128])
def test_product_keeps_its_type(client, dtype):
    a, b = matrix(1, dtype=dtype), matrix(2, (30, 7), dtype)
    assert_same(client.multiply(a, b), a @ b)
    total = client.multiply(a, b, then="reduce:plus")
    assert total == (a @ b).sum() and type(total) is type(dtype(0).item())


def test_every_layout_and_option(client):
    a, mask = matrix(3), matrix(4)
    for layout in ["csc", "coo", "lil", "dok", "dia"]:
        assert_same(client.multiply(a.asformat(layout)), a @ a)
    found = client.multiply(a, a, transpose_b=True, mask=mask, then=["select:gt:20", "apply:min:40"])
    dense = (a @ a.T).toarray() * (mask.toarray() != 0)
    assert_same(found, sp.csr_array(np.minimum(dense, 40) * (dense > 20)))
    assert client.multiply(a * math.inf, then="reduce:max") == math.inf
    assert client.explain(a)["products"] == np.diff(a.indptr)[a.indices].sum()
    with pytest.raises(TypeError, match="scipy sparse array"):
        client.multiply(a.toarray())


def test_files_their_options_and_notes(client, tmp_path):
    path = tmp_path / 'odd "name".mtx'
    path.write_text("%%MatrixMarket matrix coordinate real general\n1 1 2\n0 0 1\n0 0 2\n")
    with pytest.raises(sinterd.SinterError, match="index_base") as refused:
        client.multiply(path)
    assert (refused.value.status, refused.value.diagnostics[0].line) == (422, 3)
    with pytest.warns(sinterd.InputNote, match="duplicate") as notes:
        assert client.multiply(str(path), read={"a": {"index_base": 0}}).toarray() == [[9]]
    assert notes[0].filename == __file__


def test_stored_tensors(client):
    a, b = matrix(5), matrix(6)
    stored = client.store(a)
    assert (stored.shape, stored.entries, stored.type) == (a.shape, a.nnz, "f64")
    product = stored @ client.store(b) @ a
    assert_same(product.to_scipy(), a @ b @ a)
    assert client.tensor(product.id) == product and product in list(client.tensors())
    product.delete()
    with pytest.raises(sinterd.SinterError) as refused:
        product.to_scipy()
    assert refused.value.status == 404


def test_optimize(client, tmp_path):
    source = "func.func @f(%a: i32) -> i32 {\n  %b = arith.andi %a, %a : i32\n  return %b : i32\n}\n"
    assert "return %arg0" in str(client.optimize(source))
    assert "arith.andi" in client.optimize(source, ["cse", "symbol-dce"]).ir
    assert '"func.return"' in client.optimize(source, "", print_op_generic=True).ir
    path = tmp_path / "bad.mlir"
    path.write_text(source.replace("return %b", "return %c"))
    with pytest.raises(sinterd.SinterError) as refused:
        client.optimize(path)
    assert str(refused.value) == f"{path}:3:10: error: use of undeclared SSA value name\n  return %c : i32\n         ^"


def test_run(client):
    a = matrix(7)
    done = client.run(SCALE, a, 2.0, True)
    assert_same(done.results[0].to_scipy(), a * 2)
    assert done.results[1:] == [2.0, a.nnz, True] and list(map(type, done.results[1:])) == [float, int, bool]
    assert done.output == "by 2\n"


def test_run_reads_and_gives_files(client, tmp_path):
    a = matrix(7)
    assert_same(client.run(SQUARE, a, format="npz").results[0], a @ a)
    assert_same(
        client.run(SQUARE, a, format="npz", read={"arg0": {"permute": [1, 0]}}).results[0], sp.csr_array((a @ a).T)
    )
    assert_equal(client.run(SQUARE, a, format="mtx").results[0], a @ a)
    assert json.loads(client.run(SQUARE, a, format="json").results[0])["shape"] == [30, 30]


@pytest.mark.parametrize(("value", "type_name"), [(1.5 - 2j, "complex<f64>"), (np.float32(0.1), "f64")])
def test_a_scalar_arrives_whole(client, value, type_name):
    program = f"func.func @main(%x: {type_name}) -> {type_name} {{ return %x : {type_name} }}"
    assert client.run(program, value).results == [np.asarray(value).item()]


def test_an_id_goes_wherever_a_matrix_does(client, tmp_path):
    a = matrix(10)
    stored = client.store(a)
    assert client.store(stored.id) == stored
    assert_same(client.multiply(stored.id, stored.id, mask=stored.id), sp.csr_array((a @ a) * (a != 0)))
    assert_same(client.run(SQUARE, stored.id).results[0].to_scipy(), a @ a)
    with pytest.raises(TypeError, match="zeros"):
        client.store(stored.id, zeros="drop")
    (tmp_path / stored.id).write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 3\n")
    assert client.multiply(stored.id, then="reduce:plus") == 9


def test_tensors_that_csr_cannot_hold(client):
    vast = client.store(b'{"shape": [1099511627776, 2], "data": [[1099511627775, 1, 2.5]]}').to_scipy()
    assert (vast.shape, vast.row.tolist(), vast.data.tolist()) == ((2**40, 2), [2**40 - 1], [2.5])
    cube = client.store(b'{"shape": [2, 3, 4], "data": [[1, 2, 0, 2.5]]}')
    if np.lib.NumpyVersion(scipy.__version__) < "1.15.0":
        with pytest.raises(ValueError, match="needs scipy 1.15"):
            cube.to_scipy()
    else:
        dense = cube.to_scipy().toarray()
        assert dense.shape == (2, 3, 4) and dense[1, 2, 0] == dense.sum() == 2.5


def test_overflow_and_zeros(client):
    large = sp.csr_array(np.array([[4 * 10**9]]))
    with pytest.raises(sinterd.SinterError, match="type=f64"):
        client.multiply(large)
    assert client.multiply(large, overflow="wrap", then="reduce:plus") == 16 * 10**18 - 2**64
    with_zero = sp.csr_array(([0.0, 2.0], [0, 1], [0, 1, 2]))
    assert [client.store(with_zero, zeros=zeros).entries for zeros in ("keep", "drop")] == [2, 1]
    assert client.multiply(with_zero, read={"a": {"zeros": "drop"}}).nnz == 1


def test_progress_goes_through_each_phase(daemon):
    seen = []
    sinterd.Client(daemon.url, progress=lambda *report: seen.append(report)).multiply(matrix(8))
    assert ("upload", 1.0) in seen and any(phase == "download" for phase, _ in seen) and seen[-1] == ("done", 1.0)


def test_interrupt_cancels_the_job(start):
    daemon = start("--workers", 1)

    def interrupt(phase, _):
        if phase == "running":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sinterd.Client(daemon.url, progress=interrupt).run(ENDLESS)
    daemon.await_metric("sinterd_cancellations_total", 1)


def test_token_and_version(start, tmp_path, monkeypatch):
    (tmp_path / "tokens").write_text("a-token-that-is-long-enough\n")
    monkeypatch.setenv("SINTER_URL", start("--token-file", tmp_path / "tokens").url)
    with pytest.raises(sinterd.SinterError) as refused:
        sinterd.Client().version()
    assert refused.value.status == 401
    monkeypatch.setenv("SINTER_TOKEN", "a-token-that-is-long-enough")
    assert sinterd.Client().version()["name"] == "sinterd"
    with pytest.raises(sinterd.SinterError, match="0.0.1"):
        sinterd.Client(version="0.0.1").optimize("")
    monkeypatch.setenv("SINTER_VERSION", "0.0.2")
    with pytest.raises(sinterd.SinterError, match="0.0.2"):
        sinterd.Client().optimize("")


def test_no_daemon():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(sinterd.Unreachable, match="start a daemon") as failure:
            sinterd.Client(f"http://me:secret@127.0.0.1:{unused.getsockname()[1]}").version()
    assert "secret" not in str(failure.value)


def test_a_full_daemon_is_tried_again_with_the_whole_upload():
    with (
        scripted(*[(503, {"Retry-After": 0}, b"")] * 3) as (url, received),
        pytest.raises(sinterd.SinterError, match="503"),
    ):
        sinterd.Client(url, retries=2, progress=False).multiply(matrix(9))
    lengths = [len(request.body) for request in received]
    assert len(lengths) == 3 and len(set(lengths)) == 1 and lengths[0] > 1000


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (json_reply(200, STRANGER, value=1, type="i64"), sinterd.SinterError, "not sinterd"),
        ((404, {**STRANGER, "Content-Type": "application/problem+json"}, b"{}"), sinterd.SinterError, "not sinterd"),
        (json_reply(200, {"Sinter-Version": "7.0.0"}, value=1, type="i64"), sinterd.SinterError, "7.0.0"),
        ((200, {"Content-Length": 100}, b"half"), sinterd.Unreachable, "complete"),
        ((200, {"Content-Length": None}, b"half"), sinterd.Unreachable, "would look whole"),
    ],
)
def test_only_the_daemons_whole_reply_counts(reply, error, message):
    with scripted(reply, reply) as (url, _), sinterd.Client(url, version="0.1.0", progress=False) as client:
        with pytest.raises(error, match=message):
            client.multiply(matrix(9), then="reduce:count")
        with pytest.raises(error, match=message):
            client.delete("id")


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "all_proxy"])
def test_no_proxy_stands_before_a_daemon_on_this_machine(daemon, monkeypatch, variable):
    with scripted() as (proxy, received):
        monkeypatch.setenv(variable, proxy)
        for host in ("127.0.0.1", "LocalHost", "[::ffff:127.0.0.1]", "0.0.0.0"):
            assert sinterd.Client(f"http://{host}:{daemon.port}", "secret").version()["name"] == "sinterd"
    assert received == []
    assert all(map(is_this_machine, ["::1", "127.1", "127.3.2.1", "sinter.localhost."]))
    assert not any(map(is_this_machine, ["192.0.2.1", "2001:db8::1"]))


def test_no_reply_can_send_the_token_elsewhere():
    with scripted() as (elsewhere, received):
        redirect, job = (307, {"Location": elsewhere}, b""), json_reply(202, {"Location": elsewhere}, id="j1")
        ending = json_reply(200, state="done"), json_reply(200, value=3, type="i64"), (204, {}, b"")
        with scripted(redirect, job, *ending) as (url, _):
            client = sinterd.Client(url, "secret", progress=lambda *_: None)
            with pytest.raises(sinterd.SinterError, match="307"):
                client.version()
            assert client.multiply(matrix(9), then="reduce:count") == 3
    assert received == []


def test_a_malformed_token_is_not_quoted():
    with pytest.raises(ValueError, match="line break") as refused:
        sinterd.Client(token="# ours\nsecret\n")
    assert "secret" not in str(refused.value)
