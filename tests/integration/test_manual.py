"""The manual's examples run as written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import scipy.io
from project import BUILD, EXAMPLES, ROOT
from samples import assert_equal

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run(command, folder, daemon):
    environment = {
        **os.environ,
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "clients" / "python"),
        "SINTER_URL": daemon.url,
    }
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_shell_blocks(page, folder, daemon):
    script = "\n".join(blocks(page, "sh")).replace("localhost:8080", f"127.0.0.1:{daemon.port}")
    assert "curl" in script
    # curl refuses --fail together with --fail-with-body, so a line that has either is left alone.
    strict_curl = """curl() {
        [[ " $* " =~ \\ -(-fail|[a-z]*f) ]] || set -- --fail-with-body "$@"
        command curl --silent --show-error --noproxy '*' "$@"
    }
    """
    return run(["bash", "-e", "-o", "pipefail", "-c", strict_curl + script], folder, daemon)


def test_readme(daemon, tmp_path):
    examples = shutil.copytree(EXAMPLES, tmp_path / "tests" / "examples")
    output = run_shell_blocks("README.md", tmp_path, daemon)
    grid = scipy.io.mmread(examples / "grid.mtx").tocsr()
    assert (scipy.io.mmread(examples / "square.mtx") != grid @ grid).nnz == 0
    assert "scf.for" in output and "scf.if" not in output and "graphblas.yield transform_out" in output
    assert float(re.search(r'"value":\s*([-\d.]+)', output)[1]) == (grid @ grid).data.clip(max=2.5).sum()
    assert "\n16 16 32\n" in output


def test_first_steps(daemon, tmp_path):
    examples = shutil.copytree(EXAMPLES, tmp_path / "tests" / "examples")
    *optimized, count = run_shell_blocks("docs/start/first-steps.md", tmp_path, daemon).split()
    assert "scf.for" in optimized and optimized[: len(optimized) // 2] * 2 == optimized
    grid = scipy.io.mmread(examples / "grid.mtx").tocsr()
    for name in ("square.mtx", "square.npz"):
        assert_equal((examples / name).read_bytes(), grid @ grid)
    assert int(count) == (abs(grid) @ abs(grid)).nnz == scipy.io.mmread(examples / "paths.mtx").nnz
    assert scipy.io.mmread(examples / "largest.mtx").nnz == 2 * 16


def test_no_curl_line_saves_an_error_and_no_token_file_is_public():
    pages = [*PAGES, *(ROOT / "deploy/manual").glob("*.in")]
    lines = [line.replace("\\-", "-") for page in pages for line in page.read_text().splitlines()]
    saving = [line for line in lines if re.search(r"(^ *|- |\$\()curl .*( -o | > ?\w| \| )", line)]
    assert saving and [line for line in saving if not re.search(r" (-[a-zA-Z]*f[a-zA-Z]*|--fail) ", line)] == []
    assert [line for line in lines if re.search(r"(chmod|-m) 0?\d\d[1-7]\b.*token", line)] == []


def test_programs(daemon):
    assert "graphblas.fused" in run_shell_blocks("docs/guides/programs.md", EXAMPLES / "programs", daemon)


@pytest.mark.parametrize("index", range(len(blocks("docs/guides/python.md", "python"))))
def test_python(index, daemon, tmp_path):
    run([sys.executable, "-c", blocks("docs/guides/python.md", "python")[index]], tmp_path, daemon)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []
