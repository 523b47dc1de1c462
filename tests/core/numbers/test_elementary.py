"""exp, sin and the like: the same bits whichever versions glibc picks, and close to numpy's values."""

import os
import re
import struct
import subprocess

import numpy
import pytest
from project import BUILD

FUNCTIONS = "exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh".split()
OLD_CPU = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX2_Usable,-FMA_Usable"}
INPUTS = numpy.random.default_rng(1).random(5000)


def folded(name, environment):
    program = f"""func.func @f() -> tensor<5000xf64> {{
      %x = arith.constant dense<"0x{INPUTS.tobytes().hex()}"> : tensor<5000xf64>
      %y = math.{name} %x : tensor<5000xf64>
      return %y : tensor<5000xf64>
    }}"""
    command = [BUILD / "sinter-opt", "--canonicalize"]
    done = subprocess.run(
        command, input=program, env=os.environ | environment, capture_output=True, text=True, check=True
    )
    return struct.unpack("5000d", bytes.fromhex(re.search(r'"0x(\w+)"', done.stdout)[1]))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_one_value_on_every_cpu(name):
    values = folded(name, {})
    assert values == folded(name, OLD_CPU)
    expected = getattr(numpy, re.sub("^a", "arc", name))(INPUTS.astype(numpy.longdouble)).astype(float)
    numpy.testing.assert_array_max_ulp(numpy.array(values), expected, 2)
