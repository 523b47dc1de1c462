"""Names and jobs are their owner's alone."""

import concurrent.futures

import pytest
from harness import AS_JOB
from samples import mtx, random_matrix
from stored import TOKEN_FILE, TokenView, diagonal, listed, sum_of_square


@pytest.fixture
def tokens(start, tmp_path):
    """The daemon as each token sees it."""
    (tmp_path / "tokens").write_text(TOKEN_FILE)
    daemon = start("--token-file", tmp_path / "tokens")
    return {token: TokenView(daemon, token) for token in ("ann", "ann-2", "bob", "bare", "root")}


def test_names_are_their_owners_alone_and_ids_are_anybodys(tokens):
    ann, bob = tokens["ann"], tokens["bob"]
    stored = ann.store(diagonal(2), name="secret", filename="secret.mtx")
    assert sum_of_square(tokens["ann-2"], "secret") == 4
    for other in (bob, tokens["bare"]):
        assert other.get("/tensors").json()["total"] == {"tensors": 0, "bytes": 0}
        assert listed(other) == listed(other, search="secret") == []
        for path in ("", "/entries", "/labels", "/spy.svg"):
            other.get(f"/tensors/secret{path}").problem(404)
            assert b"secret" not in other.get(f"/tensors/{stored}{path}").ok().body
        other.post("/multiply", {"a": "secret", "then": "reduce:plus"}).problem(404)
        assert sum_of_square(other, stored) == 4
        assert "secret" not in other.delete(f"/tensors/{stored}", {"all": "true"}).problem(404)["detail"]
        assert "secret" not in other.patch(f"/tensors/{stored}", {"name": "mine"}).problem(404)["detail"]
        other.get("/tensors", {"owner": "team-a"}).problem(403, "admin")
        other.get("/tensors/secret", {"owner": "team-a"}).problem(403, "admin")
    bob.store(diagonal(3), name="secret")
    assert (sum_of_square(ann, "secret"), sum_of_square(bob, "secret")) == (4, 9)
    assert b"secret" not in bob.post("/tensors", None, diagonal(2)).ok().body
    bob.delete(f"/tensors/{stored}").ok()
    assert ann.get("/tensors/secret", {"format": "mtx"}).status == 200


def test_equal_requests_at_once_store_for_each_owner(tokens):
    stored = tokens["root"].store(mtx(random_matrix(20_000)))
    asked = {"a": stored, "name": "square"}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        replies = pool.map(lambda token: tokens[token].post("/multiply", asked).ok().json(), ["ann", "bob"])
        assert [reply["owner"] for reply in replies] == ["team-a", "bob"]
    assert listed(tokens["ann"]) == listed(tokens["bob"]) == ["square"]


def test_results_that_store_nothing_are_shared(tokens):
    tokens["ann"].post("/multiply", None, diagonal(5)).ok()
    assert tokens["bob"].post("/multiply", None, diagonal(5)).was_cached


def test_jobs_are_their_owners_alone_even_after_a_restart(start, tmp_path):
    (tmp_path / "tokens").write_text(TOKEN_FILE)
    daemon = start("--token-file", tmp_path / "tokens")
    ann, bob, root = (TokenView(daemon, token) for token in ("ann", "bob", "root"))
    job = ann.submit("/multiply", {"name": "secret"}, body=diagonal(2))
    assert ann.await_job(job, "done")["route"] == "/multiply"
    for _ in range(2):
        for reply in (bob.get(job), bob.get(f"{job}/result"), bob.delete(job)):
            reply.problem(404)
        assert bob.get("/jobs").ok().json() == {"jobs": []}
        assert ann.get("/jobs").json() == root.get("/jobs").json() == {"jobs": [ann.get(job).json()]}
        assert ann.get(f"{job}/result").ok().json()["name"] == "secret"
        daemon.restart()
    assert root.patch("/tensors", {"owner": "team-a", "to": "bob"}).ok().json() == {"tensors": 1, "jobs": 1}
    daemon.restart()
    ann.get(job).problem(404)
    assert bob.get(f"{job}/result").ok().json()["name"] == "secret" and listed(ann) == []


def test_jobs_are_listed_newest_first(start):
    daemon = start()
    jobs = [
        daemon.post("/multiply", None, body, headers=AS_JOB).json()["id"] for body in [*map(diagonal, range(4)), "?\n?"]
    ]
    for job in jobs:
        daemon.await_job(f"/jobs/{job}", "done", "failed")
    pages, page = [], {"next": ""}
    while "next" in page:
        page = daemon.get("/jobs", {"limit": 2, "after": page["next"]}).ok().json()
        pages.append([job["id"] for job in page["jobs"]])
    assert pages == [jobs[:2:-1], jobs[2:0:-1], jobs[:1]]
    assert [job["id"] for job in daemon.get("/jobs", {"state": "failed"}).json()["jobs"]] == jobs[4:]
    daemon.get("/jobs", {"after": "yesterday"}).problem(400, "after")


def test_an_admin_sees_all_and_hands_over(tokens):
    bare, bob, root = tokens["bare"], tokens["bob"], tokens["root"]
    before = bare.post("/tensors", {"name": "web"}, diagonal(2)).json()
    bare.store(diagonal(3), name="both")
    bob.store(diagonal(3), name="both")
    bob.store(diagonal(4), name="web")
    old = bare.get("/tensors").json()["owner"]
    assert listed(root, limit=1) == ["both", "both", "web", "web"] and listed(root, owner=old) == ["both", "web"]
    assert root.get("/tensors/web", {"owner": old}).json() == before
    bare.patch("/tensors", {"owner": old, "to": "bob"}).problem(403, "admin")
    bare.patch("/tensors/web", {"to": "bob"}).problem(403, "admin")
    root.patch("/tensors", {"to": "bob"}).problem(400, "owner")
    root.patch("/tensors", {"owner": old, "to": "../bob"}).problem(400, "to")
    root.patch("/tensors", {"owner": old, "to": "bob"}).problem(409, "web", "nothing was handed over")
    assert listed(bare) == ["both", "web"]
    root.patch("/tensors/web", {"owner": "bob", "to": "team-a"}).ok()
    assert root.patch("/tensors", {"owner": old, "to": "bob"}).ok().json()["tensors"] == 2
    assert listed(bare) == [] and bob.get("/tensors/web").json() == before | {"owner": "bob"}
    assert sum_of_square(tokens["ann"], "web") == 16


def test_what_was_stored_without_tokens_is_shared(start, tmp_path):
    daemon = start()
    stored = daemon.store(diagonal(2))
    (name,) = listed(daemon)
    (tmp_path / "tokens").write_text(TOKEN_FILE)
    daemon.flags += ["--token-file", tmp_path / "tokens"]
    daemon.restart()
    ann, bob = TokenView(daemon, "ann"), TokenView(daemon, "bob")
    ann.store(diagonal(2))
    assert listed(ann) == [name]
    ann.delete(f"/tensors/{stored}").ok()
    ann.patch(f"/tensors/{name}", {"name": "mine"}).ok()
    assert listed(ann) == ["mine", name] and listed(bob) == [name] and sum_of_square(bob, name) == 4
    bob.delete(f"/tensors/{stored}").ok()
    assert listed(ann) == ["mine"] and sum_of_square(ann, "mine") == 4


@pytest.mark.parametrize(
    "lines", ["hush a b", "hush a admin more", "hush a/b", "hush _shared", "hush # mine", "hush a\nhush b"]
)
def test_a_doubtful_token_file_is_refused(start, tmp_path, lines):
    (tmp_path / "tokens").write_text(lines)
    with pytest.raises(AssertionError, match=r"line \d of") as refusal:
        start("--token-file", tmp_path / "tokens")
    assert "hush" not in str(refusal.value).splitlines()[0].replace(str(tmp_path), "")
