"""Writes graphblas programs and gives them to sinter-opt."""

import subprocess

from project import BUILD

FUSING = ["--graphblas-structuralize", "--graphblas-optimize", "--graphblas-fuse"]

ENCODINGS = """
#CSR = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (i, j)>,
                                 pointerBitWidth = 64, indexBitWidth = 64 }>
#CSC = #sparse_tensor.encoding<{ dimLevelType = [ "dense", "compressed" ], dimOrdering = affine_map<(i, j) -> (j, i)>,
                                 pointerBitWidth = 64, indexBitWidth = 64 }>
#CV = #sparse_tensor.encoding<{ dimLevelType = [ "compressed" ], pointerBitWidth = 64, indexBitWidth = 64 }>
"""


def sinter_opt(text, *flags):
    command = [BUILD / "sinter-opt", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)


def output_of(text, *flags):
    done = sinter_opt(text, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def first_error(text, *flags):
    done = sinter_opt(text, *flags)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stderr.split("error: ", 1)[1].splitlines()[0]
