"""What a toolchain can reach, and what ends it. Each file, listener and process aimed at is the test's own."""

import ctypes
import errno
import os
import socket
import subprocess
from pathlib import Path

import pytest
from harness import NO_STORE, Daemon, wait_until
from samples import FOLDABLE


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = tmp_path_factory.mktemp("probe") / "probe"
    subprocess.run(["cc", Path(__file__).with_name("probe_tool.c"), "-o", program], check=True)
    return program


@pytest.fixture(scope="module")
def confined(probe):
    with Daemon(f"--toolchain=probe={probe}", "--memory=128M", environment={**os.environ, "PRIVATE": "1"}) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def unconfined(probe):
    with Daemon(f"--toolchain=probe={probe}", "--unconfined-toolchains") as daemon:
        yield daemon


def order(daemon, words, **query):
    return daemon.post("/optimize", {"engine": "probe", **query}, words, headers=NO_STORE)


def children(daemon):
    lists = Path(f"/proc/{daemon.process.pid}/task").glob("*/children")
    return [int(child) for listed in lists for child in listed.read_text().split()]


@pytest.mark.parametrize(
    "verb", ["read", "write", "truncate", "chmod", "remove", "signal", "fork", "tcp", "unix", "create", "list"]
)
def test_only_confinement_stands_in_the_way(confined, unconfined, tmp_path, verb):
    file = tmp_path / "private"
    file.write_text("private")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as unix,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        unix.bind(str(tmp_path / "s"))
        unix.listen()
        words = {
            "signal": f"signal {bystander.pid}",
            "tcp": f"tcp {tcp.getsockname()[1]}",
            "unix": f"unix {tmp_path}/s",
            "create": f"write {tmp_path}/new",
            "list": f"read {tmp_path}",
        }.get(verb, f"{verb} {file}")
        assert order(confined, words).ok().text == "refused\n"
        assert file.read_text() == "private" and not (tmp_path / "new").exists()
        assert order(unconfined, words).ok().text == "done\n"


def test_it_has_nothing_of_the_daemons(confined):
    for words in ("variable PRIVATE", "descriptors", f"read {confined.data}", "read .."):
        assert order(confined, words).ok().text == "refused\n", words
    assert order(confined, "variable PATH").ok().text == "done\n"


def test_its_own_program_is_read_only(confined, probe):
    assert order(confined, f"read {probe}").ok().text == "done\n"
    assert order(confined, f"remove {probe}").ok().text == "refused\n"


def test_the_scratch_folder_lasts_one_request(confined):
    assert order(confined, "write notes").ok().text == "done\n"
    assert order(confined, "read notes").ok().text == "refused\n"
    assert list((confined.data / "toolchains").iterdir()) == []


def test_a_crash_is_a_502_and_is_not_cached(confined):
    for count in (1, 2):
        reply = confined.post("/optimize", {"engine": "probe", "format": "transcript"}, "abort")
        reply.problem(502, "Aborted", "the last words")
        assert reply.headers["Sinter-Engine"] == "probe unknown"
        assert confined.metric('sinterd_toolchain_crashes_total{engine="probe"}') == count


def test_the_exit_status_is_the_tools(confined):
    order(confined, "exit 42").problem(422, "status 42", "the last words")
    assert order(confined, "exit 42", format="transcript").ok().text == "42 15 0 0\nthe last words\n"


def test_memory_and_output_count_against_the_limit(confined):
    assert order(confined, "hold 64").ok().text == "done\n"
    order(confined, "hold 200").problem(413, "--memory")
    order(confined, "flood").problem(413, "--memory")
    assert confined.metric('sinterd_memory_bytes{use="work"}') == 0 and children(confined) == []


def test_tools_that_do_not_fit_together_take_turns(confined):
    sent = [confined.send("POST", "/optimize", {"engine": "probe"}, f"hold {size}") for size in (90, 91)]
    assert [confined.receive(connection).ok().text for connection in sent] == ["done\n"] * 2


def test_idle_processes_give_way_to_work(start, probe):
    daemon = start(f"--toolchain=probe={probe}", "--memory=64M")
    daemon.post("/optimize", {"engine": "mlir-opt"}, FOLDABLE).ok()
    assert daemon.metric('sinterd_memory_bytes{use="idle_toolchains"}') > 3 << 20
    assert order(daemon, "hold 61").ok().text == "done\n"
    assert daemon.metric("sinterd_toolchain_idle_processes") == 0


def test_a_client_that_leaves_ends_it(confined):
    order(confined, "descriptors").ok()
    connection = confined.send("POST", "/optimize", {"engine": "probe"}, "sleep")
    wait_until(lambda: children(confined))
    connection.close()
    wait_until(lambda: not children(confined))


def test_a_deadline_ends_a_script_with_its_children(start, probe, tmp_path):
    script = tmp_path / "wrapper"
    script.write_text(f'#!/bin/sh\n{probe} "$@"\nexit\n')
    script.chmod(0o755)
    daemon = start(f"--toolchain=probe={script}:{probe}", f"--toolchain=alone={script}", "--timeout=1")
    order(daemon, "fork", engine="alone").problem(502, "status 126", "denied")
    assert order(daemon, f"read {tmp_path}").ok().text == "refused\n"
    connection = daemon.send("POST", "/optimize", {"engine": "probe"}, "sleep")
    (shell,) = wait_until(lambda: children(daemon))
    child = int(wait_until(Path(f"/proc/{shell}/task/{shell}/children").read_text))
    daemon.receive(connection).problem(504)
    wait_until(lambda: not Path(f"/proc/{child}/exe").exists())


def test_a_killed_daemon_leaves_no_tool_and_the_next_sweeps_up(start, probe):
    daemon = start(f"--toolchain=probe={probe}")
    order(daemon, "descriptors").ok()
    connection = daemon.send("POST", "/optimize", {"engine": "probe"}, "sleep")
    (tool,) = wait_until(lambda: children(daemon))
    wait_until(lambda: Path(f"/proc/{tool}/exe").resolve() == probe)
    daemon.kill()
    connection.close()
    wait_until(lambda: not Path(f"/proc/{tool}/exe").exists())
    assert list((daemon.data / "toolchains").iterdir())
    daemon.start()
    assert list((daemon.data / "toolchains").iterdir()) == []


def hide_landlock():
    """As a kernel or a container without it."""
    allow, fail_with = 0x7FFF0000, 0x00050000
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(allow))
    number = seccomp.seccomp_syscall_resolve_name(b"landlock_create_ruleset")
    assert seccomp.seccomp_rule_add(rules, fail_with | errno.ENOSYS, number, 0) == seccomp.seccomp_load(rules) == 0


def test_without_landlock_only_the_explicit_flag_runs_toolchains(start, probe):
    daemon = start(f"--toolchain=probe={probe}", before_start=hide_landlock)
    order(daemon, "fork").problem(501, "Landlock", "--unconfined-toolchains")
    daemon.post("/optimize", {"passes": "convert-to-llvm"}, FOLDABLE).problem(501, "convert-to-llvm", "Landlock")
    daemon.post("/optimize", body=FOLDABLE).ok()
    assert [engine["available"] for engine in daemon.get("/version").json()["engines"]] == [True, False, False]
    assert "Landlock" in daemon.log()[1]["message"]
    daemon = start(f"--toolchain=probe={probe}", "--unconfined-toolchains", before_start=hide_landlock)
    assert order(daemon, "fork").ok().text == "done\n"
