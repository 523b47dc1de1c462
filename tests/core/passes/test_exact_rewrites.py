"""With exact integers, the general passes neither make an overflow nor hide one behind a wrong value."""

import subprocess

import pytest
from project import BUILD

EXACT = "attributes {graphblas.exact_integers}"
OFFSETS = "%c = arith.constant 100 : i8\n%a = arith.addi %x, %c : i8\n%y = arith.addi %a, %c : i8"
# Each has the type of %x, a value for it, the ops that make %y, and the value of that, or None if it overflows.
CASES = {
    "offsets that fit": ("i8", -100, OFFSETS, 100),
    "offsets": ("i8", 0, OFFSETS, None),
    "factors": ("i8", 1, OFFSETS.replace("addi", "muli"), None),
    "low half": ("i8", 100, "%y, %high = arith.mulsi_extended %x, %x : i8", 16),
    "carry": ("i8", 100, "%y, %carry = arith.addui_extended %x, %x : i8, i1", -56),
    "there and back": ("i8", -1, "%a = arith.extui %x : i8 to i32\n%y = arith.trunci %a : i32 to i8", None),
    "through i128": ("i16", 300, "%a = arith.extsi %x : i16 to i128\n%y = arith.trunci %a : i128 to i8", 44),
    "from i128": ("i128", 300, "%a = arith.trunci %x : i128 to i64\n%y = arith.trunci %a : i64 to i8", None),
    "high byte": (
        "i16",
        -256,
        "%c = arith.constant 8 : i16\n%a = arith.shrsi %x, %c : i16\n%y = arith.trunci %a : i16 to i8",
        -1,
    ),
    "no trips": (
        "i8",
        100,
        """%one = arith.constant 1 : i8
        %y = scf.for %i = %x to %one step %one iter_args(%last = %x) -> i8 : i8 {
          %square = arith.muli %x, %x : i8
          scf.yield %square : i8
        }""",
        100,
    ),
}


def function(name, kind, body):
    return f"func.func @{name}(%x: {kind}) -> i8 {{\n{body}\nreturn %y : i8\n}}\n"


def run(text, *flags):
    return subprocess.run([BUILD / "sinter-opt", *flags], input=text, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("name", CASES)
def test_the_passes_keep_the_result(name):
    kind, argument, body, expected = CASES[name]
    main = f"""func.func @main() -> i8 {{
      %x = arith.constant {argument} : {kind}
      %y = func.call @f(%x) : ({kind}) -> i8
      return %y : i8
    }}"""
    text = f"module {EXACT} {{ {function('f', kind, body)} {main} }}"
    passes = ["--loop-invariant-code-motion", "--canonicalize"]
    for done in run(text, "--run=main"), run(text, "--run=main", *passes):
        assert "integer overflow" in done.stderr if expected is None else done.stdout.split() == [str(expected)]
    assert run(text.replace(EXACT, ""), *passes).stdout != run(text, *passes).stdout.replace(EXACT + " ", "")


def test_offsets_of_an_index_still_merge():
    text = f"module {EXACT} {{ {function('f', 'i8', OFFSETS).replace('i8', 'index')} }}"
    assert "arith.constant 200 : index" in run(text, "--canonicalize").stdout


def test_a_module_large_enough_to_be_split_is_exact_too():
    functions = "".join(function(f"f{number}", "i8", OFFSETS) for number in range(20000))
    assert run(f"module {EXACT} {{\n{functions}}}", "--canonicalize").stdout.count("arith.addi") == 40000
