"""Holds sinter-opt to mlir-opt-22 on every case here. Cases are split by `// -----`, and a folder names their check.

print:   custom form, generic form, and generic form read back, each byte for byte
invalid: every case is refused, with its first error on upstream's line; and each of upstream's errors and notes begins
         one of ours, unless the case says `// Worded differently.`
others:  the output of the pass that the folder is named after, byte for byte, without locations and with them
"""

import itertools
import re
import subprocess
from pathlib import Path

import pytest
from project import BUILD

HERE = Path(__file__).parent
MARKER = "// -----\n"
WORDED_DIFFERENTLY = "// Worded differently."


def files(wanted):
    return sorted(str(path.relative_to(HERE)) for path in HERE.glob("*/*.mlir") if wanted(path.parent.name))


def run(program, text, *flags):
    command = [program, "--allow-unregistered-dialect", "--split-input-file", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, errors="replace", timeout=120)


def agreed_output(text, *flags):
    ours, theirs = run(BUILD / "sinter-opt", text, *flags), run("mlir-opt-22", text, *flags)
    assert theirs.returncode == 0, theirs.stderr
    assert ours.returncode == 0, ours.stderr
    for our_case, their_case in zip(ours.stdout.split(MARKER), theirs.stdout.split(MARKER), strict=True):
        assert our_case == their_case
    return ours.stdout


def first_error_lines(text, done):
    """The line of each case's first error, by the case's number."""
    cases_before = list(itertools.accumulate(line == MARKER for line in text.splitlines(keepends=True)))
    lines = map(int, re.findall(r"^<stdin>:(\d+):\d+: error: ", done.stderr, re.MULTILINE))
    return {cases_before[line - 1]: line for line in reversed(list(lines))}


def diagnostics(text, done):
    """Each error and note, with its line, from the cases that claim upstream's words."""
    claims = [WORDED_DIFFERENTLY not in case for case in text.split(MARKER) for _ in range(case.count("\n") + 1)]
    found = re.findall(r"^<stdin>:(\d+):\d+: ((?:error|note): (?!see current operation).*)", done.stderr, re.MULTILINE)
    return [(line, message) for line, message in found if claims[int(line) - 1]]


@pytest.mark.parametrize("name", files(lambda folder: folder == "print"))
def test_print(name):
    text = (HERE / name).read_text()
    agreed_output(text)
    agreed_output(agreed_output(text, "--mlir-print-op-generic"))


@pytest.mark.parametrize("name", files(lambda folder: folder == "invalid"))
def test_invalid(name):
    text = (HERE / name).read_text()
    ours, theirs = run(BUILD / "sinter-opt", text), run("mlir-opt-22", text)
    assert ours.returncode == 1
    assert not ours.stdout.replace(MARKER, "").strip(), "a case was accepted"
    assert first_error_lines(text, theirs), theirs.stderr
    assert first_error_lines(text, ours) == first_error_lines(text, theirs)
    for (our_line, message), (line, start) in zip(diagnostics(text, ours), diagnostics(text, theirs), strict=True):
        assert (our_line, message[: len(start)]) == (line, start)


@pytest.mark.parametrize("name", files(lambda folder: folder not in ("print", "invalid")))
def test_pass(name):
    text, flag = (HERE / name).read_text(), f"--{Path(name).parent}"
    agreed_output(text, flag)
    agreed_output(text, flag, "--mlir-print-debuginfo")
