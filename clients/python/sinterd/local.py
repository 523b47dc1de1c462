"""Computing in this process, through libsinter."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy

from . import calls, handles, workers
from .errors import warn
from .expression import Expression
from .forms import Upload, flatten
from .formulas import Formula
from .handles import Handle
from .values import Labels, Operand, ReadOptions, Scalar
from .workers import Worker


class LocalTensor(Expression):
    """A tensor in this process. It never changes, and keeps its transpose and its properties once they are needed."""

    def __init__(self, handle: Handle) -> None:
        super().__init__(Formula(operand=handle))
        self._own = handle

    @property
    def shape(self) -> tuple[int, ...]:
        return self._own.header().shape

    @property
    def type(self) -> str:
        return str(self._own.header().type.decode())

    @property
    def entries(self) -> int:
        return int(self._own.header().entries)

    @property
    def labels(self) -> Labels:
        return self._own.labels()

    def _handle(self) -> Handle:
        return self._own

    def _hold(self) -> Expression:
        return self

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"LocalTensor(shape={self.shape}, entries={self.entries}, type={self.type!r})"

    __str__ = __repr__


def as_upload(name: str, handle: Handle) -> Upload:
    format, read = "numpy", {}
    if handle.has_labels():
        warn(f"{name} is sent as a list of its entries, which leaves out any label that has none")
        format, read = "csv", {"header": "true", "type": handle.header().type.decode()}
        read |= {"labels": "true"} if None not in handle.labels() else {}
    with tempfile.TemporaryDirectory() as folder:
        calls.write(handle, path := Path(folder, "tensor"), format)
        return Upload(f"{name}.csv" if read else name, [path.read_bytes()], read)


def _plain(operand: Any) -> object:
    if isinstance(operand, list | tuple):
        return numpy.array(operand)
    return operand._handle() if isinstance(operand, Expression) else operand


def _deliver(worker: Worker, result: Handle, as_tensor: bool, as_column: bool = False) -> Any:
    if as_tensor:
        return LocalTensor(result)
    if result.has_labels():
        worker.notes.append("an array has no place for the result's labels; as_tensor=True keeps them")
    return handles.hand_over(worker, result, as_column)


def tensor(source: Operand | Sequence[Any], **read: object) -> LocalTensor:
    """A copy of an array, a data frame of edges or a file; or an expression's result. Keywords say how to read it."""
    operand, options = _plain(source), flatten(read)
    if isinstance(operand, Handle):
        if options:
            raise TypeError(f"a tensor has been read already, so {', '.join(options)} cannot apply")
        return LocalTensor(operand)
    return LocalTensor(workers.run(lambda worker: handles.load(worker, "tensor", operand, options, copies=True)))


def evaluate(
    expression: str,
    /,
    *,
    read: ReadOptions | None = None,
    as_tensor: bool = False,
    explain: bool = False,
    fuse: bool | None = None,
    **operands: Operand | Scalar,
) -> Any:
    """A scipy sparse array, an `ndarray` or a number; or a `LocalTensor`, or the plan.

    Arrays are borrowed for the call, so no other thread may write to them meanwhile.
    """
    plain = {name: _plain(operand) for name, operand in operands.items()}
    options = flatten({**(read or {}), "fuse": fuse})
    if explain:
        return calls.explain(expression, plain, options)
    return workers.run(lambda worker: _deliver(worker, calls.evaluate(worker, expression, plain, options), as_tensor))


def multiply(
    a: Operand,
    b: Operand | None = None,
    *,
    mask: Operand | None = None,
    then: str | Sequence[str] | None = None,
    read: ReadOptions | None = None,
    as_tensor: bool = False,
    **parameters: object,
) -> Any:
    """What `Client.multiply` gives, bit for bit, with no daemon. Arrays are borrowed, as by `evaluate`."""
    if a is None:
        raise TypeError("a is required")
    operands = {"a": _plain(a), "b": _plain(b), "mask": _plain(mask)}
    options = flatten({**(read or {}), **parameters, "then": then})
    as_column = "reduce" in options.get("then", "")
    return workers.run(lambda worker: _deliver(worker, calls.multiply(worker, operands, options), as_tensor, as_column))
