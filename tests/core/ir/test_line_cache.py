"""A line that repeats an earlier one, but for its names, reads as it would have without them."""

import subprocess

import pytest
from project import BUILD

SUM = "%v@ = arith.addi %a, %b : i32"
# Each is a line to repeat, where @ is a fresh number and & an at sign, and what comes after the repeats.
CASES = {
    "other operands": (SUM, "%w = arith.addi %v2, %v0 : i32\n%x = arith.addi %w, %v1 : i32"),
    "other type": (SUM, "%w = arith.addi %a, %f : i32"),
    "undefined": (SUM, "%w = arith.addi %a, %nowhere : i32"),
    "defined later": (SUM, "%w = arith.addi %a, %x : i32\n%x = arith.addi %a, %a : i32"),
    "defined twice": (SUM, "%v1 = arith.addi %a, %b : i32"),
    "no name": (SUM, "%w = arith.addi %, %b : i32"),
    "digits then letters": (SUM, "%1x = arith.addi %a, %b : i32"),
    "bad next line": (SUM, "%w = arith.addi %a, %nowhere : i32\n% = oops"),
    "location on the next line": (SUM, '%w = arith.addi %a, %b : i32\nloc("there")'),
    "locations": (SUM + ' loc("file":@:1)', "%w = arith.addi %a, %b : i32 loc(#undefined)"),
    "op goes on": ("%v@ = arith.constant 1", "%w = arith.constant 1\n: i8"),
    "operands go on": ('%v@ = "t.op"(%a\n, %b) : (i32, i32) -> i32', ""),
    "types in another order": ("%v@ = arith.select %c, %a, %b : i32", "%w = arith.select %a, %c, %b : i32"),
    "operands in another order": ("%v@ = tensor.insert %a into %t[%i] : tensor<4xi32>", ""),
    "groups of results": ('%v@:2, %w@ = "t.op"(%a) : (i32) -> (i1, i2, i3)', '"t.use"(%v3#1, %w3) : (i2, i3) -> ()'),
    "result numbers": ('"t.use"(%pair#1) : (i2) -> ()', '"t.use"(%a#1) : (i2) -> ()'),
    "names in a string": ('"t.op"(%a) {text = "%v@ loc(x"} : (i32) -> ()', ""),
    "name in a comment": (SUM + " // %v@", ""),
    "two on a line": (SUM + " %w@ = arith.muli %v@, %b : i32", ""),
    "warning": ('%v@ = "arith.addi"(%a, %b) <{dropped}> : (i32, i32) -> i32', ""),
    "old properties": (
        '%v@ = "memref.alloc"() {operand_segment_sizes = dense<0> : vector<2xi32>} : () -> memref<i8>',
        "",
    ),
    "default dialect": ("call &f() : () -> ()", 'module {\ncall &f() : () -> ()\n"t.next"() : () -> ()\n}'),
    "inner scopes": ('"t.op"() ({\n%y = arith.addi %a, %b : i32\n"t.use"(%y) : (i32) -> ()\n}) : () -> ()', ""),
}


def run(lines):
    command = [BUILD / "sinter-opt", "--allow-unregistered-dialect", "--mlir-print-debuginfo"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout, [line for line in done.stderr.splitlines() if line.startswith("<stdin>")]


@pytest.mark.parametrize(("repeated", "ending"), CASES.values(), ids=CASES)
def test_repeated_line(repeated, ending):
    body = "\n".join(repeated.replace("@", str(number)) for number in range(6))
    lines = f"""func.func private &f()
func.func &g(%a: i32, %b: i32, %c: i1, %f: f32, %i: index, %t: tensor<4xi32>) {{
%pair:2 = "t.op"() : () -> (i1, i2)
{body}
{ending}
%last = arith.constant true
return
}}""".replace("&", "@").splitlines()
    # Trailing blanks move nothing, and leave no two lines alike.
    assert run(lines) == run(line + " " * number for number, line in enumerate(lines))
