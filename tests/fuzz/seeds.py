"""Writes a starting corpus for each fuzz target, from the project's own tests and examples."""

import bz2
import gzip
import hashlib
import io
import lzma
import sys
import zipfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

TESTS = Path(__file__).resolve().parent.parent
SYMMETRIC = np.array([[1, 0, 2], [0, 0, -3], [2, -3, 4]])


def modules():
    cases = [case for path in sorted(TESTS.rglob("*.mlir")) for case in path.read_bytes().split(b"// -----")]
    for index, case in enumerate(cases):
        code = b"\n".join(line for line in case.splitlines() if not line.lstrip().startswith(b"//"))
        yield bytes([index % 256]) + code


def market_files():
    yield from (path.read_bytes() for path in TESTS.rglob("*.mtx"))
    yield b'{"shape": [2, 3], "type": "i64", "data": [[0, 2, 4], [1, 0, -2]]}'
    for values in (SYMMETRIC, SYMMETRIC * 1.5e-3, SYMMETRIC * 1j, np.triu(SYMMETRIC, 1) - np.tril(SYMMETRIC, -1)):
        for matrix in (values, sp.coo_matrix(values)):
            scipy.io.mmwrite(content := io.BytesIO(), matrix)
            yield content.getvalue()


def members_of(content):
    with zipfile.ZipFile(content) as archive:
        return b"@@@@".join(name.encode() + b"\0" + archive.read(name) for name in archive.namelist())


def npz_members():
    rows = sp.csr_matrix(SYMMETRIC)
    for extra in ({"shape": (3, 3)}, {"shape": (3, 1, 3), "compressed_axes": (0, 1), "fill_value": 0}):
        np.savez(content := io.BytesIO(), data=rows.data, indices=rows.indices, indptr=rows.indptr, **extra)
        yield members_of(content)
    for layout in ("csr", "csc", "coo", "bsr", "dia"):
        for dtype in (bool, np.int16, np.uint64, np.float32, np.complex128):
            sp.save_npz(content := io.BytesIO(), sp.coo_matrix(SYMMETRIC.astype(dtype)).asformat(layout))
            yield members_of(content)


def tables():
    yield b"Roads,,\n\nfrom,to,value\n" + b"0,1,1.5\r\n12,2,-2e3\n" * 9
    yield b"sep=;\n# comment\n" + b"0;1;1,5\n5000000000;2;7;\n" * 9
    yield 'from,to,w,note\nZoë,"Smith, ""J""",1,"a\nb"\n\'=1,-5,2,\n'.encode()
    yield b'"a b"\tc 1\n1  2 3\n'
    yield b"index,value\nann,1\n"
    for dtype in ("?", ">i2", "f2", "g", "F"):
        np.save(content := io.BytesIO(), np.asfortranarray(SYMMETRIC, dtype))
        yield content.getvalue()


SEEDS = {
    "table": tables,
    "ir": modules,
    "mtx": market_files,
    "npz": npz_members,
    "tns": lambda: [
        b"# extended FROSTT format\n3 2\n2 3 4\n1 1 1 1.5\n2 3 4 -2e3\n",
        b"1 2 3\n2 1 4\n",
        b"2\n5 5\n1 1 7\n",
        b"1 2\n2 9007199254740993\n",
        *(module.compress(b"1 2 3\n") * 2 for module in (bz2, gzip, lzma)),
    ],
    "expression": lambda: [
        b"top(offdiag(normalize(A) @ A.T), 2)[1:, [0, 2]]",
        b'p = X * x[:, None]; einsum("ijk,j->ik", T, p[:, 0]) + max(A, axis=0)[:2]',
        b'bfs(G, "ann") // 2 + pagerank(G + G.T, rounds=3)',
        b"where((A > 1) | (A < 0), diag(x), -A ** 2) % 3",
    ],
    "then": lambda: [
        bytes([kind]) + steps
        for kind in range(7)
        for steps in (b"apply:min:2.5,select:gt:0,top:10,reduce:plus", b"apply:abs,select:triu,reduce_rows:max")
    ],
    "pipeline": lambda: [
        b"func.func(canonicalize{top-down=false max-iterations=2 region-simplify=aggressive},cse),symbol-dce",
        b"any(inline{default-pipeline='canonicalize,cse' op-pipelines={func.func(cse)}}),graphblas-fuse",
    ],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds():
        (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
