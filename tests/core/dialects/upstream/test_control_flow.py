"""Random control flow, held to mlir-opt-22 and to the interpreter. SINTER_SEEDS sets the number of programs."""

import os
import re

import pytest
from core.dialects.upstream.control_flow_programs import program, runnable_program
from core.dialects.upstream.test_upstream import MARKER, run
from project import BUILD

SEEDS = int(os.environ.get("SINTER_SEEDS", "40"))
BATCH = 200
RETRIES = 20
# Upstream joins the conditions of nested ifs with arith.andi, which passes on poison that was never tested.
JOINED_CONDITIONS = re.compile(r"arith.select %\w+, %\w+, %false")


def outputs(tool, programs, flags):
    done = run(tool, MARKER.join(programs), *flags.split())
    assert done.returncode == 0, done.stderr
    return [output.strip() for output in done.stdout.split(MARKER)]


@pytest.mark.parametrize(
    "flags",
    [
        "--mlir-print-op-generic",
        "--canonicalize",
        "--canonicalize=region-simplify=aggressive",
        "--canonicalize=region-simplify=disabled",
        "--canonicalize=top-down=false",
        "--symbol-dce",
        "--inline",
        "--inline=inlining-threshold=60",
        "--inline=max-iterations=1",
        "--inline=default-pipeline=",
        "--inline=op-pipelines=func.func(cse)",
    ],
)
def test_random_programs(flags):
    for first in range(0, SEEDS, BATCH):
        programs = [program(seed) for seed in range(first, min(first + BATCH, SEEDS))]
        all_ours, all_theirs = outputs(BUILD / "sinter-opt", programs, flags), outputs("mlir-opt-22", programs, flags)
        cases = zip(programs, all_ours, all_theirs, strict=True)
        comparable = [(text, ours, theirs) for text, ours, theirs in cases if not JOINED_CONDITIONS.search(ours)]
        assert len(comparable) > len(programs) / 2
        for text, ours, theirs in comparable:
            # Upstream visits some values in the order of their addresses, so a few programs have several outputs.
            if not any(ours == theirs or [ours] == outputs("mlir-opt-22", [text], flags) for _ in range(RETRIES)):
                assert ours == theirs, text


@pytest.mark.parametrize(
    "flags", ["--canonicalize --cse", "--inline --canonicalize=region-simplify=aggressive --loop-invariant-code-motion"]
)
def test_random_programs_keep_their_results(flags):
    text = MARKER.join(runnable_program(seed) for seed in range(SEEDS))
    done = run(BUILD / "sinter-opt", text, "--validate", *flags.split())
    assert done.returncode == 0, [line for line in done.stderr.splitlines() if "error:" in line]
    assert (
        len(re.findall(r"remark: @f\d was not validated", done.stderr))
        < len(re.findall(r"func.func.* @f\d", text)) * 0.7
    )
