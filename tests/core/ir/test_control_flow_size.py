"""Long chains of blocks, branches and calls. Memory or recursion that followed their square would not get through."""

import subprocess

import pytest
from project import BUILD

SIZE = 20_000


def function(lines):
    declarations = "func.func private @use(i32)\nfunc.func private @make() -> i32\n"
    return declarations + "func.func @main(%x: i32, %c: i1) {\n" + "\n".join(lines) + "\n}\n"


def use(value):
    return f"func.call @use({value}) : (i32) -> ()"


def chain(size, order=list):
    blocks = [f"^b{i}(%v{i}: i32):\n{use(f'%v{i}')}\ncf.br ^b{i + 1}(%v{i} : i32)" for i in range(size)]
    return function(["cf.br ^b0(%x : i32)", *order(blocks), f"^b{size}(%last: i32):\nreturn"])


def forwarders(size):
    cases = ", ".join(f"{i}: ^b{i}" for i in range(size))
    blocks = [f"^b{i}:\ncf.br ^b{i + 1}" for i in range(size)]
    return function([f"cf.switch %x : i32, [default: ^b{size}, {cases}]", *blocks, f"^b{size}:", use("%x"), "return"])


def ifs_on_one_condition(size, between):
    return function([f"scf.if %c {{\n{use('%x')}\n}}\n{between}" for _ in range(size)] + ["return"])


def ifs_with_results(size):
    branch = "{\n%m = func.call @make() : () -> i32\nscf.yield %m : i32\n}"
    ifs = [f"%v{i} = scf.if %c -> i32 {branch} else {branch}" for i in range(size)]
    return function([*ifs, *(use(f"%v{i}") for i in range(size)), "return"])


def twin_chains(size):
    blocks = [
        f"^{side}{i}:\n%{side}{i} = func.call @make() : () -> i32\n%t{side}{i} = arith.trunci %{side}{i} : i32 to i1\n"
        f"cf.cond_br %t{side}{i}, ^{f'{side}{i + 1}' if i + 1 < size else 'last'}, ^end"
        for side in "ab"
        for i in range(size)
    ]
    return function(["cf.cond_br %c, ^a0, ^b0", *blocks, "^last:", use("%x"), "return\n^end:\nreturn"])


def switch_with_dead_argument(size):
    cases = ", ".join(f"{i}: ^b{i % 2}(%x, %x : i32, i32)" for i in range(size))
    blocks = [f"^b{i}(%dead{i}: i32, %live{i}: i32):\n{use(f'%live{i}')}\nreturn" for i in range(2)]
    return function([f"cf.switch %x : i32, [default: ^end, {cases}]", *blocks, "^end:\nreturn"])


def call_chain(size, calls=1):
    def link(index):
        body = f"func.call @f{index + 1}(%x) : (i32) -> ()\n" * calls if index < size else use("%x") + "\n"
        return f"func.func private @f{index}(%x: i32) {{\n{body}{use('%x') * (calls == 1)}\nreturn\n}}\n"

    return function(["func.call @f1(%x) : (i32) -> ()\nreturn"]) + "".join(link(i) for i in range(1, size + 1))


def calls_with_blocks(size):
    callee = (
        f"func.func private @f(%x: i32, %c: i1) {{\ncf.cond_br %c, ^a, ^b\n^a:\n{use('%x')}\nreturn\n^b:\nreturn\n}}"
    )
    calls = [
        f"%v{i} = func.call @make() : () -> i32\n%c{i} = arith.trunci %v{i} : i32 to i1\n"
        f"func.call @f(%x, %c{i}) : (i32, i1) -> ()"
        for i in range(size)
    ]
    return function([*calls, "return"]) + callee


AGGRESSIVE = "--canonicalize=region-simplify=aggressive"
# The input of a size, the pass, and how often a text must occur in the output.
SHAPES = {
    "chain": (chain, "--canonicalize", "cf.br", 0),
    "chain in reverse": (lambda size: chain(size, reversed), "--canonicalize", "cf.br", 0),
    "forwarders": (forwarders, "--canonicalize", "cf.", 0),
    "neighbouring ifs": (lambda size: ifs_on_one_condition(size, ""), "--canonicalize", "scf.if", 1),
    "separate ifs": (lambda size: ifs_on_one_condition(size, use("%x")), "--canonicalize", "scf.if", SIZE),
    "ifs with results": (ifs_with_results, "--canonicalize", "scf.if", 1),
    "twin chains": (twin_chains, AGGRESSIVE, "cf.cond_br", SIZE),
    "switch with a dead argument": (switch_with_dead_argument, "--canonicalize", "(%arg0 : i32)", SIZE),
    "call chain": (call_chain, "--inline", "func.func", 3),
    "live call chain": (call_chain, "--symbol-dce", "func.func", SIZE + 2),
    "calls with blocks": (calls_with_blocks, "--inline", "cf.cond_br", SIZE),
}


def optimize(text, flag):
    return subprocess.run([BUILD / "sinter-opt", flag], input=text, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("name", SHAPES)
def test_long_input(name):
    make, flag, text, count = SHAPES[name]
    done = optimize(make(SIZE), flag)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(text) == count


def test_inlining_that_doubles_is_refused():
    done = optimize(call_chain(40, calls=2), "--inline")
    assert done.returncode == 1
    assert "inlining would copy more than" in done.stderr


def test_inlining_that_nests_too_deep_is_refused():
    loop = "scf.for %i = %x to %y step %x : i32 {"
    functions = [
        f"func.func {'private' * (i > 0)} @f{i}(%x: i32, %y: i32) {{\n{loop}\n"
        f"func.call @f{i + 1}(%i, %y) : (i32, i32) -> ()\n}}\nreturn\n}}\n"
        for i in range(600)
    ]
    done = optimize("".join(functions) + "func.func private @f600(i32, i32)", "--inline")
    assert done.returncode == 1
    assert "inlining would nest regions more than" in done.stderr
