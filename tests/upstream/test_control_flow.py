"""Random control flow, held to mlir-opt-22. For a longer search, SINTER_SEEDS sets the number of programs."""

import os

import pytest
from upstream.control_flow_programs import program
from upstream.test_upstream import MARKER, agreed_output

SEEDS = int(os.environ.get("SINTER_SEEDS", "40"))
BATCH = 200


@pytest.mark.parametrize(
    "flags",
    [
        "--mlir-print-op-generic",
        "--canonicalize",
        "--canonicalize=region-simplify=aggressive",
        "--canonicalize=region-simplify=disabled",
        "--canonicalize=top-down=false",
        "--loop-invariant-code-motion --symbol-dce",
        "--inline",
        "--inline=inlining-threshold=60",
        "--inline=max-iterations=1",
        "--inline=default-pipeline=",
        "--inline=op-pipelines=func.func(cse)",
    ],
)
def test_random_programs(flags):
    for first in range(0, SEEDS, BATCH):
        agreed_output(MARKER.join(program(seed) for seed in range(first, min(first + BATCH, SEEDS))), *flags.split())
