"""Times the optimizer beside mlir-opt-22, and checks that they agree.

modules:  sinter-opt on generated modules, each at two sizes, process against process
requests: the daemon under wrk against mlir-opt-22 processes on every core, on a module the size of a test
toolchain: the same for modules and passes that only upstream has, which `auto` gives to the resident sinter-mlir
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from harness import Daemon
from project import BUILD

FLAGS = ["--allow-unregistered-dialect", "--canonicalize", "--cse"]
QUERY = {"allow_unregistered_dialect": "true", "passes": "canonicalize,cse"}
# For wrk. With a step of 1 each request ends in a declaration of its own, so that none is in the cache.
POSTING = """
local module, step, serial
function init(arguments)
  module, step, serial = io.open(arguments[1]):read("*a"), tonumber(arguments[2]), 0
end
function request()
  serial = serial + step
  return wrk.format("POST", nil, nil, string.format("%sfunc.func private @serial%d()", module, serial))
end
"""


def arithmetic(name, size, rng):
    """What a front end leaves: a chain of live values among constants, repeats, dead values and small loops."""
    lines = [f"func.func @{name}(%v0: i64, %n: index, %step: index) -> i64 {{"]
    live = "%v0"
    for index in range(1, size):
        value, recent = f"%v{index}", f"%v{rng.randrange(max(0, index - 10), index)}"
        match rng.choices(["constant", "side", "chain", "loop"], [20, 30, 46, 4])[0]:
            case "constant":
                lines.append(f"{value} = arith.constant {rng.choice([0, 1, 3, 16, -1])} : i64")
            case "side":
                lines.append(
                    f"{value} = arith.{rng.choice(['muli', 'andi', 'ori', 'minui'])} %v{index - 1}, {recent} : i64"
                )
            case "chain":
                lines.append(f"{value} = arith.{rng.choice(['addi', 'subi', 'xori'])} {live}, {recent} : i64")
                live = value
            case "loop":
                lines.append(
                    f"{value} = scf.for %i = %step to %n step %step iter_args(%sum = {live}) -> i64 {{\n"
                    f"%next = arith.addi %sum, {recent} : i64\nscf.yield %next : i64\n}}"
                )
                live = value
    return "\n".join([*lines, f'"bench.keep"(%v{size // 2}) : (i64) -> ()', f"return {live} : i64", "}\n"])


def chain_of_blocks(size, _):
    blocks = (
        f"^b{index}(%x{index}: i64):\n%y{index} = arith.muli %x{index}, %a : i64\n"
        f"%c{index} = arith.cmpi ult, %y{index}, %a : i64\n"
        f"cf.cond_br %c{index}, ^b{index + 1}(%y{index} : i64), ^exit{index}\n^exit{index}:\nreturn %y{index} : i64\n"
        for index in range(size // 4)
    )
    start = "func.func @f(%a: i64) -> i64 {\ncf.br ^b0(%a : i64)\n"
    return f"{start}{''.join(blocks)}^b{size // 4}(%last: i64):\nreturn %last : i64\n}}\n"


def chain_of_uses(size, _):
    steps = (f"%v{index + 1} = arith.muli %v{index}, %v0 : i64\n" for index in range(size))
    return f"func.func @f(%v0: i64) -> i64 {{\n{''.join(steps)}return %v{size} : i64\n}}\n"


SHAPES = {
    "functions of 100 ops": lambda size, rng: "".join(
        arithmetic(f"f{index}", 100, rng) for index in range(size // 100)
    ),
    "one function": lambda size, rng: arithmetic("f", size, rng),
    "chain of blocks": chain_of_blocks,
    "chain of uses": chain_of_uses,
}


def measure(program, source, repeat):
    """The best time in seconds, the peak in MiB, and the output."""
    command = ["/usr/bin/time", "--format=%M", program, source, *FLAGS]
    best = float("inf")
    for _ in range(repeat):
        start = time.perf_counter()
        done = subprocess.run(command, check=True, capture_output=True)
        best = min(best, time.perf_counter() - start)
    return best, int(done.stderr) / 1024, done.stdout


def compare_modules(options, folder):
    source = folder / "module.mlir"
    print("| Module | Ops | Ours | mlir-opt-22 | Ratio |\n| --- | --- | --- | --- | --- |")
    for name, generate in SHAPES.items():
        for size in options.sizes:
            source.write_text(generate(size, random.Random(1)))
            ours, theirs = (
                measure(program, source, options.repeat) for program in (BUILD / "sinter-opt", "mlir-opt-22")
            )
            assert ours[2] == theirs[2], f"the outputs differ on {name}"
            cells = (f"{1000 * seconds:.0f} ms, {memory:.0f} MiB" for seconds, memory, _ in (ours, theirs))
            print(f"| {name} | {size:,} | {' | '.join(cells)} | {theirs[0] / ours[0]:.1f} |", flush=True)


def processes_a_second(source, count=200):
    """Also gives what they print."""
    command = ["mlir-opt-22", source, *FLAGS]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        (output,) = set(pool.map(subprocess.check_output, [command] * count))
    return count / (time.perf_counter() - start), output


def requests_a_second(daemon, script, source, step):
    load = ["wrk", "--threads=1", "--connections=32", "--duration=4s", f"--script={script}"]
    report = subprocess.check_output(
        [*load, f"{daemon.url}/optimize?{urlencode(QUERY)}", "--", source, str(step)], text=True
    )
    assert not re.search("Non-2xx|Socket errors", report), report
    return float(re.search(r"Requests/sec:\s*(\S+)", report)[1])


def compare_requests(_, folder):
    source, script, rng = folder / "test.mlir", folder / "posting.lua", random.Random(1)
    source.write_text("".join(arithmetic(f"f{index}", 25, rng) for index in range(4)))
    script.write_text(POSTING)
    theirs, expected = processes_a_second(source)
    print("| Requests | Ours, a second | mlir-opt-22 | Ratio |\n| --- | --- | --- | --- |")
    with Daemon() as daemon:
        assert daemon.post("/optimize", QUERY, body=source.read_bytes()).ok().body == expected, "the outputs differ"
        for name, step in [("no two alike", 1), ("from the cache", 0)]:
            ours = requests_a_second(daemon, script, source, step)
            print(f"| {name} | {ours:,.0f} | {theirs:.0f} | {ours / theirs:.0f} |", flush=True)


def dense_layer(size):
    matrix = f"tensor<{size}x{size}xf32>"
    return f"""func.func @layer(%x: {matrix}, %weights: {matrix}, %bias: {matrix}) -> {matrix} {{
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : {matrix}
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : {matrix}) -> {matrix}
      %product = linalg.matmul ins(%x, %weights : {matrix}, {matrix}) outs(%zeros : {matrix}) -> {matrix}
      %sum = linalg.add ins(%product, %bias : {matrix}, {matrix}) outs(%empty : {matrix}) -> {matrix}
      %positive = linalg.max ins(%sum, %zeros : {matrix}, {matrix}) outs(%empty : {matrix}) -> {matrix}
      return %positive : {matrix}
    }}"""


def stencil(size):
    grid = f"memref<{size + 2}x{size + 2}xf64>"
    return f"""func.func @smooth(%from: {grid}, %to: {grid}) {{
      affine.for %i = 1 to {size + 1} {{
        affine.for %j = 1 to {size + 1} {{
          %above = affine.load %from[%i - 1, %j] : {grid}
          %left = affine.load %from[%i, %j - 1] : {grid}
          %sum = arith.addf %above, %left : f64
          affine.store %sum, %to[%i, %j] : {grid}
        }}
      }}
      return
    }}"""


def dot_product(size):
    array = f"memref<{size}xf32>"
    return f"""func.func @dot(%left: {array}, %right: {array}, %at: index) -> f32 {{
      %zero = arith.constant 0.0 : f32
      %x = vector.transfer_read %left[%at], %zero : {array}, vector<8xf32>
      %y = vector.transfer_read %right[%at], %zero : {array}, vector<8xf32>
      %terms = arith.mulf %x, %y : vector<8xf32>
      %sum = vector.reduction <add>, %terms : vector<8xf32> into f32
      return %sum : f32
    }}"""


UPSTREAM_WORK = {
    "linalg to loops": (dense_layer, ["one-shot-bufferize", "convert-linalg-to-loops", "canonicalize", "cse"]),
    "affine, tiled and lowered": (stencil, ["affine-loop-tile", "lower-affine", "canonicalize", "cse"]),
    "vector to LLVM": (dot_product, ["convert-vector-to-llvm", "convert-to-llvm", "reconcile-unrealized-casts"]),
}


def outputs_a_second(work, modules):
    """On every core. Also gives the outputs."""
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outputs = list(pool.map(work, modules))
    return len(modules) / (time.perf_counter() - start), outputs


def post_to_toolchain(daemon, passes, module):
    """Without the harness's check against openapi.yaml, which would take the cores from the daemon."""
    with closing(daemon.send("POST", "/optimize", {"passes": ",".join(passes)}, module)) as connection:
        reply = connection.getresponse()
        output = reply.read()
    assert reply.status == 200, output
    assert reply.headers["Sinter-Engine"].startswith("mlir-opt") and "hit" not in reply.headers["Cache-Status"]
    return output


def run_upstream(passes, module):
    return subprocess.check_output(["mlir-opt-22", *(f"--{name}" for name in passes)], input=module.encode())


def compare_toolchain(*_, count=60):
    print("| No two alike | Resident, a second | mlir-opt-22 | Ratio |\n| --- | --- | --- | --- |")
    with Daemon() as daemon:
        for name, (generate, passes) in UPSTREAM_WORK.items():
            modules, post = [generate(16 + size) for size in range(count)], partial(post_to_toolchain, daemon, passes)
            outputs_a_second(post, [generate(8 + size) for size in range(8)])  # starts the residents
            ours, outputs = outputs_a_second(post, modules)
            theirs, expected = outputs_a_second(partial(run_upstream, passes), modules)
            assert outputs == expected, f"the outputs differ on {name}"
            print(f"| {name} | {ours:,.0f} | {theirs:.0f} | {ours / theirs:.1f} |", flush=True)


def main():
    comparisons = {"modules": compare_modules, "requests": compare_requests, "toolchain": compare_toolchain}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=comparisons)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [options.only] if options.only else comparisons:
            comparisons[name](options, Path(folder))


if __name__ == "__main__":
    main()
