import contextlib

import pytest
from harness import Daemon
from project import ROOT


@pytest.fixture(autouse=True)
def built_in_engine(request, monkeypatch):
    """No toolchain may answer for the core."""
    if request.path.is_relative_to(ROOT / "tests" / "core"):
        monkeypatch.setenv("SINTER_ENGINE", "sinter")


@pytest.fixture(scope="module")
def daemon():
    """With the default flags, shared by a file's tests."""
    with Daemon() as started:
        yield started


@pytest.fixture
def start():
    """Starts a daemon of the test's own, with flags."""
    with contextlib.ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(Daemon(*flags, **options))
