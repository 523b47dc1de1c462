"""The Python package installs, and works with its source gone."""

import shutil
import subprocess
import sys

import pytest
from harness import Daemon
from project import ROOT

OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
USE = """
import importlib.resources, sys, scipy.sparse, sinterd
assert sinterd.__file__.startswith(sys.argv[2]) and (importlib.resources.files(sinterd) / "py.typed").is_file()
client = sinterd.Client(sys.argv[1])
print(client.multiply(3 * scipy.sparse.identity(2), then="reduce:plus"), client.optimize("").ir.split())
"""


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, *OFFLINE], check=True, capture_output=True)


def from_wheel(source):
    pip("wheel", "--wheel-dir", source / "wheels", source / "clients" / "python")
    return next((source / "wheels").glob("sinterd-*-py3-none-any.whl"))


def from_git(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message=Add the client"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return f"git+{source.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("requirement", [from_wheel, from_git])
def test_installs(requirement, tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT / "clients" / "python", source / "clients" / "python")
    pip("install", "--target", target, requirement(source))
    shutil.rmtree(source)
    with Daemon() as daemon:
        command = [sys.executable, "-c", USE, daemon.url, target]
        done = subprocess.run(command, cwd="/", env={"PYTHONPATH": str(target)}, capture_output=True, text=True)
    assert done.stdout == "18.0 ['module', '{', '}']\n", done.stderr
