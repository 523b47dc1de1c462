"""Random programs with structured and unstructured control flow, each paired with a Python version of itself.

A statement is its lines of text and a function that carries it out on a dictionary of values. Integers are held signed.
"""

import itertools
import math
import operator

WIDTHS = {"i1": 1, "i8": 8, "i32": 32, "i64": 64, "index": 64}
NUMBERS = ["i8", "i32", "i64", "f64"]


def wrap(value, kind):
    half = 1 << (WIDTHS[kind] - 1)
    return (value + half) % (2 * half) - half


def unsigned(value, kind):
    return value % (1 << WIDTHS[kind])


def quotient(left, right):
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


TOTAL = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "andi": operator.and_, "ori": operator.or_}
TOTAL |= {"xori": operator.xor, "minsi": min, "maxsi": max}
# These take a right operand from 1 to 7.
SIGNED = {"divsi": quotient, "remsi": lambda a, b: a - b * quotient(a, b), "floordivsi": operator.floordiv}
SIGNED |= {"ceildivsi": lambda a, b: -(-a // b), "shrsi": operator.rshift, "shli": operator.lshift}
UNSIGNED = {"divui": operator.floordiv, "remui": operator.mod, "shrui": operator.rshift}
FLOAT = {"addf": operator.add, "subf": operator.sub, "mulf": operator.mul}
ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def shown(value, kind):
    """As graphblas.print writes it."""
    return ("nan" if math.isnan(value) else f"{value:g}") if kind == "f64" else str(value)


class Block:
    def __init__(self, program, visible, depth):
        self.program, self.rng, self.visible, self.depth = program, program.rng, list(visible), depth
        self.lines, self.actions = [], []

    def run(self, values):
        for action in self.actions:
            action(values)

    def define(self, kind, text, compute):
        name = self.program.name()
        self.lines.append(f"{name} = {text}")
        self.actions.append(lambda values: values.__setitem__(name, compute(values)))
        self.visible.append((name, kind))
        return name

    def constant(self, kind, value=None):
        if value is None and kind == "f64":
            value = self.rng.choice([0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.25])
        elif value is None:
            value = wrap(self.rng.choice([0, 1, -1, 2, 3, 4, 12, 100, 1 << (WIDTHS[kind] - 1)]), kind)
        return self.define(kind, f"arith.constant {value} : {kind}", lambda _: value)

    def pick(self, kind):
        names = [name for name, its_kind in self.visible if its_kind == kind]
        if not names or self.rng.random() < 0.25:
            return self.constant(kind)
        return self.rng.choice(names[-4:] if self.rng.random() < 0.6 else names)

    def binary(self, name, kind, left, right, function):
        fit = (lambda value: value) if kind == "f64" else (lambda value: wrap(value, kind))
        text = f"arith.{name} {left}, {right} : {kind}"
        return self.define(kind, text, lambda values: fit(function(values[left], values[right])))

    def small(self, kind, lowest):
        """A value from `lowest` to 7."""
        if self.rng.random() < 0.5:
            return self.constant(kind, self.rng.randint(lowest, 7))
        masked = self.binary("andi", kind, self.pick(kind), self.constant(kind, 7), operator.and_)
        return self.binary("ori", kind, masked, self.constant(kind, lowest), operator.or_)

    def small_index(self):
        source = self.small("i32", 0)
        return self.define("index", f"arith.index_cast {source} : i32 to index", lambda values: values[source])

    def arithmetic(self, kind):
        table = FLOAT if kind == "f64" else self.rng.choice([TOTAL, TOTAL, SIGNED, UNSIGNED])
        name, function = self.rng.choice(list(table.items()))
        left = self.pick(kind)
        right = self.pick(kind) if table in (FLOAT, TOTAL) else self.small(kind, 1)
        self.binary(name, kind, left, right, lambda a, b: function(unsigned(a, kind) if table is UNSIGNED else a, b))

    def condition(self):
        kind, (order, holds) = self.rng.choice(NUMBERS), self.rng.choice(list(ORDERS.items()))
        left, right, sign = self.pick(kind), self.pick(kind), "o" if kind == "f64" else self.rng.choice("su")
        read = (lambda value: unsigned(value, kind)) if sign == "u" else (lambda value: value)
        text = f"arith.cmp{kind[0]} {sign}{order}, {left}, {right} : {kind}"
        return self.define("i1", text, lambda values: holds(read(values[left]), read(values[right])))

    def select(self, kind):
        test, left, right = self.condition(), self.pick(kind), self.pick(kind)
        text = f"arith.select {test}, {left}, {right} : {kind}"
        self.define(kind, text, lambda values: values[left if values[test] else right])

    def cast(self, kind):
        other = self.rng.choice([other for other in NUMBERS[:3] if other != kind])
        source = self.pick(other)
        if kind == "f64":
            name, convert = "sitofp", float
        elif WIDTHS[kind] < WIDTHS[other]:
            name, convert = "trunci", lambda value: wrap(value, kind)
        else:
            name, convert = self.rng.choice([("extsi", int), ("extui", lambda value: unsigned(value, other))])
        self.define(kind, f"arith.{name} {source} : {other} to {kind}", lambda values: convert(values[source]))

    def nested(self, kind, *arguments):
        """A block, as its text and as a function of its arguments' values, and the name of what it gives."""
        block = Block(self.program, self.visible + list(arguments), self.depth + 1)
        block.fill(self.rng.randint(1, 4))
        result = block.pick(kind)

        def run(values, *passed):
            values.update(zip((name for name, _ in arguments), passed, strict=True))
            block.run(values)
            return values[result]

        return "\n".join(block.lines), run, result

    def choice(self, kind):
        test = self.condition()
        (first, run_first, one), (second, run_second, other) = self.nested(kind), self.nested(kind)
        joined = self.program.name()
        label = joined.replace("%", "^")
        structured = f"""scf.if {test} -> {kind} {{
            {first}\nscf.yield {one} : {kind} }} else {{ {second}\nscf.yield {other} : {kind} }}"""
        branching = f"""scf.execute_region -> {kind} {{ cf.cond_br {test}, {label}a, {label}b
            {label}a: {first}\ncf.br {label}({one} : {kind})
            {label}b: {second}\ncf.br {label}({other} : {kind})
            {label}({joined}: {kind}): scf.yield {joined} : {kind} }}"""
        text = self.rng.choice([structured, structured, branching])
        self.define(kind, text, lambda values: (run_first if values[test] else run_second)(values))

    def loop(self, kind):
        lower, upper, step, initial = self.small("i32", 0), self.small("i32", 0), self.small("i32", 1), self.pick(kind)
        counter, carried, test, after = (self.program.name() for _ in range(4))
        body, run_body, result = self.nested(kind, (counter, "i32"), (carried, kind))

        def run(values):
            value = values[initial]
            for position in range(values[lower], values[upper], values[step]):
                value = run_body(values, position, value)
            return value

        counted = f"""scf.for {counter} = {lower} to {upper} step {step}
            iter_args({carried} = {initial}) -> {kind} : i32 {{
            {body}\nscf.yield {result} : {kind} }}"""
        tested = f"""scf.execute_region -> {kind} {{
            {after}:2 = scf.while ({counter} = {lower}, {carried} = {initial}) : (i32, {kind}) -> (i32, {kind}) {{
              {test} = arith.cmpi slt, {counter}, {upper} : i32
              scf.condition({test}) {counter}, {carried} : i32, {kind}
            }} do {{ ^bb0({counter}: i32, {carried}: {kind}):
              {body}\n{test} = arith.addi {counter}, {step} : i32
              scf.yield {test}, {result} : i32, {kind} }}
            scf.yield {after}#1 : {kind} }}"""
        self.define(kind, self.rng.choice([counted, tested]), run)

    def parallel(self, kind):
        if kind == "f64":  # the order of a reduction is not promised
            return
        rows, columns, initial = self.small_index(), self.constant("index", 2), self.pick(kind)
        zero, one = self.constant("index", 0), self.constant("index", 1)
        row, column, number, left, right, total = (self.program.name() for _ in range(6))
        body, run_body, result = self.nested(kind, (number, "i32"))

        def run(values):
            points = itertools.product(range(values[rows]), range(2))
            return wrap(values[initial] + sum(run_body(values, position) for position, _ in points), kind)

        text = f"""scf.parallel ({row}, {column}) = ({zero}, {zero}) to ({rows}, {columns}) step ({one}, {one})
            init ({initial}) -> {kind} {{ {number} = arith.index_cast {row} : index to i32
            {body}\nscf.reduce({result} : {kind}) {{ ^bb0({left}: {kind}, {right}: {kind}):
              {total} = arith.addi {left}, {right} : {kind}\nscf.reduce.return {total} : {kind} }} }}"""
        self.define(kind, text, run)

    def tensor(self, kind):
        shape, fill, value = f"tensor<8x{kind}>", self.pick(kind), self.pick(kind)
        target, source = self.small_index(), self.small_index()
        base = self.define(shape, f"tensor.splat {fill} : {shape}", lambda values: [values[fill]] * 8)
        changed = self.define(
            shape,
            f"tensor.insert {value} into {base}[{target}] : {shape}",
            lambda values: [values[value] if at == values[target] else old for at, old in enumerate(values[base])],
        )
        read = self.rng.choice([changed, changed, base])
        self.define(kind, f"tensor.extract {read}[{source}] : {shape}", lambda values: values[read][values[source]])

    def memory(self, _):
        position = self.small_index()
        if self.rng.random() < 0.5:
            text = f"memref.load %cells[{position}] : memref<8xi32>"
            self.define("i32", text, lambda values: values["%cells"][values[position]])
        else:
            value = self.pick("i32")
            self.lines.append(f"memref.store {value}, %cells[{position}] : memref<8xi32>")
            self.actions.append(lambda values: values["%cells"].__setitem__(values[position], values[value]))

    def call(self, _):
        if self.program.functions:
            callee = self.rng.choice(self.program.functions)
            arguments = [self.pick(kind) for kind in NUMBERS]
            self.define(
                callee.result,
                f"func.call @{callee.name}(%cells, {', '.join(arguments)}) : {callee.type}",
                lambda values: callee.run(values["%cells"], [values[name] for name in arguments]),
            )

    def fill(self, count):
        simple = [self.arithmetic] * 5 + [self.select, self.cast, self.tensor, self.memory]
        compound = [self.choice, self.choice, self.loop, self.loop, self.parallel] if self.depth < 2 else []
        for _ in range(count):
            self.rng.choice(simple + compound + ([] if self.depth else [self.call]))(self.rng.choice(NUMBERS))


class Function:
    def __init__(self, program, name, visibility):
        self.name, self.result = name, program.rng.choice(NUMBERS)
        self.type = f"(memref<8xi32>, {', '.join(NUMBERS)}) -> {self.result}"
        self.body = Block(program, [(f"%{kind}", kind) for kind in NUMBERS], 0)
        self.body.fill(program.rng.randint(3, 10))
        self.returned = self.body.pick(self.result)
        parameters = ", ".join(f"%{kind}: {kind}" for kind in NUMBERS)
        self.text = "\n".join(
            [f"func.func {visibility} @{name}(%cells: memref<8xi32>, {parameters}) -> {self.result} {{"]
            + self.body.lines
            + [f"return {self.returned} : {self.result}", "}"]
        )

    def run(self, cells, arguments):
        values = {"%cells": cells} | {f"%{kind}": value for kind, value in zip(NUMBERS, arguments, strict=True)}
        self.body.run(values)
        return values[self.returned]


class Program:
    """`text` has a @main that returns what `expected` lists."""

    def __init__(self, rng):
        self.rng, self.counter, self.functions = rng, itertools.count(), []
        for index, visibility in enumerate(["private", "private", ""]):
            self.functions.append(Function(self, f"f{index}", visibility))
        main = Block(self, [], 0)
        main.lines.append("%cells = memref.alloc() : memref<8xi32>")
        zero = main.constant("i32", 0)
        for position in range(8):
            main.lines.append(f"memref.store {zero}, %cells[{main.constant('index', position)}] : memref<8xi32>")
        results = []
        for _ in range(4):
            main.call(None)
            results.append(main.visible[-1])
        values = {"%cells": [0] * 8}
        main.run(values)
        self.expected = [shown(values[name], kind) for name, kind in results] + [str(values["%cells"])]
        names, kinds = (", ".join(part) for part in zip(*results, ("%cells", "memref<8xi32>"), strict=True))
        self.text = "\n".join(
            [function.text for function in self.functions]
            + [f"func.func @main() -> ({kinds}) {{", *main.lines, f"return {names} : {kinds}", "}\n"]
        )

    def name(self):
        return f"%v{next(self.counter)}"
