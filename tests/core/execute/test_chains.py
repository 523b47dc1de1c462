"""Random chains give the same bits as written, after each pipeline, and from a plain dense loop."""

import os
import random
import re

import numpy as np
import pytest
from core.execute.programs import ENCODINGS, FUSING, output_of

from core.execute import dense_oracle as oracle

SEEDS = int(os.environ.get("SINTER_CHAIN_SEEDS", "24"))
CHAINS_PER_SEED = 25
PIPELINES = [
    [],
    ["--graphblas-fuse"],
    FUSING,
    ["--graphblas-structuralize", "--graphblas-dwim", "--canonicalize", "--cse", "--graphblas-fuse"],
]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, 2.5, -3.7, 1e16, -1e16, 1e-3, 7.0, 1 / 3]
SPECIALS = [np.inf, -np.inf, np.nan]
INTEGERS = [0, 1, -1, 2, 3, -5, 7, 100, -128, 127]


def bits_of(value):
    return int(value.view(f"i{value.itemsize}"))


def literal(value):
    return f"0x{value.view(f'u{value.itemsize}'):0{2 * value.itemsize}X}" if oracle.is_float(value) else str(value)


class Tensor:
    """A vector's entries are keyed by their position twice, as its regions see them."""

    def __init__(self, name, entries, shape, element, layout):
        self.name, self.entries, self.shape, self.element, self.layout = name, entries, shape, element, layout
        self.type = f"tensor<{'?x' * len(shape)}{element}, #{layout}>"
        self.kind = oracle.TYPES[element]
        self.is_float = element.startswith("f")

    def by_rows(self):
        """A vector is one row."""
        return self.entries if len(self.shape) == 2 else {(0, j): value for (_, j), value in self.entries.items()}

    def like(self, entries, **changes):
        return Tensor(None, entries, **{"shape": self.shape, "element": self.element, "layout": self.layout, **changes})


class Program:
    """Writes each op and computes what it must give, side by side."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.expected, self.finished_with = [], [], []

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def make(self, op, operands, result, attributes="", grouped=False, region=""):
        """`operands` are (name, type) pairs or tensors."""
        pairs = [(x.name, x.type) if isinstance(x, Tensor) else x for x in operands]
        names, types = ", ".join(name for name, _ in pairs), ", ".join(type_ for _, type_ in pairs)
        types = f"({types})" if grouped else types
        result.name = self.emit(f"graphblas.{op} {names} {{{attributes}}} : {types} to {result.type} {region}")
        return result

    def number(self, element, special=0.08):
        pool = INTEGERS if element[0] == "i" else SPECIALS if self.random.random() < special else FLOATS
        return oracle.TYPES[element](self.random.choice(pool))

    def constant(self, value, element):
        return self.emit(f"arith.constant {literal(value)} : {element}"), element

    def layout(self):
        return self.random.choice(["CSR", "CSC"])

    def matrix(self, shape, element, layout):
        density = self.random.choice([0, 0.2, 0.5, 0.5, 0.7, 0.9, 1])
        rows = [i for i in range(shape[0]) if self.random.random() < 0.85]
        entries = {
            (i, j): self.number(element) for i in rows for j in range(shape[1]) if self.random.random() < density
        }
        types = f"tensor<{len(entries)}x2xindex>", f"tensor<{len(entries)}x{element}>"
        at, values = str([list(at) for at in entries]), f"[{', '.join(map(literal, entries.values()))}]"
        arrays = [
            self.emit(f"arith.constant dense<{x if entries else ''}> : {t}")
            for x, t in zip((at, values), types, strict=True)
        ]
        sizes = [self.emit(f"arith.constant {extent} : index") for extent in shape]
        result = Tensor(None, entries, shape, element, "CSR")
        result.name = self.emit(
            f"graphblas.from_coo {', '.join(arrays)}[{', '.join(sizes)}] : {', '.join(types)} to {result.type}"
        )
        return result if layout == "CSR" else self.make("convert_layout", [result], result.like(entries, layout=layout))

    def operand(self, shape, element):
        if self.random.random() < 0.3:
            self.finished_with.append(self.matrix(shape[::-1], element, self.layout()))
            return self.transpose(self.finished_with[-1])
        return self.matrix(shape, element, self.layout())

    def monoid(self, x):
        return self.random.choice(["plus", "plus", "times", "min", "max", "any"] + ["land", "lor"] * (not x.is_float))

    def vector(self, size, element):
        matrix = self.matrix((size, size), element, "CSR")
        entries = {(i, j): value for (i, j), value in matrix.entries.items() if i == j}
        return self.make("diag", [matrix], Tensor(None, entries, (size,), element, "CV"))

    def tensor(self, shape, element):
        return self.operand(shape, element) if len(shape) == 2 else self.vector(shape[0], element)

    def beside(self, x, element):
        return self.matrix(x.shape, element, x.layout) if len(x.shape) == 2 else self.vector(x.shape[0], element)

    def product(self, shape, element):
        inners = self.random.randint(1, 6)
        extents = shape if len(shape) == 2 else self.random.choice([(*shape, None), (None, *shape)])
        rows, columns = extents
        a = self.tensor((rows, inners) if rows else (inners,), element)
        b = self.tensor((inners, columns) if columns else (inners,), element)
        operators = "times times plus minus min max first second pair row column overlapi lt ne".split()
        operator = self.random.choice(operators + (["div", "rdiv", "hypot"] if a.is_float else ["land", "lor"]))
        add = self.monoid(a)
        left = {(i if rows else 0, k): value for (i, k), value in a.entries.items()}
        right = {(k, j if columns else 0): value for (k, j), value in b.entries.items()}
        entries = oracle.multiply(left, right, (rows or 1, inners, columns or 1), add, operator)
        if len(shape) == 1:
            entries = {(i + j, i + j): value for (i, j), value in entries.items()}
        operands, complement = [a, b], self.random.random() < 0.5
        if self.random.random() < 0.3:
            operands.append(self.tensor(shape, "i8"))
            entries = oracle.masked(entries, operands[2].entries, complement)
        self.finished_with += operands
        attributes = f'semiring = "{add}_{operator}", mask_complement = {str(complement).lower()}'
        result = a.like(entries, shape=shape, layout=self.layout() if len(shape) == 2 else "CV")
        return self.make("matrix_multiply", operands, result, attributes, grouped=True)

    # Steps.

    def transpose(self, x):
        return self.make(
            "transpose", [x], x.like(oracle.transpose(x.entries), shape=x.shape[::-1], layout=self.layout())
        )

    def convert(self, x):
        return self.make("convert_layout", [x], x.like(x.entries, layout=self.layout()))

    def apply_unary(self, x):
        name = self.random.choice(["abs", "ainv", "identity", "row", "column"] + ["sqrt"] * x.is_float)
        if name in oracle.UNARY:
            result = x.like({at: oracle.UNARY[name](value) for at, value in x.entries.items()})
        else:
            result = x.like({at: np.int64(at[name == "column"]) for at in x.entries}, element="i64")
        return self.make("apply", [x], result, f'apply_operator = "{name}"', grouped=True)

    def apply_binary(self, x):
        name = self.random.choice("plus minus times div min max first second gt eq le".split())
        thunk, first = self.number(x.element), self.random.random() < 0.4
        if name == "div" and not x.is_float:
            thunk, first = x.kind(3), False
        element = "i8" if name in oracle.COMPARISONS else x.element
        function, kind = {**oracle.BINARY, **oracle.COMPARISONS}[name], oracle.TYPES[element]
        entries = {at: kind(function(thunk, v) if first else function(v, thunk)) for at, v in x.entries.items()}
        operands = [x, self.constant(thunk, x.element)][:: -1 if first else 1]
        in_place = str(element == x.element and self.random.random() < 0.2).lower()
        attributes = f'apply_operator = "{name}", in_place = {in_place}'
        return self.make("apply", operands, x.like(entries, element=element), attributes, grouped=True)

    def apply_region(self, x):
        """value * value + row, which is no known operator."""
        t, suffix = x.element, x.element[0]
        row = f"%n = arith.index_cast %r : index to {'i32' if x.is_float else t}\n"
        row += f"%p = arith.sitofp %n : i32 to {t}" if x.is_float else ""
        region = f"""{{ ^bb0(%x: {t}, %r: index, %c: index): {row}
            %s = arith.mul{suffix} %x, %x : {t}
            %y = arith.add{suffix} %s, {"%p" if x.is_float else "%n"} : {t}
            graphblas.yield transform_out %y : {t} }}"""
        entries = {at: value * value + x.kind(at[0]) for at, value in x.entries.items()}
        return self.make("apply_generic", [x], x.like(entries), region=region)

    def select(self, x):
        name = self.random.choice([*oracle.COMPARISONS] + ["triu", "tril"] * (len(x.shape) == 2))
        if name in oracle.COMPARISONS:
            thunk = self.number(x.element)
            operands = [x, self.constant(thunk, x.element)]
            entries = {at: v for at, v in x.entries.items() if oracle.COMPARISONS[name](v, thunk)}
        else:
            operands = [x]
            entries = {(i, j): v for (i, j), v in x.entries.items() if (j > i if name == "triu" else j < i)}
        return self.make("select", operands, x.like(entries), f'selector = "{name}"')

    def top(self, x):
        count = self.random.randint(0, 4)
        kept = oracle.top(x.by_rows(), count)
        entries = kept if len(x.shape) == 2 else {(j, j): value for (_, j), value in kept.items()}
        return self.make("top_k", [x, self.constant(count, "index")], x.like(entries))

    def cast(self, x):
        element = self.random.choice(["f32", "f64"] if x.is_float else list(oracle.TYPES))
        entries = {at: value.astype(oracle.TYPES[element]) for at, value in x.entries.items()}
        return self.make("cast", [x], x.like(entries, element=element))

    def mask(self, x):
        mask, complement = self.beside(x, self.random.choice(["f32", "i8"])), self.random.random() < 0.5
        self.finished_with.append(mask)
        result = x.like(oracle.masked(x.entries, mask.entries, complement))
        return self.make("select_mask", [x, mask], result, f"mask_complement = {str(complement).lower()}")

    def empty_an_operand(self, x):
        """Through an alias. An op that was moved past this would read nothing."""
        if self.finished_with:
            victim = self.random.choice(self.finished_with)
            alias = self.make("cast", [victim], victim.like({}))
            names, types = (f"{part} -> {part}({part})" for part in (alias.name, alias.type))
            self.lines.append(f"graphblas.update {names} {{replace = true, mask_complement = true}} : {types}")
        return x

    # Ends. Each prints the bits of its result on lines of their own.

    def print_tensor(self, x):
        copy, integer = x.like(x.entries), f"i{8 * x.kind(0).itemsize}"
        copy.name = self.emit(f"graphblas.dup {x.name} : {x.type}")
        region = f"""{{ ^bb0(%x: {x.element}): %y = arith.bitcast %x : {x.element} to {integer}
            graphblas.yield transform_out %y : {integer} }}"""
        shown = self.make("apply_generic", [copy], x.like({}, element=integer), region=region)
        self.lines.append(f'graphblas.print {shown.name} {{strings = ["="]}} : {shown.type}')
        places = [(i, i) for i in range(x.shape[0])] if len(x.shape) == 1 else np.ndindex(*x.shape)
        self.expected.append([x.entries.get(at) for at in places])

    def print_scalar(self, name, element, value):
        integer = f"i{8 * value.itemsize}"
        shown = self.emit(f"arith.bitcast {name} : {element} to {integer}")
        self.lines.append(f'graphblas.print {shown} {{strings = ["="]}} : {integer}')
        self.expected.append([value])

    def reduce_to_vector(self, x):
        name = self.random.choice([self.monoid(x), self.random.choice(["count", "first", "last", "argmin", "argmax"])])
        axis = self.random.randint(0, 1)
        entries = oracle.reduce_rows(x.entries if axis else oracle.transpose(x.entries), name)
        element = "i64" if name in ("count", "argmin", "argmax") else x.element
        result = Tensor(None, {(i, i): value for i, value in entries.items()}, (x.shape[1 - axis],), element, "CV")
        self.print_tensor(self.make("reduce_to_vector", [x], result, f'aggregator = "{name}", axis = {axis}'))

    def reduce_to_scalar(self, x):
        name = "count" if self.random.random() < 0.15 else self.monoid(x)
        element = "i64" if name == "count" else x.element
        value = self.emit(f'graphblas.reduce_to_scalar {x.name} {{aggregator = "{name}"}} : {x.type} to {element}')
        self.print_scalar(value, element, oracle.reduce_all(x.by_rows(), name, x.kind))

    def fold_serially(self, x):
        """total = value - total, whose result shows the order: that of the storage."""
        t, total = x.element, x.kind(1)
        for at in sorted(x.entries, key=lambda at: at if x.layout == "CSR" else at[::-1]):
            total = x.entries[at] - total
        one, _ = self.constant(x.kind(1), t)
        value = self.emit(f"""graphblas.reduce_to_scalar_generic {x.name} : {x.type} to {t} {{
            graphblas.yield agg_identity {one} : {t} }}, {{ ^bb0(%total: {t}, %x: {t}):
            %y = arith.sub{t[0]} %x, %total : {t}
            graphblas.yield agg %y : {t} }}""")
        self.print_scalar(value, t, total)

    def update(self, x):
        output, mask = self.beside(x, x.element), self.beside(x, "i8")
        complement = self.random.random() < 0.5
        self.lines.append(
            f"graphblas.update {x.name} -> {output.name}({mask.name}) {{mask_complement = {str(complement).lower()}}}"
            f" : {x.type} -> {output.type}({mask.type})"
        )
        output.entries = oracle.masked(output.entries, mask.entries, not complement)
        output.entries.update(oracle.masked(x.entries, mask.entries, complement))
        self.print_tensor(output)

    def chain(self):
        shape = tuple(self.random.randint(1, 7) for _ in range(self.random.choice([1, 2, 2, 2])))
        element = self.random.choice(["f64", "f64", *oracle.TYPES])
        self.finished_with = []
        x = self.product(shape, element) if self.random.random() < 0.8 else self.tensor(shape, element)
        steps = [self.apply_unary, self.apply_binary, self.apply_binary, self.apply_region, self.select, self.top]
        steps += [self.cast, self.mask, self.mask, self.empty_an_operand] + [self.convert, self.transpose] * (
            len(shape) == 2
        )
        for _ in range(self.random.randint(0, 4)):
            x = self.random.choice(steps)(x)
        ends = [self.print_tensor, self.update, self.reduce_to_scalar, self.fold_serially]
        self.random.choice(ends + [self.reduce_to_vector] * (len(shape) == 2))(x)


def agrees(word, value):
    if value is None or word == "_":
        return value is None and word == "_"
    if oracle.is_float(value) and np.isnan(value):  # which NaN is the processor's choice
        return bool(np.isnan(np.array(int(word), f"i{value.itemsize}").view(value.dtype)))
    return int(word) == bits_of(value)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_fused_and_unfused_agree_with_a_dense_loop(seed):
    program, sources = Program(seed), []
    with np.errstate(all="ignore"):
        for _ in range(CHAINS_PER_SEED):
            start = len(program.lines)
            program.chain()
            sources.append("\n".join(program.lines[start:]))
    text = "\n".join([ENCODINGS, "func.func @main() {", *sources, "return }"])
    fused = output_of(text, *FUSING)
    assert "graphblas.fused" in fused

    runs = [(text, passes) for passes in PIPELINES] + [(fused, ["--canonicalize", "--cse"])]
    for module, passes in runs:
        printed = output_of(module, *passes, "--run=main").split("=")[1:]
        assert len(printed) == CHAINS_PER_SEED
        for result, expected, source in zip(printed, program.expected, sources, strict=True):
            words = re.findall(r"_|-?\d+", result)
            is_right = len(words) == len(expected) and all(map(agrees, words, expected))
            assert is_right, f"{passes}\n{source}\ngave {result}\nwanted {expected}"
