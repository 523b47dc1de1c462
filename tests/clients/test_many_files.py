"""`sinter optimize --output-dir`."""

import json
import resource
import subprocess
from pathlib import Path

import pytest
from project import BUILD
from scripted import STRANGER, scripted


@pytest.fixture(autouse=True)
def address(clean_surroundings, daemon, monkeypatch):
    monkeypatch.setenv("SINTER_URL", daemon.url)


def optimize(*words, status=0, **options):
    command = [BUILD / "sinter", "optimize", *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
    assert done.returncode == status, done.stderr
    return done


def write(path, number):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    body = f"%a = arith.constant {number} : i32\n%b = arith.addi %a, %a : i32\nreturn %b : i32"
    Path(path).write_text(f"func.func @f() -> i32 {{\n{body}\n}}\n")
    return path


def outputs():
    return {str(path.relative_to("out")) for path in Path("out").rglob("*") if path.is_file()}


def test_each_file_gets_its_own_output_and_the_second_run_is_cached():
    files = [write(f"src/part{number % 3}/{number // 3}.mlir", number) for number in range(120)]
    few_descriptors = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
    done = optimize("--output-dir", "out/new", *files, **few_descriptors)
    assert (done.stdout, done.stderr) == ("120 done, 0 failed, 0 cached\n", "")
    for number, file in enumerate(files):
        assert f"arith.constant {2 * number} : i32" in Path(file.replace("src", "out/new")).read_text()
    counts = json.loads(optimize(*files, "--output-dir=out", "--json", "--connections=2").stdout)
    assert counts == {"done": 120, "failed": 0, "cached": 120, "not_sent": 0}


def test_outputs_stay_in_the_folder_however_inputs_are_named():
    files = [write("a/x.mlir", 1), write("ab/x.mlir", 2)]
    optimize("--output-dir", "out", Path(files[0]).resolve(), f"a/../{files[1]}")
    assert outputs() == set(files)
    optimize("--output-dir", "out", files[0])
    assert outputs() == {*files, "x.mlir"}


def test_a_failure_stops_no_other_file():
    Path("bad.mlir").write_text("oops")
    Path("team.mlir").write_text("team.op")
    files = ["bad.mlir", "absent.mlir", "absent/a.mlir", write("good.mlir", 1000)]
    done = optimize("--output-dir", "out", *files, status=1)
    assert done.stdout == "1 done, 3 failed, 0 cached\n" and outputs() == {"good.mlir"}
    assert "bad.mlir:1:1: error" in done.stderr and all(f"'{file}' failed" in done.stderr for file in files[:3])
    assert "--toolchain" in optimize("--output-dir", "out", "team.mlir", *files, status=7).stderr


def test_a_daemon_that_is_down_ends_the_run():
    files = [write(f"{number}.mlir", number) for number in range(5)]
    with scripted((502, STRANGER, b"")) as (url, _):
        done = optimize("--output-dir", "out", "--connections", "1", "--url", url, *files, status=3)
    assert done.stdout == "0 done, 1 failed, 0 cached, 4 not sent\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.mlir b/a.mlir", "several need --output-dir"),
        ("--output-dir out", "needs files"),
        ("--output-dir out -", "standard input"),
        ("--output-dir out a.mlir -o c.mlir", "does not go with"),
        ("--output-dir out a.mlir --connections 0", "from 1 to 64"),
        ("--output-dir . a.mlir", "would replace the input"),
        ("--output-dir b a.mlir b/a.mlir", "would replace the input"),
    ],
)
def test_mistakes_change_no_file(words, message):
    before = {path: Path(path).read_text() for path in (write("a.mlir", 1), write("b/a.mlir", 2))}
    assert message in optimize(*words.split(), status=2).stderr
    assert {str(path): path.read_text() for path in Path().rglob("*.mlir")} == before
