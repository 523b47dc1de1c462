"""Each limit refuses by name, and work within the limits gets done."""

import contextlib
import gzip
import select
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from harness import NO_STORE, wait_until
from project import BUILD
from samples import (
    FOLDABLE,
    comments,
    endless,
    hoarder,
    many_functions,
    mtx,
    outer_product,
    random_matrix,
    sparse_tar,
    tarred,
    xz,
    zipped,
    zstd_comments,
)

IS_SANITIZED = b"san_init" in (BUILD / "sinterd").read_bytes()
measures_memory = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's own memory would be counted")


def test_max_upload(start):
    daemon = start("--max-upload", "1M")
    daemon.post("/optimize", None, b" " * 2**20).ok()
    daemon.post("/optimize", None, b" " * (2**20 + 1)).problem(413, "--max-upload", str(2**20))
    daemon.post("/optimize", None, iter([b" " * 100_000] * 50)).problem(413, "--max-upload")
    with daemon.socket() as connection:
        connection.sendall(
            b"POST /tensors HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999999\r\nExpect: 100-continue\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_max_inflated(start):
    daemon, packed = start("--max-inflated", "1M"), gzip.compress(mtx(random_matrix(3)) + b"\n" * 3_000_000)
    daemon.post("/tensors", None, packed).problem(413, "--max-inflated")
    daemon.post("/tensors", None, packed, headers={"Content-Encoding": "gzip"}).problem(413, "--max-inflated")


def test_max_result_refuses_before_computing(daemon):
    daemon.post("/multiply", **outer_product(200_000)).problem(413, "--max-result", "40000000000", "then=top:", "mask")


def test_max_output(start):
    program = """func.func @main(%n: index) {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      scf.for %i = %zero to %n step %one { graphblas.print %i { strings = ["line "] } : index }
      return
    }"""
    daemon = start("--max-output", "1K", "--memory", "16M")
    daemon.post("/run", {"arg0": 10}, program).ok()
    daemon.post("/run", {"arg0": 10**9}, program).problem(413, "--max-output")
    endless_lines = program.replace("(%n: index) {", f"() {{ %n = arith.constant {10**18} : index")
    for form in ("text", "transcript"):
        daemon.post("/optimize", {"run": "main", "format": form}, endless_lines).problem(413, "--max-output")


def test_timeout(start):
    daemon = start("--timeout", 0.3)
    assert daemon.post("/run", **endless()).problem(504, "--timeout")["diagnostics"][0]["line"] >= 4
    daemon.post("/multiply", **outer_product(1_000_000, then="apply:sqrt,reduce:max")).problem(504, "--timeout")
    assert daemon.metric('sinterd_cancellations_total{reason="deadline"}') == 2


def test_deep_nesting_and_false_claims(daemon):
    for source in ("module {" * 200_000, "func.func private @f() attributes {a = " + "[" * 200_000):
        reply = daemon.post("/optimize", None, source)
        assert reply.status in (413, 422) and "nest" in reply.json()["detail"]
    claim = f"%%MatrixMarket matrix coordinate real general\n9 9 {10**12}\n1 1 1\n"
    assert daemon.post("/multiply", None, claim).status in (413, 422)
    daemon.post("/optimize", None, FOLDABLE).ok()


@pytest.mark.parametrize("form", ["mtx", "npz", "json"])
def test_a_result_larger_than_memory_streams(daemon, start, form):
    request = outer_product(1500, format=form)
    streamed, whole = (
        start("--memory", "20M").post("/multiply", **request).ok(),
        daemon.post("/multiply", **request).ok(),
    )
    assert streamed.body == whole.body
    assert "compute" in whole.headers["Server-Timing"] and "compute" not in streamed.headers["Server-Timing"]


def test_what_cannot_stream_names_the_budget(start):
    start("--memory", "16M").post("/multiply", **outer_product(2000, format="tensor")).problem(413, "--memory")


def test_work_that_fits_alone_waits_its_turn(start):
    daemon = start("--memory", "128M", "--workers", 3)
    jobs = [daemon.submit("/run", {"passes": ""}, body=hoarder(80_000_000)), daemon.submit("/run", **endless())]
    daemon.await_metric('sinterd_running{lane="heavy"}', 2)
    waiting = daemon.send("POST", "/multiply", **outer_product(2400, format="tensor"))
    daemon.await_metric('sinterd_restarts_total{reason="memory"}', 1)
    daemon.post("/optimize", None, FOLDABLE).ok()
    daemon.delete(jobs[0]).ok()  # and not the program that holds next to nothing
    assert daemon.receive(waiting).ok().json()["entries"] == 2400**2
    daemon.delete(jobs[1]).ok()


@pytest.mark.skipif(IS_SANITIZED, reason="nothing is quick enough for the event loop")
def test_a_tiny_optimize_passes_work_that_holds_all_the_memory(start):
    daemon, size = start("--memory", "64M"), 2**26 - 2**20
    job = daemon.submit("/run", {"passes": ""}, body=hoarder(size))
    wait_until(
        lambda: (
            daemon.metric('sinterd_memory_bytes{use="work"}') > size and daemon.metric('sinterd_running{lane="heavy"}')
        )
    )
    spare = 2**26 - int(daemon.metric('sinterd_memory_bytes{use="work"}'))
    daemon.delete(job).ok()
    daemon.await_metric("sinterd_running", 0)
    job = daemon.submit("/run", {"passes": ""}, body=hoarder(size + spare - 4096))
    wait_until(lambda: daemon.metric('sinterd_memory_bytes{use="work"}') > 2**26 - 8192)

    def is_answered():
        """A busy machine may keep one try from ending in the loop's time."""
        with contextlib.closing(daemon.send("POST", "/optimize", None, FOLDABLE, headers=NO_STORE)) as connection:
            return select.select([connection.sock], [], [], 1)[0] and daemon.receive(connection).ok()

    wait_until(is_answered)
    assert daemon.delete(job).json()["state"] == "cancelled"


def test_large_json_and_forms_wait_their_turn(start):
    daemon, source = start("--memory", "32M", "--workers", 4), ("//" + "." * 1000 + "\n") * 20_000
    form = {"body": urlencode({"ir": source}), "headers": {"Content-Type": "application/x-www-form-urlencoded"}}
    requests = [
        {"query": {"filename": index}, **body} for index in range(3) for body in (form, {"json_body": {"ir": source}})
    ]
    with ThreadPoolExecutor(len(requests)) as crowd:
        list(crowd.map(lambda request: daemon.post("/optimize", **request).ok(), requests))


def test_a_flood_of_diagnostics_is_cut_short(daemon):
    query = {"split_input_file": "true", "filename": "n" * 4000, "format": "transcript"}
    reply = daemon.post("/optimize", query, "nonsense\n// -----\n" * 9000).ok()
    assert "more diagnostics" in reply.text and len(reply.body) < 3 * 2**20


def test_an_error_that_carries_a_long_module(daemon):
    request = {
        "query": {"split_input_file": "true", "passes": ""},
        "body": many_functions(20_000) + "// -----\nnonsense",
    }
    assert daemon.post("/optimize", **request).problem(422)["ir"].count("func.func") == 20_000
    job = daemon.submit("/optimize", **request)
    assert "result" in daemon.await_job(job, "failed")["error"]["detail"]
    assert "ir" in daemon.get(f"{job}/result").problem(422)


@pytest.mark.parametrize(
    ("hungry", "modest"),
    [
        (lambda: xz(comments(40), 2**26), lambda: xz(comments(40), 2**20)),
        (
            lambda: xz(comments(1), 2**16) + xz(comments(40).removeprefix(comments(0)), 2**26),
            lambda: xz(comments(1), 2**20),
        ),
        (lambda: zstd_comments(40, 27), lambda: zstd_comments(40, 20)),
        (
            lambda: zipped([("a.mtx", comments(40))], zipfile.ZIP_LZMA),
            lambda: zipped([("a.mtx", comments(40))], zipfile.ZIP_DEFLATED),
        ),
        (
            lambda: zipped((str(index), b"") for index in range(60_000)),
            lambda: zipped([("other", comments(40)), ("a.mtx", comments(1))]),
        ),
        (lambda: sparse_tar(2_000_000), lambda: gzip.compress(tarred(other=comments(40), **{"a.mtx": comments(1)}), 1)),
    ],
    ids=["xz", "a later xz stream", "zstd", "LZMA in a zip", "a zip's directory", "a tar's sparse map"],
)
def test_unpacking_is_within_the_budget(start, hungry, modest):
    daemon = start("--memory", "32M")
    daemon.post("/tensors", None, hungry()).problem(413, "--memory")
    daemon.post("/tensors", None, modest()).ok()
    assert daemon.metric('sinterd_memory_bytes{use="work"}') == 0


@measures_memory
def test_a_librarys_small_blocks_go_back_to_the_system(start):
    daemon = start("--memory", "256M", "--workers", 2)
    archives = [sparse_tar(2_000_000 + index) for index in range(8)]  # libarchive allocates for each extent
    with ThreadPoolExecutor(len(archives)) as crowd:
        list(crowd.map(lambda archive: daemon.post("/tensors", None, archive).problem(422), archives))
    assert daemon.memory() > 80 * 2**20
    assert daemon.memory("VmRSS") < 40 * 2**20


@measures_memory
def test_an_upload_is_not_held_in_memory(start):
    daemon = start()
    comments = [b"%" + b"x" * 998 + b"\n"] * 1000
    body = [b"%%MatrixMarket matrix coordinate real general\n1 1 1\n", *[b"".join(comments)] * 150, b"1 1 3\n"]
    assert daemon.post("/multiply", {"then": "reduce:plus"}, iter(body)).ok().json()["value"] == 9
    assert daemon.memory() < 60 * 2**20


@measures_memory
def test_fusion_never_builds_the_product(start):
    daemon = start()
    total = daemon.post(
        "/multiply", **outer_product(5000, then="apply:min:2.5,select:gt:0,reduce:plus"), headers=NO_STORE
    )
    assert total.ok().json()["value"] == 5000**2
    assert daemon.post("/multiply", **outer_product(5000, then="top:10", format="tensor")).json()["entries"] == 50_000
    assert daemon.memory() < 60 * 2**20  # the product would take 286 MiB
