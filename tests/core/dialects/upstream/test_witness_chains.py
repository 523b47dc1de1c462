"""A long chain of shape.assuming_all is flattened at once, and comes out as mlir-opt-22 has it link by link."""

import re
import subprocess

import pytest
from project import BUILD

WITNESSES = {
    "w": '"test.witness"() : () -> !shape.witness',
    "b": "shape.cstr_broadcastable %s{0}, %s{1} : !shape.shape, !shape.shape",
    "e": "shape.cstr_eq %s{0}, %s{1} : !shape.shape, !shape.shape",
    "t": "shape.const_witness true",
}
SHAPES = 200


def chain(kinds, kept=()):
    """A link for each letter. The last one is used, and those in `kept`."""
    lines = []
    for at, kind in enumerate(kinds):
        lines.append(f"%w{at} = " + WITNESSES[kind].format(2 * at % SHAPES, (2 * at + 1) % SHAPES))
        lines.append(f"%all{at} = shape.assuming_all " + (f"%all{at - 1}, " if at else "") + f"%w{at}")
    lines += [f'"test.use"(%all{at}) : (!shape.witness) -> ()' for at in (*kept, len(kinds) - 1)]
    arguments = ", ".join(f"%s{at}: !shape.shape" for at in range(SHAPES))
    return "\n".join([f"func.func @f({arguments}) {{", *lines, "return\n}"])


def canonical(program, text):
    command = [program, "--allow-unregistered-dialect", "--canonicalize"]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=30, check=True).stdout


@pytest.mark.parametrize("kept", [(), (50,)])
@pytest.mark.parametrize("kinds", ["w" * 90, "b" * 90, "b" * 80 + "wbb", "wbe" * 30, "wt" * 45, "e" * 50 + "w" * 20])
def test_the_result_is_upstreams(kinds, kept):
    text = chain(kinds, kept)
    assert canonical(BUILD / "sinter-opt", text) == canonical("mlir-opt-22", text)


def test_implied_broadcasts_go_before_a_witness_of_another_kind_joins():
    """Upstream sorts them with an unstable sort, so only their number can be compared."""
    text = chain("b" * 130 + "wbb")
    for program in BUILD / "sinter-opt", "mlir-opt-22":
        (witnesses,) = re.findall("assuming_all (.*)", canonical(program, text))
        assert witnesses.count("%") == SHAPES // 2 + 3


@pytest.mark.parametrize("kinds", ["w", "wb", "b"])
def test_a_very_long_chain_finishes(kinds):
    assert canonical(BUILD / "sinter-opt", chain(kinds * (60_000 // len(kinds)))).count("assuming_all") == 1
