"""The manual's examples run as written, and its links lead somewhere."""

import csv
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
from in_process import library_under_test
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
        "SINTER_LIBRARY": library_under_test(),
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


def work(job, folder, daemon):
    """Runs one section's blocks in turn. Gives what each printed."""
    shutil.copytree(EXAMPLES / "data", folder, dirs_exist_ok=True)
    section = (ROOT / "docs/guides/worked-jobs.md").read_text().split(f"\n## {job}\n")[1].split("\n## ")[0]
    interpreters = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}
    section = section.replace("localhost:8080", f"--noproxy '*' 127.0.0.1:{daemon.port}")
    found = re.findall(r"^```(\w+)\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
    return [run([*interpreters[language], code], folder, daemon) for language, code in found]


def by_label(rows):
    return {tuple(labels): float(value) for *labels, value in rows}


def table(path):
    return by_label(list(csv.reader(path.read_text().splitlines()))[1:])


def printed(output):
    return by_label(line.split() for line in output.splitlines())


def as_matrix(entries):
    rows, columns = (sorted(set(axis)) for axis in zip(*entries, strict=True))
    return rows, columns, np.array([[entries.get((row, column), 0) for column in columns] for row in rows])


def top(matrix, count):
    return np.where(np.argsort(np.argsort(-matrix, kind="stable")) < count, matrix, 0)


def entries_of(rows, columns, matrix):
    return pytest.approx({(rows[i], columns[j]): matrix[i, j] for i, j in zip(*np.nonzero(matrix), strict=True)})


def test_similar_documents(daemon, tmp_path):
    _, output = work("Similar documents", tmp_path, daemon)
    documents, _, counts = as_matrix(table(tmp_path / "words.csv"))
    weights = counts * np.log(len(documents) / np.count_nonzero(counts, axis=0))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    expected = entries_of(documents, documents, top(weights @ weights.T * (1 - np.eye(len(documents))), 2))
    assert table(tmp_path / "near.csv") == expected and printed(output) == expected


def test_recommendations(daemon, tmp_path):
    _, output = work("Recommendations", tmp_path, daemon)
    users, films, stars = as_matrix(table(tmp_path / "ratings.csv"))
    scaled = stars / np.linalg.norm(stars, axis=0)
    similar = top(scaled.T @ scaled * (1 - np.eye(len(films))), 3)
    expected = entries_of(users, films, top(stars @ similar * (stars == 0), 1))
    assert table(tmp_path / "picks.csv") == expected and printed(output) == expected
    assert list(table(tmp_path / "bob.csv")) == [("bob", "Stalker")]


def test_a_graph_from_a_labelled_edge_list(daemon, tmp_path):
    shell, output = work("A graph from a labelled edge list", tmp_path, daemon)
    ranks = table(tmp_path / "ranks.csv")
    assert ranks == printed(output) and sum(ranks.values()) == pytest.approx(1) and max(ranks, key=ranks.get) == ("cy",)
    steps = {person: level for (person,), level in table(tmp_path / "steps.csv").items()}
    assert steps == {"eve": 0, "cy": 1, "dee": 1, "ann": 2, "bob": 3, "fay": -1, "gus": -1}
    assert shell.split()[-1] == "2"


def test_a_factorization_step(daemon, tmp_path):
    work("A factorization step on a FROSTT tensor", tmp_path, daemon)
    *where, counts = np.loadtxt(tmp_path / "visits.tns", int).T
    visits = np.zeros((8, 6, 5))
    visits[tuple(np.array(where) - 1)] = counts
    a, b, c, product = (np.load(tmp_path / f"{name}.npy") for name in ("visitors", "pages", "days", "product"))
    best = np.linalg.lstsq(np.einsum("jr,kr->jkr", b, c).reshape(30, 3), visits.reshape(8, 30).T, rcond=None)[0]
    assert np.allclose(a, best.T) and np.allclose(product, np.einsum("ijk,ir,kr->jr", visits, a, c))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []
