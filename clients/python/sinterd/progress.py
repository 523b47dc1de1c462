"""Telling the user how far long work has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with a phase (upload, queued, running, download or done) and how much of it is over, from 0 to 1."""

QUIET_SECONDS = 0.5


class ProgressLine:
    """One line on standard error, which appears only if the work takes a while and is wiped at its end."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.shown = ""

    def __call__(self, phase: str, fraction: float) -> None:
        line = "" if phase == "done" else f"sinterd: {phase} {fraction:4.0%}"
        if line != self.shown and time.monotonic() - self.start > QUIET_SECONDS:
            print(f"\r{line:{len(self.shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self.shown = line


def choose_progress(wanted: Progress | bool | None) -> Progress | None:
    """For one call. None stands for a line wherever someone is watching: on a terminal, or in a notebook."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return ProgressLine() if wanted is True else wanted or None
