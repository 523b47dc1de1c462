"""Lanes, queues, cancelling, slow clients and draining."""

import contextlib
import hashlib
import select
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import NO_STORE, wait_until
from samples import (
    COUNTER,
    FOLDABLE,
    assert_equal,
    endless,
    hoarder,
    many_functions,
    mtx,
    npz,
    outer_product,
    random_matrix,
)

HEAVY_RUNNING, HEAVY_QUEUED = 'sinterd_running{lane="heavy"}', 'sinterd_queued{lane="heavy"}'
SMALL = mtx(random_matrix(5))


@contextlib.contextmanager
def blocked(daemon, count):
    """With this many endless programs running or waiting."""
    connections = [daemon.send("POST", "/run", **endless(variant)) for variant in range(count)]
    wait_until(lambda: daemon.metric("sinterd_running") + daemon.metric("sinterd_queued") == count)
    yield connections
    for connection in connections:
        connection.close()


def test_small_work_passes_heavy_work(start):
    daemon, matrix = start("--workers", 2), random_matrix(20)
    with blocked(daemon, 24):
        daemon.post("/optimize", None, FOLDABLE).ok()
        # Too long for the event loop, and yet so little work that no sanitizer can make it heavy.
        daemon.post("/optimize", None, FOLDABLE + "\n//" + "." * 40_000).ok()
        assert_equal(daemon.post("/multiply", None, mtx(matrix)).ok().body, matrix @ matrix)
        assert daemon.metric(HEAVY_RUNNING) == 2
    daemon.await_metric("sinterd_running", 0)
    assert daemon.metric('sinterd_cancellations_total{reason="disconnect"}') == 24


def test_a_slow_optimize_does_not_queue_behind_heavy_work(start):
    daemon, query = start("--workers", 1), {"passes": ",".join(["canonicalize"] * 1000)}
    with blocked(daemon, 3):
        daemon.await_metric(HEAVY_QUEUED, 2)
        slow = daemon.send("POST", "/optimize", query, many_functions(20_000))
        daemon.await_metric('sinterd_running{lane="medium"}', 1)
        daemon.post("/optimize", None, FOLDABLE + "\n//" + "." * 40_000).ok()
        slow.close()
        daemon.post("/optimize", None, FOLDABLE + "\n//" + "." * 5_000_000).ok()
        assert daemon.metric(HEAVY_QUEUED) == 2


def test_an_endless_optimize_gives_up_the_medium_lane(start):
    daemon, program = (
        start("--workers", 1),
        COUNTER.replace("(%limit: i64) -> i64 {", "() -> i64 { %limit = arith.constant -1 : i64"),
    )
    with blocked(daemon, 1):
        daemon.await_metric(HEAVY_RUNNING, 1)
        with contextlib.closing(daemon.send("POST", "/optimize", {"run": "main"}, program)):
            daemon.await_metric('sinterd_running{lane="medium"}', 1)
            daemon.post("/optimize", None, FOLDABLE + "\n//" + "." * 5_000_000).ok()
            assert daemon.metric(HEAVY_QUEUED) == 1


def test_a_full_queue_answers_503(start):
    daemon, large = start("--workers", 1, "--queue", 1), npz(random_matrix(100_000))
    first = daemon.send("POST", "/run", **endless())
    daemon.await_metric(HEAVY_RUNNING, 1)
    waiting = daemon.send("POST", "/multiply", {"then": "reduce:plus"}, large)
    daemon.await_metric(HEAVY_QUEUED, 1)
    daemon.post("/multiply", None, large).problem(503, "--queue")
    daemon.post("/run", **endless(1)).problem(503, "--queue")
    daemon.post("/run", **endless(1), headers={"Prefer": "respond-async"}).problem(503, "--queue")
    daemon.post("/optimize", None, FOLDABLE).ok()
    first.close()
    daemon.receive(waiting).ok()


def holding(daemon, size):
    """Starts a job that keeps this much memory for ever."""
    used, running = daemon.metric('sinterd_memory_bytes{use="work"}'), daemon.metric(HEAVY_RUNNING)
    job = daemon.submit("/run", {"passes": ""}, body=hoarder(size))
    wait_until(
        lambda: (
            daemon.metric(HEAVY_RUNNING) > running and daemon.metric('sinterd_memory_bytes{use="work"}') > used + size
        )
    )
    return job


def test_work_that_waits_for_memory_is_passed_but_not_starved(start):
    daemon = start("--memory", "64M", "--workers", 3, "--threads", 1)
    earlier = holding(daemon, 40_000_000)
    waiting = daemon.send("POST", "/multiply", **outer_product(1600, format="tensor"))
    daemon.await_metric('sinterd_restarts_total{reason="memory"}', 1)
    daemon.post("/multiply", {"then": "reduce:plus"}, SMALL + b"%" * 5_000_000).ok()
    later = holding(daemon, 8_000_000)
    assert daemon.metric(HEAVY_QUEUED) == 1
    daemon.delete(earlier).ok()
    assert daemon.receive(waiting).ok().json()["entries"] == 1600**2
    daemon.await_job(later, "running")
    daemon.delete(later).ok()


def test_each_of_two_equal_requests_has_its_own_timeout(start):
    daemon = start("--timeout", 1.5)
    first = daemon.send("POST", "/run", **endless())
    daemon.await_metric(HEAVY_RUNNING, 1)
    time.sleep(0.7)
    joined, second = time.monotonic(), daemon.send("POST", "/run", **endless())
    daemon.receive(first).problem(504, "--timeout")
    assert not select.select([second.sock], [], [], 0)[0] or time.monotonic() - joined >= 1.5
    reply = daemon.receive(second)
    assert reply.problem(504, "--timeout") and time.monotonic() - joined >= 1.5


def test_equal_requests_are_computed_once_and_outlive_the_first_client(start):
    daemon, matrix = start("--workers", 1), random_matrix(100_000, per_row=4)
    with blocked(daemon, 1):
        daemon.await_metric(HEAVY_RUNNING, 1)
        runs = daemon.metric("sinterd_runs_total")
        leader = daemon.send("POST", "/multiply", None, npz(matrix))
        daemon.await_metric(HEAVY_QUEUED, 1)
        followers = [daemon.send("POST", "/multiply", None, npz(matrix)) for _ in range(3)]
        daemon.await_metric("sinterd_waiting_clients", 5)
        leader.close()
        daemon.await_metric("sinterd_waiting_clients", 4)
    replies = [daemon.receive(follower).ok() for follower in followers]
    assert {reply.headers["Cache-Status"] for reply in replies} == {"sinterd; fwd=miss; collapsed"}
    assert len({reply.body for reply in replies}) == 1 and daemon.metric("sinterd_runs_total") == runs + 1
    assert_equal(replies[0].body, matrix @ matrix)


def test_a_disconnect_stops_a_kernel(daemon):
    connection = daemon.send("POST", "/multiply", **outer_product(1_000_000, then="apply:sqrt,reduce:max"))
    daemon.await_metric(HEAVY_RUNNING, 1)
    connection.close()
    daemon.await_metric("sinterd_running", 0)


def test_leaving_in_mid_download_frees_everything(start):
    daemon = start("--memory", "32M")
    connection = daemon.send("POST", "/multiply", **outer_product(10_000), headers=NO_STORE)
    assert connection.getresponse().read(100).startswith(b"%%MatrixMarket")
    connection.close()
    daemon.await_metric("sinterd_running", 0)
    wait_until(lambda: not daemon.spool_files() and daemon.metric('sinterd_memory_bytes{use="transit"}') < 100_000)


def test_a_stalled_reader_does_not_hold_a_worker(start):
    daemon, request = start("--memory", "64M"), outer_product(1500)
    stalled = daemon.send("POST", "/multiply", **request, headers=NO_STORE)
    wait_until(lambda: daemon.spool_files() and daemon.metric("sinterd_running") == 0)
    assert daemon.receive(stalled).ok().body == daemon.post("/multiply", **request).ok().body


def test_idle_slow_and_half_finished_connections_are_closed(start):
    daemon = start("--idle-timeout", 1)
    idle, trickling_head, trickling_body, half = (daemon.socket() for _ in range(4))
    upload = b"POST /multiply HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
    trickling_head.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nX-Slow: ")
    trickling_body.sendall(upload)
    half.sendall(upload + bytes(3_000_000))
    wait_until(daemon.spool_files)
    with blocked(daemon, 1) as (patient,):

        def trickle():
            for connection in (trickling_head, trickling_body):
                with contextlib.suppress(OSError):
                    connection.sendall(b"x")
            time.sleep(0.1)
            return daemon.metric("sinterd_connections") == 2

        wait_until(trickle)
        assert idle.recv(1) == b"" and daemon.metric("sinterd_running") == 1 and patient.sock
    wait_until(lambda: not daemon.spool_files())


def test_accepting_resumes_after_the_connection_limit(start):
    daemon = start("--max-connections", 4)
    held = [daemon.socket() for _ in range(4)]
    waiting = daemon.send("GET", "/healthz")
    for connection in held:
        connection.close()
    daemon.receive(waiting).ok()


UPLOAD_HEAD = b"POST /multiply HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"


@pytest.mark.parametrize(
    "sent",
    [
        b"GET /hea",
        UPLOAD_HEAD + b"1",
        UPLOAD_HEAD + bytes(3_000_000),
        b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
    ],
    ids=["head", "body", "long body", "whole"],
)
def test_a_client_that_leaves_holds_no_connection(start, sent):
    daemon = start("--max-connections", 4)
    for _ in range(8):
        with daemon.socket() as client:
            client.sendall(sent, socket.MSG_MORE)  # so that the last bytes and the end arrive together
    daemon.await_metric("sinterd_connections", 1)


def test_a_client_that_only_stops_sending_gets_a_reply_that_is_ready(daemon):
    with daemon.socket() as client:
        client.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", socket.MSG_MORE)
        client.shutdown(socket.SHUT_WR)
        assert client.makefile("rb").read().startswith(b"HTTP/1.1 200")


def test_a_download_that_has_begun_is_not_turned_away_by_a_full_queue(start):
    daemon = start("--workers", 1, "--queue", 1)
    blockers = [holding(daemon, 8), daemon.submit("/run", **endless())]
    daemon.await_metric(HEAVY_QUEUED, 1)
    request = outer_product(2000, then="apply:sin")  # quick to compute and slow to write
    response = daemon.send("POST", "/multiply", **request, headers=NO_STORE).getresponse()
    daemon.post("/multiply", None, SMALL).ok()  # which takes its place in the light lane
    for job in reversed(blockers):
        daemon.delete(job).ok()
    if response.status == 503:
        pytest.skip("the product was too slow for the light lane before its first byte")
    assert sum(block.count(b"\n") for block in iter(lambda: response.read(2**20), b"")) == 2000**2 + 2


def test_draining_finishes_work_and_refuses_more(start):
    daemon = start("--workers", 1)
    with blocked(daemon, 1):
        daemon.await_metric(HEAVY_RUNNING, 1)
        queued = daemon.send("POST", "/multiply", {"then": "reduce:plus"}, npz(random_matrix(100_000)))
        daemon.await_metric(HEAVY_QUEUED, 1)
        daemon.get("/readyz").ok()
        daemon.process.send_signal(signal.SIGTERM)
        wait_until(lambda: daemon.get("/readyz").status == 503)
        daemon.get("/healthz").ok()
        daemon.post("/optimize", None, FOLDABLE).problem(503, "draining")
    daemon.receive(queued).ok()
    assert daemon.process.wait(20) == 0


def test_a_second_signal_cancels(start):
    daemon = start()
    job = daemon.submit("/run", **endless(9))
    running = daemon.send("POST", "/run", **endless())
    daemon.await_metric("sinterd_running", 2)
    daemon.process.send_signal(signal.SIGTERM)
    wait_until(lambda: daemon.get("/readyz").status == 503)
    daemon.process.send_signal(signal.SIGTERM)
    daemon.receive(running).problem(503, "stopped")
    assert daemon.process.wait(20) == 0
    daemon.start()
    assert daemon.get(job).json()["state"] == "failed"


def test_a_crowd_gets_the_answers_that_one_client_would(start):
    daemon = start("--memory", "64M", "--cache-size", "4M")
    matrices = [npz(random_matrix(rows, seed=rows)) for rows in (10, 1000, 8000, 20_000)]
    requests = [("/multiply", {"format": form}, matrix) for matrix in matrices for form in ("mtx", "npz", "tensor")]
    requests += [("/optimize", None, many_functions(count)) for count in (1, 500)] + [("/run", {"arg0": 999}, COUNTER)]

    def ask(index, headers=None):
        return hashlib.sha256(daemon.post(*requests[index % len(requests)], headers=headers).ok().body).digest()

    expected = [ask(index, NO_STORE) for index in range(len(requests))]
    with ThreadPoolExecutor(12) as crowd:
        answers = list(
            crowd.map(lambda turn: ask(turn // 3, NO_STORE if turn % 5 == 0 else None), range(9 * len(requests)))
        )
    assert answers == [expected[turn // 3 % len(requests)] for turn in range(len(answers))]
