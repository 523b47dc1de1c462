"""Runs the RUN lines of every .mlir file here, with LLVM's FileCheck and `not` on the path."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from project import BUILD

HERE = Path(__file__).parent
PATH = os.pathsep.join([str(BUILD), "/usr/lib/llvm-22/bin", os.environ["PATH"]])


def run_lines(path, scratch):
    lines = re.findall(r"// RUN:(.*)", path.read_text())
    commands = "\n".join(lines).replace("\\\n", " ").splitlines()
    return [command.replace("%s", str(path)).replace("%t", str(scratch / "scratch")) for command in commands]


@pytest.mark.parametrize("name", sorted(str(path.relative_to(HERE)) for path in HERE.rglob("*.mlir")))
def test_lit(name, tmp_path):
    commands = run_lines(HERE / name, tmp_path)
    assert commands, "no RUN line"
    for command in commands:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            env={**os.environ, "PATH": PATH},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
