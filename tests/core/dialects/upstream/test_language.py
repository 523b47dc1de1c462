"""Seeded random types, attributes and locations, which must read and print as in mlir-opt-22."""

import os
import random

import pytest
from core.dialects.upstream.test_upstream import MARKER, agreed_output

SEEDS = range(int(os.environ.get("SINTER_SEEDS", "1")))
FLOAT_WIDTHS = {
    "f64": 64, "f32": 32, "f16": 16, "bf16": 16, "tf32": 19, "f80": 80, "f128": 128,
    "f8E5M2": 8, "f8E4M3": 8, "f8E4M3FN": 8, "f8E5M2FNUZ": 8, "f8E4M3FNUZ": 8, "f8E4M3B11FNUZ": 8, "f8E3M4": 8,
    "f8E8M0FNU": 8, "f6E2M3FN": 6, "f6E3M2FN": 6, "f4E2M1FN": 4,
}  # fmt: skip


def agree_on(attributes, *flags):
    """One op a line, so that a failure shows the attribute at fault."""
    agreed_output("".join(f'"t.op"() {{a = {attribute}}} : () -> ()\n' for attribute in attributes), *flags)


def float_encodings(name, generator):
    width = FLOAT_WIDTHS[name]
    if width <= 8:
        return range(1 << width)
    edges = [0, 1, 1 << (width - 1), (1 << width) - 1, (1 << (width - 1)) - 1]
    encodings = edges + [generator.getrandbits(width) for _ in range(40 if width > 64 else 1500)]
    if name == "f80":  # only encodings whose explicit leading bit suits the exponent
        return [bits | 1 << 63 if bits >> 64 & 0x7FFF else bits & ~(1 << 63) for bits in encodings]
    return encodings


def decimal(generator):
    digits = generator.randrange(10 ** generator.choice([1, 2, 3, 6, 7, 9, 17]))
    return f"{generator.choice(['', '-'])}{digits}.0e{generator.randint(-12, 6)}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", FLOAT_WIDTHS)
def test_floats(name, seed):
    generator = random.Random(seed)
    literals = [hex(bits) for bits in float_encodings(name, generator)]
    literals += [decimal(generator) for _ in range(600)] + ["0.0", "-0.0", "1.0e400", "1.0e-400", "5.0e-324"]
    if name == "f8E8M0FNU":  # upstream aborts on a negative one
        literals = [literal.lstrip("-") for literal in literals]
    if FLOAT_WIDTHS[name] < 8:  # and prints what it makes of an infinity as 0x0
        literals.remove("1.0e400")
    agree_on(f"{literal} : {name}" for literal in literals)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", [name for name in FLOAT_WIDTHS if name != "f8E8M0FNU"])
def test_float_arithmetic(name, seed):
    generator = random.Random(seed)
    encodings = float_encodings(name, generator)
    finite_only = FLOAT_WIDTHS[name] < 8  # upstream aborts where such a format needs an infinity or a NaN
    operators = ["addf", "subf", "mulf"] + ([] if finite_only else ["divf", "remf"])

    def function(number):
        left, right = (generator.choice([hex(generator.choice(encodings)), decimal(generator)]) for _ in range(2))
        return f"""func.func @f{number}() -> {name} {{
            %a = arith.constant {left} : {name}
            %b = arith.constant {right} : {name}
            %c = arith.{generator.choice(operators)} %a, %b : {name}
            return %c : {name}
        }}\n"""

    agreed_output(MARKER.join(function(number) for number in range(150)), "--canonicalize")


def integer(generator, kind, width):
    if kind != "ui" and generator.random() < 0.4:
        return str(-1 - generator.getrandbits(generator.randrange(width)))
    return generator.choice([str, hex])(generator.getrandbits(generator.randint(0, width - (kind == "si"))))


@pytest.mark.parametrize("seed", SEEDS)
def test_integers(seed):
    generator = random.Random(seed)
    types = [(kind, width) for kind in ("i", "si", "ui") for width in (1, 2, 7, 32, 63, 64, 65, 128, 129, 1000)]
    agree_on(f"{integer(generator, kind, width)} : {kind}{width}" for kind, width in types * 20)


def affine(generator, depth, names):
    if depth == 0 or generator.random() < 0.15:
        return generator.choice([*names, *names, str(generator.choice([0, 1, 2, 3, 4, 8, -1, -2, -4]))])
    left = affine(generator, depth - 1, names)
    operator = generator.choice(["+", "+", "+", "-", "-", "*", "*", "floordiv", "ceildiv", "mod", "remainder"])
    factor = affine(generator, generator.choice([0, 0, 0, 1]), generator.choice([[], [], ["n", "m"]]))
    if operator == "remainder":
        return f"({left} - ({left} floordiv {factor}) * {factor})"
    if operator in "+-":
        return f"({left} {operator} {affine(generator, depth - 1, names)})"
    return f"({factor} * {left})" if operator == "*" and generator.random() < 0.3 else f"({left} {operator} {factor})"


@pytest.mark.parametrize("seed", SEEDS)
def test_affine(seed):
    generator = random.Random(seed)

    def expression():
        return affine(generator, generator.randint(1, 4), ["i", "j", "i", "n", "m"])

    maps = [f"affine_map<(i, j)[n, m] -> ({expression()})>" for _ in range(4000)]
    sets = [
        f"affine_set<(i, j)[n, m] : ({expression()} {relation} {expression()})>"
        for relation in ("<=", ">=", "==") * 100
    ]
    agree_on(maps + sets, "--mlir-print-local-scope")


SPARSE_ENCODINGS = [f"#sparse_tensor.encoding<{{map = (i) -> (i : {level})}}>" for level in ("dense", "compressed")]
PLAIN_ATTRIBUTES = [
    "unit",
    "true",
    "-7",
    "2.5",
    "0x7FF0000000000000 : f64",
    "1 : ui1",
    '"\\t\\22"',
    '"typed" : i8',
    '@a::@"b c"',
    "array<i1: true>",
    "array<f64: 1.5, -2.0>",
    "array<ui8: 200>",
    "array<i16>",
    "#x.y<{a}> : f32",
    "#x<1>",
    "sparse<[[0, 1], [1, 1]], [5, 6]> : tensor<2x2xi8>",
    "sparse<> : vector<2xf32>",
    "sparse<1, 2.0> : tensor<2x2xf32>",
    "affine_set<(d0) : ()>",
    "distinct[1]<>",
    "distinct[2]<42>",
    "distinct[3]<affine_map<() -> ()>>",
]


class Language:
    """Draws from a small vocabulary, so that the same parts recur and share aliases."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def several(self, make, most=3):
        return ", ".join(make() for _ in range(self.random.randint(0, most)))

    def layout(self):
        return f"affine_map<(d0) -> (d0 + {self.random.randint(0, 3)})>"

    def encoding(self, depth):
        """Upstream takes some kinds of attribute here only inside an array."""
        return self.pick("1", '"text"', self.layout, lambda: f"[{self.attribute(depth - 1)}]")

    def memref(self, element):
        layout, space = self.pick(self.layout, "strided<[?], offset: -3>"), self.pick("", ", 0", ", 2", ", 1 : i8")
        return f"memref<?x{element}, {layout}{space}>"

    def type(self, depth=2):
        scalar = self.pick("i1", "si8", "ui129", "index", "bf16", "complex<f32>", "vector<[4]x2xf64>", "vector<i8>")
        if depth == 0:
            return self.pick(scalar, "none", "!x.y<[1]>", '!x<"a>b">', "!llvm.ptr", "!llvm.ptr<3>")
        return self.pick(
            scalar,
            f"tensor<*x{scalar}>",
            lambda: f"tensor<0x?x{scalar}, {self.encoding(depth)}>",
            lambda: self.memref(scalar),
            lambda: f"tuple<{self.several(lambda: self.type(depth - 1))}>",
            lambda: f"tuple<{'i8, ' * 16}{self.type(depth - 1)}>",
            lambda: (
                f"({self.several(lambda: self.type(depth - 1))}) -> ({self.several(lambda: self.type(depth - 1), 2)})"
            ),
            lambda: f"tensor<?xf32, {self.pick(*SPARSE_ENCODINGS)}>",
        )

    def dense(self):
        element, literal = self.random.choice([
            ("i1", lambda: self.pick("true", "false")),
            ("i12", lambda: integer(self.random, "i", 12)),
            ("ui70", lambda: integer(self.random, "ui", 70)),
            ("index", lambda: integer(self.random, "si", 64)),
            ("f32", lambda: self.pick(decimal(self.random), "0x4E6E6B28", "0x7FC00000")),
            ("complex<f16>", lambda: f"({decimal(self.random)}, 1.0)"),
            ("!x.string", lambda: self.pick('"a"', '"\\n\\E9"')),
        ])  # fmt: skip
        shape = self.pick([], [1], [0], [2, 0], [3], [2, 1, 2], [2, 2], [101], [10, 10])

        def nest(extents):
            return f"[{', '.join(nest(extents[1:]) for _ in range(extents[0]))}]" if extents else literal()

        extents = "".join(f"{extent}x" for extent in shape)
        return f"dense<{nest(self.pick(shape, shape, []))}> : tensor<{extents}{element}>"

    def location(self, depth=2):
        if depth == 0:
            return self.pick(
                "unknown", '"name"', '"f":1:2', '"f":3', '"f":1:2 to :9', '"f":1:2 to 3:4', '"f":1:2 to 1:2'
            )
        inner = lambda: self.location(self.random.randrange(depth))  # noqa: E731
        return self.pick(
            inner,
            lambda: f'"name"({inner()})',
            lambda: f"callsite({inner()} at {inner()})",
            lambda: f"fused[{self.several(inner)}]",
            lambda: f"fused<{self.pick('1', 'affine_map<() -> (1)>')}>[{self.several(inner)}]",
        )

    def attribute(self, depth=2):
        if depth == 0:
            return self.pick(*PLAIN_ATTRIBUTES, self.layout)
        inner = lambda: self.attribute(self.random.randrange(depth))  # noqa: E731
        return self.pick(
            inner,
            self.dense,
            lambda: self.type(depth - 1),
            lambda: f"loc({self.location()})",
            lambda: f"[{self.several(inner)}]",
            lambda: f'{{z = {inner()}, "a b" = {inner()}, m}}',
        )

    def operation(self, depth=1):
        region = ""
        if depth and self.random.random() < 0.4:
            region = f" ({{\n^bb0(%a: {self.type(1)} loc({self.location()})):\n{self.operation(depth - 1)}}})"
        properties = self.pick("", lambda: f" <{{p = {self.attribute(0)}}}>")
        head = f'"t.op"(){properties}{region} {{a = {self.attribute()}}}'
        return f"{head} : () -> ({self.type()}) loc({self.location()})\n"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "flags", [[], ["--mlir-print-debuginfo"], ["--mlir-print-debuginfo", "--mlir-print-local-scope"]], ids=" ".join
)
def test_modules(flags, seed):
    language = Language(seed)
    modules = [f"module {{\n{''.join(language.operation() for _ in range(3))}}} loc(unknown)\n" for _ in range(200)]
    agreed_output(agreed_output(MARKER.join(modules), *flags), *flags)
