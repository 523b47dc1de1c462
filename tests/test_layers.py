"""The source keeps the layout of docs/architecture.md: includes and calls run one way, and folders stay small."""

import functools
import graphlib
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import PurePath

import pytest
from project import BUILD, ROOT

BELOW = {
    "server": ["api"],
    "api": ["storage", "core/driver"],
    "storage": ["core/formats"],
    "clients": ["core/driver"],
    "core/driver": ["core/frontend", "core/execute", "core/formats"],
    "core/frontend": ["core/dialects", "core/sparse"],
    "core/execute": ["core/passes", "core/sparse"],
    "core/passes": ["core/dialects"],
    "core/dialects": ["core/ir"],
    "core/ir": ["core/numbers"],
    "core/formats": ["core/sparse"],
    "core/sparse": ["core/numbers"],
    "core/numbers": ["core/support"],
    "core/support": [],
}
LIBRARY_HOMES = {"microhttpd.h": ["server"], "uv.h": ["server"], "sqlite3.h": ["storage"], "curl/curl.h": ["clients"]}
# api/ and clients/ may decode and encode tensors themselves. All other work is a job of core/driver.
ONLY_THROUGH_DRIVER = (
    "core/frontend/",
    "core/execute/",
    "core/passes/",
    "core/dialects/",
    "core/ir/",
    "core/sparse/*/",
)
MAX_FILES_IN_A_FOLDER = 32
SEPARATE_PROGRAM = "server/toolchains/mlir"  # C++ against LLVM


def reachable(layer):
    return {layer}.union(*map(reachable, BELOW[layer]))


def folder_of(path):
    return str(PurePath(path).parent)


def layer_of(path):
    return next((layer for layer in BELOW if path.startswith(f"{layer}/")), None)


@functools.cache
def sources():
    paths = (path for top in {layer.split("/")[0] for layer in BELOW} for path in (ROOT / top).rglob("*"))
    return {
        str(path.relative_to(ROOT)): path.read_text()
        for path in paths
        if path.suffix in (".c", ".h", ".cpp", ".def") and not path.is_relative_to(ROOT / SEPARATE_PROGRAM)
    }


def includes(opening):
    for path, text in sources().items():
        for name in re.findall(rf'^#include {opening}(.*?)[">]', text, re.MULTILINE):
            yield path, name


@functools.cache
def calls():
    """(user, symbol, definer) for each function or table that one object file takes from another."""
    objects = [f"{path}.o" for path in sources() if path.endswith((".c", ".cpp")) and not path.endswith("/example.c")]
    command = ["nm", "--extern-only", "--print-file-name", "--portability", *objects]
    listing = subprocess.run(command, cwd=BUILD / "objects", capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"^(\S+)\.o: (\S+) (\w)", listing, re.MULTILINE)
    definers = {symbol: path for path, symbol, kind in rows if kind in "TDRB"}
    found = [(path, symbol, definers[symbol]) for path, symbol, kind in rows if kind == "U" and symbol in definers]
    assert len(found) > 1000
    return found


def test_every_file_is_in_a_layer():
    assert len(sources()) > 100
    assert [path for path in sources() if not layer_of(path)] == []


def test_no_layer_includes_one_above_it():
    assert [(path, name) for path, name in includes('"') if layer_of(name) not in reachable(layer_of(path))] == []


def test_no_layer_calls_one_above_it():
    assert [call for call in calls() if layer_of(call[2]) not in reachable(layer_of(call[0]))] == []


def test_each_library_stays_in_its_layer():
    homes = [(path, LIBRARY_HOMES[name]) for path, name in includes("<") if name in LIBRARY_HOMES]
    assert [path for path, layers in homes if layer_of(path) not in layers] == []


def test_no_circle_of_calls_joins_two_folders():
    used = defaultdict(lambda: defaultdict(set))
    for user, symbol, definer in calls():
        if folder_of(user) != folder_of(definer):
            used[folder_of(user)][folder_of(definer)].add(symbol)
    try:
        graphlib.TopologicalSorter(used).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        steps = zip(circle[1:], circle, strict=False)
        pytest.fail("\n".join(f"{user} uses {definer}: {sorted(used[user][definer])[:8]}" for user, definer in steps))


def test_the_work_is_reached_only_through_the_driver():
    closed = re.compile("|".join(ONLY_THROUGH_DRIVER).replace("*", r"\w+"))
    uses = [*calls(), *((path, "#include", name) for path, name in includes('"'))]
    assert [use for use in uses if layer_of(use[0]) in ("api", "clients") and closed.match(use[2])] == []


def test_folders_are_small():
    sizes = Counter(folder_of(path) for path in sources() if path.startswith("core/"))
    assert {folder: size for folder, size in sizes.items() if size > MAX_FILES_IN_A_FOLDER} == {}


def test_no_type_name_is_defined_twice():
    tagged, alias = (
        r"\b(?:struct|union|enum) ([A-Z]\w*) \{",
        r"^ *typedef (?!struct |union |enum )[^;{]*?(\b[A-Z]\w*)(?:;|\)?\([^;]*\);)$",
    )
    homes = defaultdict(set)
    for path, text in sources().items():
        for name in re.findall(tagged, text) + re.findall(alias, text, re.MULTILINE):
            homes[name].add(path)
    assert len(homes) > 100
    assert {name: sorted(paths) for name, paths in homes.items() if len(paths) > 1} == {}


def test_whoever_writes_scratch_claims_it():
    above_ir = {
        path: text
        for path, text in sources().items()
        if path.startswith("core/") and "core/ir" in reachable(layer_of(path))
    }
    writers = {path: text for path, text in above_ir.items() if "->scratch = " in text}
    assert len(writers) > 5
    assert [path for path, text in writers.items() if "scratch_claim(" not in text] == []
