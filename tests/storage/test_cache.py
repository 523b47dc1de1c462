"""The result cache."""

import contextlib
import os
import sqlite3

import pytest
from harness import NO_STORE, wait_until
from samples import FOLDABLE, mtx, npz, outer_product, random_matrix

SMALL, LARGE = mtx(random_matrix(30)), mtx(random_matrix(4000))  # a row of the database, and a file


def multiply(daemon, content=SMALL, name="A.mtx", headers=None, **query):
    return daemon.post("/multiply", query, files={"a": (name, content)}, headers=headers).ok()


def cached_files(daemon):
    return [path for path in (daemon.data / "cache").iterdir() if not path.name.startswith("index")]


def test_content_is_the_key(daemon):
    first = multiply(daemon)
    assert first.headers["Cache-Status"] == "sinterd; fwd=miss"
    for equal in (multiply(daemon, name="copy"), multiply(daemon, semiring="plus_times", transpose_a="false")):
        assert equal.was_cached and (equal.body, equal.headers["ETag"]) == (first.body, first.headers["ETag"])
    changed = [multiply(daemon, SMALL.replace(b"1.0", b"2.0", 1)), multiply(daemon, transpose_a="true")]
    changed += [multiply(daemon, format="npz"), multiply(daemon, headers={"Accept": "application/json"})]
    changed += [multiply(daemon, **{"a.type": "f32"})]
    assert not any(reply.was_cached or reply.headers["ETag"] == first.headers["ETag"] for reply in changed)


@pytest.mark.parametrize(
    "content", [npz(random_matrix(9)), b"\xef\xbb\xbf" + SMALL, SMALL[1:]], ids=["npz", "bom", "one percent sign"]
)
def test_no_name_counts_where_the_content_tells_the_format(daemon, content):
    first = multiply(daemon, content, "download")
    assert multiply(daemon, content, "A.tns").was_cached
    assert multiply(daemon, content, "A.tns", NO_STORE).body == first.body


def test_a_name_counts_where_it_tells_the_format(daemon):
    bare = "2 2 2\n1 2 3\n2 1 4\n"
    assert multiply(daemon, bare, "A.mtx").body.startswith(b"%%MatrixMarket")
    assert not multiply(daemon, bare, "A.tns").body.startswith(b"%%MatrixMarket")


def test_optimize_is_cached_whatever_the_envelope(daemon):
    assert not daemon.post("/optimize", None, FOLDABLE).was_cached
    assert daemon.post("/optimize", {"terse": "false"}, files={"ir": ("other.mlir", FOLDABLE)}).was_cached
    assert not daemon.post("/optimize", {"passes": "cse"}, FOLDABLE).was_cached
    assert not daemon.post("/optimize", json_body={"ir": FOLDABLE}).was_cached


def test_cache_control(start):
    daemon, no_cache = start(), {"Cache-Control": "no-cache"}
    asked = [NO_STORE, NO_STORE, no_cache, None, no_cache, NO_STORE]
    assert [multiply(daemon, headers=headers).was_cached for headers in asked] == [False] * 3 + [True] + [False] * 2


def test_size_zero_turns_it_off(start):
    daemon = start("--cache-size", 0)
    assert not any(multiply(daemon).was_cached for _ in range(2))


@pytest.mark.parametrize("content", [SMALL, LARGE], ids=["row", "file"])
def test_it_survives_a_kill(start, content):
    daemon = start()
    first = multiply(daemon, content)
    daemon.await_metric("sinterd_cache_entries", 1)
    daemon.kill()
    daemon.start()
    again = multiply(daemon, content)
    assert again.was_cached and again.body == first.body


def test_every_byte_of_a_long_upload_is_in_the_key_after_a_restart_too(start):
    daemon, content = start(), SMALL + b" " * (3 << 20)
    places = [(1 << 20) - 1, 1 << 20, 2_000_001, len(content) - 1]
    variants = [
        content,
        content[: 1 << 20],
        content + b" ",
        *(content[:at] + b"\n" + content[at + 1 :] for at in places),
    ]
    assert not any(multiply(daemon, variant).was_cached for variant in variants)
    daemon.restart()
    assert all(multiply(daemon, variant).was_cached for variant in variants)
    assert multiply(start(), content).headers["ETag"] != multiply(daemon, content).headers["ETag"]


@pytest.mark.parametrize("secret", [b"", bytes(32)], ids=["empty", "zeros"])
def test_a_damaged_secret_confuses_no_uploads(start, secret):
    daemon, content = start(), SMALL + b" " * (2 << 20)
    daemon.stop()
    (daemon.data / "cache" / "index.secret").write_bytes(secret)
    daemon.start()
    assert [multiply(daemon, content + end).was_cached for end in (b" ", b"\n", b" ")] == [False, False, True]


def test_long_entries_that_are_asked_for_together_all_hit(start):
    daemon, requests = start(), [outer_product(700 + index, format="npz") for index in range(6)]
    expected = [daemon.post("/multiply", **request).ok().body for request in requests]
    daemon.restart()
    connections = [daemon.send("POST", "/multiply", **request) for request in requests]
    replies = [daemon.receive(connection) for connection in connections]
    assert all(reply.was_cached for reply in replies) and [reply.body for reply in replies] == expected


def test_the_least_recently_used_is_evicted(start):
    daemon, contents = start("--cache-size", "2M"), [mtx(random_matrix(4000, seed=seed)) for seed in range(3)]
    for count, content in enumerate(contents[:2], 1):
        assert 2**21 / 3 < len(multiply(daemon, content).body) < 2**21 / 2
        daemon.await_metric("sinterd_cache_entries", count)
    daemon.restart()
    assert multiply(daemon, contents[0]).was_cached
    multiply(daemon, contents[2])
    daemon.restart()
    assert sum(path.stat().st_size for path in cached_files(daemon)) <= 2**21
    assert [multiply(daemon, contents[index]).was_cached for index in (0, 2, 1)] == [True, True, False]


def flip_a_bit(daemon):
    (file,) = cached_files(daemon)
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def run_sql(sql):
    def run(daemon):
        with contextlib.closing(sqlite3.connect(daemon.data / "cache" / "index.sqlite")) as database, database:
            database.execute(sql)

    return run


def scribble_on_database(start):
    def scribble(daemon):
        file = daemon.data / "cache" / "index.sqlite"
        content = file.read_bytes()
        file.write_bytes(content[:start] + b"\xa5" * (len(content) - start))

    return scribble


DAMAGE = {
    "flipped bit": (LARGE, flip_a_bit),
    "short file": (LARGE, lambda daemon: cached_files(daemon)[0].write_bytes(b"%%")),
    "missing file": (LARGE, lambda daemon: cached_files(daemon)[0].unlink()),
    "changed row": (SMALL, run_sql("UPDATE records SET record = CAST('x' || substr(record, 2) AS BLOB)")),
    "other schema": (SMALL, run_sql("PRAGMA user_version = 99")),
    "missing table": (SMALL, run_sql("DROP TABLE records")),
    "no database": (LARGE, scribble_on_database(0)),
    "broken pages": (LARGE, scribble_on_database(4096)),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_a_miss_and_heals(start, kind):
    (content, damage), daemon = DAMAGE[kind], start()
    stored, first = daemon.store(SMALL), multiply(daemon, content)
    daemon.stop()
    damage(daemon)
    daemon.start()
    again = multiply(daemon, content)
    assert not again.was_cached and again.body == first.body
    daemon.restart()
    assert multiply(daemon, content).was_cached
    daemon.get(f"/tensors/{stored}", {"format": "mtx"}).ok()


def test_only_the_daemons_own_files_are_removed(start):
    daemon = start("--job-lifetime", 1)
    multiply(daemon, LARGE)
    job = daemon.submit("/optimize", body=FOLDABLE)
    daemon.stop()
    (entry,), folders = cached_files(daemon), [daemon.data / name for name in ("cache", "jobs", "spool", "tensors")]
    names = ["features.parquet", "temporary-report", "temporary-notes.txt", "index.sqlite.old", "a" * 32, "b" * 64]
    theirs = [folder / name for folder in [daemon.data, *folders] for name in names]
    leftovers = [folder / "temporary-sinterd-aB3xyz" for folder in folders]
    for file in theirs + leftovers:
        file.write_text("not a record\n" * 20)
    scribble_on_database(0)(daemon)
    os.utime(daemon.data / job[1:], (0, 0))
    for file in theirs:
        os.utime(file, (0, 0))
    daemon.start()
    wait_until(lambda: daemon.get(job).status == 404)
    daemon.restart()
    assert all(file.exists() for file in theirs) and not any(file.exists() for file in [entry, *leftovers])


@pytest.mark.parametrize("version", [0, 1, 7])
def test_another_programs_database_is_left_alone(start, version):
    daemon = start()
    daemon.stop()
    (file := daemon.data / "cache" / "index.sqlite").unlink()
    run_sql("CREATE TABLE entries (note)")(daemon)
    run_sql(f"PRAGMA user_version = {version}")(daemon)
    content = file.read_bytes()
    daemon.start()
    assert [multiply(daemon).was_cached for _ in range(2)] == [False, True]
    daemon.await_metric('sinterd_cache_faults_total{kind="failed_write"}', 1)
    assert file.read_bytes() == content
