"""Seeded functions of square matrices and a vector, made of random graphblas ops, branches and loops."""

import itertools
import random

ENCODINGS = """
#csr = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }>
#csc = #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed), posWidth = 64, crdWidth = 64 }>
#vector = #sparse_tensor.encoding<{ map = (i) -> (i : compressed), posWidth = 64, crdWidth = 64 }>
"""
COMPLEX = "complex<f64>"
ELEMENTS = ["f64", "f64", "f32", "i64", "i64", "i32", "i8", COMPLEX]
MATRICES = ["csr", "csr", "csc"]


def tensor_type(layout, element):
    return f"tensor<{'?' if layout == 'vector' else '?x?'}x{element}, #{layout}>"


def module(functions, exact):
    attributes = "attributes {graphblas.exact_integers}" if exact else ""
    return f"{ENCODINGS}module {attributes} {{\n{''.join(functions)}}}\n"


class Function:
    """Takes `layouts` of one element type and size, and gives its last tensor. It prints each scalar that it makes."""

    def __init__(self, seed, name="f"):
        self.random = random.Random(seed)
        self.element = self.random.choice(ELEMENTS)
        self.is_integer, self.is_float = self.element[0] == "i", self.element[0] == "f"
        self.layouts = self.random.sample([*MATRICES, "vector"], 4)
        self.names, self.lines, self.depth = (f"%v{number}" for number in itertools.count()), [], 0
        self.tensors = [(f"%arg{number}", layout) for number, layout in enumerate(self.layouts)]
        parameters = ", ".join(map(self.typed, self.tensors))
        self.fill(self.random.randint(2, 7))
        result, self.result_layout = self.tensors[-1]
        self.lines.append(f"return {result} : {self.type(self.result_layout)}")
        body = "\n  ".join(self.lines)
        self.text = f"func.func @{name}({parameters}) -> {self.type(self.result_layout)} {{\n  {body}\n}}\n"

    def type(self, layout, element=None):
        return tensor_type(layout, element or self.element)

    def typed(self, tensor):
        return f"{tensor[0]}: {self.type(tensor[1])}"

    def signature(self, *tensors):
        return ", ".join(name for name, _ in tensors), ", ".join(self.type(layout) for _, layout in tensors)

    def value(self, text):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        return name

    def define(self, layout, text):
        self.tensors.append((self.value(text), layout))

    def pick(self, *layouts):
        """Mostly the newest, so that ops form chains."""
        fitting = [tensor for tensor in self.tensors if not layouts or tensor[1] in layouts]
        return fitting[-1] if self.random.random() < 0.7 else self.random.choice(fitting)

    def any_like(self, layout):
        return self.random.choice([each for each in self.tensors if each[1] == layout])

    def layout_like(self, layout):
        return layout if layout == "vector" else self.random.choice(MATRICES)

    def operator(self, everywhere, real="", integer="", floating=""):
        names = everywhere + (f" {real} {integer}" if self.is_integer else f" {real} {floating}" * self.is_float)
        return self.random.choice(names.split())

    def monoid(self):
        return self.operator("plus plus plus times any", "min max", "land lor", "fmin fmax")

    def scalar(self):
        number = self.random.choice([-2, -1, 1, 2, 3])
        if self.element == COMPLEX:
            return self.value(f"complex.constant [{number}.0, 0.5] : {COMPLEX}")
        return self.value(f"arith.constant {number}{'.25' * self.is_float} : {self.element}")

    def mask(self, layout):
        """The operands and attributes that it adds."""
        if self.random.random() < 0.6:
            return [], ""
        return [self.any_like(layout)], f", mask_complement = {self.random.choice(['true', 'false'])}"

    def arithmetic(self, name):
        return f"complex.{name}" if self.element == COMPLEX else f"arith.{name}{self.element[0]}"

    def show(self, name, kind):
        if kind in ("f32", "f64"):  # every bit, but for which NaN it is
            nan, zero = (
                self.value(f"arith.cmpf uno, {name}, {name} : {kind}"),
                self.value(f"arith.constant 0.0 : {kind}"),
            )
            number = self.value(f"arith.select {nan}, {zero}, {name} : {kind}")
            name, kind = self.value(f"arith.bitcast {number} : {kind} to i{kind[1:]}"), f"i{kind[1:]}"
        self.lines.append(f"graphblas.print {name} {{strings = []}} : {kind}")

    def multiply(self):
        left = self.pick()
        right = self.random.choice(self.tensors)
        term = self.operator("times times times plus minus first second pair row column overlapi", "min lt div", "land")
        vectors = [left[1], right[1]].count("vector")
        layout = "vector" if vectors else self.random.choice(MATRICES)
        mask, flags = self.mask(self.layout_like(layout)) if vectors < 2 else ([], "")
        names, types = self.signature(left, right, *mask)
        text = f'graphblas.matrix_multiply {names} {{semiring = "{self.monoid()}_{term}"{flags}}} : ({types}) to '
        if vectors == 2:
            self.show(self.value(text + self.element), self.element)
        else:
            self.define(layout, text + self.type(layout))

    def apply(self):
        name, layout = self.pick()
        kind, flags = self.type(layout), ", in_place = true" * (self.random.random() < 0.15)
        if self.random.random() < 0.4:
            operator = self.operator("identity ainv", "abs minv", floating="sqrt")
            self.define(layout, f'graphblas.apply {name} {{apply_operator = "{operator}"{flags}}} : ({kind}) to {kind}')
            return
        operator = self.operator("plus minus times second", "min max div", floating="fmin")
        operands = [(name, kind), (self.scalar(), self.element)]
        names, types = (", ".join(part) for part in zip(*self.random.sample(operands, 2), strict=True))
        self.define(layout, f'graphblas.apply {names} {{apply_operator = "{operator}"{flags}}} : ({types}) to {kind}')

    def select(self):
        name, layout = self.pick()
        kind = self.type(layout)
        if self.random.random() < 0.5:
            selector = self.operator("ne", "lt ge gt", floating="une")
            operands = f'{name}, {self.scalar()} {{selector = "{selector}"}} : {kind}, {self.element}'
            self.define(layout, f"graphblas.select {operands} to {kind}")
            return
        value, row, column, twice, kept = itertools.islice(self.names, 5)
        self.define(
            layout,
            f"""graphblas.select_generic {name} : {kind} to {kind} {{
            ^bb0({value}: {self.element}, {row}: index, {column}: index):
              {twice} = arith.muli {row}, {row} : index
              {kept} = arith.cmpi ule, {column}, {twice} : index
              graphblas.yield select_out {kept} : i1 }}""",
        )

    def top(self):
        if self.element != COMPLEX:
            (name, layout), count = (
                self.pick(),
                self.value(f"arith.constant {self.random.choice([0, 1, 2, 3, 9])} : index"),
            )
            self.define(layout, f"graphblas.top_k {name}, {count} : {self.type(layout)}, index to {self.type(layout)}")

    def cast(self):
        name, layout = self.pick()
        kind, other = self.type(layout), self.type(layout, self.random.choice(ELEMENTS))
        self.define(
            layout, f"graphblas.cast {self.value(f'graphblas.cast {name} : {kind} to {other}')} : {other} to {kind}"
        )

    def rearrange(self):
        name, layout = self.pick()
        op = self.random.choice(["dup", "diag"] + ["transpose", "transpose", "convert_layout"] * (layout != "vector"))
        other = layout if op == "dup" else "vector" if op == "diag" and layout != "vector" else self.layout_like("csr")
        self.define(other, f"graphblas.{op} {name} : {self.type(layout)}" + f" to {self.type(other)}" * (op != "dup"))

    def through_dense(self):
        name, layout = self.pick()
        dense, other = self.type(layout).split(",")[0] + ">", self.layout_like(layout)
        middle = self.value(f"sparse_tensor.convert {name} : {self.type(layout)} to {dense}")
        self.define(other, f"sparse_tensor.convert {middle} : {dense} to {self.type(other)}")

    def restrict(self):
        tensor = self.pick()
        kind = self.type(tensor[1])
        if self.random.random() < 0.3:
            operands = f"{tensor[0]}, {self.scalar()} : {kind}, {self.element}"
            self.define(tensor[1], f"graphblas.uniform_complement {operands} to {kind}")
            return
        names, types = self.signature(tensor, self.any_like(tensor[1]))
        flag = self.random.choice(["true", "false"])
        self.define(tensor[1], f"graphblas.select_mask {names} {{mask_complement = {flag}}} : {types} to {kind}")

    def merge(self):
        left = self.pick()
        op, (mask, flags), layout = self.random.choice(["union", "intersect"]), self.mask(left[1]), left[1]
        names, types = self.signature(left, self.any_like(left[1]), *mask)
        operator = self.operator("plus times first second" + " minus pair" * (op == "intersect"), "min max")
        self.define(
            layout, f'graphblas.{op} {names} {{{op}_operator = "{operator}"{flags}}} : ({types}) to {self.type(layout)}'
        )

    def update(self):
        source = self.pick()
        target, (mask, flags) = self.any_like(source[1]), self.mask(source[1])
        flags += self.random.choice(["", f', accumulate_operator = "{self.operator("plus first", "min")}"'])
        operand, kind = (f"({part})" for part in self.signature(*mask)) if mask else ("", "")
        self.lines.append(
            f"graphblas.update {source[0]} -> {target[0]}{operand} {{replace = {self.random.choice(['true', 'false'])}"
            f"{flags}}} : {self.type(source[1])} -> {self.type(target[1])}{kind}"
        )

    def reduce_to_vector(self):
        matrix, (mask, flags) = self.pick("csr", "csc"), self.mask("vector")
        aggregator = self.random.choice([self.monoid(), self.operator("count first last", "argmin argmax")])
        result = self.type("vector", "i64" if aggregator in ("count", "argmin", "argmax") else None)
        names, types = self.signature(matrix, *mask)
        attributes = f'aggregator = "{aggregator}", axis = {self.random.randint(0, 1)}{flags}'
        vector = self.value(f"graphblas.reduce_to_vector {names} {{{attributes}}} : {types} to {result}")
        self.define("vector", f"graphblas.cast {vector} : {result} to {self.type('vector')}")

    def reduce_to_scalar(self):
        name, layout = self.pick()
        choice, kind = self.random.random(), self.element
        if choice < 0.15:
            self.show(self.value(f"graphblas.num_vals {name} : {self.type(layout)}"), "index")
        elif choice < 0.25:
            names, types = self.signature((name, layout), self.any_like(layout))
            self.show(self.value(f"graphblas.equal {names} : {types}"), "i1")
        elif choice < 0.5:  # no monoid, so the order shows
            start, (total, value, difference) = self.scalar(), itertools.islice(self.names, 3)
            text = f"""graphblas.reduce_to_scalar_generic {name} : {self.type(layout)} to {kind} {{
                graphblas.yield agg_identity {start} : {kind} }}, {{ ^bb0({total}: {kind}, {value}: {kind}):
                {difference} = {self.arithmetic("sub")} {value}, {total} : {kind}
                graphblas.yield agg {difference} : {kind} }}"""
            self.show(self.value(text), kind)
        else:
            others = self.operator("count first last", "argmin argmax") if layout == "vector" else "count"
            aggregator = self.random.choice([self.monoid(), self.monoid(), others])
            kind = "i64" if aggregator in ("count", "argmin", "argmax") else kind
            text = f'graphblas.reduce_to_scalar {name} {{aggregator = "{aggregator}"}} : {self.type(layout)} to {kind}'
            self.show(self.value(text), kind)

    def nested(self, layout, *arguments):
        """A block's text, and the name of a tensor that it can give."""
        lines, tensors = self.lines, self.tensors
        self.lines, self.tensors, self.depth = [], [*tensors, *arguments], self.depth + 1
        self.fill(self.random.randint(0, 2))
        text, result = "\n".join(self.lines), self.pick(layout)[0]
        self.lines, self.tensors, self.depth = lines, tensors, self.depth - 1
        return text, result

    def control(self):
        name, layout = self.pick()
        kind, (counter, carried, joined) = self.type(layout), itertools.islice(self.names, 3)
        zero, one, two = (self.value(f"arith.constant {number} : index") for number in range(3))
        count = self.value(f"arith.remui {self.value(f'graphblas.num_vals {name} : {kind}')}, {two} : index")
        test, label = self.value(f"arith.cmpi eq, {count}, {zero} : index"), joined.replace("%", "^")
        (first, given), (second, other) = self.nested(layout), self.nested(layout)
        body, repeated = self.nested(layout, (carried, layout))
        forms = [
            f"arith.select {test}, {name}, {self.pick(layout)[0]} : {kind}",
            f"""scf.if {test} -> {kind} {{ {first}\nscf.yield {given} : {kind} }}
                else {{ {second}\nscf.yield {other} : {kind} }}""",
            f"""scf.for {counter} = {count} to {two} step {one} iter_args({carried} = {name}) -> {kind} {{
                {body}\nscf.yield {repeated} : {kind} }}""",
            f"""scf.execute_region -> {kind} {{ {first}
                cf.cond_br {test}, {label}({given}, {zero} : {kind}, index), {label}end({name} : {kind})
                {label}end({joined}: {kind}): scf.yield {joined} : {kind}
                {label}({carried}: {kind}, {counter}: index): {body}
                {counter}next = arith.addi {counter}, {one} : index
                {counter}more = arith.cmpi ult, {counter}next, {two} : index
                cf.cond_br {counter}more, {label}({repeated}, {counter}next : {kind}, index),
                    {label}end({repeated} : {kind}) }}""",
        ]
        self.define(layout, self.random.choice(forms))

    def fill(self, count):
        kinds = [self.multiply] * 4 + [self.apply, self.select, self.top, self.reduce_to_scalar, self.merge] * 2
        kinds += [self.cast, self.rearrange, self.rearrange, self.through_dense, self.restrict, self.update]
        kinds += [self.reduce_to_vector] * 2 + [self.control] * 2 * (self.depth == 0)
        for _ in range(count):
            self.random.choice(kinds)()
