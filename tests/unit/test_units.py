"""Runs each cmocka program."""

import subprocess
from pathlib import Path

import pytest
from project import BUILD, ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parent.glob("test_*.c")))
def test_unit(name):
    done = subprocess.run(
        [BUILD / "tests" / name], cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
