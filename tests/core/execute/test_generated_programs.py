"""Seeded programs print and read back the same, run as Python says they should, and no pass changes a result."""

import os
import random
import subprocess

import pytest
from core.execute.generator import Program
from project import BUILD

MARKER = "// -----\n"
COUNT = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "150"))
PIPELINES = [
    "--canonicalize",
    "--canonicalize=top-down=false",
    "--cse",
    "--loop-invariant-code-motion",
    "--inline",
    "--symbol-dce",
    "--simplify-remainders",
    "--graphblas-structuralize --graphblas-dwim --graphblas-optimize --graphblas-fuse",
    "--inline --symbol-dce --loop-invariant-code-motion --cse --simplify-remainders --canonicalize",
]


@pytest.fixture(scope="module")
def programs():
    return [Program(random.Random(seed)) for seed in range(COUNT)]


@pytest.fixture(scope="module")
def source(programs):
    return MARKER.join(program.text for program in programs)


def optimize(text, flags=""):
    command = [BUILD / "sinter-opt", "--split-input-file", *flags.split()]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr[:3000]) == (0, "")
    return done.stdout


@pytest.mark.parametrize("flags", ["", "--mlir-print-op-generic", "--mlir-print-debuginfo", "--syntax=2022"])
def test_printing_reads_back_the_same(source, flags):
    printed = optimize(source, flags)
    assert optimize(printed, flags).splitlines() == printed.splitlines()
    assert optimize(printed, "--syntax=current").splitlines() == optimize(source).splitlines()


@pytest.mark.parametrize("passes", ["", *PIPELINES])
def test_results_are_pythons(programs, source, passes):
    outputs = optimize(source, f"{passes} --run=main").split(MARKER)
    assert [output.splitlines() for output in outputs] == [program.expected for program in programs]


def test_every_function_validates(programs):
    """An empty standard error also shows that no function was skipped."""
    optimize(MARKER.join(program.text for program in programs[: COUNT // 3]), f"{PIPELINES[-1]} --validate")
