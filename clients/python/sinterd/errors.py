"""What the daemon has to say when it refuses, or remarks on an input."""

from __future__ import annotations

from dataclasses import dataclass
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


def read_diagnostics(listed: list[dict[str, Any]]) -> list[Diagnostic]:
    """Members that a later daemon adds are passed over."""
    return [Diagnostic(**{key: item[key] for key in item.keys() & Diagnostic.__dataclass_fields__}) for item in listed]


class SinterError(Exception):
    """The daemon refused. `status` is the HTTP status, and `problem` the whole reply."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status: int = problem["status"]
        self.detail: str = problem["detail"]
        self.diagnostics = read_diagnostics(problem.get("diagnostics", []))

    def __str__(self) -> str:
        placed = any(diagnostic.line for diagnostic in self.diagnostics)
        return "\n".join(map(str, self.diagnostics)) if placed else self.detail


class Unreachable(ConnectionError):
    """No daemon answered, or the connection broke."""


class InputNote(UserWarning):
    """Something about an input that is worth knowing, such as duplicates that were summed."""
