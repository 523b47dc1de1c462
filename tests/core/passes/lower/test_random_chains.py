"""Lowered functions give the runtime's bits, on every input that --validate tries."""

import os
import re
import subprocess

import pytest
from core.execute.programs import FUSING, sinter_opt
from core.passes.lower.random_chains import Function, module

COUNT = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "24"))


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    "passes", [["--graphblas-lower=threads=1"], [*FUSING, "--graphblas-lower=threads=2 block-work=3"]]
)
def test_lowering_changes_no_result(passes, exact):
    first = COUNT * (2 * len(passes) + exact)
    text = module([Function(seed, f"f{seed}").text for seed in range(first, first + COUNT)], exact)
    done = sinter_opt(text, *passes, "--validate")
    assert done.returncode == 0, "\n".join(re.findall("error: .*", done.stderr))
    assert done.stderr.count("was not validated") <= COUNT // 8, done.stderr
    dialects = set(re.findall(r"(?:= |^ *)(\w+)\.\w+", done.stdout, re.MULTILINE))
    assert "scf.parallel" in done.stdout
    assert dialects <= {"func", "scf", "cf", "memref", "arith", "math", "complex"}
    subprocess.run(["mlir-opt-22"], input=done.stdout, text=True, stdout=subprocess.DEVNULL, check=True)
