"""Between scipy's and NumPy's arrays and their parts, for the wire and for the library alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

from . import npz
from .values import Array, Matrix

MOST_CSR_ROWS = 2**28  # CSR spends memory on every row, even an empty one
SCIPY_VERSION = numpy.lib.NumpyVersion(scipy.__version__)
HAS_SPARSE_VECTORS, HAS_SPARSE_TENSORS = SCIPY_VERSION >= "1.13.0", SCIPY_VERSION >= "1.15.0"


def is_array(operand: object) -> bool:
    return isinstance(operand, numpy.ndarray) or bool(scipy.sparse.issparse(operand))


def check_numeric(name: str, array: Any) -> None:
    if isinstance(array, numpy.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would be lost; pass {name}.filled(0)")
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} holds {array.dtype}, not numbers")


def coordinates_of(listed: Any) -> Sequence[NDArray[Any]]:
    return listed.coords if hasattr(listed, "coords") else (listed.row, listed.col)


def in_array_layout(sparse: Any) -> Any:
    """In a layout that keeps its entries in arrays, with any duplicates kept. A vector is a list of coordinates."""
    if sparse.ndim != 2:
        return sparse.tocoo(copy=False)
    return sparse.tocsr() if sparse.format in ("lil", "dok") else sparse


def npz_members(sparse: Any) -> dict[str, ArrayLike]:
    """What scipy.sparse.save_npz writes."""
    sparse = in_array_layout(sparse)
    members = {"format": sparse.format.encode(), "shape": sparse.shape}
    if sparse.format == "dia":
        return members | {"offsets": sparse.offsets, "data": sparse.data}
    if sparse.format != "coo":
        count = sparse.indptr[-1]
        return members | {"indptr": sparse.indptr, "indices": sparse.indices[:count], "data": sparse.data[:count]}
    listed = {"row": sparse.row, "col": sparse.col} if sparse.ndim == 2 else {"coords": sparse.coords}
    return members | listed | {"data": sparse.data}


def _index_type(shape: tuple[int, ...], entries: int) -> str:
    return "i4" if max(*shape, entries) < 2**31 else "i8"


def from_rows(shape: tuple[int, ...], data: NDArray[Any], indices: NDArray[Any], starts: NDArray[Any]) -> Matrix:
    """Of sorted rows. scipy wants one type for both arrays of integers, and would widen the longer one."""
    index_type = _index_type(shape, len(data))
    parts = data, indices.astype(index_type, copy=False), starts.astype(index_type, copy=False)
    matrix = scipy.sparse.csr_array(parts, shape=shape)
    matrix.has_canonical_format = True
    return matrix


def from_coordinates(
    shape: tuple[int, ...], data: NDArray[Any], coordinates: Sequence[NDArray[Any]], as_column: bool
) -> Array:
    """Of sorted entries. With `as_column`, a vector becomes n x 1."""
    if len(shape) == 1 and as_column:
        shape, coordinates = (*shape, 1), (coordinates[0], numpy.zeros_like(coordinates[0]))
    if len(shape) == 1 and not HAS_SPARSE_VECTORS:
        dense = numpy.zeros(shape, data.dtype)
        dense[coordinates[0]] = data
        return dense
    if len(shape) > 2 and not HAS_SPARSE_TENSORS:
        raise ValueError(f"a sparse tensor of order {len(shape)} needs scipy 1.15; this is {scipy.__version__}")
    index_type = _index_type(shape, len(data))
    listed = scipy.sparse.coo_array(
        (data, tuple(one.astype(index_type, copy=False) for one in coordinates)), shape=shape
    )
    listed.has_canonical_format = True
    return listed.tocsr() if len(shape) == 2 and shape[0] <= MOST_CSR_ROWS else listed


def from_reply(arrays: npz.Arrays, as_column: bool) -> Array:
    if isinstance(arrays, numpy.ndarray):
        return arrays
    shape = tuple(arrays["shape"].tolist())
    if "indptr" in arrays and len(shape) == 2:
        return from_rows(shape, arrays["data"], arrays["indices"], arrays["indptr"])
    coordinates = list(arrays["coords"]) if "coords" in arrays else [arrays["row"], arrays["col"]]
    return from_coordinates(shape, arrays["data"], coordinates, as_column)


def as_scipy(array: Any) -> Matrix:
    """A vector is n x 1."""
    if scipy.sparse.issparse(array):
        return array if array.ndim > 1 else from_coordinates(array.shape, array.data, array.coords, as_column=True)
    if numpy.ndim(array) == 0:
        raise ValueError("the result is a number; use compute()")
    where = numpy.nonzero(array)
    return from_coordinates(array.shape, array[where], where, as_column=True)
