"""A random region gives the same bits as a register program as it does in the interpreter, or fails in both.

The interpreter takes over any region that holds a call, so each body runs once in the region and once in a function.
"""

import os
import random
import re
import subprocess

from project import BUILD

COUNT = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "400"))
MARKER = "// -----\n"
INTEGERS = {"i1": 1, "i8": 8, "i13": 13, "i32": 32, "i64": 64}
FLOATS = {"f16": 16, "f32": 32, "f64": 64}
STORED = ["i8", "i32", "i64", "f32", "f64"]
INTEGER_OPS = "addi subi muli andi ori xori minsi maxsi minui maxui".split()
PARTIAL_OPS = "divsi divui remsi remui floordivsi ceildivsi shli shrsi shrui".split()
FLOAT_OPS = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf".split()
FLOAT_FUNCTIONS = "arith.negf math.absf math.sqrt math.floor math.exp".split()
CMPI = "eq ne slt sle sgt sge ult ule ugt uge".split()
CMPF = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
SPECIAL = {"f32": ["0x7F800000", "0xFF800000", "0x7FC00000"], "f16": ["0x7C00", "0x7E00"]}
SPECIAL["f64"] = ["0x7FF0000000000000", "0xFFF0000000000000", "0x7FF8000000000000"]
LENGTH = 300  # more than one batch


def literal(rng, kind):
    if kind in FLOATS:
        return rng.choice(["0.0", "-0.0", "1.0", "-2.5", "3.0e4", f"{rng.uniform(-9, 9):.4f}", *SPECIAL[kind]])
    half = 1 << (INTEGERS[kind] - 1)
    return str((rng.choice([0, 1, -1, 2, 3, 5, half, half - 1, rng.getrandbits(64)]) + half) % (2 * half) - half)


class Body:
    def __init__(self, rng, element):
        self.rng, self.lines, self.count = rng, [], 0
        self.visible = [("%x", element), ("%y", element), ("%outer", element)]
        self.define("i32", "arith.index_cast %column : index to i32")
        self.fill(rng.randint(3, 14), 0)

    def define(self, kind, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        self.visible.append((f"%v{self.count}", kind))
        return f"%v{self.count}"

    def constant(self, kind, text):
        return self.define(kind, f"arith.constant {text} : {kind}")

    def convert(self, name, source, kind):
        widths = INTEGERS | FLOATS
        if source == kind:
            return name
        if (source in FLOATS) != (kind in FLOATS):
            op = self.rng.choice(["sitofp", "uitofp"]) if kind in FLOATS else "fptosi"
            if op == "fptosi":  # poison, unless the select below discards it
                size = self.define(source, f"math.absf {name} : {source}")
                fits = self.define("i1", f"arith.cmpf olt, {size}, {self.constant(source, '100.0')} : {source}")
                cast = self.define("poison", f"arith.fptosi {name} : {source} to i8")
                safe = self.define("i8", f"arith.select {fits}, {cast}, {self.constant('i8', 0)} : i8")
                return self.convert(safe, "i8", kind)
        elif kind in FLOATS:
            op = "extf" if widths[kind] > widths[source] else "truncf"
        else:
            op = self.rng.choice(["extsi", "extui"]) if widths[kind] > widths[source] else "trunci"
        return self.define(kind, f"arith.{op} {name} : {source} to {kind}")

    def pick(self, kind):
        if self.rng.random() < 0.2:
            return self.constant(kind, literal(self.rng, kind))
        usable = [value for value in self.visible if value[1] != "poison"]
        return self.convert(*self.rng.choice(usable[-5:] if self.rng.random() < 0.6 else usable), kind)

    def condition(self):
        kind = self.rng.choice([*INTEGERS, *FLOATS])
        name = f"cmpf {self.rng.choice(CMPF)}" if kind in FLOATS else f"cmpi {self.rng.choice(CMPI)}"
        return self.define("i1", f"arith.{name}, {self.pick(kind)}, {self.pick(kind)} : {kind}")

    def branch(self, kind, build):
        outer = self.lines, self.visible
        self.lines, self.visible = [], list(self.visible)
        result = build()
        text = "{\n" + "\n".join(self.lines) + f"\nscf.yield {result} : {kind} }}"
        self.lines, self.visible = outer
        return text

    def partial(self, kind):
        """Mostly guarded by an scf.if, so that only lanes which are not taken would fail."""
        left, right, name = self.pick(kind), self.pick(kind), self.rng.choice(PARTIAL_OPS)
        if self.rng.random() < 0.3:
            right = self.constant(kind, self.rng.randint(1, 7))
        if self.rng.random() < 0.2:
            self.define(kind, f"arith.{name} {left}, {right} : {kind}")
            return
        below = self.define(kind, f"arith.subi {right}, {self.constant(kind, 1)} : {kind}")
        is_safe = self.define("i1", f"arith.cmpi ult, {below}, {self.constant(kind, 7)} : {kind}")
        then = self.branch(kind, lambda: self.define(kind, f"arith.{name} {left}, {right} : {kind}"))
        self.define(kind, f"scf.if {is_safe} -> {kind} {then} else {self.branch(kind, lambda: left)}")

    def fill(self, count, depth):
        for _ in range(count):
            kind, draw = self.rng.choice([*STORED, *INTEGERS, *FLOATS]), self.rng.random()
            if draw < 0.15:
                self.define(kind, f"arith.select {self.condition()}, {self.pick(kind)}, {self.pick(kind)} : {kind}")
            elif draw < 0.25 and depth < 2:
                sides = [self.branch(kind, lambda k=kind: self.fill(2, depth + 1) or self.pick(k)) for _ in range(2)]
                self.define(kind, f"scf.if {self.condition()} -> {kind} {sides[0]} else {sides[1]}")
            elif draw < 0.45 and kind in FLOATS:
                self.define(kind, f"{self.rng.choice(FLOAT_FUNCTIONS)} {self.pick(kind)} : {kind}")
            elif draw < 0.45 and kind != "i1":
                self.partial(kind)
            else:
                name = self.rng.choice(FLOAT_OPS if kind in FLOATS else INTEGER_OPS)
                self.define(kind, f"arith.{name} {self.pick(kind)}, {self.pick(kind)} : {kind}")

    def result_bits(self, kind):
        """An integer that shows every bit of a result, all NaNs being alike."""
        value = self.convert(*self.visible[-1], kind)
        if kind not in FLOATS:
            return value, kind
        bits = f"i{FLOATS[kind]}"
        is_nan = self.define("i1", f"arith.cmpf uno, {value}, {value} : {kind}")
        cast = self.define(bits, f"arith.bitcast {value} : {kind} to {bits}")
        return self.define(bits, f"arith.select {is_nan}, {self.constant(bits, -1)}, {cast} : {bits}"), bits


def programs(seed):
    """The same program with its body in the region, and with its body behind a call."""
    rng = random.Random(seed)
    element = rng.choice(STORED)
    body = Body(rng, element)
    result, kind = body.result_bits(rng.choice(STORED))
    lines = "\n".join(body.lines)
    vector, output = (f"tensor<?x{name}, #CV>" for name in (element, kind))
    operands = "".join(
        f"""%{name}0 = arith.constant dense<[{", ".join(literal(rng, element) for _ in range(LENGTH))}]>
            : tensor<{LENGTH}x{element}>
        %{name} = graphblas.from_coo %positions, %{name}0[%length]
            : tensor<{LENGTH}x1xindex>, tensor<{LENGTH}x{element}> to {vector}\n"""
        for name in "ab"
    )
    start = f"""#CV = #sparse_tensor.encoding<{{map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64}}>
      func.func @body(%x: {element}, %y: {element}, %column: index, %outer: {element}) -> {kind} {{
        {lines}\nreturn {result} : {kind} }}
      func.func @main() -> {output} {{
        %length = arith.constant {LENGTH} : index
        %positions = tensor.generate {{ ^bb0(%i: index, %j: index): tensor.yield %i : index }}
            : tensor<{LENGTH}x1xindex>
        {operands}%outer = graphblas.reduce_to_scalar %a {{aggregator = "last"}} : {vector} to {element}
        %r = graphblas.intersect_generic %a, %b : ({vector}, {vector}) to {output} {{
        ^bb0(%x: {element}, %y: {element}, %row: index, %column: index):\n"""
    call = f"{result} = func.call @body(%x, %y, %column, %outer) : ({element}, {element}, index, {element}) -> {kind}"
    end = f"\ngraphblas.yield mult {result} : {kind} }}\nreturn %r : {output} }}\n"
    return start + lines + end, start + call + end


def run(texts):
    command = [BUILD / "sinter-opt", "--split-input-file", "--run=main"]
    done = subprocess.run(command, input=MARKER.join(texts), capture_output=True, text=True, timeout=600)
    assert done.returncode in (0, 1)
    for message in re.findall(r"error: (.*)", done.stderr):
        assert re.search("division|overflow|poison", message)
    return done.stdout.split(MARKER)


def test_register_programs_agree_with_the_interpreter():
    compiled, interpreted = (run(texts) for texts in zip(*map(programs, range(COUNT)), strict=True))
    assert len(compiled) == len(interpreted) == COUNT
    assert [seed for seed in range(COUNT) if compiled[seed] != interpreted[seed]] == []
    assert 0.6 * COUNT < sum(map(bool, compiled)) < COUNT, "most should succeed, and some fail"
