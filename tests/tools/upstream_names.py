"""Prints core/ir/upstream_names.def, from the installed mlir-opt-22 and the headers of libmlir-22-dev."""

import re
import subprocess
import textwrap
from collections.abc import Iterable
from pathlib import Path

HEADERS = Path("/usr/lib/llvm-22/include/mlir")
# Of the other dialects we have every op or none.
PARTIAL_DIALECTS = ("complex", "llvm", "memref", "scf", "shape", "sparse_tensor", "spirv", "tensor")
# mlir-opt also lists the thousands of flags of LLVM's back ends.
MLIR_FLAG = re.compile(
    r"mlir-.*|.*-bytecode.*|irdl-file|load-.*-plugin|log-.*actions.*|no-implicit-module|run-reproducer|remarks?-.*"
    r"|allow-unregistered-dialect|(dump-)?pass-pipeline|split-input-file|.*-split-marker|color"
    r"|verify-(diagnostics|each|roundtrip|region-info)"
)


def table(name: str, words: Iterable[str]) -> str:
    listed = ", ".join(f'"{word}"' for word in sorted(set(words)))
    lines = textwrap.wrap(listed, 115, break_on_hyphens=False)
    return f"NAME_TABLE({name},\n" + "\n".join(f"    {line}" for line in lines) + ")\n"


def generate() -> str:
    text = subprocess.run(["mlir-opt-22", "--help-hidden"], capture_output=True, text=True, check=True).stdout
    dialects = re.findall(r"^Available Dialects: (.*)", text, re.MULTILINE)[0].split(", ")
    passes = re.findall(r"^      --([\w-]+)", text[text.index("\n    Passes:") :], re.MULTILINE)
    flags = filter(MLIR_FLAG.fullmatch, re.findall(r"^  --([\w-]+)", text, re.MULTILINE))
    operations = [
        name
        for header in HEADERS.glob("Dialect/**/*.h.inc")
        for name in re.findall(r'getOperationName\(\) \{\s*return ::llvm::StringLiteral\("([^"]+)"', header.read_text())
        if name.split(".")[0] in PARTIAL_DIALECTS
    ]
    tables = {"dialects": dialects, "operations": operations, "passes": passes, "flags": flags}
    heading = "/* The names that MLIR 22 has, in byte order. Written by tests/tools/upstream_names.py. */\n"
    return "\n".join([heading, *(table(name, words) for name, words in tables.items())])


if __name__ == "__main__":
    print(generate(), end="")
