import runpy

import pytest
from project import ROOT


def test_the_table_has_the_names_of_the_installed_mlir():
    tool = runpy.run_path(str(ROOT / "tests/tools/upstream_names.py"))
    if not tool["HEADERS"].exists():
        pytest.skip("needs libmlir-22-dev")
    assert (ROOT / "core/ir/upstream_names.def").read_text() == tool["generate"]()
