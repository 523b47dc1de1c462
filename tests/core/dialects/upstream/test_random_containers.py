"""An op whose row claims all of upstream's rewrites is never handed over, so random programs hold it to that claim."""

import os
import random
import subprocess

import pytest
from project import BUILD

PROGRAMS = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "300"))
MARKER = "// -----\n"
ELEMENTS = ("i32", "index", "f32")
SHAPES = ("2x3x", "?x3x", "2x?x", "?x?x")
COMPLEX = "complex<f32>"
CSR = "tensor<2x3xf32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>"


class Program:
    """Every container is 2 by 3 and every index is 0 or 1, so that nothing fails and no guarded rewrite applies."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.arguments, self.values = [], [], []
        self.element = self.random.choice(ELEMENTS)

    def argument(self, kind):
        self.arguments.append((f"%a{len(self.arguments)}", kind))
        return self.arguments[-1][0]

    def emit(self, text, kind, is_reused=True):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        if is_reused:
            self.values.append((name, kind))
        return name

    def value(self, kind):
        found = [name for name, other in self.values if other == kind]
        return self.random.choice(found[-2:]) if found and self.random.random() < 0.85 else self.argument(kind)

    def number(self, value):
        if self.random.random() < 0.3:
            return self.argument("index")
        return self.emit(f"arith.constant {value} : index", "index", is_reused=False)

    def indices(self):
        return f"[{self.number(self.random.randrange(2))}, {self.number(self.random.randrange(2))}]"

    def extents(self, kind):
        shape = kind[kind.index("<") + 1 :].split("x")
        return ", ".join(self.number(size) for extent, size in zip(shape, (2, 3)) if extent == "?")

    def container(self, family, may_be_unranked=False):
        found = [kind for _, kind in self.values[-3:] if kind.startswith(family) and kind.endswith(f"{self.element}>")]
        found = [kind for kind in found if may_be_unranked or "*" not in kind]
        return found[-1] if found and self.random.random() < 0.8 else self.fresh(family, may_be_unranked)

    def fresh(self, family, may_be_unranked=False):
        return f"{family}<{self.random.choice(SHAPES + ('*x',) * may_be_unranked)}{self.element}>"

    def scalar(self):
        return self.emit(
            f"arith.constant {self.random.randrange(3)}{'.0' * (self.element == 'f32')} : {self.element}", self.element
        )

    def cast(self, family):
        source = self.container(family, may_be_unranked=True)
        target = self.fresh(family, may_be_unranked="*" not in source)
        self.emit(f"{family}.cast {self.value(source)} : {source} to {target}", target)

    def dim(self, family):
        kind = self.container(family, may_be_unranked=True)
        self.emit(f"{family}.dim {self.value(kind)}, {self.number(self.random.randrange(2))} : {kind}", "extent")

    def tensor_step(self):
        kind, new, element = self.container("tensor"), self.fresh("tensor"), self.element
        static, dot = f"tensor<2x3x{element}>", ".0" * (element == "f32")
        self.random.choice([
            self.scalar,
            lambda: self.cast("tensor"),
            lambda: self.cast("tensor"),
            lambda: self.dim("tensor"),
            lambda: self.emit(f"tensor.rank {self.value(kind)} : {kind}", "extent"),
            lambda: self.emit(f"tensor.empty({self.extents(new)}) : {new}", new),
            lambda: self.emit(f"tensor.extract {self.value(kind)}{self.indices()} : {kind}", element),
            lambda: self.emit(f"tensor.insert {self.value(element)} into {self.value(kind)}{self.indices()} : {kind}", kind),
            lambda: self.emit(f"tensor.from_elements {', '.join(self.value(element) for _ in range(6))} : {static}", static),
            lambda: self.emit(f"tensor.splat {self.value(element)}[{self.extents(new)}] : {new}".replace("[]", ""), new),
            lambda: self.emit(f"tensor.generate {self.extents(new)} {{ ^bb0(%i: index, %j: index): tensor.yield {self.value(element)} : {element} }} : {new}", new),
            lambda: self.emit(f"arith.constant dense<1{dot}> : {static}", static),
            lambda: self.emit(f"arith.constant dense<{[[1.0, 2.0, 3.0]] * 2 if dot else [[1, 2, 3]] * 2}> : {static}", static),
            lambda: self.emit(f"arith.select {self.argument('i1')}, {self.value(kind)}, {self.value(kind)} : {kind}", kind),
            lambda: self.emit(f"arith.add{'f' if dot else 'i'} {self.value(kind)}, {self.value(kind)} : {kind}", kind),
            lambda: self.emit(f"shape.shape_of {self.value(kind)} : {kind} -> tensor<2xindex>", "tensor<2xindex >"),
            lambda: self.emit(f"shape.dim {self.value(kind)}, {self.number(1)} : {kind}, index -> index", "extent"),
            lambda: self.emit(f"tensor.extract {self.value('tensor<2xindex >')}[{self.number(1)}] : tensor<2xindex>", "extent"),
            lambda: self.emit(f"scf.if {self.argument('i1')} -> {kind} {{ scf.yield {self.value(kind)} : {kind} }} else {{ scf.yield {self.value(kind)} : {kind} }}", kind),
        ])()  # fmt: skip

    def memref_step(self):
        kind, new, other = self.container("memref"), self.fresh("memref"), self.container("memref", True)
        self.random.choice([
            self.scalar,
            lambda: self.cast("memref"),
            lambda: self.cast("memref"),
            lambda: self.dim("memref"),
            lambda: self.emit(f"memref.alloc({self.extents(new)}) : {new}", new),
            lambda: self.emit(f"memref.alloca({self.extents(new)}) : {new}", new),
            lambda: self.emit(f"memref.load {self.value(kind)}{self.indices()} : {kind}", self.element),
            lambda: self.lines.append(f"memref.store {self.value(self.element)}, {self.value(kind)}{self.indices()} : {kind}"),
            lambda: self.lines.append(f"memref.copy {self.value(kind)}, {self.value(other)} : {kind} to {other}"),
            lambda: self.lines.append(f"memref.dealloc {self.value(other)} : {other}"),
        ])()  # fmt: skip

    def complex_step(self):
        """Its sums, products, exp and log have guarded rewrites; test_composite_rewrites.py has those."""
        one = lambda names, kind: self.emit(
            f"complex.{self.random.choice(names)} {self.value(COMPLEX)} : {COMPLEX}", kind
        )
        two = lambda name, kind: self.emit(
            f"complex.{name} {self.value(COMPLEX)}, {self.value(COMPLEX)} : {COMPLEX}", kind
        )
        self.random.choice([
            lambda: self.emit(f"complex.constant [2.0 : f32, 3.0 : f32] : {COMPLEX}", COMPLEX),
            lambda: self.emit("arith.constant 4.0 : f32", "f32"),
            lambda: self.emit(f"complex.create {self.value('f32')}, {self.value('f32')} : {COMPLEX}", COMPLEX),
            lambda: one(["re", "im", "abs"], "f32"),
            lambda: one(["neg", "conj", "sqrt", "sin", "cos", "exp"], COMPLEX),
            lambda: two(self.random.choice(["add", "mul", "div", "pow"]), COMPLEX),
            lambda: two(self.random.choice(["eq", "neq"]), "i1"),
        ])()  # fmt: skip

    def sparse_step(self):
        kinds = [CSR, CSR.replace("dense", "compressed"), "tensor<2x3xf32>"]
        source, target = self.random.choice(kinds), self.random.choice(kinds)
        view = self.random.choice(["positions", "coordinates"])
        self.random.choice([
            lambda: self.emit(f"sparse_tensor.convert {self.value(source)} : {source} to {target}", target),
            lambda: self.emit(f"tensor.empty() : {target}", target),
            lambda: self.emit(f"tensor.dim {self.value(source)}, {self.number(1)} : {source}", "extent"),
            lambda: self.emit(f"sparse_tensor.values {self.value(CSR)} : {CSR} to memref<?xf32>", "memref<?xf32>", False),
            lambda: self.emit(f"sparse_tensor.{view} {self.value(CSR)} {{level = 1 : index}} : {CSR} to memref<?xindex>", "", False),
        ])()  # fmt: skip

    def text(self, family):
        for _ in range(self.random.randint(3, 9)):
            getattr(self, f"{family}_step")()
        kept = [value for value in self.values[:-2] if self.random.random() < 0.3] + self.values[-2:]
        types = ", ".join("index" if kind == "extent" else kind for _, kind in kept)
        end = f"return {', '.join(name for name, _ in kept)} : {types}" if kept else "return"
        arguments = ", ".join(f"{name}: {kind}" for name, kind in self.arguments)
        return "\n".join([f"func.func @f({arguments}) -> ({types}) {{", *self.lines, end, "}\n"])


def outputs(program, texts, passes):
    command = [program, "--split-input-file", *passes]
    done = subprocess.run(command, input=MARKER.join(texts), capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split(MARKER)


@pytest.mark.parametrize("passes", [["--canonicalize"], ["--cse"]])
@pytest.mark.parametrize("family", ["tensor", "memref", "complex", "sparse"])
def test_output_is_upstreams(family, passes):
    texts = [Program(seed).text(family) for seed in range(PROGRAMS)]
    ours, theirs = outputs(BUILD / "sinter-opt", texts, passes), outputs("mlir-opt-22", texts, passes)
    different = [case for case in zip(texts, ours, theirs, strict=True) if case[1] != case[2]]
    assert not different, f"{len(different)} differ:\n" + "\n".join(min(different, key=lambda case: len(case[0])))
