"""What clients/lit/lit.cfg.py does beyond naming the program."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from project import BUILD, ROOT
from scripted import STRANGER, scripted

LLVM_TOOLS = "/usr/lib/llvm-22/bin"


def passing(tests, **variables):
    shutil.copy(ROOT / "clients/lit/lit.cfg.py", ".")
    for name, text in tests.items():
        Path(f"{name}.mlir").write_text(text)
    environment = {**os.environ, **variables, "PATH": f"{BUILD}:{LLVM_TOOLS}:{os.environ['PATH']}"}
    report = subprocess.run([f"{LLVM_TOOLS}/lit", "-v", "-j1", "."], env=environment, capture_output=True, text=True)
    results = dict(re.findall(r"^(?=(?:PASS|FAIL): \w+ :: (\w+))(\w+)", report.stdout, re.MULTILINE))
    assert results.keys() == tests.keys(), report.stdout + report.stderr
    return {name for name, result in results.items() if result == "PASS"}


def test_only_bad_input_is_an_expected_failure(daemon):
    tests = {"bad": "// RUN: not mlir-opt %s\noops\n", "good": "// RUN: not mlir-opt %s\n"}
    assert passing(tests) == passing(tests, SINTER_URL=daemon.url) == {"bad"}
    with scripted(*[(502, STRANGER, b"")] * 2) as (url, _):
        assert passing(tests, SINTER_URL=url) == set()


def test_exceptions_to_a_proxy_pass_with_it():
    assert passing({"sees": "// RUN: sh -c 'test $NO_PROXY = sinter.example'\n"}, NO_PROXY="sinter.example")
