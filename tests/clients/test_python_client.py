import http.server
import math
import socket
import threading

import numpy as np
import pytest
import scipy.sparse as sp
import sinterd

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


def test_no_daemon():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(sinterd.Unreachable, match="start a daemon"):
            sinterd.Client(f"http://127.0.0.1:{unused.getsockname()[1]}").version()


def test_a_full_daemon_is_tried_again_with_the_whole_upload():
    lengths = []

    class AlwaysFull(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            lengths.append(len(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(503)
            self.send_header("Retry-After", "0")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), AlwaysFull) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(sinterd.SinterError, match="503"):
            sinterd.Client(f"http://127.0.0.1:{server.server_port}", retries=2, progress=False).multiply(matrix(9))
        server.shutdown()
    assert len(lengths) == 3 and len(set(lengths)) == 1 and lengths[0] > 1000
