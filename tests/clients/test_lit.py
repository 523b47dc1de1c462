"""What clients/lit/lit.cfg.py does beyond naming the program."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

from project import BUILD, ROOT
from scripted import STRANGER, scripted

LLVM_TOOLS = "/usr/lib/llvm-22/bin"


def passing(tests, configuration=None, arguments=(), **variables):
    Path("lit.cfg.py").write_text(configuration or (ROOT / "clients/lit/lit.cfg.py").read_text())
    for name, text in tests.items():
        Path(f"{name}.mlir").write_text(text)
    environment = {**os.environ, **variables, "PATH": f"{BUILD}:{LLVM_TOOLS}:{os.environ['PATH']}"}
    report = subprocess.run(
        [f"{LLVM_TOOLS}/lit", "-v", "-j1", ".", *arguments], env=environment, capture_output=True, text=True
    )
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


SUITE_CONFIGURATION = f"""
import lit.formats
config.name, config.test_format, config.suffixes = "team", lit.formats.ShTest(), {{".mlir"}}
config.substitutions += [(r"(?<![\\w/-])team-opt", "false"), ("%opt", "false")]
lit_config.load_config(config, "{ROOT}/clients/lit/lit.cfg.py")
"""
AFFINE = "func.func @f(%i: index) -> index { %j = affine.apply affine_map<(d) -> (d + 1)>(%i) return %j : index }\n"
LOWERS = "%s --lower-affine --cse | FileCheck %s\n// CHECK: arith.addi\n" + AFFINE


def test_a_teams_whole_suite_runs_as_the_manual_shows(start):
    """The suite's own copy of the tool always fails, so only the daemon's can pass."""
    serve, command = re.findall(r"^```sh\n(.*?)\n```", (ROOT / "docs/guides/ci.md").read_text(), re.M | re.S)
    daemon = start(*serve.replace("/opt/team/bin/team-opt", shutil.which("mlir-opt-22")).split()[1:])
    arguments = command.split()[command.split().index("--param") :]
    tests = {
        "own": f"// RUN: team-opt {LOWERS}",
        "upstream": f"// RUN: mlir-opt-22 {LOWERS}",
        "bytecode": f"// RUN: team-opt %s --emit-bytecode | mlir-opt {LOWERS.removeprefix('%s')}",
        "diagnostics": "// RUN: team-opt %s -verify-diagnostics\n// expected-error @+1 {{unknown}}\naffine.oops\n",
        "refusal": "// RUN: not team-opt %s 2>&1 | FileCheck %s\n// CHECK: refusal.mlir:3:1: error\naffine.oops\n",
        "macro": f"// RUN: %opt {LOWERS}",
        "wrong": f"// RUN: team-opt {LOWERS.replace('addi', 'muli')}",
    }
    run = functools.partial(passing, tests, SUITE_CONFIGURATION)
    assert run(arguments, SINTER_URL=daemon.url) == tests.keys() - {"macro", "wrong"}
    assert "macro" in run(["--param", "sinter_tools=team-opt,%opt=team-opt"], SINTER_URL=daemon.url)
    assert "own" not in run(arguments)
