"""What the daemon or the library has to say when it refuses, or remarks on an input."""

from __future__ import annotations

import sys
import warnings
from dataclasses import dataclass
from types import FrameType
from typing import Any


@dataclass(frozen=True)
class Diagnostic:
    """For a matrix, `file` is the operand's name. Printing one shows it as a compiler does."""

    severity: str
    message: str
    rendered: str
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return self.rendered.rstrip("\n")

    @property
    def summary(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{place}: {self.message}" if place else self.message


def read_diagnostics(listed: list[dict[str, Any]]) -> list[Diagnostic]:
    """Members that a later daemon adds are passed over."""
    return [Diagnostic(**{key: item[key] for key in item.keys() & Diagnostic.__dataclass_fields__}) for item in listed]


class SinterError(Exception):
    """The work was refused. `status` is the daemon's HTTP status, in process too, and `problem` the whole reply."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status: int = problem["status"]
        self.detail: str = problem["detail"]
        self.diagnostics = read_diagnostics(problem.get("diagnostics", []))

    def __str__(self) -> str:
        placed = any(diagnostic.line for diagnostic in self.diagnostics)
        return "\n".join(map(str, self.diagnostics)) if placed else self.detail


class NoSuchOperand(SinterError, FileNotFoundError):  # noqa: N818
    """A string names neither a file nor a stored tensor."""


class Unreachable(ConnectionError):
    """No daemon answered, or the connection broke."""


class InputNote(UserWarning):
    """Something about an input that is worth knowing, such as duplicates that were summed."""


def warn(note: str) -> None:
    """As an InputNote, at the line that called into this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(note, InputNote, stacklevel=level)
