"""Includes run one way."""

import re

from project import ROOT

BELOW = {
    "server": ["api"],
    "api": ["storage", "core/driver"],
    "storage": ["core/formats"],
    "clients": ["core/driver"],
    "core/driver": ["core/frontend", "core/execute", "core/formats"],
    "core/frontend": ["core/dialects"],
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


def reachable(layer):
    return {layer}.union(*map(reachable, BELOW[layer]))


def includes():
    for layer in BELOW:
        for path in (ROOT / layer).rglob("*"):
            if path.suffix in (".c", ".h", ".cpp", ".def"):
                for opening, name in re.findall(r'^#include (["<])(.*?)[">]', path.read_text(), re.MULTILINE):
                    yield layer, str(path.relative_to(ROOT)), opening == '"', name


def test_no_layer_includes_one_above_it():
    ours = [(layer, path, name) for layer, path, is_ours, name in includes() if is_ours]
    assert len(ours) > 100
    allowed = {layer: tuple(f"{below}/" for below in reachable(layer)) for layer in BELOW}
    assert [(path, name) for layer, path, name in ours if not name.startswith(allowed[layer])] == []


def test_each_library_stays_in_its_layer():
    assert [(path, name) for layer, path, _, name in includes() if layer not in LIBRARY_HOMES.get(name, [layer])] == []
