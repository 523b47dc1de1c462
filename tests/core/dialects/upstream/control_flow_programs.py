"""Random modules of loops, branches and calls. They reuse few values, so that patterns have something to match."""

import random
import re
from collections import defaultdict

TYPES = ["i32", "i32", "i1", "index"]
CONSTANTS = {"i32": [0, 1, 2, 7], "i1": [0, 1], "index": [0, 1, 2, 4]}
DECLARATIONS = "".join(
    f"func.func private @make_{type}() -> {type}\nfunc.func private @use_{type}({type})\n" for type in CONSTANTS
)


def joined(items):
    return ", ".join(items)


def typed(values, types):
    return f"{joined(values)} : {joined(types)}" if values else ""


class Scope:
    """The values that are visible at one place, by type."""

    def __init__(self, outer=None):
        self.values = defaultdict(list, {type: list(names) for type, names in outer.values.items()} if outer else {})

    def add(self, names, types):
        for name, type in zip(names, types, strict=True):
            self.values[type].append(name)
        return self


class Module:
    def __init__(self, seed, size):
        self.random = random.Random(seed)
        self.size = size
        self.lines = []
        self.count = 0
        self.signatures = [(self.types(3), self.types(2)) for _ in range(self.random.choice([1, 1, 2, 4]))]
        kinds = [self.counted_loop, self.choice, self.choice, self.while_loop, self.switch, self.execute, self.parallel]
        self.structures = self.random.sample(kinds, self.random.randint(0, len(kinds)))

    def chance(self, probability):
        return self.random.random() < probability

    def types(self, most):
        return self.random.choices(TYPES, k=self.random.randint(0, most))

    def names(self, count, sigil="%v"):
        self.count += count
        return [f"{sigil}{self.count - index}" for index in range(count)]

    def define(self, scope, type, text):
        names = self.names(1)
        self.lines.append(f"{names[0]} = {text}")
        scope.add(names, [type])
        return names[0]

    def constant(self, scope, type, choices=None):
        return self.define(scope, type, f"arith.constant {self.random.choice(choices or CONSTANTS[type])} : {type}")

    def value(self, scope, type):
        if not scope.values[type]:
            return self.define(scope, type, f"func.call @make_{type}() : () -> {type}")
        return self.random.choice(scope.values[type][-self.random.choice([1, 2, 4, 9]) :])

    def values(self, scope, types):
        return [self.value(scope, type) for type in types]

    def open(self, types, text):
        """Starts an op, and returns its results, which are not visible until it ends."""
        results = self.names(len(types))
        self.lines.append(f"{joined(results)} = {text}" if results else text)
        return results

    def simple(self, scope):
        type = self.random.choice(TYPES)
        kind = self.random.choice(["constant", "make", "use", "use", "binary", "binary", "compare", "not", "call"])
        if kind == "constant":
            self.constant(scope, type)
        elif kind == "make":
            self.define(scope, type, f"func.call @make_{type}() : () -> {type}")
        elif kind == "use":
            self.lines.append(f"func.call @use_{type}({self.value(scope, type)}) : ({type}) -> ()")
        elif kind == "binary":
            name = self.random.choice(["addi", "muli", "divui"] if type != "i1" else ["andi"])
            self.define(scope, type, f"arith.{name} {joined(self.values(scope, [type] * 2))} : {type}")
        elif kind == "compare":
            predicate = self.random.choice(["slt", "sge", "eq"])
            self.define(scope, "i1", f"arith.cmpi {predicate}, {joined(self.values(scope, ['i32'] * 2))} : i32")
        elif kind == "not":
            self.define(scope, "i1", f"arith.xori {self.value(scope, 'i1')}, {self.constant(Scope(), 'i1', [1])} : i1")
        else:
            self.call(scope)

    def call(self, scope):
        callee = self.random.randrange(len(self.signatures))
        inputs, results = self.signatures[callee]
        arguments, type = joined(self.values(scope, inputs)), f"({joined(inputs)}) -> ({joined(results)})"
        if self.chance(0.2):
            call = f"func.call_indirect {self.define(Scope(), type, f'func.constant @f{callee} : {type}')}"
        else:
            call = f"func.call @f{callee}"
        scope.add(self.open(results, f"{call}({arguments}) : {type}"), results)

    def statements(self, scope, depth):
        for _ in range(self.random.choice([0, 1, 1, 2, self.size])):
            if depth and self.structures and self.chance(0.4):
                self.random.choice(self.structures)(scope, depth - 1)
            else:
                self.simple(scope)

    def body(self, scope, depth, results, after="}"):
        self.statements(scope, depth)
        self.lines += [f"scf.yield {typed(self.values(scope, results), results)}", after]

    def bounds(self, scope):
        lower, upper = (self.value(scope, "index") if self.chance(0.6) else self.constant(scope, "index") for _ in "lu")
        return lower, upper, self.constant(scope, "index", [1, 1, 2, 4])

    def counted_loop(self, scope, depth):
        types = self.types(3)
        counter, *carried = self.names(len(types) + 1)
        initial = [f"{name} = {value}" for name, value in zip(carried, self.values(scope, types), strict=True)]
        carries = f"iter_args({joined(initial)}) -> ({joined(types)})" if types else ""
        lower, upper, step = self.bounds(scope)
        results = self.open(types, f"scf.for {counter} = {lower} to {upper} step {step} {carries} {{")
        self.body(Scope(scope).add([counter, *carried], ["index", *types]), depth, types)
        scope.add(results, types)

    def choice(self, scope, depth):
        types = self.types(self.random.choice([0, 3]))
        results = self.open(types, f"scf.if {self.value(scope, 'i1')} -> ({joined(types)}) {{")
        if types or self.chance(0.5):
            self.body(Scope(scope), depth, types, "} else {")
        self.body(Scope(scope), depth, types)
        scope.add(results, types)

    def while_loop(self, scope, depth):
        inputs = self.types(3)
        outputs = self.random.sample(inputs, len(inputs)) if self.chance(0.5) else self.types(3)
        before, after = self.names(len(inputs)), self.names(len(outputs))
        initial = [f"{name} = {value}" for name, value in zip(before, self.values(scope, inputs), strict=True)]
        results = self.open(outputs, f"scf.while ({joined(initial)}) : ({joined(inputs)}) -> ({joined(outputs)}) {{")
        inner = Scope(scope).add(before, inputs)
        self.statements(inner, depth)
        self.lines.append(f"scf.condition({self.value(inner, 'i1')}) {typed(self.values(inner, outputs), outputs)}")
        self.lines += ["} do {", self.label("^after", after, outputs)]
        self.body(Scope(scope).add(after, outputs), depth, inputs)
        scope.add(results, outputs)

    def switch(self, scope, depth):
        types = self.types(3)
        results = self.open(
            types, f"scf.index_switch {self.value(scope, 'index')} {'->' * bool(types)} {joined(types)}"
        )
        for case in [f"case {value}" for value in self.random.sample(range(4), self.random.randint(0, 2))] + [
            "default"
        ]:
            self.lines.append(f"{case} {{")
            self.body(Scope(scope), depth, types)
        scope.add(results, types)

    def execute(self, scope, depth):
        types = self.types(2)
        results = self.open(types, f"scf.execute_region -> ({joined(types)}) {'no_inline' * self.chance(0.2)} {{")
        self.blocks(Scope(scope), depth, "scf.yield", types)
        scope.add(results, types)

    def parallel(self, scope, depth):
        types = ["i32"] * self.random.choice([0, 0, 1, 2])
        counters = self.names(self.random.randint(1, 2))
        lower, upper, step = (joined(part) for part in zip(*(self.bounds(scope) for _ in counters), strict=True))
        initial = f"init ({joined(self.values(scope, types))}) -> ({joined(types)})" if types else ""
        results = self.open(
            types, f"scf.parallel ({joined(counters)}) = ({lower}) to ({upper}) step ({step}) {initial} {{"
        )
        inner = Scope(scope).add(counters, ["index"] * len(counters))
        self.statements(inner, depth)
        reduction = "{\n^bb0(%l: i32, %r: i32):\n%s = arith.addi %l, %r : i32\nscf.reduce.return %s : i32\n}"
        if types:
            self.lines.append(
                f"scf.reduce({typed(self.values(inner, types), types)}) {joined([reduction] * len(types))}"
            )
        self.lines.append("}")
        scope.add(results, types)

    def label(self, name, arguments, types):
        return f"{name}({joined(f'{argument}: {type}' for argument, type in zip(arguments, types, strict=True))}):"

    def branch(self, scope, targets):
        def destination():
            name, types = self.random.choice(targets)
            return f"{name}({typed(self.values(scope, types), types)})" if types else name

        kind = self.random.choice(["br", "br", "cond_br", "cond_br", "cond_br", "switch"])
        if kind == "br":
            return f"cf.br {destination()}"
        if kind == "cond_br":
            return f"cf.cond_br {self.value(scope, 'i1')}, {destination()}, {destination()}"
        cases = ["default", *self.random.sample(range(4), self.random.randint(0, 3))]
        return f"cf.switch {self.value(scope, 'i32')} : i32, [{joined(f'{case}: {destination()}' for case in cases)}]"

    def blocks(self, entry, depth, exit, results):
        """Each block sees the entry's values and its own. Most branches go forward."""
        count = self.random.choice([0, 0, 2, 4, self.size])
        labels = [(name, self.types(self.random.choice([0, 2]))) for name in self.names(count, "^b")]
        for index in range(count + 1):
            scope = entry
            if index:
                name, types = labels[index - 1]
                arguments = self.names(len(types))
                self.lines.append(self.label(name, arguments, types))
                scope = Scope(entry).add(arguments, types)
            if not index or self.chance(0.7):
                self.statements(scope, depth)
            if index == count or (index and self.chance(0.15)):
                self.lines.append(f"{exit} {typed(self.values(scope, results), results)}")
            else:
                self.lines.append(self.branch(scope, labels if self.chance(0.15) else labels[index : index + 3]))
        self.lines.append("}")

    def text(self):
        for index, (inputs, results) in enumerate(self.signatures):
            arguments = self.names(len(inputs))
            header = self.label(f"@f{index}", arguments, inputs)[:-1]
            self.lines.append(
                f"func.func {'private' * (index > 0 and self.chance(0.7))} {header} -> ({joined(results)}) {{"
            )
            self.blocks(Scope().add(arguments, inputs), 3, "func.return", results)
        return DECLARATIONS + "\n".join(self.lines) + "\n"


def program(seed, size=5):
    return Module(seed, size).text()


def runnable_program(seed, size=5):
    """The same with no external function: values come from a table, some of them poison, and each use is printed."""
    choices = random.Random(seed)
    functions = []
    for type, numbers in CONSTANTS.items():
        makers = [f"arith.constant {number} : {type}" for number in numbers] + [f"ub.poison : {type}"]
        functions += [
            f"func.func private @make_{type}_{index}() -> {type} attributes {{no_inline}} {{\n"
            f"%0 = {maker}\nreturn %0 : {type}\n}}\n"
            for index, maker in enumerate(makers)
        ]
        functions.append(
            f"func.func private @use_{type}(%x: {type}) attributes {{no_inline}} {{\n"
            f'graphblas.print %x {{strings = [""]}} : {type}\nreturn\n}}\n'
        )

    def choose(match):
        count = len(CONSTANTS[match[1]])
        return f"{match[0]}_{count if choices.random() < 0.15 else choices.randrange(count)}"

    return "".join(functions) + re.sub(r"@make_(\w+)", choose, program(seed, size).removeprefix(DECLARATIONS))
