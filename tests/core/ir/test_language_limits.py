"""Each limit on types and attributes refuses by name, and what lies just inside it goes through."""

import subprocess

import pytest
from project import BUILD


def run(text):
    command = [BUILD / "sinter-opt", "--allow-unregistered-dialect", "--mlir-print-local-scope"]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)


def holding(attribute):
    return f'"t.op"() {{a = {attribute}}} : () -> ()\n'


def chain(sigil, first, step, length):
    lines = [f"{sigil}a0 = {first}\n"]
    lines += [f"{sigil}a{index + 1} = {step.replace('@', f'{sigil}a{index}')}\n" for index in range(length)]
    return "".join(lines) + holding(f"{sigil}a{length}")


NESTED = {
    "tuples": lambda depth: holding("tuple<" * depth + "i8" + ">" * depth),
    "arrays": lambda depth: holding("[" * depth + "]" * depth),
    "pointers": lambda depth: holding("!llvm.ptr<" + "ptr<" * (depth // 2) + "i8" + ">" * (depth // 2 + 1)),
    "elements": lambda depth: holding(f"dense<{'[' * depth}1{']' * depth}> : tensor<{'1x' * depth}i8>"),
    "locations": lambda depth: holding("loc(" + '"a"(' * depth + "unknown" + ")" * (depth + 1)),
    "parentheses": lambda depth: holding(f"affine_map<(i) -> ({'(' * depth}i{')' * depth})>"),
    "minus signs": lambda depth: holding(f"affine_map<(i) -> ({'- ' * depth}i)>"),
    "long sums": lambda depth: holding(f"affine_map<(i, j) -> (i{' + j + i' * (depth // 2)})>"),
    "type aliases": lambda depth: chain("!", "i8", "tuple<@>", depth),
    "attribute aliases": lambda depth: chain("#", "1", "[@]", depth),
}
DOUBLING = {
    "types": ("!", "i8", "tuple<@, @>"),
    "attributes": ("#", "1", "[@, @]"),
    "locations": ("#", 'loc("a")', "loc(callsite(@ at @))"),
}


def assert_refused(text, reason):
    done = run(text)
    assert done.returncode == 1
    assert reason in done.stderr


@pytest.mark.parametrize("make", NESTED.values(), ids=NESTED)
def test_nesting(make):
    assert run(make(400)).returncode == 0
    assert_refused(make(20_000), "512")


@pytest.mark.parametrize("parts", DOUBLING.values(), ids=DOUBLING)
def test_aliases_that_double(parts):
    assert len(run(chain(*parts, 12)).stdout) > 2**12
    assert_refused(chain(*parts, 60), "with its aliases expanded")


def test_significant_bits():
    printed = run(holding(f"0x{'F' * 16384} : i16777215")).stdout
    assert f"{2**65536 % 10**30 - 1} : i16777215" in printed
    assert_refused(holding(f"0x1{'0' * 16384} : i16777215"), "limit of 65536")
    assert_refused(holding(f"{'9' * 1_000_000} : i16777215"), "limit of 65536")
    assert_refused(holding(f'dense<"0x{"01" * 12500}"> : tensor<1xi100000>'), "limit of 65536")
