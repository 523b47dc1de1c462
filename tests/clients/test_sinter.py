"""The `sinter` command against the real daemon, and against a scripted server for what the daemon seldom does."""

import contextlib
import gzip
import json
import os
import pty
import re
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import numpy
import pytest
from harness import Daemon, wait_until
from project import BUILD, EXAMPLES, ROOT
from samples import COUNTER, FOLDABLE, FOLDED, SQUARE, assert_equal, column, mtx, random_matrix, read
from scripted import STRANGER, json_reply, scripted

A, B = random_matrix(30, 20), random_matrix(20, 25, seed=2)
SQUARE_MATRIX = random_matrix(20, seed=3)
INTEGERS = "%%MatrixMarket matrix coordinate integer general\n"
RUNNING = "sinterd_running"


@pytest.fixture(autouse=True)
def inputs(clean_surroundings, daemon, monkeypatch):
    monkeypatch.setenv("SINTER_URL", daemon.url)
    for name, matrix in {"A.mtx": A, "B.mtx": B, "S.mtx": SQUARE_MATRIX}.items():
        Path(name).write_bytes(mtx(matrix))
    Path("counter.mlir").write_text(COUNTER)


def sinter(*words, status=0, **options):
    done = subprocess.run([BUILD / "sinter", *words], capture_output=True, timeout=60, **options)
    done.errors = done.stderr.decode()
    assert done.returncode == status, done.errors
    return done


def lines(*words, **options):
    return sinter(*words, **options).stdout.decode().splitlines()


def new_files():
    return set(os.listdir()) - {"A.mtx", "B.mtx", "S.mtx", "counter.mlir"}


# Results.


def test_multiply_is_quiet_in_a_pipe():
    done = sinter("multiply", "A.mtx", "-", input=mtx(B))
    assert_equal(done.stdout, A @ B)
    assert done.errors == ""


def test_the_output_name_chooses_the_format():
    for name in ("C.mtx", "C.npz", "C.mtx.gz", "C.json"):
        assert sinter("multiply", "A.mtx", "B.mtx", "-o", name).stdout == b""
    assert_equal(Path("C.mtx").read_bytes(), A @ B)
    assert_equal(Path("C.npz").read_bytes(), A @ B)
    assert Path("C.npz").read_bytes().startswith(b"PK")
    assert gzip.decompress(Path("C.mtx.gz").read_bytes()) == Path("C.mtx").read_bytes()
    assert json.loads(Path("C.json").read_text())["shape"] == [30, 25]
    assert json.loads(sinter("multiply", "C.json", "--transpose-b").stdout)["shape"] == [30, 30]
    assert "use .gz" in sinter("multiply", "S.mtx", "-o", "C.mtx.xz", status=2).errors


def test_tables_and_dense_arrays():
    Path("follows.csv").write_text("who,whom\nann,bob\nbob,cy\n")
    sinter("multiply", "follows.csv", "--a.header=true", "-o", "twice.csv")
    assert Path("twice.csv").read_text().splitlines()[1].startswith("ann,cy")
    vector = numpy.arange(20.0)
    numpy.save("x.npy", vector)
    sinter("multiply", "A.mtx", "x.npy", "-o", "y.npy")
    assert numpy.allclose(numpy.load("y.npy"), A @ vector)
    assert float(lines("multiply", "x.npy", "x.npy")[0]) == vector @ vector
    sinter("multiply", "x.npy", "x.npy", "-o", "dot.npy")
    assert numpy.load("dot.npy") == vector @ vector
    sinter("multiply", "A.mtx", "B.mtx", "-o", "C.txt")
    assert Path("C.txt").read_text().startswith("%%MatrixMarket")


def test_flags_reach_the_daemon():
    done = sinter("multiply", "S.mtx", "--mask=S.mtx", "--transpose_a", "--then", "apply:times:2", "--mask.permute=1,0")
    assert_equal(done.stdout, 2 * (SQUARE_MATRIX.T @ SQUARE_MATRIX).multiply(SQUARE_MATRIX.T != 0))
    assert "// Result: f64, 30x25" in lines("multiply", "A.mtx", "B.mtx", "--explain")


def test_a_scalar_keeps_all_its_digits():
    Path("large.mtx").write_text(INTEGERS + "1 1 1\n1 1 2147483649\n")
    assert lines("multiply", "large.mtx", "--then", "reduce:plus") == [str(2147483649**2)]
    assert json.loads(sinter("multiply", "large.mtx", "--then=reduce:plus", "--json").stdout)["value"] == 2147483649**2


def test_notes_and_diagnostics_name_the_file():
    Path("twice.mtx").write_text(INTEGERS + "1 1 2\n1 1 2\n1 1 3\n")
    assert re.match(r"twice\.mtx(:\d+)*: note: .*summed", sinter("multiply", "twice.mtx").errors)
    Path("bad.mtx").write_text(INTEGERS + "1 1 1\n1 x 2\n")
    assert re.match(
        r"bad\.mtx:3(:\d+)?: error: ", sinter("multiply", "twice.mtx", "bad.mtx", status=1).errors.split("summed\n")[-1]
    )
    for command in ("optimize", "run"):
        Path("bad.mlir").write_text("\n  oops\n")
        assert re.fullmatch(r"bad\.mlir:2:3: error: .*\n  oops\n  \^\n", sinter(command, "bad.mlir", status=1).errors)


def test_optimize():
    assert sinter("optimize", input=FOLDABLE.encode()).stdout.decode().strip() == FOLDED
    assert "arith.addi" in sinter("optimize", "--passes=", input=FOLDABLE.encode()).stdout.decode()
    assert json.loads(sinter("optimize", "--json", input=FOLDABLE.encode()).stdout)["ir"].strip() == FOLDED


def test_engines_flags_and_bytecode(monkeypatch):
    Path("a.mlir").write_text(FOLDABLE)
    sinter("optimize", "a.mlir", "--flag=--emit-bytecode", "-o", "a.mlirbc")
    assert Path("a.mlirbc").read_bytes().startswith(b"ML\xefR")
    assert sinter("optimize", "a.mlirbc").stdout.decode().strip() == FOLDED
    passes = ["--symbol-dce", "--cse", "--sccp", "--canonicalize"]
    log = sinter("optimize", "a.mlir", "--passes=", "--print-ir-before-all", *(f"--flag={name}" for name in passes))
    assert re.findall(r"IR Dump Before \w+ \((.*)\)", log.errors) == [name[2:] for name in passes]
    monkeypatch.setenv("SINTER_ENGINE", "sinter")
    assert "engine mlir-opt" in sinter("optimize", "a.mlirbc", status=7).errors
    sinter("optimize", "a.mlirbc", "--engine", "auto")


def test_evaluate():
    assert_equal(sinter("evaluate", "-scale * (A @ right_b)", "A=A.mtx", "right_b=B.mtx", "scale=2").stdout, -2 * A @ B)
    assert float(lines("evaluate", "sum(A)", "A=-", input=mtx(A))[0]) == pytest.approx(A.sum())
    (stored,) = lines("evaluate", "A.T", "A=A.mtx", "--name", "transposed")
    assert lines("tensors", "show", "transposed")[0].startswith(f"{stored}\t20x30")
    assert_equal(sinter("evaluate", "T.T", "T=transposed").stdout, A)
    assert "// After fusion" in lines("evaluate", "S @ S", "S=S.mtx", "--explain")
    assert "did you mean 'pagerank'" in sinter("evaluate", "pagernk(S)", "S=S.mtx", status=1).errors
    assert "in quotes" in sinter("evaluate", "S", "@", "S", "S=S.mtx", status=2).errors
    assert "--explain" in sinter("evaluate", "S", "S=S.mtx", "--explan", status=2).errors
    assert "--S.header" in sinter("evaluate", "S", "S=S.mtx", "--S.heder=true", status=2).errors


def test_evaluate_on_a_labelled_edge_list():
    Path("follows.csv").write_text("who,whom\nann,cy\nbob,cy\ncy,ann\n")
    sinter("evaluate", "pagerank(G)", "G=follows.csv", "--G.header=true", "-o", "ranks.csv")
    ranks = {row.split(",")[0]: float(row.split(",")[1]) for row in Path("ranks.csv").read_text().splitlines()[1:]}
    assert sorted(ranks, key=ranks.get) == ["bob", "ann", "cy"] and sum(ranks.values()) == pytest.approx(1)


def test_run():
    assert lines("run", "counter.mlir", "7") == ["7"]
    Path("two.mlir").write_text("func.func @f(%a: f64, %b: i1) -> (i1, f64) { return %b, %a : i1, f64 }")
    assert lines("run", "two.mlir", "-inf", "true") == ["true", "-inf"]
    Path("square.mlir").write_text(SQUARE)
    sinter("run", "square.mlir", "S.mtx", "--arg0.permute", "1,0", "-o", "C.npz")
    assert_equal(Path("C.npz").read_bytes(), (SQUARE_MATRIX @ SQUARE_MATRIX).T)
    (described,) = lines("run", "square.mlir", "S.mtx")
    assert described.split("\t")[1:] == ["20x20", str((SQUARE_MATRIX @ SQUARE_MATRIX).nnz), "f64"]


def test_tensors():
    (a,) = lines("tensors", "add", "A.mtx")
    (product,) = lines("multiply", a, "B.mtx", "--format", "tensor")
    assert lines("tensors", "show", a) == [f"{a}\t30x20\t{A.nnz}\tf64"]
    assert {a, product} <= {line.split("\t")[0] for line in lines("tensors")}
    assert len(lines("tensors", "list", "--limit", "1")) == 1
    assert_equal(sinter("tensors", "get", product).stdout, A @ B)
    assert b"<svg" in sinter("tensors", "spy", a).stdout
    assert lines("tensors", "delete", a) == []
    assert a in sinter("tensors", "show", a, status=1).errors


def test_a_name_serves_as_an_id_unless_a_file_has_it():
    (a,) = lines("tensors", "add", "A.mtx", "--name", "left.v1")
    (product,) = lines("multiply", "left.v1", "B.mtx", "--name", "product")
    os.mkdir("product")
    assert_equal(sinter("multiply", "product", "--transpose-b").stdout, (A @ B) @ (A @ B).T)
    assert lines("tensors", "show", "left.v1") == [f"{a}\t30x20\t{A.nnz}\tf64\tleft.v1"]
    shutil.copy("S.mtx", "left.v1")
    assert_equal(sinter("multiply", "left.v1").stdout, SQUARE_MATRIX @ SQUARE_MATRIX)
    assert_equal(sinter("tensors", "get", "left.v1").stdout, A)

    assert "replace" in sinter("tensors", "rename", "product", "left.v1", status=1).errors
    assert lines("tensors", "rename", "product", "renamed")[0].endswith("\trenamed")
    errors = sinter("multiply", "product.mtx", status=1).errors
    assert "No such file" in errors and "tensor" in errors
    lines("tensors", "rename", "renamed", "left.v1", "--replace")
    assert lines("tensors", "show", "left.v1")[0].startswith(product)
    assert json.loads(sinter("tensors", "entries", "left.v1", "--limit=2").stdout)["total"] == (A @ B).nnz
    lines("tensors", "delete", "left.v1")


def test_a_long_listing(start, monkeypatch):
    monkeypatch.setenv("SINTER_URL", start().url)
    Path("odd\tname.tns").write_text("1 1 5\n")
    lines("tensors", "add", "odd\tname.tns", "--shape", "7,9", "--name", "b")
    lines("multiply", "S.mtx", "--name", "a")
    *rows, total = (line.split("\t") for line in lines("tensors", "list", "--long", "--sort", "name"))
    assert [(row[1], row[4], row[6]) for row in rows] == [("20x20", "a", "/multiply"), ("7x9", "b", "odd?name.tns")]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT.*", rows[0][5]) and re.fullmatch(r"2 tensors, \d+ bytes", total[0])
    assert [line.split("\t")[4] for line in lines("tensors", "list", "--search", "odd")] == ["b"]


def test_an_admin_hands_tensors_over(start, monkeypatch):
    Path("tokens").write_text(f"{'a' * 20} old\n{'b' * 20} new admin\n")
    monkeypatch.setenv("SINTER_URL", start("--token-file", Path("tokens").resolve()).url)
    lines("tensors", "add", "A.mtx", "--name", "kept", "--token-file", "tokens")
    monkeypatch.setenv("SINTER_TOKEN", "b" * 20)
    sinter("tensors", "show", "kept", status=1)
    assert lines("tensors", "transfer", "--owner", "old", "--to", "new") == ["1 tensors, 0 jobs"]
    assert lines("tensors", "show", "kept")[0].endswith("\tkept")


def test_jobs():
    (job,) = lines("multiply", "A.mtx", "B.mtx", "--detach")
    assert_equal(sinter("jobs", "result", job).stdout, A @ B)
    assert lines("jobs", "show", job) == [f"{job}\tdone\t100%"]
    assert re.fullmatch(rf"{job}\tdone\t100%\t\d{{4}}-\S+\t/multiply", lines("jobs")[0])
    (endless,) = lines("run", "counter.mlir", "-1", "--detach")
    assert "cancelled" in lines("jobs", "cancel", endless)[0]
    assert "cancelled" in sinter("jobs", "result", endless, "-o", "out", status=1).errors
    assert new_files() == set()


# The command line.


def test_flags_are_the_parameters_of_the_routes(daemon):
    routes = {route["operation"]: route for route in daemon.get("/version", {"routes": "true"}).json()["routes"]}
    commands = {
        "multiply": ("multiply", {"a", "b"}),
        "optimize": ("optimize", {"ir"}),
        "evaluate": ("evaluate", {"expression", "NAME"}),
        "run": ("run", {"program", "arg"}),
        "compile": ("compile", {"ir", "NAME.type", "NAME.layout", "NAME.shape"}),
        "tensors add": ("storeTensor", {"file"}),
        "tensors list": ("listTensors", set()),
        "tensors get": ("getTensor", set()),
        "tensors entries": ("listEntries", set()),
        "tensors labels": ("listLabels", set()),
        "tensors rename": ("renameTensor", {"name"}),
        "tensors delete": ("deleteTensor", set()),
        "tensors transfer": ("handOver", set()),
        "jobs list": ("listJobs", set()),
    }
    for command, (operation, operands) in commands.items():
        own = sinter(*command.split(), "--help").stdout.decode().split("Flags of every command")[0]
        assert f"sinter {command}" in own.split("Examples:")[1]
        flags = {flag.replace("-", "_") for flag in re.findall(r"^  --([\w.-]+)\S*  +\S", own, re.MULTILINE)}
        read_options = {flag.split(".")[1] for flag in flags if "." in flag}
        assert read_options in (
            set(),
            {"type", "layout", "shape"},
            set(routes["storeTensor"]["parameters"]) - {"file", "filename", "name", "replace"},
        )
        flags -= {"output_dir", "connections", "long"}
        assert {flag for flag in flags if "." not in flag} | operands == set(routes[operation]["parameters"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "Usage"),
        ("mutliply A.mtx", 2, "did you mean 'multiply'"),
        ("tensors burn", 2, "tensors delete NAME"),
        ("multiply", 2, "operand is missing"),
        ("multiply A.mtx B.mtx S.mtx", 2, "one operand too many"),
        ("multiply S.mtx --semring min_plus", 2, "did you mean --semiring"),
        ("multiply S.mtx --b.index-bas 0", 2, "did you mean --b.index-base"),
        ("multiply S.mtx --then", 2, "needs a value"),
        ("multiply S.mtx --then a --then b", 2, "twice"),
        ("multiply S.mtx --semiring nonsense", 2, "nonsense"),
        ("multiply S.mtx --retry-for soon", 2, "seconds"),
        ("multiply S.mtx --url file:///nowhere", 2, "no daemon's address"),
        ("tensors show ../metrics", 2, "not an id"),
        ("multiply absent.mtx", 1, "'absent.mtx': No such file"),
        ("multiply A.mtx", 1, "30 x 20"),
        ("multiply S.mtx -o absent/C.mtx", 1, "cannot open output file"),
        ("multiply S.mtx -o /dev/full", 1, "No space left"),
        ("multiply S.mtx --require-version 0.0.0", 4, "version 0.0.0"),
    ],
)
def test_mistakes(words, status, message):
    done = sinter(*words.split(), status=status)
    assert message in done.errors and done.stdout == b""


def test_without_a_daemon_it_says_how_to_start_one():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        errors = sinter("multiply", "S.mtx", "-o", "C.mtx", f"--url=http://me:secret@{address}", status=3).errors
    assert address in errors and "Start one with `sinterd`" in errors and "secret" not in errors
    assert new_files() == set()


def test_tokens_limits_and_tls(monkeypatch):
    Path("token").write_text(f"\ufeff# the team's{' long' * 1000}\r\n\r\n 0123456789abcdef0123\r\nsecond")
    certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run(
        ["openssl", *certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    with Daemon("--token-file", "token", "--max-upload", "1M", "--tls-cert", "cert", "--tls-key", "key") as guarded:
        monkeypatch.setenv("SINTER_URL", guarded.url + "/")
        assert "certificate" in sinter("tensors", status=3).errors
        monkeypatch.setenv("SINTER_CA_FILE", "cert")
        assert "SINTER_TOKEN" in sinter("tensors", status=4).errors
        sinter("tensors", "--token-file", "token")
        Path("comments").write_text("# none yet\n\n")
        assert "holds no token" in sinter("tensors", "--token-file", "comments", status=1).errors
        monkeypatch.setenv("SINTER_TOKEN", "second\n")
        assert "--max-upload" in sinter("multiply", "-", input=bytes(3 << 20), status=5).errors


# Output files.


def test_a_failure_leaves_the_old_file():
    Path("old.mtx").write_text("old")
    Path("old.mtx").chmod(0o640)
    Path("link.mtx").symlink_to("old.mtx")
    sinter("multiply", "A.mtx", "-o", "link.mtx", status=1)
    small = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    assert "too large" in sinter("multiply", "S.mtx", "-o", "link.mtx", status=1, preexec_fn=small).errors
    assert Path("old.mtx").read_text() == "old"
    sinter("multiply", "A.mtx", "B.mtx", "-o", "link.mtx")
    assert_equal(Path("old.mtx").read_bytes(), A @ B)
    assert Path("old.mtx").stat().st_mode & 0o777 == 0o640 and new_files() == {"old.mtx", "link.mtx"}


def test_a_reader_that_leaves_ends_it_quietly():
    Path("column.mtx").write_bytes(column(400))
    command = [BUILD / "sinter", "multiply", "column.mtx", "--transpose-b"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() == -signal.SIGPIPE


# A scripted server.


BUSY = json_reply(503, {"Retry-After": 2}, detail="the queue is full")


def test_a_busy_daemon_gets_the_whole_request_again():
    with scripted(BUSY, (200, {}, b"product")) as (url, received):
        done = sinter("multiply", "-", "--url", url, input=mtx(A))
    assert (done.stdout, done.errors) == (b"product", "")
    assert received[1][0] - received[0][0] >= 2 and all(mtx(A) in body for _, _, body in received)


@pytest.mark.parametrize(
    ("reply", "status", "message"),
    [
        (BUSY, 3, "the queue is full"),
        ((200, {"Content-Length": 1 << 20}, bytes(100_000)), 3, "no whole reply"),
        (json_reply(500, detail="the disk failed"), 6, "the disk failed"),
        ((200, {"Content-Length": None, "Transfer-Encoding": "chunked"}, b"4\r\nhalf\r\n"), 3, "no whole reply"),
        ((200, {"Content-Length": None}, b"half"), 3, "would look whole"),
        ((404, STRANGER, b"<html>"), 6, "not sinterd"),
        (json_reply(422, STRANGER, detail="field required"), 6, "not sinterd"),
        ((200, STRANGER, b""), 6, "not sinterd"),
        (json_reply(202, id="../tensors"), 6, "not one that sinterd would give"),
    ],
)
def test_bad_replies_leave_no_file(reply, status, message):
    with scripted(reply) as (url, _):
        assert (
            message in sinter("multiply", "S.mtx", "-o", "C.mtx", "--retry-for=1", "--url", url, status=status).errors
        )
    assert new_files() == set()


@pytest.mark.parametrize(
    "words",
    [
        "multiply S.mtx",
        "multiply S.mtx --require-version 0.1.0",
        "optimize counter.mlir --format text",
        "run counter.mlir 1",
        "tensors add S.mtx --json",
        "tensors get id",
        "tensors spy id",
        "tensors delete id",
        "jobs result id",
    ],
)
def test_another_servers_success_is_no_result(words):
    Path("old").write_text("old")
    for output in ("old", "-"):
        with scripted((200, STRANGER, b"<html>")) as (url, _):
            done = sinter(*words.split(), "-o", output, "--url", url, status=6)
        assert "not sinterd" in done.errors and done.stdout == b"" and Path("old").read_text() == "old"


def test_the_version_is_checked_behind_a_proxy_that_rewrites_headers():
    with scripted(*[(200, {**STRANGER, "Sinter-Version": "7.0.0"}, b"product")] * 2) as (url, _):
        assert lines("multiply", "S.mtx", "--url", url, "--require-version=7.0.0") == ["product"]
        assert "7.0.0" in sinter("multiply", "S.mtx", "--url", url, "--require-version=7.0.1", status=4).errors


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "LocalHost", "me@localhost", "[::ffff:127.0.0.1]", "0.0.0.0"])
def test_no_proxy_stands_before_a_daemon_on_this_machine(daemon, monkeypatch, host):
    monkeypatch.setenv("SINTER_URL", f"http://{host}:{daemon.port}")
    with scripted() as (proxy, received):
        for variable in ("http_proxy", "ALL_PROXY"):
            environment = {**os.environ, variable: proxy, "SINTER_TOKEN": "secret"}
            sinter("tensors", env=environment)
            subprocess.run([BUILD / "sinter-opt"], input=b"", env=environment, check=True)
    assert received == []


def test_a_redirect_is_not_followed():
    with scripted() as (elsewhere, received), scripted((307, {"Location": elsewhere}, b"")) as (url, _):
        assert "307" in sinter("multiply", "S.mtx", "--url", url, status=6).errors
    assert received == []


def test_a_proxy_can_see_the_values_and_the_first_operand():
    with scripted((200, {}, b"product")) as (url, received):
        sinter("multiply", "--mask", "S.mtx", "A.mtx", "0" * 64, "--then", "apply:plus:1e+3", "--url", url)
    _, path, body = received[0]
    assert path == f"/multiply?b={'0' * 64}&then=apply%3Aplus%3A1e%2B3"
    assert re.findall(rb' name="(\w+)"', body) == [b"a", b"mask"]


def test_listing_follows_the_pages():
    pages = (
        json_reply(200, tensors=[{"id": "aa", "damaged": True}], next="aa"),
        json_reply(200, tensors=[{"id": "bb", "shape": [2**60 - 1, 2], "entries": 1, "type": "i8"}]),
    )
    with scripted(*pages) as (url, received):
        assert lines("tensors", "list", "--url", url) == ["aa\tdamaged", f"bb\t{2**60 - 1}x2\t1\ti8"]
    assert "after=aa" in received[1][1]


# On a terminal.


class Terminal:
    """Runs sinter with a terminal as its standard error."""

    def __init__(self, *words, stdout=subprocess.DEVNULL):
        self.screen, (self.reading_end, writing_end) = b"", pty.openpty()
        # A test run in the background inherits an ignored SIGINT, which sinter would go on ignoring.
        command = ["env", "--default-signal=INT", BUILD / "sinter", *words]
        self.process = subprocess.Popen(command, stdout=stdout, stderr=writing_end)
        os.close(writing_end)

    def await_text(self, text):
        while text not in self.screen:
            self.screen += os.read(self.reading_end, 4096)

    def finish(self):
        with contextlib.suppress(OSError):  # how a terminal says that its program is gone
            self.await_text(b"\0")
        os.close(self.reading_end)
        self.process.communicate()
        return self.process.returncode


def test_progress_shows_each_phase():
    states = [json_reply(200, id="j1", state=state, progress=0.42) for state in ("queued", "running", "done")]
    with scripted(json_reply(202, id="j1"), *states, (200, {}, b"product"), (204, {}, b"")) as (url, received):
        terminal = Terminal("multiply", "S.mtx", "-o", "C.mtx", "--url", url)
        assert terminal.finish() == 0
    assert re.search(rb"uploading.*queued.*computing +\[=+ +\] +42%.*downloading.*100%.*\r\x1b\[K$", terminal.screen)
    assert b"\n" not in terminal.screen and Path("C.mtx").read_text() == "product" and received[-1][1] == "/jobs/j1"


def test_a_watched_job_gives_the_same_result_and_is_removed(daemon):
    terminal = Terminal("multiply", "A.mtx", "B.mtx", "-o", "C.mtx")
    assert terminal.finish() == 0 and b"downloading" in terminal.screen
    assert_equal(Path("C.mtx").read_bytes(), A @ B)
    removal = wait_until(lambda: (last := daemon.log()[-1]).get("method") == "DELETE" and last)
    assert removal["status"] == 204
    failure = Terminal("multiply", "A.mtx", "-o", "D.mtx")
    assert failure.finish() == 1 and b"30 x 20" in failure.screen


@pytest.mark.parametrize(("flags", "stdout"), [([], subprocess.PIPE), (["--no-progress"], subprocess.DEVNULL)])
def test_no_progress(flags, stdout):
    terminal = Terminal("multiply", "S.mtx", *flags, stdout=stdout)
    assert terminal.finish() == 0 and terminal.screen == b""


@pytest.mark.parametrize(
    ("flags", "number"), [([], signal.SIGINT), (["--no-progress"], signal.SIGTERM), (["--no-progress"], signal.SIGKILL)]
)
def test_a_signal_cancels_the_work(daemon, flags, number):
    daemon.await_metric(RUNNING, 0)
    terminal = Terminal("run", "counter.mlir", "-1", "-o", "out", *flags)
    daemon.await_metric(RUNNING, 1)
    terminal.process.send_signal(number)
    assert terminal.finish() == -number and b"error" not in terminal.screen
    daemon.await_metric(RUNNING, 0)
    assert new_files() == set()


def test_the_examples_of_the_manual():
    shutil.copytree(EXAMPLES, "tests/examples")
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/guides/command-line.md").read_text(), re.DOTALL)[1]
    subprocess.run(["bash", "-ec", f'PATH="$0:$PATH"\n{script}', BUILD], check=True, capture_output=True)
    grid = read((EXAMPLES / "grid.mtx").read_bytes())
    assert abs(read(Path("tests/examples/fourth.npz").read_bytes()) - grid @ grid @ grid @ grid).max() < 1e-9
