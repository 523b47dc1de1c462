"""Seeded programs of tensor ops, and of complex ops, must keep their results under the general passes."""

import random
import subprocess

import pytest
from project import BUILD

TENSORS = ["tensor<2xi8>", "tensor<3xi8>", "tensor<?xi8>"]
COMPLEX = "complex<f64>"
PARTS = ["0.0", "-0.0", "1.0", "-1.0", "1.0e20", "0x7FF0000000000000 : f64"]


def tensor_step(rng, pick):
    """An op's text and the type of its result."""
    kind, other = rng.choice(TENSORS), rng.choice(TENSORS)
    tensor, index, scalar = pick(kind), pick("index"), pick("i8")
    body = f"^bb0(%at: index): %cut = arith.index_cast %at : index to i8 %sum = arith.addi %cut, {scalar} : i8"
    return rng.choice(
        [
            (f"arith.constant {rng.randrange(4)} : index", "index"),
            (f"arith.constant {rng.randrange(3)} : i8", "i8"),
            (f"arith.constant dense<{rng.choice(['1', '[1, 2]'])}> : tensor<2xi8>", "tensor<2xi8>"),
            (f"tensor.cast {tensor} : {kind} to tensor<?xi8>", "tensor<?xi8>"),
            (f"tensor.cast {pick('tensor<?xi8>')} : tensor<?xi8> to {other}", other),
            (f"tensor.extract {tensor}[{index}] : {kind}", "i8"),
            (f"tensor.extract {tensor}[%zero] : {kind}", "i8"),
            (f"tensor.insert {scalar} into {tensor}[{index}] : {kind}", kind),
            (f"tensor.dim {tensor}, %zero : {kind}", "index"),
            (f"tensor.rank {tensor} : {kind}", "index"),
            (f"tensor.from_elements {scalar}, {pick('i8')} : tensor<2xi8>", "tensor<2xi8>"),
            (f"tensor.splat {scalar} : tensor<3xi8>", "tensor<3xi8>"),
            (f"tensor.empty({index}) : tensor<?xi8>", "tensor<?xi8>"),
            (f"tensor.generate {index} {{ {body} tensor.yield %sum : i8 }} : tensor<?xi8>", "tensor<?xi8>"),
        ]
    )


def complex_step(rng, pick):
    binary = f"complex.{rng.choice(['add', 'sub', 'mul', 'div'])} {pick(COMPLEX)}, {pick(COMPLEX)} : {COMPLEX}"
    return rng.choice(
        [
            (binary, COMPLEX),
            (binary, COMPLEX),
            (f"complex.constant [{rng.choice(PARTS)}, {rng.choice(PARTS[:2])}] : {COMPLEX}", COMPLEX),
            (f"complex.{rng.choice(['neg', 'conj', 'exp', 'log'])} {pick(COMPLEX)} : {COMPLEX}", COMPLEX),
            (f"complex.{rng.choice(['re', 'im'])} {pick(COMPLEX)} : {COMPLEX}", "f64"),
            (f"complex.create {pick('f64')}, {pick('f64')} : {COMPLEX}", COMPLEX),
        ]
    )


def program(seed, step, types):
    rng = random.Random(seed)
    values = [(f"%a{index}", kind) for index, kind in enumerate(types)]
    arguments = ", ".join(f"{name}: {kind}" for name, kind in values)
    # Small, since an index is also an extent.
    lines = ["%zero = arith.constant 0 : index", "%three = arith.constant 3 : index"]
    lines.append("%small = arith.andi %n, %three : index")
    values.append(("%small", "index"))
    for index in range(6):
        text, kind = step(rng, lambda wanted: rng.choice([name for name, of in values if of == wanted][-2:]))
        lines.append(f"%v{index} = {text}")
        values.append((f"%v{index}", kind))
    names, kinds = (", ".join(column) for column in zip(*values[-3:], strict=True))
    lines.append(f"return {names} : {kinds}")
    return f"func.func @f{seed}(%n: index, {arguments}) -> ({kinds}) {{\n" + "\n".join(lines) + "\n}\n"


@pytest.mark.parametrize(
    ("step", "types"), [(tensor_step, [*TENSORS, "i8"]), (complex_step, [COMPLEX, COMPLEX, "f64"])]
)
def test_results_are_kept(step, types):
    text = "".join(program(seed, step, types) for seed in range(1000))
    command = [BUILD / "sinter-opt", "--canonicalize", "--cse", "--validate"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("remark") < 500, "most programs could not be compared"
