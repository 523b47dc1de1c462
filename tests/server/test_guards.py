"""Guarded, sinter-mlir prints what the built-in optimizer prints wherever upstream would change a result."""

import itertools
import subprocess
from pathlib import Path

import pytest
from project import BUILD, ROOT

LIT = ROOT / "tests/core/passes/lit"
PARTS = Path(__file__).with_name("guarded.mlir").read_text().split("// -----\n")
CASES = {part.split("func.func @")[1].split("(")[0]: (part, "--canonicalize") for part in PARTS} | {
    name: ((LIT / name).read_text(), flag)
    for name, flag in {
        "arithmetic/guarded-rewrites.mlir": "--canonicalize",
        "control/guarded-patterns.mlir": "--canonicalize",
        "arithmetic/hoisting.mlir": "--loop-invariant-code-motion",
        "control/inlined-stack.mlir": "--inline",
    }.items()
}


def offsets_of_offsets():
    forms = ["addi {x}, {c}", "subi {x}, {c}", "subi {c}, {x}"]
    constants = [-128, -100, 1, 100]
    for number, (inner, outer, first, second) in enumerate(itertools.product(forms, forms, constants, constants)):
        yield f"""func.func @f{number}(%x: i8) -> i8 {{
          %c = arith.constant {first} : i8
          %d = arith.constant {second} : i8
          %0 = arith.{inner.format(x="%x", c="%c")} overflow<nsw, nuw> : i8
          %1 = arith.{outer.format(x="%0", c="%d")} overflow<nsw, nuw> : i8
          return %1 : i8
        }}"""


CASES["offsets"] = ("\n".join(offsets_of_offsets()), "--canonicalize")


def output(program, text, *flags):
    done = subprocess.run([BUILD / program, *flags], input=text, capture_output=True, text=True, timeout=60)
    return done.stdout if done.returncode == 0 else done.stderr


@pytest.mark.parametrize("name", CASES)
def test_the_engines_agree_where_upstream_differs(name):
    text, flag = CASES[name]
    right = output("sinter-opt", text, flag, "--engine=sinter")
    assert right.startswith(("module", "#"))
    assert output("sinter-mlir", text, flag, "--sinter-guard-rewrites") == right
    assert output("sinter-mlir", text, flag) != right


def test_only_auto_is_guarded_and_one_process_serves_both(daemon):
    text = CASES["unsigned_casts"][0] + "func.func private @other(!llvm.ptr)\nllvm.func @g()"
    for engine, casts in [("auto", 2), ("mlir-opt", 0), ("auto", 2)]:
        reply = daemon.post("/optimize", {"engine": engine}, text, headers={"Cache-Control": "no-store"}).ok()
        assert reply.headers["Sinter-Engine"].startswith("mlir-opt") and reply.text.count("index_castui") == casts
        assert output("sinter-opt", text, "--canonicalize", "--cse", f"--engine={engine}") == reply.text
    assert daemon.metric("sinterd_toolchain_idle_processes") == 1
