"""Seeded random programs over arith, math and spirv must canonicalize exactly as under mlir-opt-22, but for the
rewrites that the manual lists as wrong there, and must keep their results under --validate.

A program draws a few ops, types and constants and then uses them again and again, so that chains which some fold or
pattern looks for are common. SINTER_RANDOM_PROGRAMS sets how many programs each family gets.
"""

import os
import random
import re

import pytest
from core.dialects.upstream.test_upstream import MARKER, run
from project import BUILD

PROGRAMS = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "400"))

FLOAT_WIDTHS = {"f8E5M2": 8, "f8E4M3": 8, "f16": 16, "bf16": 16, "f32": 32, "f64": 64, "f80": 80, "f128": 128}
FLOATS = (
    "0.0 -0.0 1.0 -1.0 0.5 -0.5 2.0 2.5 -1.5 3.0 0.1 4.4 -4.4 127.0 -128.5 255.5 256.0 3.0e9 1.0e19 1.0e-40".split()
)
SPECIAL_FLOATS = {
    "f16": ["0x7C00", "0xFC00", "0x7E00"],
    "f32": ["0x7F800000", "0xFF800000", "0x7FC00000", "0xFFC00001", "0x7F800001", "0x00000001"],
    "f64": ["0x7FF0000000000000", "0xFFF0000000000000", "0x7FF8000000000000", "0x7FF0000000000001"],
}
OVERFLOW = ["", "", " overflow<nsw>", " overflow<nuw>", " overflow<nsw, nuw>"]
FASTMATH = ["", "", " fastmath<fast>", " fastmath<contract>", " fastmath<nnan,nsz>"]
ROUNDING = ["", "", "", " downward", " toward_zero"]
CMPI = "eq ne eq ne slt sle sgt sge ult ule ugt uge".split()
CMPF = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split()


def width(lane):
    return 64 if lane == "index" else FLOAT_WIDTHS.get(lane) or int(lane.lstrip("sui"))


class Program:
    def __init__(self, rng, shapes, integers, floats, constant_op):
        self.rng, self.constant_op = rng, constant_op
        self.shape = rng.choice(shapes)
        self.integers, self.floats = rng.sample(integers, 3), rng.sample(floats, 3)
        self.constant_share = rng.choice([0.0, 0.5, 0.8, 1.0])
        self.results = {}
        self.arguments, self.lines, self.values = [], [], []

    def type(self, lane):
        return self.shape.format(lane)

    def integer(self):
        return self.rng.choices(self.integers, [8, 1, 1])[0]

    def float(self):
        return self.rng.choices(self.floats, [8, 1, 1])[0]

    def literal(self, lane):
        if lane in FLOAT_WIDTHS:
            return self.rng.choice(FLOATS + SPECIAL_FLOATS.get(lane, []))
        size = 1 << width(lane)
        near = [0, 0, 1, 1, -1, -1, 2, 3, 4, 12, -7, 255, size // 2, size // 2 - 1, self.rng.randrange(size)]
        bits = self.rng.choice([*near, width(lane), width(lane) // 2, width(lane) - 1]) % size
        return str(bits - size if lane != "i1" and lane[0] != "u" and bits >= size // 2 else bits)

    def constant(self, lane):
        value = self.literal(lane)
        if self.shape != "{}":
            is_splat = "2x" not in self.shape or self.rng.random() < 0.6
            value = f"dense<{value}>" if is_splat else f"dense<[{value}, {self.literal(lane)}]>"
        return self.emit(f"{self.constant_op} {value} : {self.type(lane)}", lane)

    def operand(self, lane, poison=True):
        known = [name for name, of in self.values if of == lane and (poison or "poison" not in name)]
        if known and self.rng.random() < 0.35:
            return self.rng.choice(known[-4:])
        if poison and self.rng.random() < 0.02:
            return self.emit(f"ub.poison : {self.type(lane)}", lane, prefix="poison")
        if self.rng.random() < self.constant_share:
            return self.constant(lane)
        return self.argument(lane)

    def argument(self, lane):
        name = f"%a{len(self.arguments)}"
        self.arguments.append(f"{name}: {self.type(lane)}")
        self.values.append((name, lane))
        return name

    def operands(self, lane, count):
        """Mostly, one of them is the latest result."""
        operands = [self.operand(lane) for _ in range(count)]
        if self.constant_share < 1 and self.rng.random() < 0.85:
            operands[self.rng.choice([0, 0, count - 1])] = self.results.get(lane) or self.argument(lane)
        return ", ".join(operands)

    def emit(self, text, *lanes, prefix="v"):
        names = [f"%{prefix}{len(self.lines)}_{index}" for index in range(len(lanes))]
        self.lines.append(f"{', '.join(names)} = {text}")
        self.values += zip(names, lanes, strict=True)
        if not text.startswith((self.constant_op, "ub.")):
            self.results |= zip(lanes, names, strict=True)
        return names[0]

    def text(self, returns):
        kept = [value for value in self.values[:-1] if self.rng.random() < 0.4] + self.values[-1:]
        names, types = ", ".join(name for name, _ in kept), ", ".join(self.type(lane) for _, lane in kept)
        ending = [f"return {names} : {types}"] if returns else [f'"test.use"({names}) : ({types}) -> ()', "return"]
        body = "\n  ".join(self.lines + ending)
        return f"func.func @f({', '.join(self.arguments)}) -> ({types * returns}) {{\n  {body}\n}}\n"


# Each of these gives a step for every name: a function that adds one op to a program.


def integer(program):
    return program.integer()


def floating(program):
    return program.float()


def boolean(_):
    return "i1"


def plain(dialect, names, pick, count, flags=("",), result=None, predicates=None):
    def step(program, name):
        lane = pick(program)
        predicate = f"{program.rng.choice(predicates)}, " if predicates else ""
        operands = f"{predicate}{program.operands(lane, count)}{program.rng.choice(flags)}"
        program.emit(f"{dialect}.{name} {operands} : {program.type(lane)}", result or lane)

    return [(step, name) for name in names.split()]


def cast(dialect, names, sources, targets, allowed=lambda source, target: True, flags=("",)):
    def step(program, name):
        pairs = [(source, target) for source in sources(program) for target in targets(program)]
        pairs = [pair for pair in pairs if allowed(*pair)]
        if not pairs:
            return
        latest = [pair for pair in pairs if program.values and pair[0] == program.values[-1][1]]
        source, target = program.rng.choice(latest or pairs)
        operand = program.operands(source, 1) + program.rng.choice(flags)
        program.emit(f"{dialect}.{name} {operand} : {program.type(source)} to {program.type(target)}", target)

    return [(step, name) for name in names.split()]


def integers(program):
    return [lane for lane in program.integers if lane != "index"]


def with_index(program):
    return [*integers(program), "index"]


def floats(program):
    return program.floats


def numbers(program):
    return integers(program) + floats(program)


def wider(source, target):
    return width(source) < width(target)


def narrower(source, target):
    return width(source) > width(target)


def same_width(source, target):
    return width(source) == width(target)


def select(program, name):
    lane = program.rng.choice([integer, integer, floating, boolean])(program)
    operands = f"{program.operands('i1', 1)}, {program.operands(lane, 2)}"
    condition = "" if name == "arith.select" and program.shape == "{}" else f"{program.type('i1')}, "
    program.emit(f"{name} {operands} : {condition}{program.type(lane)}", lane)


def extended(program, name):
    lane = program.rng.choice(integers(program))
    if name != "addui_extended":
        program.emit(f"arith.{name} {program.operands(lane, 2)} : {program.type(lane)}", lane, lane)
    elif not any("poison" in line for line in program.lines):  # on which upstream crashes
        operands = f"{program.operand(lane, poison=False)}, {program.operand(lane, poison=False)}"
        program.emit(f"arith.{name} {operands} : {program.type(lane)}, {program.type('i1')}", lane, "i1")


def shift(program, name):
    lane, amount = program.integer(), program.integer()
    operands = f"{program.operand(lane)}, {program.operand(amount)}"
    program.emit(f"spirv.{name} {operands} : {program.type(lane)}, {program.type(amount)}", lane)


def nested_modulo(program, name):
    """With no zero divisor, by which upstream divides."""
    lane = program.integer()
    value = program.argument(lane)
    for _ in range(3):
        first, second = program.rng.choices([1, 2, 3, 4, 6, 12, 24, 96], k=2)
        literal = first if program.shape == "{}" else f"dense<[{first}, {program.rng.choice([first, second])}]>"
        divisor = program.emit(f"spirv.Constant {literal} : {program.type(lane)}", lane)
        value = program.emit(f"spirv.{name} {value}, {divisor} : {program.type(lane)}", lane)


SUMS = plain("arith", "addi subi muli", integer, 2, OVERFLOW)
BITS = plain("arith", "andi ori xori", integer, 2) + plain("arith", "xori", boolean, 2)
SHIFTS = plain("arith", "shli", integer, 2, OVERFLOW) + plain("arith", "shrui shrsi", integer, 2, ["", " exact"])
DIVISIONS = plain("arith", "divui divsi", integer, 2, ["", " exact"])
DIVISIONS += plain("arith", "ceildivui ceildivsi floordivsi remui remsi", integer, 2)
EXTREMA = plain("arith", "maxsi maxui minsi minui", integer, 2)
EXTENDED = [(extended, name) for name in ("addui_extended", "mulsi_extended", "mului_extended")]
CHOICES = plain("arith", "cmpi", integer, 2, result="i1", predicates=CMPI) + [(select, "arith.select")]
RESIZES = cast("arith", "extui extsi", integers, integers, wider)
RESIZES += cast("arith", "trunci", integers, integers, narrower, OVERFLOW)
INDEX_CASTS = cast("arith", "index_cast index_castui", with_index, with_index, lambda *pair: pair.count("index") == 1)
CONVERSIONS = cast("arith", "sitofp uitofp", integers, floats) + cast("arith", "fptosi fptoui", floats, integers)
CONVERSIONS += cast("arith", "extf", floats, floats, wider, FASTMATH)
CONVERSIONS += cast("arith", "truncf", floats, floats, narrower, [a + b for a in ROUNDING for b in FASTMATH])
CONVERSIONS += cast("arith", "bitcast", numbers, numbers, same_width)
FLOAT_TESTS = plain("arith", "cmpf", floating, 2, FASTMATH, "i1", CMPF)
FLOAT_OPS = plain("arith", "addf subf mulf divf remf maximumf minimumf maxnumf minnumf", floating, 2, FASTMATH)
FLOAT_OPS += plain("arith", "negf negf", floating, 1, FASTMATH)
FUNCTIONS = "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p "
FUNCTIONS += "log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"
MATH = plain("math", FUNCTIONS, floating, 1, FASTMATH) + plain("math", "atan2 copysign powf", floating, 2)
MATH += plain("math", "fma", floating, 3) + plain("math", "isfinite isinf isnan isnormal", floating, 1, result="i1")
MATH += plain("math", "absi ctlz cttz ctpop", integer, 1) + plain("math", "ipowi", integer, 2)

ORDERS = "LessThan LessThanEqual GreaterThan GreaterThanEqual".split()
INTEGER_TESTS = "IEqual INotEqual " + " ".join(sign + order for sign in "SU" for order in ORDERS)
FLOAT_ORDERS = " ".join(kind + order for kind in ("FOrd", "FUnord") for order in ["Equal", "NotEqual", *ORDERS])
SPIRV = plain("spirv", "IAdd ISub IMul SDiv UDiv SRem SMod BitwiseAnd BitwiseOr BitwiseXor", integer, 2)
SPIRV += plain("spirv", "SNegate Not BitCount BitReverse", integer, 1) + [(nested_modulo, "UMod")]
SPIRV += [(shift, name) for name in ("ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic")]
SPIRV += cast("spirv", "UConvert SConvert", integers, integers, lambda *pair: not same_width(*pair))
SPIRV += cast(
    "spirv", "Bitcast", numbers, numbers, lambda source, target: source != target and same_width(source, target)
)
SPIRV_LOGIC = plain("spirv", INTEGER_TESTS, integer, 2, result="i1") + plain("spirv", "LogicalNot " * 4, boolean, 1)
SPIRV_LOGIC += plain("spirv", "LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", boolean, 2)
SPIRV_LOGIC += [(select, "spirv.Select")]
SPIRV_FLOAT = plain("spirv", "FAdd FSub FMul FDiv FRem FMod", floating, 2) + plain("spirv", "FNegate", floating, 1)
SPIRV_FLOAT += plain("spirv", FLOAT_ORDERS + " Ordered Unordered", floating, 2, result="i1")
SPIRV_FLOAT += plain("spirv", "IsFinite IsInf IsNan", floating, 1, result="i1")
SPIRV_FLOAT += cast("spirv", "ConvertFToS ConvertFToU", floats, integers)
SPIRV_FLOAT += cast("spirv", "ConvertSToF ConvertUToF", integers, floats)

ARITH_TYPES = (
    ["{}"] * 6 + ["vector<2x{}>", "vector<2x{}>", "tensor<2x{}>", "vector<[4]x{}>"],
    ["i1", "i3", "i8", "i8", "i16", "i32", "i32", "i64", "i65", "i128", "index"],
    ["f32", "f32", "f64", "f64", *FLOAT_WIDTHS],
    "arith.constant",
)
SPIRV_TYPES = (
    ["{}", "vector<2x{}>"],
    ["i8", "i16", "i32", "i64", "si32", "ui16"],
    ["f16", "f32", "f64"],
    "spirv.Constant",
)

FAMILIES = {
    "sums": (SUMS, ARITH_TYPES),
    "bits": (BITS + RESIZES + SHIFTS, ARITH_TYPES),
    "choices": (CHOICES * 2 + BITS + RESIZES, ARITH_TYPES),
    "integers": (SUMS + BITS + SHIFTS + DIVISIONS + EXTREMA + EXTENDED + CHOICES, ARITH_TYPES),
    "casts": (RESIZES + INDEX_CASTS + CONVERSIONS, ARITH_TYPES),
    "converted comparisons": (CONVERSIONS[:2] + FLOAT_TESTS * 2, ARITH_TYPES),
    "floats": (FLOAT_OPS + FLOAT_TESTS, ARITH_TYPES),
    "math": (MATH, ARITH_TYPES),
    "spirv integers": (SPIRV, SPIRV_TYPES),
    "spirv logic": (SPIRV_LOGIC, SPIRV_TYPES),
    "spirv floats": (SPIRV_FLOAT, SPIRV_TYPES),
}


def random_program(family, seed, returns=False):
    rng = random.Random(f"{family} {seed}")
    steps, types = FAMILIES[family]
    program, chosen = Program(rng, *types), rng.choices(steps, k=3)
    program.operand(program.integer())
    for step, name in rng.choices(chosen, k=rng.randint(2, 8)):
        step(program, name)
    return program.text(returns)


# What a program must hold for upstream to rewrite it wrongly, or for the last bit of a function to differ.
EXCUSES = [
    r"index_cast.*index_cast",
    r"itofp.*truncf",
    r"0x7F[8F]0+1\b.*m(ax|in)numf",
    r"math\.(a?(sin|cos|tan)|er|ex|log|pow)",
]


def canonicalize(program, cases, *flags):
    done = run(program, MARKER.join(cases), "--canonicalize", *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(MARKER)


def without_overflow_flags(text):
    return re.sub(r" overflow<.*?>", "", text)


@pytest.mark.parametrize("family", FAMILIES)
def test_canonicalize(family):
    cases = [random_program(family, seed) for seed in range(PROGRAMS)]
    outputs = zip(cases, canonicalize(BUILD / "sinter-opt", cases), canonicalize("mlir-opt-22", cases), strict=True)
    different = [(case, ours, theirs) for case, ours, theirs in outputs if ours != theirs]
    for case, ours, theirs in different:
        if not any(re.search(excuse, case, re.DOTALL) for excuse in EXCUSES):
            assert without_overflow_flags(ours) == without_overflow_flags(theirs), case
            assert ours.count("nsw") <= theirs.count("nsw") and ours.count("nuw") <= theirs.count("nuw"), case
    assert len(different) <= PROGRAMS // 10


@pytest.mark.parametrize("family", FAMILIES)
def test_results_are_kept(family):
    cases = [random_program(family, seed, returns=True) for seed in range(PROGRAMS // 2)]
    canonicalize(BUILD / "sinter-opt", cases, "--validate")
