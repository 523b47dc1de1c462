"""Prefer: respond-async, and /jobs."""

import os
import time

import pytest
from harness import AS_JOB, wait_until
from samples import FOLDABLE, endless, mtx, npz, outer_product, random_matrix

SMALL, LARGE = mtx(random_matrix(20)), mtx(random_matrix(20_000))


@pytest.mark.parametrize(
    ("path", "body"),
    [("/optimize", FOLDABLE), ("/multiply", SMALL), ("/multiply", LARGE), ("/tensors", SMALL)],
    ids=["optimize", "small", "large", "store"],
)
def test_a_jobs_result_is_the_requests_reply_even_after_a_kill(start, path, body):
    daemon = start()
    jobs = [daemon.submit(path, body=body)]
    expected = daemon.post(path, None, body).ok()
    jobs.append(daemon.submit(path, body=body))  # from the cache
    for _ in range(2):
        for job in jobs:
            done = daemon.await_job(job, "done")
            result = daemon.get(done["result"])
            assert done["progress"] == 1 and (result.status, result.body) == (expected.status, expected.body)
            assert result.headers["Content-Type"] == expected.headers["Content-Type"]
            assert "compute;dur=" in result.headers["Server-Timing"]
        daemon.kill()
        daemon.start()


def test_a_malformed_request_is_not_accepted(daemon):
    daemon.post("/multiply", {"semiring": "no_such"}, SMALL, headers=AS_JOB).problem(400)
    daemon.post("/multiply", {"a": "0" * 64}, headers=AS_JOB).problem(404)
    daemon.get("/jobs/" + "0" * 32).problem(404)
    daemon.get("/jobs/..%2Ftensors").problem(404)


def test_a_failure_is_reported(daemon):
    job = daemon.submit("/optimize", body="not ir")
    assert daemon.await_job(job, "failed")["error"] == daemon.get(f"{job}/result").problem(422)


def test_progress_rises_and_delete_cancels(daemon):
    job = daemon.submit("/multiply", **outer_product(200_000, then="apply:sqrt,reduce:max"))
    first = wait_until(lambda: daemon.get(job).json()["progress"])
    assert first < wait_until(lambda: (now := daemon.get(job).json()["progress"]) > first and now) < 1
    daemon.get(f"{job}/result").problem(409, "running")
    assert daemon.delete(job).json()["state"] == "cancelled"
    daemon.await_metric("sinterd_running", 0)
    daemon.get(f"{job}/result").problem(410)
    wait_until(lambda: daemon.delete(job).status == 204)
    daemon.get(job).problem(404)


def test_a_job_that_is_cancelled_near_its_end_is_done_or_has_stored_nothing(start):
    """The wait homes in on the moment at which the job ends."""
    daemon, wait, seen = start(), 0.005, set()
    for index in range(60):
        job = daemon.submit("/multiply", **outer_product(400, then=f"apply:plus:{index}", name=f"r{index}"))
        time.sleep(wait)
        said = daemon.delete(job, {"keep": "true"}).ok().json()["state"]
        state = daemon.await_job(job, "done", "cancelled")["state"]
        daemon.await_metric("sinterd_running", 0)
        assert (said == "cancelled") == (state == "cancelled")
        assert daemon.get(f"/tensors/r{index}").status == (200 if state == "done" else 404)
        wait = wait * 0.5 if state == "done" else wait * 1.5 + 0.0002
        seen.add(state)
    assert "done" in seen


def test_cancelling_one_of_two_equal_jobs_that_store_leaves_the_others_result(start):
    daemon = start("--workers", 1)
    blocker = daemon.submit("/run", **endless())
    daemon.await_job(blocker, "running")
    first, second = (daemon.submit("/multiply", **outer_product(300, name="kept")) for _ in range(2))
    daemon.delete(first, {"keep": "true"}).ok()
    daemon.delete(blocker).ok()
    daemon.await_job(second, "done")
    assert daemon.get("/tensors/kept").ok().json()["entries"] == 300**2
    assert daemon.delete(second, {"keep": "true"}).ok().json()["state"] == "done"
    assert daemon.delete(second).status == 204


def test_cancelling_one_of_two_equal_jobs_leaves_the_other(daemon):
    first = daemon.submit("/run", **endless())
    daemon.await_job(first, "running")
    second = daemon.submit("/run", **endless())
    daemon.await_job(second, "running")
    daemon.delete(first).ok()
    daemon.await_metric("sinterd_waiting_clients", 1)
    assert daemon.metric("sinterd_running") == 1 and daemon.get(second).json()["state"] == "running"
    daemon.delete(second).ok()
    daemon.await_metric("sinterd_running", 0)


def test_a_job_keeps_a_tensor_that_is_deleted_while_it_waits(start):
    daemon, matrix = start("--workers", 1), random_matrix(100_000)
    stored, blocker = daemon.store(npz(matrix)), daemon.submit("/run", **endless())
    daemon.await_metric('sinterd_running{lane="heavy"}', 1)
    job = daemon.submit("/multiply", {"a": stored, "then": "reduce:plus"})
    daemon.delete(f"/tensors/{stored}").ok()
    assert daemon.get(job).json()["state"] == "queued"
    daemon.delete(blocker).ok()
    assert daemon.get(daemon.await_job(job, "done")["result"]).json()["value"] == (matrix @ matrix).sum()


def test_no_job_vanishes_in_a_crash(start):
    daemon = start("--workers", 1)
    jobs = [daemon.submit("/run", **endless(variant)) for variant in range(4)]
    daemon.delete(jobs[0]).ok()
    daemon.await_metric("sinterd_waiting_clients", 3)
    wait_until(lambda: b"cancelled" in (daemon.data / jobs[0][1:]).read_bytes())
    daemon.kill()
    daemon.start()
    after = [daemon.get(job).ok().json() for job in jobs]
    assert [job["state"] for job in after] == ["cancelled", "failed", "failed", "failed"]
    assert "stopped" in after[1]["error"]["detail"]


def test_an_interrupted_jobs_lifetime_starts_with_the_restart(start):
    daemon = start()
    interrupted, done = daemon.submit("/run", **endless()), daemon.submit("/optimize", body=FOLDABLE)
    daemon.await_job(done, "done")
    daemon.kill()
    for job in (interrupted, done):
        os.utime(daemon.data / job[1:], (0, 0))
    daemon.start()
    wait_until(lambda: daemon.get(done).status == 404)
    assert daemon.get(interrupted).ok().json()["state"] == "failed"


def test_a_damaged_result_is_not_served(daemon):
    job = daemon.submit("/multiply", body=SMALL)
    daemon.await_job(job, "done")
    file = daemon.data / job[1:]
    file.write_bytes(file.read_bytes().replace(b"1", b"2", 1))
    daemon.get(f"{job}/result").problem(500, "damaged")


def test_results_expire(start):
    daemon = start("--job-lifetime", 1)
    job = daemon.submit("/multiply", body=SMALL)
    wait_until(lambda: daemon.get(job).status == 404 and not list((daemon.data / "jobs").iterdir()))
    assert daemon.metric("sinterd_job_bytes") == 0


def test_results_stay_within_the_quota(start):
    daemon, request = start("--max-job-results", "1M"), outer_product(250)
    assert 2**19 < len(daemon.post("/multiply", **request).ok().body) < 2**20
    jobs = [daemon.submit("/multiply", **request) for _ in range(4)]
    jobs.append(daemon.submit("/multiply", **outer_product(1000)))
    ends = [daemon.await_job(job, "done", "failed") for job in jobs]
    assert sorted(end["state"] for end in ends) == ["done"] + 4 * ["failed"]
    daemon.get(f"{jobs[-1]}/result").problem(507, "--max-job-results")
    on_disk = sum(path.stat().st_size for path in (daemon.data / "jobs").iterdir())
    assert on_disk == daemon.metric("sinterd_job_bytes") <= 2**20
    for job in jobs:
        daemon.delete(job).ok()
    daemon.await_job(daemon.submit("/multiply", **request), "done")


def test_a_full_quota_takes_no_new_job(start):
    daemon = start("--max-job-results", 100)
    daemon.submit("/multiply", body=SMALL)
    daemon.post("/multiply", None, SMALL, headers=AS_JOB).problem(507, "--max-job-results")


def test_a_job_over_the_quota_is_stopped_and_an_equal_download_is_not(start):
    daemon, request = start("--max-job-results", "1M", "--memory", "16M", "--workers", 1), outer_product(1500)
    blocker = daemon.submit("/run", **endless())
    daemon.await_metric('sinterd_running{lane="heavy"}', 1)
    request["files"]["a"] += b"%" * 5_000_000  # so that it waits for the heavy lane
    job, download = daemon.submit("/multiply", **request), daemon.send("POST", "/multiply", **request)
    daemon.await_metric("sinterd_waiting_clients", 3)
    daemon.delete(blocker).ok()
    assert daemon.receive(download).ok().body.count(b"\n") == 1500**2 + 2
    assert daemon.await_job(job, "failed")["error"]["status"] == 507
