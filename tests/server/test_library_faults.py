"""Each allocation and write of the whole process fails in turn: the server's, libmicrohttpd's, sqlite's and the rest.
tests/api/test_request_faults.c does the same for every kind of request, below the server."""

import ctypes
import gzip
import http.client
import itertools
import mmap
import os
import subprocess
import time
from pathlib import Path

import pytest
from harness import AS_JOB, multipart, wait_until
from samples import FOLDABLE, mtx, npz, outer_product, random_matrix

MATRIX = mtx(random_matrix(30))
FORM, FORM_TYPE = multipart({"a": MATRIX, "mask": MATRIX})
FRESH = {"Cache-Control": "no-cache"}
REQUESTS = {
    "JSON": ("/optimize", {"query": {"format": "text"}, "json_body": {"ir": FOLDABLE}, "headers": FRESH}),
    "gzip both ways": (
        "/multiply",
        {
            "body": gzip.compress(FORM),
            "query": {"mask_complement": "true"},
            "headers": {"Content-Type": FORM_TYPE, "Content-Encoding": "gzip", "Accept-Encoding": "gzip", **FRESH},
        },
    ),
    "a cached file": ("/multiply", outer_product(200, format="npz")),
    # No xz: libarchive crashes when it cannot allocate its decoder.
    "zip": ("/tensors", {"body": npz(random_matrix(30))}),
    "spooled": ("/tensors", {"body": MATRIX + b"%" * 2_500_000}),
    "a job": ("/optimize", {"body": FOLDABLE, "headers": AS_JOB}),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    built = tmp_path_factory.mktemp("faults") / "failing_calls.so"
    source = Path(__file__).with_name("failing_calls.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", built], check=True)
    return built


@pytest.mark.parametrize("name", REQUESTS)
def test_each_call_fails_in_turn(start, library, tmp_path, name):
    (file := tmp_path / "countdowns").write_bytes(bytes(16))
    with file.open("r+b") as opened:
        countdowns = (ctypes.c_int64 * 2).from_buffer(mmap.mmap(opened.fileno(), 0))
    preload = {"LD_PRELOAD": library, "SINTER_COUNTDOWNS": file, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    daemon, (path, request) = start("--threads", 1, environment={**os.environ, **preload}), REQUESTS[name]

    def ask():
        reply = daemon.post(path, **request)
        if reply.status == 202:
            job = reply.headers["Location"]
            reply = wait_until(lambda: (result := daemon.get(f"{job}/result")).status != 409 and result)
        return reply.status, gzip.decompress(reply.body) if reply.headers["Content-Encoding"] else reply.body

    expected, refusals = ask(), 0
    assert expected[0] < 300
    for kind in range(len(countdowns)):
        for call in itertools.count(1):
            time.sleep(0.002)  # the cache is written after the reply, both times
            countdowns[kind] = call
            try:
                outcome = ask()
            except (OSError, http.client.HTTPException):
                outcome = 503, b"the connection was closed"
            time.sleep(0.002)
            was_reached, countdowns[kind] = countdowns[kind] <= 0, 0
            assert outcome == expected or (was_reached and outcome[0] >= 500), (kind, call, outcome[1][:300])
            refusals += outcome != expected
            assert ask() == expected
            if not was_reached:
                break
    assert refusals > 0 and daemon.metric('sinterd_memory_bytes{use="work"}') == 0
    wait_until(lambda: not daemon.spool_files() and daemon.metric("sinterd_connections") == 1)
