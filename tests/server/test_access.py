"""Starting, tokens, TLS, and pages from other sites."""

import os
import re
import signal
import ssl
import subprocess

import pytest
from harness import Daemon, wait_until
from project import BUILD, ROOT
from samples import FOLDABLE, assert_equal, npz, random_matrix


def refusal(tmp_path, *flags):
    command = [BUILD / "sinterd", "--listen", "127.0.0.1:0", "--data", tmp_path / "data", *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=20)
    assert done.returncode in (1, 2)
    return done.stderr


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--cachesize", "1G"], "did you mean --cache-size"),
        (["--memory", "lots"], "a size such as"),
        (["--memory=1K"], "at least"),
        (["--workers", "1.5"], "whole number"),
        (["--timeout"], "seconds"),
        (["--listen", "8080"], "HOST:PORT"),
        (["--listen", "0.0.0.0:0"], "--token-file, or --no-auth"),
        (["--token-file", "/dev/null"], "has no token"),
        (["--tls-key", "key.pem"], "go together"),
        (["--tls-key", "/dev/null", "--tls-cert", "/dev/null"], "PEM"),
        (["--data", "/dev/null/data"], "data directory"),
    ],
)
def test_it_refuses_to_start(tmp_path, flags, phrase):
    assert phrase in refusal(tmp_path, *flags)


def test_a_directory_and_a_port_have_one_daemon(daemon, tmp_path):
    assert "already in use by another sinterd" in refusal(tmp_path, "--data", daemon.data)
    assert "Address already in use" in refusal(tmp_path, "--listen", f"127.0.0.1:{daemon.port}")
    daemon.get("/healthz").ok()


def test_the_environment_sets_flags_and_flags_win(start):
    environment = {**os.environ, "SINTERD_MEMORY": "1.5g", "SINTERD_THREADS": "3", "SINTERD_QUIET": "true"}
    daemon = start("--threads=5", environment=environment)
    daemon.get("/healthz").ok()
    daemon.stop()
    first, *rest = daemon.log()
    assert (first["memory"], first["threads"]) == (3 * 2**29, 5) and "request" not in [line["event"] for line in rest]


def test_the_manual_lists_every_flag():
    usage = subprocess.run([BUILD / "sinterd", "--help"], capture_output=True, text=True, check=True).stdout
    manual = (ROOT / "docs" / "guides" / "operations.md").read_text()
    assert set(re.findall(r"^  (--[a-z-]+) ", usage, re.M)) == set(re.findall(r"^\| `(--[a-z-]+)", manual, re.M))


def test_tokens(start, tmp_path):
    file = tmp_path / "tokens"
    file.write_bytes(b"\xef\xbb\xbffirst-secret\r\n\r\n# a comment\r\n second-secret \r\n")
    daemon = start("--token-file", file)

    def status(token, **headers):
        return daemon.post("/optimize", None, FOLDABLE, headers={"Authorization": f"Bearer {token}", **headers}).status

    for route in daemon.get("/version", {"routes": 1}, headers={"Authorization": "bearer first-secret"}).json()[
        "routes"
    ]:
        reply = daemon.request(route["method"], route["path"].replace("{name}", "index.html").replace("{id}", "x"))
        assert reply.status == (200 if route["path"] in ("/", "/web/{name}", "/healthz", "/readyz") else 401)
    assert daemon.get("/nothing").headers["WWW-Authenticate"].startswith("Bearer")
    tried = ["first-secret", "second-secret", "first", "first-secret2", "", "# a comment"]
    assert [status(token) for token in tried] == [200, 200, 401, 401, 401, 401]
    assert status("first-secret", Host="sinterd.example") == 200

    file.write_text("third-secret\n")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: status("third-secret") == 200)
    assert status("first-secret") == 401
    file.write_text("two secret words\n")
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: any(line["event"] == "error" for line in daemon.log()))
    assert status("third-secret") == 200
    daemon.stop()
    assert "secret" not in daemon.log_file.read_text()


def test_other_sites_are_kept_out(start):
    daemon = start("--allow-host", "Build.example,other.example")
    here = f"127.0.0.1:{daemon.port}"
    for headers, status in [
        ({"Origin": f"http://{here}"}, 200),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://build.example"}, 200),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "elsewhere.example", "Origin": "http://elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example"}, 403),
        ({"Host": "127.0.0.1.elsewhere.example"}, 403),
        ({"Host": "LOCALHOST:80"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Host": "other.example:443"}, 200),
    ]:
        assert daemon.post("/optimize", None, FOLDABLE, headers=headers).status == status, headers
    assert "default-src 'none'" in daemon.get("/").headers["Content-Security-Policy"]


def test_a_path_is_never_read(daemon, tmp_path):
    file = tmp_path / "A.npz"
    file.write_bytes(npz(random_matrix(3)))
    daemon.post("/multiply", {"a": str(file)}).problem(404)
    daemon.post("/multiply", files={"a": (str(file), b"")}).problem(422, "empty")


def test_tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split()
    subprocess.run([*make, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    matrix = random_matrix(40_000)
    with Daemon("--tls-cert", certificate, "--tls-key", key) as daemon:
        with pytest.raises(OSError):
            daemon.get("/healthz")
        daemon.tls = ssl.create_default_context(cafile=certificate)
        assert daemon.url.startswith("https://")
        assert_equal(daemon.post("/multiply", files={"a": npz(matrix)}).ok().body, matrix @ matrix)


def test_an_open_route_spools_nothing(daemon):
    with daemon.socket() as connection:
        connection.sendall(
            b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 30000001\r\n\r\n" + bytes(30_000_000)
        )
        assert not daemon.spool_files()
        connection.sendall(b"x")
        assert connection.recv(12) == b"HTTP/1.1 400"
