"""The Python package installs with its library, and works with its source gone."""

import os
import shutil
import subprocess
import sys

import pytest
from project import BUILD, ROOT

OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
USE = """
import importlib.resources, sys, scipy.sparse, sinterd
assert sinterd.__file__.startswith(sys.argv[2]) and (importlib.resources.files(sinterd) / "py.typed").is_file()
client, a = sinterd.Client(sys.argv[1]), 3 * scipy.sparse.identity(2)
print(client.multiply(a, then="reduce:plus"), client.optimize("").ir.split())
print(sinterd.evaluate("sum(A @ A)", A=a))
"""
AS_A_CLIENT = "18.0 ['module', '{', '}']\n"


def pip(*arguments):
    # The make that runs these tests must not pass its options on to the one that pip starts.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "SINTER_"))}
    subprocess.run([sys.executable, "-m", "pip", *arguments, *OFFLINE], check=True, env=environment)


def from_folder(source):
    return source / "clients" / "python"


def from_wheel(source):
    pip("wheel", "--wheel-dir", source / "wheels", from_folder(source))
    return next((source / "wheels").glob("sinterd-*-py3-none-linux_*.whl"))


def from_git(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--message=Add the client"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return f"git+{source.as_uri()}#subdirectory=clients/python"


@pytest.fixture
def source(tmp_path):
    """The package's folder in a clone whose other parts are links, so that make finds the library up to date."""
    clone = tmp_path / "source"
    shutil.copytree(ROOT / "clients" / "python", from_folder(clone), ignore=shutil.ignore_patterns("build"))
    for part in ("Makefile", "core", "deploy", "server", "tests", "clients/library"):
        (clone / part).symlink_to(ROOT / part)
    (clone / "build").symlink_to(BUILD)
    return clone


def install_and_use(requirement, source, daemon, **environment):
    target = source.parent / "installed"
    pip("install", "--target", target, requirement(source))
    shutil.rmtree(source)
    command = [sys.executable, "-c", USE, daemon.url, target]
    environment["PYTHONPATH"] = str(target)
    return subprocess.run(command, cwd="/", env=environment, capture_output=True, text=True), target / "sinterd"


@pytest.mark.parametrize("requirement", [from_folder, from_wheel, from_git])
def test_installs(requirement, source, daemon):
    done, package = install_and_use(requirement, source, daemon)
    assert done.stdout == AS_A_CLIENT + "18.0\n", done.stderr
    assert (package / "libsinter.so.0").read_bytes()[:4] == b"\x7fELF"


def test_another_library_can_be_named(source, daemon):
    done, _ = install_and_use(from_folder, source, daemon, SINTER_LIBRARY="/absent/libsinter.so")
    assert done.stdout == AS_A_CLIENT and "ImportError" in done.stderr and "/absent/libsinter.so" in done.stderr


def test_without_a_build_it_is_still_a_client_and_says_why(source, daemon):
    (source / "Makefile").unlink()
    (source / "build").unlink()
    done, package = install_and_use(from_folder, source, daemon)
    assert done.stdout.startswith(AS_A_CLIENT)
    assert "install-dependencies.sh" in (package / "libsinter.missing").read_text()
