import http.server
import io
import json
import math
import os
import socket
import ssl
import subprocess
import threading
import tracemalloc

import numpy as np
import pytest
import scipy
import scipy.sparse as sp
import sinterd
from project import BUILD
from samples import FOLDABLE, FOLDED, SQUARE, assert_equal, endless
from scripted import STRANGER, json_reply, scripted
from sinterd.connections import is_this_machine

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
        client.multiply({1, 2})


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


def test_engines_flags_and_bytecode(client, monkeypatch):
    assert client.optimize(FOLDABLE).engine.startswith("sinter ")
    monkeypatch.setenv("SINTER_ENGINE", "absent")
    with pytest.raises(sinterd.SinterError, match="absent"):
        client.optimize(FOLDABLE)
    if not (BUILD / "sinter-mlir").exists():
        pytest.skip("built without the toolchain")
    written = client.optimize(FOLDABLE, "", engine="mlir-opt", flag=["--emit-bytecode", "--mlir-disable-threading"])
    assert written.bytecode.startswith(b"ML\xefR") and written.engine.startswith("mlir-opt ")
    assert client.optimize(written.bytecode, "canonicalize", engine="auto").ir.strip() == FOLDED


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


def test_names(client, tmp_path):
    a = matrix(11)
    web, twin = client.store(a, "web"), client.store(a, "twin")
    assert web == twin and (web.name, twin.name) == ("web", "twin") and web.created.year >= 2025
    square = client.multiply("web", "twin", name="web.square")
    assert web.id in str(square.origin) and client.download("web.square").shape == a.shape
    assert [tensor.name for tensor in client.tensors(search="web", sort="name", limit=1)] == ["web", "web.square"]
    assert client.entries("web", 1, 1) == [(a.tocoo().row[1], a.indices[1], a.data[1])]
    for conflict in (lambda: client.delete(web.id), lambda: client.store(2 * a, "web"), lambda: square.rename("web")):
        with pytest.raises(sinterd.SinterError) as refused:
            conflict()
        assert refused.value.status == 409
    with pytest.raises(sinterd.SinterError) as refused:
        client.tensor(web.id).delete()
    assert refused.value.status == 409
    newer = client.store(3 * a, "twin", replace=True)
    with pytest.raises(sinterd.SinterError, match="replaced"):
        twin.delete()
    newer.rename("other").delete()
    assert client.store("web", "again") == web
    (tmp_path / "web").write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 3\n")
    assert client.multiply("web", then="reduce:plus") == 9
    client.delete("again", all=True)
    square.delete()
    with pytest.raises(FileNotFoundError, match="again") as refused:
        client.multiply("again")
    assert refused.value.status == 404 and list(client.tensors(search="web")) == []


def test_jobs(start):
    daemon = start()
    client = sinterd.Client(daemon.url)
    started = daemon.submit("/run", **endless()).rpartition("/")[2]
    assert [(job.id, job.route) for job in client.jobs()] == [(started, "/run")]
    client.cancel(started)
    assert list(client.jobs(state="running")) == []


def test_dense_arrays_are_stored_dense(client):
    cube = np.arange(24).reshape(2, 3, 4)
    np.testing.assert_array_equal(client.store(cube.T).compute(), cube.T, strict=True)
    assert_same(client.store(cube[0, 0]).to_scipy(), sp.csr_array(cube[0, :1].T))


def test_arrays_cross_the_wire_without_a_copy(daemon):
    client, a = sinterd.Client(daemon.url), sp.csr_array(np.ones((3000, 1000)))  # 36 MB
    identity = sp.identity(1000, format="csr")
    tracemalloc.start()
    result = client.multiply(a, identity)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(result, a)
    assert peak < 2e6  # the result's own arrays are mapped, and not traced


def test_pages_are_reused_only_once_no_view_of_them_is_left(daemon):
    client = sinterd.Client(daemon.url)
    ones, twos = (client.store(np.full((600, 600), value)) for value in (1.0, 2.0))
    corner = ones.compute().T[:2, :2]
    address, other = corner.ctypes.data, twos.compute()
    assert corner.sum() == 4 and other.ctypes.data != address
    del corner
    again = twos.compute()
    assert again.ctypes.data == address and (again == 2).all()


def test_an_operand_that_is_both_is_sent_once():
    a, number = matrix(1), json_reply(200, value=1, type="i64")
    with scripted(number, number) as (url, received):
        sinterd.Client(url).multiply(a, a)
        sinterd.Client(url).multiply(a, a, read={"a": {"zeros": "drop"}})
    assert [request.body.count(a.data.tobytes()) for request in received] == [1, 2]


def test_a_cut_array_is_no_result():
    np.save(file := io.BytesIO(), np.ones(100))
    whole = file.getvalue()
    for cut in (whole[:3], whole[:-8], whole):
        reply = (200, {"Content-Length": len(whole) + 1}, cut)
        with scripted(reply) as (url, _), pytest.raises(sinterd.Unreachable, match="complete"):
            sinterd.Client(url).download("x")


def test_a_refusal_before_the_upload_is_over(start):
    with pytest.raises(sinterd.SinterError) as refused:
        sinterd.Client(start("--max-upload", "1M").url).store(np.zeros(10**7))
    assert refused.value.status == 413


def test_a_connection_is_kept_but_not_across_a_fork(daemon):
    client = sinterd.Client(daemon.url, headers={"accept-encoding": "gzip"})

    def port():
        assert "return" in client.optimize(FOLDABLE.replace("@f", "@" + "f" * 2000)).ir
        with client._transport.connections.borrow() as connection:
            return connection.sock.getsockname()[1]

    first = port()
    if (child := os.fork()) == 0:
        try:
            os._exit(int(port() == first))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0 and port() == first


def test_a_proxy_serves_for_another_machine(monkeypatch):
    monkeypatch.setattr("sinterd.connections.is_this_machine", lambda _: False)
    with scripted(json_reply(200, by="proxy")) as (proxy, relayed), scripted(json_reply(200, by="daemon")) as (url, _):
        monkeypatch.setenv("http_proxy", proxy)
        assert sinterd.Client(url + "/base/").version() == {"by": "proxy"}
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert sinterd.Client(url).version() == {"by": "daemon"}
    assert [request.path for request in relayed] == [url + "/base/version"]


def test_a_certificate_is_checked(monkeypatch):
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key", "-out", "certificate"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate", "key")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        with pytest.raises(sinterd.Unreachable, match="certificate"):
            sinterd.Client(url).version()
        unchecked = sinterd.Client(url, verify=False)
        monkeypatch.setenv("SINTER_CA_FILE", "certificate")
        for client in (unchecked, sinterd.Client(url)):
            with pytest.raises(sinterd.SinterError, match="501"):
                client.version()
        server.shutdown()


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
