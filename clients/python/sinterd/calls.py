"""The library's jobs on plain operands: arrays, files, numbers and handles."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy

from . import handles, library, workers
from .forms import take_read_options
from .formulas import is_number, number_text
from .handles import Handle
from .library import c_options, c_text
from .workers import Worker


class Loader:
    """Makes a handle of each operand, and takes its read options out of `options`. One given twice is read once."""

    def __init__(self, worker: Worker, options: Mapping[str, str]) -> None:
        self.worker, self.options = worker, dict(options)
        self._loaded: list[tuple[object, dict[str, str], Handle]] = []

    def load(self, name: str, operand: object) -> Handle:
        read = take_read_options(self.options, name)
        if isinstance(operand, Handle):
            if read:
                raise TypeError(f"the tensor {name} has been read already, so {', '.join(read)} cannot apply")
            return operand
        for earlier, its_options, handle in self._loaded:
            if earlier is operand and its_options == read:
                return handle
        self._loaded.append((operand, read, handle := handles.load(self.worker, name, operand, read)))
        return handle

    def bind(self, name: str, operand: Any) -> library.SinterOperand:
        if is_number(operand):
            return library.SinterOperand(c_text(name), number=c_text(number_text(operand)))
        has_options = any(option.startswith(f"{name}.") for option in self.options)
        is_transposed = not has_options and _is_by_columns(operand)
        handle = self.load(name, operand.T if is_transposed else operand)
        return library.SinterOperand(c_text(name), handle.pointer, is_transposed=is_transposed)

    def expression_arguments(self, text: str, operands: Mapping[str, object]) -> tuple[object, ...]:
        bound = (library.SinterOperand * len(operands))(*(self.bind(*pair) for pair in operands.items()))
        return c_text(text), bound, len(bound), c_options(self.options)


def _is_by_columns(operand: Any) -> bool:
    """Its transpose is by rows, and shares its arrays."""
    if isinstance(operand, numpy.ndarray):
        return operand.ndim == 2 and operand.flags.f_contiguous and not operand.flags.c_contiguous
    return getattr(operand, "format", None) == "csc"


def evaluate(worker: Worker, text: str, operands: Mapping[str, object], options: Mapping[str, str]) -> Handle:
    loader = Loader(worker, options)
    return Handle(worker, "evaluate", *loader.expression_arguments(text, operands))


def multiply(worker: Worker, operands: Mapping[str, object], options: Mapping[str, str]) -> Handle:
    """The operands are a, b and mask, in that order. The last two may be None."""
    loader = Loader(worker, options)
    a, b, mask = (None if one is None else loader.load(name, one).pointer for name, one in operands.items())
    return Handle(worker, "multiply", a, b or a, mask, c_options(loader.options))


def explain(text: str, operands: Mapping[str, object], options: Mapping[str, str]) -> dict[str, Any]:
    """With the members of the daemon's reply."""

    def work(worker: Worker) -> dict[str, Any]:
        loader, plan = Loader(worker, options), library.SinterPlan()
        worker.call("explain", *loader.expression_arguments(text, operands), plan)
        return {
            "before": plan.before.decode(),
            "after": plan.after.decode(),
            "shape": list(plan.result.shape),
            "type": plan.result.type.decode(),
            "dense": bool(plan.is_dense),
            "products": plan.products,
            "estimated_entries": plan.result.entries,
            "estimated_bytes": plan.bytes,
        }

    return workers.run(work)


def write(handle: Handle, path: str | os.PathLike[str], format: str | None) -> None:
    named = c_text(os.fspath(path)), format and c_text(format)
    workers.run(lambda worker: worker.call("tensor_write", handle.pointer, *named))
