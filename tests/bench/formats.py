#!/usr/bin/env python3
"""Times reading and writing Matrix Market files beside scipy.io, and reading tables beside pandas, on the same cores.

Needs scipy 1.15 or later, whose reader and writer are parallel C++, and `make build/tools/convert`.
Our reading ends with sorted CSR; scipy's `read` ends with unsorted coordinates, and `read+csr` goes on to CSR.
A table of numbers is timed beside our own reading of the same .mtx, and one of labels beside pandas' `read_csv` and
`factorize`, which sort neither labels nor edges. Memory is the growth of each process's peak resident size.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

CONVERT = Path(__file__).resolve().parents[2] / os.environ.get("SINTER_BUILD", "build") / "tools" / "convert"
ENTRIES_PER_ROW = 20
MOST_OVER_MARKET, LEAST_LEAD = 1.5, 2
PANDAS = """
import json, re, sys, time, pandas
def resident(field): return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
before, start = resident("VmRSS"), time.perf_counter()
frame = pandas.read_csv(sys.argv[1])
numbered = [pandas.factorize(frame[name]) for name in ("from", "to")]
print(json.dumps({"read": time.perf_counter() - start, "resident": resident("VmHWM") - before}))
"""


def make(entries: int, order: str) -> sp.coo_array:
    rng = np.random.default_rng(1)
    size = entries // ENTRIES_PER_ROW
    rows = np.repeat(np.arange(size, dtype=np.int32), ENTRIES_PER_ROW)
    band = size // ENTRIES_PER_ROW
    columns = (np.tile(np.arange(ENTRIES_PER_ROW), size) * band + rng.integers(0, band, len(rows))).astype(np.int32)
    if order == "columns":
        rows, columns = columns, rows
    if order == "shuffled":
        shuffle = rng.permutation(len(rows))
        rows, columns = rows[shuffle], columns[shuffle]
    return sp.coo_array((rng.uniform(0.5, 20, len(rows)), (rows, columns)), shape=(size, size))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ours(source: Path, target: Path) -> dict[str, float]:
    target.unlink(missing_ok=True)
    with target.open("wb") as output:
        threads = f"--threads={len(os.sched_getaffinity(0))}"
        done = subprocess.run(
            [CONVERT, source, "mtx", "--time", threads], stdout=output, stderr=subprocess.PIPE, check=True
        )
    figures: dict[str, float] = json.loads(done.stderr.splitlines()[0])
    return figures


def theirs(source: Path, target: Path, matrix: sp.coo_array) -> dict[str, float]:
    target.unlink(missing_ok=True)
    read = seconds(lambda: scipy.io.mmread(source, spmatrix=False))
    write = seconds(lambda: scipy.io.mmwrite(target, matrix, symmetry="general"))
    return {"read": read, "read+csr": read + seconds(matrix.tocsr), "write": write}


def best(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: min(run[name] for run in runs) for name in runs[0]}


def compare_tables(matrix: sp.coo_array, market: Path, repeat: int) -> tuple[str, bool]:
    """The figures, and whether they meet their targets."""
    source, target = market.with_name("in.csv"), market.with_name("out.mtx")
    frame = pd.DataFrame({"from": matrix.row, "to": matrix.col, "value": matrix.data})
    frame.to_csv(source, index=False)
    os.sync()  # or the system writes the file back on the cores being timed
    turns = [(ours(source, target), ours(market, target)) for _ in range(repeat)]
    numbered, market_seconds = best([turn[0] for turn in turns]), min(turn[1]["read"] for turn in turns)
    names = np.array([f"user_{number}" for number in np.random.default_rng(2).permutation(matrix.shape[0])], object)
    frame.assign(**{"from": names[matrix.row], "to": names[matrix.col]}).to_csv(source, index=False)
    our = best([ours(source, target) for _ in range(repeat)])
    their = best([json.loads(subprocess.check_output([sys.executable, "-c", PANDAS, source])) for _ in range(repeat)])
    over_market, lead = numbered["read"] / market_seconds, their["read"] / our["read"]
    figures = (
        f"numbered {numbered['read']:.3f} s, {over_market:.2f} of the .mtx's time (at most {MOST_OVER_MARKET}); "
        f"labelled {our['read']:.3f} s, {lead:.2f}x pandas (at least {LEAST_LEAD}), "
        f"in {our['resident'] / 2**20:.0f} MiB to its {their['resident'] / 2**20:.0f} MiB"
    )
    return figures, over_market <= MOST_OVER_MARKET and lead >= LEAST_LEAD and our["resident"] <= their["resident"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--entries", type=int, nargs="+", default=[10_000_000], help="several sizes show the growth")
    parser.add_argument("--order", nargs="+", default=["rows"], choices=["rows", "columns", "shuffled"])
    parser.add_argument("--repeat", type=int, default=5)
    options = parser.parse_args()
    for entries in options.entries:
        for order in options.order:
            with tempfile.TemporaryDirectory() as folder:
                source, target, matrix = Path(folder) / "in.mtx", Path(folder) / "out.mtx", make(entries, order)
                scipy.io.mmwrite(source, matrix, symmetry="general")
                runs = [(ours(source, target), theirs(source, target, matrix)) for _ in range(options.repeat)]
                our, their = best([run[0] for run in runs]), best([run[1] for run in runs])
                tables, are_met = compare_tables(matrix, source, options.repeat)
            figures = [
                f"{name} {our[step]:.3f} s, {their[name] / our[step]:.2f}x"
                for name, step in (("read", "read"), ("read+csr", "read"), ("write", "write"))
            ]
            figures += [f"sorting {our['assemble']:.3f} s", f"peak {our['peak'] / 2**20:.0f} MiB"]
            print(f"{entries} entries by {order}: {'; '.join(figures)}\n  as a table: {tables}", flush=True)
            if not are_met:
                raise SystemExit("a table missed its target")


if __name__ == "__main__":
    main()
