"""A file large enough to be mapped gives what it does through a pipe, in batches or whole, on any number of cores."""

import subprocess

import pytest
from project import BUILD

OPERATIONS = 40_000
PAGE = 4096


def function(name, size):
    steps = (f"%v{index + 1} = arith.muli %v{index}, %v{index // 2} : i64\n" for index in range(size))
    return f"func.func @f{name}(%v0: i64) -> i64 {{\n{''.join(steps)}return %v{size // 2} : i64\n}}"


@pytest.mark.parametrize("count", [1, 400])
def test_same_output(count, tmp_path):
    text = "\n".join(function(name, OPERATIONS // count) for name in range(count))
    source = tmp_path / "large.mlir"
    source.write_text(" " * (-len(text) % PAGE) + text)  # so that reading past its end would leave the mapping

    def run(*arguments, **options):
        command = [BUILD / "sinter-opt", "--canonicalize", "--cse", *arguments]
        return subprocess.run(command, capture_output=True, check=True, text=True, timeout=60, **options).stdout

    whole = run("--mlir-timing", input=text)
    assert whole.count("arith.muli") == OPERATIONS // 2
    assert run(source) == whole
    assert run(source, "--mlir-disable-threading") == whole
