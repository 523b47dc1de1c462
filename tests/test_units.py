"""Runs each cmocka program."""

import subprocess

import pytest
from project import BUILD, ROOT

PROGRAMS = sorted(str(path.relative_to(ROOT).with_suffix("")) for path in ROOT.glob("tests/**/test_*.c"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(name):
    done = subprocess.run([BUILD / name], cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
