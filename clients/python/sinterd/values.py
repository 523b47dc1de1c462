"""What calls take and give."""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from .errors import Diagnostic

if TYPE_CHECKING:
    from collections.abc import Mapping

    import scipy.sparse
    from numpy.typing import NDArray

    from .expression import Expression
    from .stored import Tensor


class Frame(Protocol):
    """A data frame, or a dict of columns."""

    def __getitem__(self, column: Any, /) -> Any: ...


Scalar: TypeAlias = "bool | int | float | complex"
Matrix: TypeAlias = "scipy.sparse.sparray | scipy.sparse.spmatrix"
Array: TypeAlias = "Matrix | NDArray[Any]"
Operand: TypeAlias = "Array | Frame | Expression | str | bytes | os.PathLike[str]"
ReadOptions: TypeAlias = "Mapping[str, Mapping[str, object]]"
Labels: TypeAlias = "tuple[list[str] | None, ...]"


@dataclass(frozen=True)
class Reference:
    """Content that a daemon stores."""

    id: str


@dataclass(frozen=True)
class Optimized:
    """Printing one shows the IR. `log` holds any IR dumps and timings. Bytecode comes in place of `ir`."""

    ir: str
    diagnostics: list[Diagnostic]
    statistics: dict[str, Any]
    log: str
    engine: str | None = None
    bytecode: bytes | None = None

    def __str__(self) -> str:
        return self.ir


@dataclass(frozen=True)
class RunResult:
    results: list[Scalar | Tensor | Array | bytes]
    output: str
    remarks: list[Diagnostic]


@dataclass(frozen=True)
class Job:
    id: str
    state: str
    progress: float
    created: datetime | None
    route: str | None


def read_time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text.replace("Z", "+00:00")) if text else None


def read_scalar(described: dict[str, Any]) -> Scalar:
    """JSON writes a whole float as an integer, and infinities and NaN as strings."""
    value = described["value"]
    if isinstance(value, list):
        return complex(float(value[0]), float(value[1]))
    if isinstance(value, bool):
        return value
    return int(value) if described["type"][0] in "iu" else float(value)
