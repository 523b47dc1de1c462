"""The threads that compute for the daemon."""

import os
from pathlib import Path

from harness import NO_STORE, Daemon
from samples import npz, random_matrix


def thread_ids(daemon):
    return {int(entry.name) for entry in Path(f"/proc/{daemon.process.pid}/task").iterdir()}


def test_threads_are_kept_and_no_variable_pins_them():
    environment = {**os.environ, "OMP_PROC_BIND": "true", "OMP_PLACES": "cores", "GOMP_CPU_AFFINITY": "0"}
    with Daemon("--threads", 3, environment=environment) as daemon:
        matrix = daemon.post("/tensors", body=npz(random_matrix(2000, per_row=20))).ok().json()["id"]

        def threads_after_a_product():
            daemon.post("/multiply", {"a": matrix, "b": matrix, "then": "reduce:plus"}, headers=NO_STORE).ok()
            return thread_ids(daemon)

        threads = threads_after_a_product()
        assert threads_after_a_product() == threads
        assert all(os.sched_getaffinity(thread) == os.sched_getaffinity(0) for thread in threads)
