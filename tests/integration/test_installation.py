"""`make install` and `make deb` from a clone that is then deleted; what they leave must work from any folder."""

import json
import os
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
from project import BUILD, ROOT
from samples import FOLDABLE, FOLDED, assert_equal, mtx, random_matrix

PROGRAMS = ("sinterd", "sinter", "sinter-opt")
MATRIX = random_matrix(12)
# Nothing of the developer's, and nothing of the make that runs these tests.
PLAIN = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8"}


def run(*command, environment=None, **options):
    done = subprocess.run(command, capture_output=True, text=True, env={**PLAIN, **(environment or {})}, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def clone_project(folder):
    """Of the working tree, committed or not. Its objects are reused, but for the one that embeds the page."""
    origin, clone = folder / "origin.git", folder / "clone"
    git = ("git", "--git-dir", origin, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test@localhost")
    run("git", "init", "--bare", origin)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--message", "Snapshot", cwd=ROOT)
    run("git", "clone", origin.as_uri(), clone)
    shutil.copytree(
        BUILD / "objects",
        clone / "build/objects",
        ignore=shutil.ignore_patterns("static_files.*", "tests"),
        copy_function=shutil.copy,
    )
    shutil.copytree(ROOT / "build/toolchain", clone / "build/toolchain", copy_function=shutil.copyfile)
    (clone / "build/toolchain/sinter-mlir").unlink()
    return clone


def dpkg(root, *words):
    (root / "var/lib/dpkg/updates").mkdir(parents=True, exist_ok=True)
    forced = "--force-depends,not-root,script-chrootless"
    run("dpkg", f"--root={root}", f"--log={root.parent}/dpkg.log", forced, *words)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    clone = clone_project(folder)
    for target in (
        ["install", f"PREFIX={folder}/prefix"],
        ["deb"],
        ["install", "uninstall", f"DESTDIR={folder}/un done"],
    ):
        run("make", "-s", *target, cwd=clone)
    for name in ("sinterd", "sinter-mlir"):
        (package,) = (clone / "build/package").glob(f"{name}_*.deb")
        package.rename(folder / f"{name}.deb")
    shutil.rmtree(clone)
    dpkg(folder / "root", "--install", folder / "sinterd.deb", folder / "sinter-mlir.deb")
    return folder


@pytest.fixture(params=["prefix", "root/usr"])
def prefix(request, made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("A.mtx").write_bytes(mtx(MATRIX))
    return made / request.param


def test_both_jobs_and_the_page(prefix, tmp_path):
    environment = {**PLAIN, "PATH": f"{prefix}/bin", "HOME": str(tmp_path)}
    command = ["sinterd", "--listen", "127.0.0.1:0", "--quiet"]
    with subprocess.Popen(command, env=environment, cwd="/", stderr=subprocess.PIPE) as daemon:
        try:
            url = json.loads(daemon.stderr.readline())["url"]
            assert run("sinter-opt", "-canonicalize", input=FOLDABLE, environment=environment).strip() == FOLDED
            assert "llvm.func" in run("sinter-opt", "-convert-to-llvm", input=FOLDABLE, environment=environment)
            environment["SINTER_URL"] = url
            assert "llvm.func" in run("sinter-opt", "-convert-to-llvm", input=FOLDABLE, environment=environment)
            assert run("sinter-opt", "-canonicalize", input=FOLDABLE, environment=environment).strip() == FOLDED
            run("sinter", "multiply", "A.mtx", "-o", "C.mtx", environment=environment)
            assert_equal(Path("C.mtx").read_bytes(), MATRIX @ MATRIX)
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            page = fetch(url).read().decode()
            assert page == (ROOT / "api/web/index.html").read_text()
            for name in re.findall(r'(?:src|href)="/?(web/[^"]+)"', page):
                assert fetch(f"{url}/{name}").read()
        finally:
            daemon.terminate()


def test_the_example_builds_through_pkg_config(prefix):
    (description,) = prefix.rglob("sinter.pc")
    environment = {"PKG_CONFIG_PATH": str(description.parent), "LD_LIBRARY_PATH": str(description.parent.parent)}
    if prefix.name == "usr":
        environment["PKG_CONFIG_SYSROOT_DIR"] = str(prefix.parent)
    flags = run("pkg-config", "--cflags", "--libs", "sinter", environment=environment).split()
    source = prefix / "share/doc/sinterd/examples/example.c"
    for compiler in (["c++", "-x", "c++"], ["cc", "-std=c99"]):
        run(*compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", source, *flags, "-o", "example")
    assert "[libsinter.so.0]" in run("readelf", "--dynamic", "example")
    printed = run("./example", "A.mtx", "C.npz", environment=environment)
    assert "arith.addi %arg0, %arg0" in printed and "12 x 12 of f64" in printed
    assert len(re.findall(r"^\(\d+, \d+\) = ", printed, re.MULTILINE)) == MATRIX.nnz
    assert_equal(Path("C.npz").read_bytes(), MATRIX @ MATRIX)


def test_only_the_header_is_exported(made):
    declared = re.findall(r"\b(sinter_\w+)\(", (made / "prefix/include/sinter.h").read_text())
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", made / "prefix/lib/libsinter.so").split()
    assert {symbol.split("@")[0] for symbol in symbols} == {*declared, "SINTER_0.1", "SINTER_0.2"}


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_manual_page_has_every_flag(made, program):
    page = made / f"prefix/share/man/man1/{program}.1"
    assert subprocess.run(["groff", "-man", "-ww", "-z", page], capture_output=True).stderr == b""
    text = run("groff", "-man", "-Tascii", "-P-cbou", page)
    usage = run(made / "prefix/bin" / program, *["multiply"] * (program == "sinter"), "--help")
    flags = re.findall(r"^  (--[\w.-]+)", usage, re.MULTILINE)
    assert len(flags) > 10 and [flag for flag in flags if flag not in text] == []


BASH = """source "$1/share/bash-completion/completions/$2"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _sinter "$1" "${COMP_WORDS[-1]}"; printf '%s\\n' "${COMPREPLY[@]}"
"""
ZSH = """fpath=($1/share/zsh/site-functions); shift; autoload -Uz _sinter
_describe() { print -l -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }; _files() { : }
words=("$@") CURRENT=$# PREFIX=$@[-1] service=$1; _sinter
"""


@pytest.mark.parametrize(("shell", "script"), [("bash", BASH), ("zsh", ZSH)], ids=["bash", "zsh"])
def test_completion(made, shell, script):
    for typed, expected in {
        "sinter ": "multiply evaluate optimize run compile tensors jobs",
        "sinter jobs ": "list show result cancel",
        "sinter multiply ": "",
        "sinter multiply A.mtx --tr": "--transpose-a --transpose-b",
        "sinter tensors add --index": "--index-base",
        "sinter-opt --canon": "--canonicalize",
        "sinterd --lis": "--listen",
    }.items():
        environment = {"PATH": f"{made}/prefix/bin:{PLAIN['PATH']}"}
        offered = run(shell, "-c", script, shell, made / "prefix", *typed.split(" "), environment=environment)
        assert offered.split() == expected.split(), typed


def test_the_package_depends_on_what_it_loads(made):
    depends = {part.split()[0] for part in run("dpkg-deb", "--field", made / "sinterd.deb", "Depends").split(",")}
    binaries = [*(made / "root/usr/bin" / name for name in PROGRAMS), *(made / "root/usr/lib").rglob("libsinter.so")]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", *binaries)))
    found = run("dpkg", "--search", *(f"*/{name}" for name in needed)).splitlines()
    owners = [{line.split(":")[0] for line in found if line.endswith(f"/{name}")} for name in needed]
    assert all(depends & packages for packages in owners) and depends <= set().union(*owners)
    assert not any(os.fsencode(f"{ROOT}/") in binary.read_bytes() for binary in binaries)


def test_llvm_comes_only_with_the_toolchains_package(made):
    assert "llvm" not in run("dpkg-deb", "--field", made / "sinterd.deb", "Depends")
    assert "bin/sinter-mlir" not in run("dpkg-deb", "--contents", made / "sinterd.deb")
    depends = run("dpkg-deb", "--field", made / "sinter-mlir.deb", "Depends")
    assert all(name in depends for name in ("libmlir-22", "libllvm22", "sinterd (="))
    assert (made / "root/usr/include/sinter-resident.h").is_file()


def test_the_unit_starts_the_packaged_daemon(made):
    unit = (made / "root/lib/systemd/system/sinterd.service").read_text()
    assert os.access(made / "root" / re.search(r"^ExecStart=/(\S+)", unit, re.MULTILINE)[1], os.X_OK)


def test_removal_leaves_nothing(made, tmp_path):
    assert (made / "un done/usr/local/bin").is_dir() and files_under(made / "un done") == set()
    dpkg(tmp_path / "root", "--install", made / "sinterd.deb", made / "sinter-mlir.deb")
    dpkg(tmp_path / "root", "--purge", "sinter-mlir", "sinterd")
    assert [name for name in files_under(tmp_path / "root") if not name.startswith("var/lib/dpkg/")] == []
