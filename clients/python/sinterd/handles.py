"""Tensors of libsinter, made from arrays and files, and given back as arrays."""

from __future__ import annotations

import ctypes
import itertools
import os
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy
from numpy.typing import DTypeLike, NDArray

from . import arrays, files, library
from .library import SinterArrays, c_options, c_text
from .values import Array, Labels, Scalar
from .workers import Worker

DTYPES = {"bool": "?", "i8": "i1", "i32": "i4", "i64": "i8", "u64": "u8", "f32": "f4", "f64": "f8", "c128": "c16"}


class Handle:
    """Owns what a call of sinter_FUNCTION gives. `borrowed` is whatever must last as long."""

    def __init__(self, worker: Worker, function: str, *arguments: object, borrowed: object = None) -> None:
        self.pointer, self._borrowed = ctypes.c_void_p(), borrowed
        worker.call(function, *arguments, self.pointer)
        weakref.finalize(self, worker.free, self.pointer.value or 0).atexit = False  # type: ignore[misc]

    def header(self) -> library.SinterHeader:
        library.load().sinter_tensor_header(self.pointer, header := library.SinterHeader())
        return header

    def labels(self) -> Labels:
        return tuple(self._labels_of(axis) for axis in range(self.header().order))

    def has_labels(self) -> bool:
        find, found = library.load().sinter_tensor_labels, library.SinterLabels()
        return any(find(self.pointer, axis, found) == library.OK for axis in range(self.header().order))

    def _labels_of(self, axis: int) -> list[str] | None:
        if library.load().sinter_tensor_labels(self.pointer, axis, found := library.SinterLabels()) != library.OK:
            return None
        starts = found.starts[: found.count + 1]
        text = bytes((ctypes.c_char * starts[-1]).from_address(found.text))
        return [text[start:end].decode() for start, end in itertools.pairwise(starts)]


# ---- In ----


def _type_name(name: str, dtype: numpy.dtype[Any]) -> str:
    """The first that holds every value, as for a file."""
    for type_name, candidate in DTYPES.items():
        if numpy.can_cast(dtype, candidate):
            return type_name
    raise TypeError(f"{name} holds {dtype}, which would be rounded; convert it with astype")


def _plain(array: Any, dtype: DTypeLike) -> NDArray[Any]:
    """Copies only what is not yet contiguous, aligned and of that type."""
    plain = numpy.asarray(array, dtype, order="C")
    return plain if plain.flags.aligned else plain.copy()


def _integers(name: str, group: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    if any(array.dtype.kind not in "iu" or array.ndim != 1 for array in group):
        raise TypeError(f"the indices of {name} must be one-dimensional arrays of integers")
    is_narrow = all(numpy.can_cast(array.dtype, numpy.int32) for array in group)
    return [_plain(array, numpy.int32 if is_narrow else numpy.int64) for array in group]


def _describe(name: str, array: Any) -> tuple[SinterArrays, list[NDArray[Any]]]:
    """Also gives the arrays that it points to. The library checks their content, but cannot see their lengths."""
    if array.ndim > library.MAX_ORDER:
        raise ValueError(f"{name} has {array.ndim} dimensions; the limit is {library.MAX_ORDER}")
    type_name, is_dense = _type_name(name, array.dtype), isinstance(array, numpy.ndarray)
    values = _plain(array if is_dense else array.data, DTYPES[type_name])
    header = library.SinterHeader(array.ndim, tuple(array.shape), values.size, type_name.encode())
    described = SinterArrays(library.DENSE, header, values.ctypes.data)
    if is_dense:
        return described, [values]
    if array.format == "coo":
        described.layout, starts, indices = library.COORDINATES, [], _integers(name, arrays.coordinates_of(array))
        is_sound = [len(one) for one in indices] == [values.size] * array.ndim
    else:
        starts, indices = _integers(name, [array.indptr]), _integers(name, [array.indices])
        described.layout = library.CSC if array.format == "csc" else library.CSR
        described.starts, described.start_size = starts[0].ctypes.data, starts[0].itemsize
        described.header.entries = min(values.size, len(indices[0]))
        is_sound = len(starts[0]) == array.shape[array.format == "csc"] + 1
    if not is_sound:
        raise ValueError(f"the lengths of the arrays in {name} do not agree with each other, or with its shape")
    described.indices, described.index_size = tuple(one.ctypes.data for one in indices), indices[0].itemsize
    return described, [values, *starts, *indices]


def load(worker: Worker, name: str, operand: Any, read: Mapping[str, str], copies: bool = False) -> Handle:
    """Of an array, a path, or anything else that can be uploaded."""
    if isinstance(operand, str | os.PathLike):
        os.stat(operand)  # for Python's own error
        return Handle(worker, "tensor_read", os.fsencode(operand), c_options(read))
    if arrays.is_array(operand):
        arrays.check_numeric(name, operand)
        operand = operand if isinstance(operand, numpy.ndarray) else arrays.in_array_layout(operand)
        if not read and getattr(operand, "format", None) not in ("bsr", "dia"):
            described, held = _describe(name, operand)
            function = "tensor_copy" if copies else "tensor_borrow"
            return Handle(worker, function, described, c_text(name), borrowed=None if copies else held)
    upload, read = files.encode(name, operand, read)
    content = b"".join(upload.pieces)  # type: ignore[arg-type]  # only a path gives other pieces
    return Handle(worker, "tensor_parse", content, len(content), os.fsencode(upload.filename), c_options(read))


# ---- Out ----


class _Memory:
    """NumPy keeps this as an array's base, and so the tensor lasts as long as any view of it."""

    def __init__(self, handle: Handle, address: int, dtype: str, shape: tuple[int, ...]) -> None:
        self.handle = handle
        self.__array_interface__ = {"version": 3, "data": (address, False), "typestr": f"={dtype}", "shape": shape}


def hand_over(worker: Worker, handle: Handle, as_column: bool = False) -> Array | Scalar:
    """The tensor's own memory as arrays that may be written, so nothing else may use the handle."""

    def view(address: int | None, dtype: str, *shape: int) -> NDArray[Any]:
        return numpy.asarray(_Memory(handle, address, dtype, shape)) if address else numpy.empty(shape, dtype)

    worker.call("tensor_arrays", handle.pointer, found := SinterArrays())
    shape, count, dtype = found.header.shape, found.header.entries, DTYPES[found.header.type.decode()]
    if found.layout == library.DENSE:
        dense = view(found.values, dtype, *shape)
        return dense if shape else dense.item()
    data, index_type = view(found.values, dtype, count), f"i{found.index_size}"
    if found.layout == library.CSR:
        starts = view(found.starts, f"i{found.start_size}", shape[0] + 1)
        return arrays.from_rows(shape, data, view(found.indices[0], index_type, count), starts)
    coordinates = [view(address, index_type, count) for address in found.indices[: len(shape)]]
    return arrays.from_coordinates(shape, data, coordinates, as_column)
