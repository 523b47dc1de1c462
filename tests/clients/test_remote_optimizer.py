"""With SINTER_URL set, sinter-opt prints the same bytes and exits the same way. Also the lit configuration."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import Daemon
from project import BUILD, ROOT
from samples import COUNTER, FOLDABLE, many_functions

LLVM_TOOLS = "/usr/lib/llvm-22/bin"
CONFIGURATION = ROOT / "clients/lit/lit.cfg.py"
GOOD_AND_BAD = FOLDABLE + "// -----\noops\n// -----\n" + FOLDABLE
DIVISION = """func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %quotient = arith.divsi %zero, %zero : i32
  return %quotient : i32
}
"""
CASES = {
    "no passes": (FOLDABLE, []),
    "empty input": ("", []),
    "looks like a form": ("passes=cse", []),
    "large": (many_functions(12_000), ["-canonicalize"]),
    "pass options": (FOLDABLE, ["--canonicalize=top-down=false max-iterations=1", "-cse"]),
    "pipeline": (FOLDABLE, ["-p", "builtin.module(func.func(canonicalize{top-down=false}))"]),
    "long pipeline": (FOLDABLE, ["--canonicalize"] * 900),
    "long pipeline and empty input": ("", ["--canonicalize"] * 900),
    "bad pipeline": (FOLDABLE, ["--pass-pipeline=builtin.module(cze)"]),
    "pipeline and passes": (FOLDABLE, ["--cse", "--pass-pipeline=builtin.module(cse)"]),
    "locations": (FOLDABLE, ["--mlir-print-debuginfo", "--mlir-print-op-generic", "--syntax=2022"]),
    "threshold": ("%0 = arith.constant dense<[1, 2]> : tensor<2xi8>", ["--mlir-elide-elementsattrs-if-larger=1"]),
    "dumps": (FOLDABLE, ["--cse", "--canonicalize", "--mlir-print-ir-after-all", "--verify-each=false"]),
    "split": (
        GOOD_AND_BAD,
        ["--split-input-file", "--output-split-marker=// +&% =", "--cse", "--mlir-print-ir-before=cse"],
    ),
    "unmet expectation": ("// expected-error @below {{never}}\n" + FOLDABLE, ["--verify-diagnostics=only-expected"]),
    "bytes that are not text": ("oops // caf\xe9 \0 \x1b\r\n", []),
    "too many diagnostics": ("oops\n// -----\n" * 10_010, ["--split-input-file"]),
    "too deep": ('"t.op"() {a = ' + "[" * 600 + "]" * 600 + "} : () -> ()", ["--allow-unregistered-dialect"]),
    "validate": (COUNTER + FOLDABLE, ["--canonicalize", "--validate"]),
    "run": (DIVISION.replace("divsi", "addi"), ["--run=main"]),
    "run the default": (DIVISION.replace("divsi", "addi"), ["--run="]),
    "run that fails": (DIVISION, ["--run", "main"]),
    "run what is absent": (DIVISION, ["--run=other"]),
    "output file": (FOLDABLE, ["-o", "out.gz"]),
    "no output file after an error": (GOOD_AND_BAD, ["--split-input-file", "-o", "out.gz"]),
    "unwritable output": (FOLDABLE, ["-o", "absent/out"]),
}


def optimize(*words, url=None, **options):
    environment = {**os.environ, "SINTER_URL": url or ""}
    done = subprocess.run([BUILD / "sinter-opt", *words], capture_output=True, env=environment, timeout=60, **options)
    written = Path("out.gz").read_bytes() if Path("out.gz").exists() else None
    Path("out.gz").unlink(missing_ok=True)
    return done.returncode, done.stdout, done.stderr, written


@pytest.mark.parametrize("name", CASES)
def test_same_as_in_process(daemon, name):
    text, flags = CASES[name]
    Path("-a b&é.mlir").write_bytes(text.encode("latin-1"))
    words = [*flags, "--", "-a b&é.mlir"]
    expected = optimize(*words)
    assert optimize(*words, url=daemon.url) == expected
    assert optimize(*words, url=daemon.url) == expected, "from the cache"


def test_standard_input_and_files_that_cannot_be_read(daemon):
    for words in (["--mlir-print-debuginfo"], ["absent.mlir"], ["."]):
        assert optimize(*words, input=FOLDABLE.encode(), url=daemon.url) == optimize(*words, input=FOLDABLE.encode())


def test_a_pinned_version(daemon, monkeypatch):
    monkeypatch.setenv("SINTER_VERSION", daemon.get("/version").json()["version"])
    assert optimize(input=b"", url=daemon.url)[0] == 0
    monkeypatch.setenv("SINTER_VERSION", "0.0.0")
    status, output, errors, _ = optimize(input=b"", url=daemon.url)
    assert (status, output) == (4, b"") and re.match(rb"sinter-opt: error: this is sinterd .* version 0\.0\.0", errors)


def test_a_pinned_version_in_process(daemon, monkeypatch):
    version = daemon.get("/version").json()["version"]
    monkeypatch.setenv("SINTER_VERSION", version)
    assert optimize(input=b"")[0] == 0
    monkeypatch.setenv("SINTER_VERSION", "0.0.0")
    status, output, errors, _ = optimize(input=b"")
    assert (status, output) == (4, b"") and version.encode() in errors and b"0.0.0" in errors


def test_an_input_that_shrinks_while_it_is_read(tmp_path):
    path = tmp_path / "large.mlir"
    path.write_text(many_functions(100_000))
    command = [BUILD / "sinter-opt", path, "--canonicalize", "--mlir-disable-threading"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while str(path) not in Path(f"/proc/{process.pid}/maps").read_text():
            assert process.poll() is None
        os.truncate(path, 0)
        assert b"the input file shrank" in process.stderr.read() and process.wait() == 1


def test_the_limits_of_the_daemon_are_no_fault_of_the_input():
    endless = COUNTER.replace("%limit: i64) -> i64 {", ") -> i64 {\n%limit = arith.constant -1 : i64")
    wordy = 'func.func @main() {\ngraphblas.print {strings = ["%s"]}\nreturn\n}' % ("x" * 2000)
    with Daemon("--timeout", 0.2, "--max-output", "1K") as limited:
        for program, flag in ((endless, b"--timeout"), (wordy, b"--max-output")):
            status, _, errors, _ = optimize("--run=main", input=program.encode(), url=limited.url)
            assert status == 5 and flag in errors, errors


def test_a_run_in_process_loads_no_http_library():
    libraries = subprocess.check_output(["readelf", "--dynamic", BUILD / "sinter-opt"], text=True)
    assert "libc.so" in libraries and "curl" not in libraries


def lit(*words, url=""):
    environment = {**os.environ, "SINTER_URL": url, "PATH": f"{BUILD}:{LLVM_TOOLS}:{os.environ['PATH']}"}
    return subprocess.run([f"{LLVM_TOOLS}/lit", "-v", "-j2", *words], env=environment, capture_output=True, text=True)


def optimizations(daemon):
    return sum(line.get("path") == "/optimize" for line in daemon.log())


def test_our_filecheck_tests_through_the_daemon(daemon, monkeypatch):
    monkeypatch.setenv("SINTER_ENGINE", "sinter")
    shutil.copytree(ROOT / "tests/core/passes/lit", "suite")
    shutil.copy(CONFIGURATION, "suite")
    before, count = optimizations(daemon), len(list(Path("suite").rglob("*.mlir")))
    done = lit("suite", url=daemon.url)
    assert done.returncode == 0 and done.stdout.count("\nPASS: ") == count, done.stdout + done.stderr
    assert optimizations(daemon) - before >= count


OWN_CONFIGURATION = f"""import lit.formats
config.name, config.test_format, config.suffixes = "theirs", lit.formats.ShTest(), [".mlir"]
config.substitutions.append(("mlir-opt", "false"))
lit_config.load_config(config, "{CONFIGURATION}")
"""


@pytest.mark.parametrize("configuration", [CONFIGURATION.read_text(), OWN_CONFIGURATION], ids=["alone", "loaded"])
def test_lit_puts_it_in_place_of_mlir_opt(configuration):
    Path("lit.cfg.py").write_text(configuration)
    run = "// RUN: mlir-opt %s -canonicalize | mlir-opt --terse | FileCheck %s\n"
    Path("right.mlir").write_text(run + "// CHECK-NOT: arith.addi\n" + FOLDABLE)
    Path("wrong.mlir").write_text(run + "// CHECK: arith.addi\n" + FOLDABLE)
    results = re.findall(r"^(PASS|FAIL): \w+ :: (\w+)", lit(".").stdout, re.MULTILINE)
    assert sorted(results) == [("FAIL", "wrong"), ("PASS", "right")]
