"""Crashes, a disk that refuses writes, and restoring a backup."""

import ctypes
import http.client
import itertools
import random
import resource
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import AS_JOB
from samples import assert_equal, mtx, npz, outer_product, random_matrix

BASE = random_matrix(5000)
NEW_MOUNT_NAMESPACE = 0x20000


def test_kill_at_random_moments(start):
    daemon, rng, factors = start("--cache-size", "20M"), random.Random(1), itertools.count(1)
    tensors, jobs, attempted = {}, {}, []

    def keep_busy(act):
        try:
            while True:
                act(next(factors))
        except (OSError, http.client.HTTPException):
            return

    def store(factor):
        tensors[daemon.store(npz(BASE * factor))] = factor

    def submit(factor):
        jobs[daemon.submit("/multiply", body=npz(BASE * factor))] = factor

    def multiply(factor):
        attempted.append(factor)
        daemon.post("/multiply", None, npz(BASE * factor)).ok()

    square = BASE @ BASE
    for _ in range(20):
        with ThreadPoolExecutor(3) as clients:
            running = [clients.submit(keep_busy, act) for act in (store, submit, multiply)]
            time.sleep(rng.uniform(0.01, 0.08))
            daemon.kill()
            for client in running:
                client.result()
        daemon.start()
        assert not list(daemon.data.rglob("temporary-*"))
        for factor in attempted[-2:]:
            assert_equal(daemon.post("/multiply", None, npz(BASE * factor)).ok().body, square * factor**2)
    assert tensors and jobs
    for stored, factor in tensors.items():
        assert_equal(daemon.get(f"/tensors/{stored}", {"format": "npz"}).ok().body, BASE * factor)
    for job, factor in jobs.items():
        if daemon.await_job(job, "done", "failed")["state"] == "done":
            assert_equal(daemon.get(f"{job}/result").ok().body, square * factor**2)


def test_results_are_answered_when_the_disk_takes_no_more(start):
    # Past this size a write fails as it does past a disk quota.
    daemon = start("--memory", "128M", before_start=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1500_000,) * 2))
    matrix = random_matrix(50_000, per_row=3)
    assert_equal(daemon.post("/multiply", {"format": "npz"}, mtx(matrix) + b"\n" * 10**6).ok().body, matrix @ matrix)
    daemon.await_metric('sinterd_cache_faults_total{kind="failed_write"}', 1)
    stalled = daemon.send("POST", "/multiply", **outer_product(2000))
    time.sleep(0.3)  # so that the reply outgrows its share of memory
    assert daemon.receive(stalled).ok().body.count(b"\n") == 2000**2 + 2
    daemon.post("/tensors", None, npz(matrix)).problem(507)
    job = daemon.submit("/multiply", body=npz(matrix))
    assert_equal(daemon.get(daemon.await_job(job, "done")["result"]).ok().body, matrix @ matrix)
    assert daemon.await_job(daemon.submit("/multiply", **outer_product(2001)), "failed")["error"]["status"] == 507
    assert not list(daemon.data.rglob("temporary-*"))


@pytest.mark.skipif(
    subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode, reason="cannot mount"
)
def test_a_file_system_that_is_really_full(start, tmp_path):
    def mount():
        """Where only the daemon sees it, so that it goes when the daemon does."""
        assert ctypes.CDLL(None).unshare(NEW_MOUNT_NAMESPACE) == 0
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path], check=True)

    daemon, matrix = start("--data", tmp_path, before_start=mount), random_matrix(50_000)
    stored, filler = daemon.store(npz(BASE)), Path(f"/proc/{daemon.process.pid}/root{tmp_path}/filler")
    with pytest.raises(OSError, match="No space"):
        filler.write_bytes(bytes(5 * 2**20))
    assert_equal(daemon.post("/multiply", {"format": "npz"}, mtx(matrix)).ok().body, matrix @ matrix)
    assert_equal(daemon.post("/multiply", {"a": stored}).ok().body, BASE @ BASE)
    daemon.post("/tensors", None, npz(2 * BASE)).problem(507)
    daemon.post("/multiply", {"a": stored}, headers=AS_JOB).problem(507)
    filler.unlink()
    daemon.store(npz(2 * BASE))


def test_backup_while_running_and_restore(start, tmp_path):
    first, second = start(), start()
    stored = first.store(npz(BASE))
    shutil.copytree(first.data / "tensors", tmp_path / "backup")
    second.stop()
    shutil.rmtree(second.data)
    shutil.copytree(tmp_path / "backup", second.data / "tensors")
    second.start()
    assert_equal(second.post("/multiply", {"a": stored, "format": "npz"}).ok().body, BASE @ BASE)
