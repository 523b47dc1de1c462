"""Signals that come while the daemon starts or ends. Draining is in test_load.py."""

import contextlib
import os
import signal
import socket
import subprocess
import time

import pytest
from harness import BUILD, wait_until


@contextlib.contextmanager
def starting(folder, *flags):
    """A daemon that may not be ready yet."""
    with subprocess.Popen([BUILD / "sinterd", "--data", folder / "data", *flags], stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["term", "int"])
def test_a_signal_as_soon_as_the_port_opens_stops_it_cleanly(tmp_path, number):
    for _ in range(5):
        # Bound but not listening, which keeps the port from others and still lets the daemon have it.
        with socket.socket() as reserved:
            reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reserved.bind(("127.0.0.1", 0))
            address = reserved.getsockname()
            with starting(tmp_path, "--listen", f"127.0.0.1:{address[1]}") as process, socket.socket() as client:
                while client.connect_ex(address) != 0:
                    assert process.poll() is None
                process.send_signal(number)
                assert process.wait(30) == 0


def test_signals_until_the_last_moment_leave_the_exit_clean(start):
    daemon = start()
    deadline = time.monotonic() + 30
    while daemon.process.poll() is None and time.monotonic() < deadline:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            daemon.process.send_signal(number)
    assert daemon.process.returncode == 0


@contextlib.contextmanager
def reading_tokens(folder):
    """A daemon that is held in its start, until the pipe that is its token file closes."""
    tokens = folder / "tokens"
    os.mkfifo(tokens)
    with starting(folder, "--listen", "127.0.0.1:0", "--token-file", tokens) as process, tokens.open("w") as pipe:
        tokens.unlink()
        yield process, pipe


def test_tokens_that_change_during_the_start_are_read_again(tmp_path):
    with reading_tokens(tmp_path) as (process, pipe):
        (tmp_path / "tokens").write_text("second-secret\nthird-secret\n")
        process.send_signal(signal.SIGHUP)
        pipe.write("first-secret\n")
        pipe.close()
        assert any(b"2 tokens are accepted" in line for line in process.stderr)
        process.terminate()
        assert process.wait(30) == 0


def test_a_slow_start_can_be_ended(tmp_path):
    with reading_tokens(tmp_path) as (process, _):
        process.terminate()
        assert wait_until(process.poll) == -signal.SIGTERM
