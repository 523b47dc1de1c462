"""Operands in memory as files: arrays as NumPy's, and data frames as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping
from typing import Any

import numpy
from numpy.typing import NDArray

from . import arrays, npz
from .forms import Upload
from .values import Labels

# The reader takes off the apostrophe that keeps a spreadsheet from seeing a formula, so such a label needs one more.
LOOKS_ESCAPED = re.compile(r"(?!'-[0-9]+\Z)'[' ]*[-=+@\t\r\n]")


def is_frame(operand: object) -> bool:
    """A data frame of pandas or polars, an Arrow table, or a dict of columns."""
    return isinstance(operand, Mapping) or hasattr(type(operand), "columns")


def _choose_columns(name: str, frame: Any, wanted: str | None) -> list[Any]:
    present = list(frame if isinstance(frame, Mapping) else getattr(frame, "column_names", frame.columns))
    by_name = {str(number): key for number, key in enumerate(present, 1)} | {str(key): key for key in present}
    chosen = present if wanted is None else [by_name.get(word.strip()) for word in wanted.split(",")]
    if None in chosen or len(chosen) not in (2, 3):
        raise ValueError(
            f"{name} has the columns {', '.join(map(str, present))}; choose from, to and an optional value with the "
            "read option columns="
        )
    return chosen


def _cells(name: str, key: object, column: NDArray[Any]) -> list[Any]:
    cells: list[Any] = column.tolist()
    for row, cell in enumerate([] if column.dtype.kind in "iu" else cells):
        if isinstance(cell, str):
            cells[row] = f"'{cell}" if cell.startswith("'") and LOOKS_ESCAPED.match(cell) else cell
        elif not isinstance(cell, float | int | numpy.integer | numpy.floating) or cell != cell:
            raise ValueError(f"row {row} of {name} has {cell!r} in the column {key}, which is no number or text")
        elif abs(float(cell)) <= 2**60 and cell == int(cell):  # pandas makes floats of ids that once had gaps
            cells[row] = int(cell)
    return cells


def _as_table(name: str, frame: Any, wanted: str | None) -> Upload:
    keys = _choose_columns(name, frame, wanted)
    columns = [numpy.asarray(frame[key], object if isinstance(frame[key], list) else None) for key in keys]
    if any(column.shape != (columns[0].size,) for column in columns):
        raise ValueError(f"the columns of {name} must be one-dimensional, and of one length")
    cells = [_cells(name, key, column) for key, column in zip(keys, columns, strict=True)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["from", "to", "value"][: len(keys)] if wanted else map(str, keys))  # the reader heeds them
    writer.writerows(zip(*cells, strict=True))
    read = {"header": "true"}
    if any(isinstance(cell, str) for column in cells[:2] for cell in column):
        read["labels"] = "true"  # even where they are all digits, as postal codes are
    return Upload(f"{name}.csv", [text.getvalue().encode()], read)


def as_columns(array: Any, labels: Labels) -> dict[str, NDArray[Any]]:
    """A column for each axis, and one of values. Every element of a dense array is an entry."""
    if isinstance(array, numpy.ndarray):
        positions, values = list(numpy.indices(array.shape).reshape(array.ndim, -1)), array.ravel()
    elif arrays.is_array(array):
        positions, values = list(arrays.coordinates_of(listed := array.tocoo())), listed.data
    else:
        raise ValueError("the result is a number; use compute()")
    names = {1: ["index"], 2: ["from", "to"]}.get(array.ndim) or [f"index{axis}" for axis in range(array.ndim)]
    columns = (at if own is None else numpy.array(own, object)[at] for at, own in zip(positions, labels, strict=True))
    return dict(zip(names, columns, strict=True)) | {"value": values}


def encode(name: str, operand: Any, read: Mapping[str, str]) -> tuple[Upload, dict[str, str]]:
    """The file, which refers to the operand's arrays, and the options to read it with."""
    if isinstance(operand, Upload):
        upload = operand
    elif isinstance(operand, bytes):
        upload = Upload(name, [operand])
    elif arrays.is_array(operand):
        arrays.check_numeric(name, operand)
        if isinstance(operand, numpy.ndarray):
            upload = Upload(f"{name}.npy", npz.npy_pieces(operand))
        else:
            upload = Upload(f"{name}.tar", npz.tar_pieces(arrays.npz_members(operand)))
    elif is_frame(operand):
        upload = _as_table(name, operand, read.get("columns"))
        read = {option: value for option, value in read.items() if option != "columns"}
    else:
        raise TypeError(
            f"{name} must be a scipy sparse array, an ndarray, a data frame of edges, a path or a tensor, "
            f"not {type(operand).__name__}"
        )
    return upload, {**upload.read, **read}
