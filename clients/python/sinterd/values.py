"""What requests take and give."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from .errors import Diagnostic

if TYPE_CHECKING:
    import scipy.sparse

    from .client import Client

Scalar: TypeAlias = "bool | int | float | complex"
Matrix: TypeAlias = "scipy.sparse.sparray | scipy.sparse.spmatrix"
Operand: TypeAlias = "Matrix | Tensor | str | os.PathLike[str]"


@dataclass(frozen=True)
class Tensor:
    """A tensor that the daemon keeps. `A @ B` multiplies there and keeps the product there."""

    client: Client = field(repr=False, compare=False)
    id: str
    shape: tuple[int, ...]
    entries: int
    type: str

    def __matmul__(self, other: Operand) -> Tensor:
        return self.client.multiply_and_store(self, other)

    def __rmatmul__(self, other: Operand) -> Tensor:
        return self.client.multiply_and_store(other, self)

    def to_scipy(self) -> Matrix:
        return self.client.download(self)

    def delete(self) -> None:
        self.client.delete(self)


@dataclass(frozen=True)
class Optimized:
    """Printing one shows the IR. `log` holds any IR dumps and timings."""

    ir: str
    diagnostics: list[Diagnostic]
    statistics: dict[str, Any]
    log: str

    def __str__(self) -> str:
        return self.ir


@dataclass(frozen=True)
class RunResult:
    results: list[Scalar | Tensor | Matrix | bytes]
    output: str
    remarks: list[Diagnostic]


def read_scalar(described: dict[str, Any]) -> Scalar:
    """JSON writes a whole float as an integer, and infinities and NaN as strings."""
    value = described["value"]
    if isinstance(value, list):
        return complex(float(value[0]), float(value[1]))
    if isinstance(value, bool):
        return value
    return int(value) if described["type"][0] in "iu" else float(value)
