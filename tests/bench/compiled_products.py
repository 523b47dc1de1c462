"""Times objects from /compile beside scipy, each on one thread. Above 1, ours is faster.

Ours is the C call, with its checks of the operands and the freeing of its result. All take turns, and each keeps its
best time.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from compiled import LIBC, Compiled
from harness import Daemon
from operands import APPLICATIONS, SHAPES, Matrix

LIMIT = 2.5
TARGETS = {"product": 1.0, "clipped_sum": 2.0}
PROGRAM = f"""
!matrix = tensor<?x?xf64, #sparse_tensor.encoding<{{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 64, crdWidth = 64 }}>>
func.func @product(%a: !matrix, %b: !matrix) -> !matrix {{
  %c = graphblas.matrix_multiply %a, %b {{semiring = "plus_times"}} : (!matrix, !matrix) to !matrix
  return %c : !matrix
}}
func.func @clipped_sum(%a: !matrix, %b: !matrix) -> f64 {{
  %limit = arith.constant {LIMIT} : f64
  %c = graphblas.matrix_multiply %a, %b {{semiring = "plus_times"}} : (!matrix, !matrix) to !matrix
  %d = graphblas.apply %c, %limit {{apply_operator = "min"}} : (!matrix, f64) to !matrix
  %sum = graphblas.reduce_to_scalar %d {{aggregator = "plus"}} : !matrix to f64
  return %sum : f64
}}"""


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(compiled: Compiled, left: Matrix, right: Matrix, repeat: int) -> dict[str, tuple[float, float]]:
    """Our seconds and scipy's."""
    expected = (left @ right).sorted_indices()
    product = compiled.product(left, right)
    assert np.array_equal(product.indices, expected.indices) and np.array_equal(product.data, expected.data)
    assert np.isclose(compiled.clipped_sum(left, right), expected.data.clip(max=LIMIT).sum(), rtol=1e-9)
    parameter, result = compiled.parameters("product")[0], np.zeros(6, "i8")
    packed = [parameter.pack(left), parameter.pack(right)]
    arguments = [packed[0][0].ctypes, packed[0 if left is right else 1][0].ctypes, result.ctypes]

    def multiply() -> None:
        assert compiled.library.product(*arguments) == 0
        for address in result[3:]:
            LIBC.free(int(address))

    contests: dict[str, list[Callable[[], object]]] = {
        "product": [multiply, lambda: (left @ right).sort_indices()],
        "clipped_sum": [
            lambda: compiled.library.clipped_sum(*arguments),
            lambda: (left @ right).data.clip(max=LIMIT).sum(),
        ],
    }
    rounds = {name: [tuple(map(seconds_of, pair)) for _ in range(repeat)] for name, pair in contests.items()}
    return {name: (min(ours for ours, _ in times), min(peer for _, peer in times)) for name, times in rounds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(APPLICATIONS), help=", ".join([*APPLICATIONS, *SHAPES]))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--cpu", default="")
    options = parser.parse_args()
    with Daemon() as daemon:
        compiled = Compiled(daemon, PROGRAM, cpu=options.cpu)
    print("| Matrices | Product, ms | Speed-up | Multiply, apply and reduce, ms | Speed-up |\n" + "| --- " * 5 + "|")
    ratios: dict[str, list[float]] = {name: [] for name in TARGETS}
    for name in options.names:
        times = compare(compiled, *(APPLICATIONS | SHAPES)[name](options.scale), options.repeat)
        for contest, (ours, peer) in times.items():
            ratios[contest].append(peer / ours)
        print(
            f"| {name} | "
            + " | ".join(f"{1000 * ours:.1f} | {peer / ours:.2f}" for ours, peer in times.values())
            + " |"
        )
    means = {name: statistics.geometric_mean(values) for name, values in ratios.items()}
    print(f"| geometric mean | | {means['product']:.2f} | | {means['clipped_sum']:.2f} |")
    if any(means[name] < target for name, target in TARGETS.items()):
        sys.exit(f"the targets are {TARGETS}")


if __name__ == "__main__":
    main()
