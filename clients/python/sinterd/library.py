"""libsinter as ctypes sees it. This mirrors sinter.h, and every call releases the GIL."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

SONAME = "libsinter.so.0"
PACKAGE = Path(__file__).absolute().parent
MAX_ORDER = 16
OK, END, BAD_OPTION, BAD_INPUT, TOO_LARGE, FILE_ERROR = range(6)
DENSE, CSR, CSC, COORDINATES = range(4)


class SinterDiagnostic(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("severity", "message", "rendered", "file")),
        ("line", c_uint64),
        ("column", c_uint64),
    )


class SinterHeader(ctypes.Structure):
    _fields_ = (("order", c_int), ("sizes", c_int64 * MAX_ORDER), ("entries", c_int64), ("type", c_char_p))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.sizes[: self.order])


class SinterLabels(ctypes.Structure):
    _fields_ = (("count", c_uint64), ("starts", POINTER(c_uint64)), ("text", c_void_p))


class SinterArrays(ctypes.Structure):
    _fields_ = (
        ("layout", c_int),
        ("header", SinterHeader),
        ("values", c_void_p),
        ("starts", c_void_p),
        ("indices", c_void_p * MAX_ORDER),
        ("start_size", c_int),
        ("index_size", c_int),
    )


class SinterOperand(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("tensor", c_void_p), ("number", c_char_p), ("is_transposed", c_int))


class SinterPlan(ctypes.Structure):
    _fields_ = (
        ("before", c_char_p),
        ("after", c_char_p),
        ("result", SinterHeader),
        ("is_dense", c_int),
        ("bytes", c_uint64),
        ("products", c_uint64),
    )


CONTEXT = TENSOR = c_void_p
OPTIONS, RESULT = POINTER(c_char_p), POINTER(TENSOR)
SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, and then the parameters
    "context_create": (CONTEXT, c_uint, c_size_t),
    "context_cancel": (None, CONTEXT, c_int),
    "context_progress": (c_double, CONTEXT),
    "context_trim": (None, CONTEXT),
    "diagnostic": (c_int, CONTEXT, c_size_t, POINTER(SinterDiagnostic)),
    "tensor_read": (c_int, CONTEXT, c_char_p, OPTIONS, RESULT),
    "tensor_parse": (c_int, CONTEXT, c_char_p, c_size_t, c_char_p, OPTIONS, RESULT),
    "tensor_write": (c_int, CONTEXT, TENSOR, c_char_p, c_char_p),
    "tensor_borrow": (c_int, CONTEXT, POINTER(SinterArrays), c_char_p, RESULT),
    "tensor_copy": (c_int, CONTEXT, POINTER(SinterArrays), c_char_p, RESULT),
    "tensor_arrays": (c_int, CONTEXT, TENSOR, POINTER(SinterArrays)),
    "tensor_header": (None, TENSOR, POINTER(SinterHeader)),
    "tensor_labels": (c_int, TENSOR, c_int, POINTER(SinterLabels)),
    "tensor_free": (None, TENSOR),
    "multiply": (c_int, CONTEXT, TENSOR, TENSOR, TENSOR, OPTIONS, RESULT),
    "evaluate": (c_int, CONTEXT, c_char_p, POINTER(SinterOperand), c_size_t, OPTIONS, RESULT),
    "explain": (c_int, CONTEXT, c_char_p, POINTER(SinterOperand), c_size_t, OPTIONS, POINTER(SinterPlan)),
}


def _find() -> str:
    """The package's own, or that of the clone that it runs from, or else the system's."""
    found = [*PACKAGE.glob(SONAME)]
    if (PACKAGE.parent.parent / "library/sinter.h").exists():
        found += sorted((PACKAGE.parent.parent.parent / "build").glob(f"{SONAME}.*"), reverse=True)
    return str(found[0]) if found else SONAME


@functools.cache
def load() -> ctypes.CDLL:
    path = os.environ.get("SINTER_LIBRARY") or _find()
    try:
        library = ctypes.CDLL(path)
        for name, (result, *parameters) in SIGNATURES.items():
            function = getattr(library, f"sinter_{name}")
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError) as error:
        reason = PACKAGE / "libsinter.missing"
        raise ImportError(
            f"computing in process needs this release's libsinter ({error}); install the package with pip, or set "
            "SINTER_LIBRARY to the library's path"
            + (f". It was installed without the library, since {reason.read_text()}" if reason.exists() else "")
        ) from error
    return library


def c_text(text: str) -> bytes:
    if "\0" in text:  # C would silently stop there
        raise ValueError(f"{text[:40]!r} has a NUL character in it")
    return text.encode()


def c_options(options: Mapping[str, str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * (len(options) + 1))(*(c_text(f"{name}={value}") for name, value in options.items()))
