"""The data directory through upgrades, backups and the loss of its catalogue."""

import contextlib
import json
import re
import shutil
import sqlite3
import subprocess

import pytest
from harness import Daemon
from project import ROOT
from stored import TOKEN_FILE, TokenView, diagonal, listed, sum_of_square


@pytest.fixture
def owned(start, tmp_path):
    (tmp_path / "tokens").write_text(TOKEN_FILE)
    return start("--token-file", tmp_path / "tokens")


@pytest.mark.parametrize(
    "fixture", sorted((ROOT / "tests/data").glob("*/replies.json")), ids=lambda path: path.parent.name
)
def test_an_earlier_data_directory_opens_whole(fixture, tmp_path):
    """replies.json has what the version that wrote it answered. A later one may add members to a description."""
    (tmp_path / "tokens").write_text(TOKEN_FILE)
    daemon = Daemon("--token-file", tmp_path / "tokens")
    shutil.copytree(fixture.parent, daemon.data, copy_function=shutil.copy)  # dated today, so that no job expires
    expected = json.loads(fixture.read_text())
    with daemon:
        for _ in range(2):
            for asked in expected:
                for token in asked["tokens"]:
                    reply = TokenView(daemon, token).get(asked["path"], asked["query"])
                    assert reply.status == asked["status"], asked
                    assert (
                        reply.text == asked["text"]
                        if "text" in asked
                        else asked["json"].items() <= reply.json().items()
                    )
            root = TokenView(daemon, "root")
            assert {row["id"] for row in root.get("/tensors").json()["tensors"]} == {
                file.stem for file in fixture.parent.glob("tensors/*.tensor")
            }
            assert len(root.get("/jobs").json()["jobs"]) == len(list(fixture.parent.glob("jobs/*")))
            daemon.restart()


def test_every_token_lists_what_the_first_release_stored(tmp_path):
    (tmp_path / "tokens").write_text(TOKEN_FILE)
    daemon = Daemon("--token-file", tmp_path / "tokens")
    shutil.copytree(ROOT / "tests/data/release-0.1.0", daemon.data)
    names = sorted(f"tensor-{file.stem[:12]}" for file in daemon.data.glob("tensors/*.tensor"))
    with daemon:
        assert names and listed(TokenView(daemon, "bare")) == listed(TokenView(daemon, "bob")) == names


@pytest.mark.parametrize("fate", ["deleted", "overwritten", "torn"])
def test_a_lost_catalogue_loses_no_tensor_and_gives_none_away(owned, fate):
    ann, bob = TokenView(owned, "ann"), TokenView(owned, "bob")
    ours, hers = bob.store(diagonal(2), name="ours"), ann.store(diagonal(3), name="hers")
    ann.store(diagonal(2), name="ours")
    owned.stop()
    file = owned.data / "catalogue/names.sqlite"
    if fate == "deleted":
        shutil.rmtree(file.parent)
    else:
        content = file.read_bytes()
        kept = 0 if fate == "overwritten" else 8192
        file.write_bytes(content[:kept] + b"?" * (len(content) - kept))
    owned.start()
    assert listed(bob) == [f"tensor-{ours[:12]}"] and listed(TokenView(owned, "bare")) == []
    assert listed(ann) == sorted(f"tensor-{stored[:12]}" for stored in (ours, hers))
    assert sum_of_square(ann, f"tensor-{hers[:12]}") == 9
    assert file.with_suffix(".sqlite.damaged").exists() == (fate != "deleted")


def test_a_newer_catalogue_is_left_alone(start):
    daemon = start()
    daemon.store(diagonal(2), name="web")
    daemon.stop()

    def set_version(version):
        with contextlib.closing(sqlite3.connect(daemon.data / "catalogue/names.sqlite")) as database:
            database.execute(f"PRAGMA user_version = {version}")

    set_version(99)
    with pytest.raises(AssertionError, match="newer sinterd"):
        daemon.start()
    daemon.process.wait()
    set_version(1)
    daemon.start()
    assert listed(daemon) == ["web"]


def test_a_name_outlives_its_missing_file_until_it_is_stored_again(start):
    daemon = start()
    stored = daemon.store(diagonal(2), name="web")
    (daemon.data / f"tensors/{stored}.tensor").unlink()
    daemon.restart()
    assert [(row["name"], row["damaged"]) for row in daemon.get("/tensors").json()["tensors"]] == [("web", True)]
    daemon.store(diagonal(2), name="web")
    assert sum_of_square(daemon, "web") == 4


def test_the_manuals_backup_restores_names_owners_and_later_tensors(owned, tmp_path):
    manual = (ROOT / "docs/reference/storage.md").read_text()
    names, tensors, *restore = re.findall(r"(?m)^    (.*\$data.*)$", manual)

    def run(*commands):
        subprocess.run(["sh", "-ec", "\n".join([f"data={owned.data}", *commands])], cwd=tmp_path, check=True)

    ann, bob = TokenView(owned, "ann"), TokenView(owned, "bob")
    before = ann.post("/tensors", {"name": "web", "filename": "web.mtx"}, diagonal(2)).ok().json()
    run(names)
    later = bob.store(diagonal(3), name="later")
    run(tensors)
    owned.kill()
    shutil.rmtree(owned.data)
    run(*restore)
    owned.start()
    assert ann.get("/tensors").json()["tensors"] == [before] and sum_of_square(ann, "web") == 4
    assert listed(bob) == [f"tensor-{later[:12]}"]
