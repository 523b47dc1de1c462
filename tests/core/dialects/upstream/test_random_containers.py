"""An op whose row claims all of upstream's rewrites is never handed over, so random programs hold it to that claim."""

import os
import random
import re
import subprocess

import pytest
from project import BUILD

PROGRAMS = int(os.environ.get("SINTER_RANDOM_PROGRAMS", "300"))
MARKER = "// -----\n"
CSR = "tensor<2x3xf32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>"

# Each step is an op and the type of its result. Every container is 2 by 3 and every index is 0 or 1, so that nothing
# fails and no guarded rewrite applies. $E is the element, $K a ranked container in use, $U the same or an unranked one,
# $N a new ranked one, $M a new one that $U can be cast to, and $S the static one. %$K is a value of that type.
# $X has the unknown extents of $N, $I is an index, and $1 a number of the element's type.
STEPS = {
    "tensor": [
        ("arith.constant $1 : $E", "$E"),
        *[("tensor.cast %$U : $U to $M", "$M")] * 2,
        ("tensor.dim %$U, $I : $U", "$Z"),
        ("tensor.rank %$U : $U", "$Z"),
        ("tensor.empty($X) : $N", "$N"),
        ("tensor.extract %$K[$I, $I] : $K", "$E"),
        ("tensor.insert %$E into %$K[$I, $I] : $K", "$K"),
        ("tensor.from_elements %$E, %$E, %$E, %$E, %$E, %$E : $S", "$S"),
        ("tensor.splat %$E[$X] : $N", "$N"),
        ("tensor.generate $X { ^bb0(%i: index, %j: index): tensor.yield %$E : $E } : $N", "$N"),
        ("arith.constant dense<$1> : $S", "$S"),
        ("arith.constant dense<[[$1, $1, $1], [$1, $1, $1]]> : $S", "$S"),
        ("arith.select %$B, %$K, %$K : $K", "$K"),
        ("shape.shape_of %$K : $K -> $H", "$H"),
        ("shape.dim %$K, $I : $K, index -> index", "$Z"),
        ("tensor.extract %$H[$I] : $H", "$Z"),
        ("scf.if %$B -> $K { scf.yield %$K : $K } else { scf.yield %$K : $K }", "$K"),
    ],
    "memref": [
        ("arith.constant $1 : $E", "$E"),
        *[("memref.cast %$U : $U to $M", "$M")] * 2,
        ("memref.dim %$U, $I : $U", "$Z"),
        ("memref.alloc($X) : $N", "$N"),
        ("memref.alloca($X) : $N", "$N"),
        ("memref.load %$K[$I, $I] : $K", "$E"),
        ("memref.store %$E, %$K[$I, $I] : $K", ""),
        ("memref.copy %$K, %$U : $K to $U", ""),
        ("memref.dealloc %$U : $U", ""),
    ],
    # Its identities are guarded; test_composite_rewrites.py has those.
    "complex": [
        ("complex.constant [2.0 : f32, 3.0 : f32] : $C", "$C"),
        ("arith.constant 4.0 : $F", "$F"),
        *[("complex.create %$F, %$F : $C", "$C")] * 3,
        *[(f"complex.{name} %$C : $C", "$F") for name in ("re", "im", "abs")],
        *[(f"complex.{name} %$C : $C", "$C") for name in ("neg", "conj", "sqrt", "sin", "cos", "exp")],
        *[(f"complex.{name} %$C, %$C : $C", "$C") for name in ("add", "mul", "div", "pow")],
        *[(f"complex.{name} %$C, %$C : $C", "$B") for name in ("eq", "neq")],
    ],
    "sparse": [
        *[("sparse_tensor.convert %$P : $P to $Q", "$Q")] * 2,
        ("tensor.empty() : $Q", "$Q"),
        ("tensor.dim %$P, $I : $P", "$Z"),
        ("sparse_tensor.values %$R : $R to $V", "$V"),
        ("memref.load %$V[$I] : $V", "$F"),
        ("sparse_tensor.positions %$R {level = 1 : index} : $R to $W", "$W"),
        ("sparse_tensor.coordinates %$R {level = 1 : index} : $R to $W", "$W"),
        ("memref.load %$W[$I] : $W", "$Z"),
    ],
}
# The spaces keep an extent or a shape from being taken for an element or a container.
FIXED_TYPES = {"B": "i1", "C": "complex<f32>", "F": "f32", "H": " tensor<2xindex>", "R": CSR, "Z": " index"}
VIEW_TYPES = {"V": "memref<?xf32>", "W": "memref<?xindex>"}


class Program:
    def __init__(self, family, seed):
        self.family, self.random = family, random.Random(seed)
        self.lines, self.arguments, self.values = [], [], []
        self.element = self.random.choice(["i32", "index", "f32"])

    def argument(self, kind):
        self.arguments.append(f"%a{len(self.arguments)}: {kind}")
        return f"%a{len(self.arguments) - 1}"

    def define(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def value(self, kind):
        found = [name for name, other in self.values if other == kind]
        return self.random.choice(found[-2:]) if found and self.random.random() < 0.85 else self.argument(kind)

    def index(self, value):
        return self.argument("index") if self.random.random() < 0.3 else self.define(f"arith.constant {value} : index")

    def new_container(self, may_be_unranked):
        shape = self.random.choice(["2x3", "?x3", "2x?", "?x?", *["*"] * may_be_unranked])
        return f"{self.family}<{shape}x{self.element}>"

    def used_container(self, may_be_unranked):
        kinds = [kind for _, kind in self.values[-3:] if kind.startswith(self.family)]
        kinds = [kind for kind in kinds if may_be_unranked or "*" not in kind]
        return kinds[-1] if kinds and self.random.random() < 0.8 else self.new_container(may_be_unranked)

    def step(self):
        types = FIXED_TYPES | VIEW_TYPES | {"E": self.element, "S": f"{self.family}<2x3x{self.element}>"}
        types |= {"K": self.used_container(False), "U": self.used_container(True), "N": self.new_container(False)}
        types["M"] = self.new_container("*" not in types["U"])
        types["P"], types["Q"] = self.random.choices([CSR, CSR.replace("dense", "compressed"), "tensor<2x3xf32>"], k=2)
        unknown = [size for size, mark in ((2, "<?"), (3, "x?x")) if mark in types["N"]]
        others = {
            "X": lambda: ", ".join(map(self.index, unknown)),
            "I": lambda: self.index(self.random.randrange(2)),
            "1": lambda: f"{self.random.randrange(3)}{'.0' * (self.element == 'f32')}",
        }

        def expand(found):
            return self.value(types[found[2]]) if found[1] else types.get(found[2]) or others[found[2]]()

        text, kind = (re.sub(r"(%?)\$(\w)", expand, part) for part in self.random.choice(STEPS[self.family]))
        if kind:
            self.values.append((self.define(text.replace("[]", "")), kind))
        else:
            self.lines.append(text)

    def text(self):
        for _ in range(self.random.randint(3, 9)):
            self.step()
        kept = [value for value in self.values[:-2] if self.random.random() < 0.3] + self.values[-2:]
        kept = [value for value in kept if value[1] not in VIEW_TYPES.values()]  # else the tensor would be mutable
        types = ", ".join(kind for _, kind in kept)
        end = f"return {', '.join(name for name, _ in kept)} : {types}" if kept else "return"
        return "\n".join([f"func.func @f({', '.join(self.arguments)}) -> ({types}) {{", *self.lines, end, "}\n"])


def outputs(program, texts, flag):
    done = subprocess.run(
        [program, "--split-input-file", flag], input=MARKER.join(texts), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")  # so there is no remark that the output may be weaker
    return done.stdout.split(MARKER)


@pytest.mark.parametrize("flag", ["--canonicalize", "--cse"])
@pytest.mark.parametrize("family", STEPS)
def test_output_is_upstreams(family, flag):
    texts = [Program(family, seed).text() for seed in range(PROGRAMS)]
    ours, theirs = outputs(BUILD / "sinter-opt", texts, flag), outputs("mlir-opt-22", texts, flag)
    different = [case for case in zip(texts, ours, theirs, strict=True) if case[1] != case[2]]
    assert not different, f"{len(different)} differ:\n" + "\n".join(min(different, key=lambda case: len(case[0])))
