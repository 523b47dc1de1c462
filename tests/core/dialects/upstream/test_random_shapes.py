"""Seeded random programs in the shape dialect canonicalize as mlir-opt-22 has them."""

import os
import random
import subprocess

from project import BUILD

MARKER = "// -----\n"
SHAPE, SIZE, WITNESS, EXTENTS = "!shape.shape", "!shape.size", "!shape.witness", "tensor<?xindex>"
ARGUMENTS = [SHAPE, SHAPE, SIZE, "index", "i1", WITNESS, EXTENTS, "tensor<2xindex>", "tensor<0xindex>"]
TENSORS = ["tensor<?x4xf32>", "tensor<1x?xf32>", "tensor<*xf32>", "tensor<3x1xf32>", "tensor<f32>"]


class Program:
    def __init__(self, rng):
        self.rng, self.lines = rng, []
        self.values = [(f"%a{index}", kind) for index, kind in enumerate(ARGUMENTS + TENSORS)]
        self.signature = ", ".join(f"{name}: {kind}" for name, kind in self.values)

    def pick(self, wanted, count=1):
        candidates = [value for value in self.values if wanted(value[1])]
        return [self.rng.choice(candidates[-4:] if self.rng.random() < 0.7 else candidates) for _ in range(count)]

    def shapes(self, count):
        return self.pick(lambda kind: kind == SHAPE or kind.endswith("xindex>"), count)

    def sizes(self, count):
        return self.pick(lambda kind: kind in (SIZE, "index"), count)

    def add(self, name, operands, *results, properties=""):
        result = f"%v{len(self.lines)}"
        names, kinds = (", ".join(operand[part] for operand in operands) for part in (0, 1))
        self.lines.append(
            f'{result}:{len(results)} = "{name}"({names}) {properties} : ({kinds}) -> ({", ".join(results)})'
        )
        self.values += [(f"{result}#{index}", kind) for index, kind in enumerate(results)]

    def measure(self, name, operands):
        plain = not any(kind in (SHAPE, SIZE) for _, kind in operands) and self.rng.random() < 0.7
        self.add(name, operands, "index" if plain else SIZE)

    def constant_shape(self):
        extents = self.rng.choices([1, 1, 3, 4], k=self.rng.randrange(4))
        tensor = f"tensor<{len(extents)}xindex>"
        self.add(
            "shape.const_shape",
            [],
            self.rng.choice([SHAPE, tensor]),
            properties=f"<{{shape = dense<{extents}> : {tensor}}}>",
        )

    def constant_size(self):
        name, kind = self.rng.choice([("shape.const_size", SIZE), ("arith.constant", "index")])
        self.add(name, [], kind, properties=f"<{{value = {self.rng.randrange(4)} : index}}>")

    def broadcast(self):
        operands = self.shapes(self.rng.randint(1, 4))
        plain = all(kind != SHAPE for _, kind in operands)
        self.add(
            "shape.broadcast", operands, EXTENTS if plain and any(kind == EXTENTS for _, kind in operands) else SHAPE
        )

    def assuming(self):
        (witness, _), (shape, kind), (size, size_kind) = self.pick(WITNESS.__eq__) + self.shapes(1) + self.sizes(1)
        result = f"%v{len(self.lines)}"
        self.lines.append(
            f'{result}:2 = shape.assuming {witness} -> ({kind}, {size_kind}) {{ "test.effect"() : () -> ()\n'
            f"shape.assuming_yield {shape}, {size} : {kind}, {size_kind} }}"
        )
        self.values += [(f"{result}#0", kind), (f"{result}#1", size_kind)]

    def step(self):
        rng, add = self.rng, self.add
        few = rng.randint(2, 3)
        rng.choice(
            [
                *[self.constant_shape, self.constant_size, self.broadcast] * 3,
                self.assuming,
                lambda: add(
                    "shape.const_witness", [], WITNESS, properties=f"<{{passing = {rng.choice(['true', 'false'])}}}>"
                ),
                lambda: self.measure(rng.choice(["shape.add", "shape.mul", "shape.div"]), self.sizes(2)),
                lambda: self.measure(rng.choice(["shape.rank", "shape.num_elements"]), self.shapes(1)),
                lambda: self.measure("shape.get_extent", self.shapes(1) + self.sizes(1)),
                lambda: self.measure("shape.dim", self.pick(TENSORS.__contains__) + self.sizes(1)),
                lambda: add(rng.choice(["shape.min", "shape.max", "shape.meet"]), self.pick(SHAPE.__eq__, 2), SHAPE),
                lambda: add("shape.index_to_size", self.pick("index".__eq__), SIZE),
                lambda: add("shape.size_to_index", self.sizes(1), "index"),
                lambda: add("shape.from_extents", self.sizes(rng.randrange(3)), SHAPE),
                *[lambda: add("shape.shape_of", self.pick(TENSORS.__contains__), EXTENTS)] * 2,
                lambda: add("tensor.cast", self.pick(lambda kind: kind.endswith("xindex>")), EXTENTS),
                lambda: add("tensor.extract", self.pick(EXTENTS.__eq__) + self.pick("index".__eq__), "index"),
                lambda: add(rng.choice(["shape.any", "shape.concat"]), self.shapes(2), SHAPE),
                lambda: add("shape.split_at", self.shapes(1) + self.sizes(1), SHAPE, SHAPE),
                lambda: add(rng.choice(["shape.shape_eq", "shape.is_broadcastable"]), self.shapes(few), "i1"),
                *[lambda: add(rng.choice(["shape.cstr_eq", "shape.cstr_broadcastable"]), self.shapes(few), WITNESS)]
                * 3,
                lambda: add("shape.cstr_require", self.pick("i1".__eq__), WITNESS, properties='<{msg = "why"}>'),
                *[lambda: add("shape.assuming_all", self.pick(WITNESS.__eq__, few), WITNESS)] * 2,
            ]
        )()

    def text(self, steps):
        for _ in range(steps):
            self.step()
        self.add("test.use", self.values[-5:], "i8")
        return "\n".join([f"func.func @f({self.signature}) {{", *self.lines, "return\n}\n"])


def run(program, text, *flags):
    command = [program, "--allow-unregistered-dialect", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)


def test_canonical_forms_agree():
    cases = [Program(random.Random(seed)).text(10) for seed in range(int(os.environ.get("SHAPE_PROGRAMS", 60)))]
    ours = run(BUILD / "sinter-opt", MARKER.join(cases), "--split-input-file", "--canonicalize")
    assert ours.returncode == 0, ours.stderr
    compared = 0
    for case, output in zip(cases, ours.stdout.split(MARKER), strict=True):
        theirs = run("mlir-opt-22", case, "--canonicalize")
        if theirs.returncode == 0:  # upstream makes invalid IR of some of these, or crashes
            assert output == theirs.stdout, case
            compared += 1
    assert compared > len(cases) // 2
