"""Memory for arrays that are being received.

Faulting in a fresh page costs more than receiving what fills it, so the pages of a freed result wait here for the next.
The system takes them back whenever it is short of memory.
"""

from __future__ import annotations

import contextlib
import math
import mmap
import sys
import weakref
from typing import Any

import numpy
from numpy.typing import NDArray

HUGE_PAGE_BYTES = 2 << 20
MOST_SPARE_BYTES = 1 << 30
MADV_FREE = 8  # Linux's; a Python that was built against old headers has no name for it


class SparePages:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._spare: list[mmap.mmap] = []  # oldest first; with no lock, since any allocation may run a finalizer

    def empty(self, shape: tuple[int, ...], dtype: numpy.dtype[Any], is_fortran: bool) -> NDArray[Any]:
        size = math.prod(shape) * dtype.itemsize
        if size < HUGE_PAGE_BYTES or sys.platform != "linux":
            return numpy.empty(shape, dtype, "F" if is_fortran else "C")
        mapping = self._take(size)
        whole = numpy.frombuffer(mapping, dtype, math.prod(shape))  # the base of every view that is made from it
        weakref.finalize(whole, self._put, mapping).atexit = False  # type: ignore[misc]
        return whole.reshape(shape, order="F" if is_fortran else "C")

    def clear(self) -> None:
        self._spare.clear()

    def _take(self, size: int) -> mmap.mmap:
        length = -(-size // HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES
        for mapping in sorted(self._spare, key=len):
            if length <= len(mapping) <= length * 5 // 4:
                with contextlib.suppress(ValueError):  # another thread was quicker
                    self._spare.remove(mapping)
                    return mapping
        try:
            mapping = mmap.mmap(-1, length, mmap.MAP_PRIVATE)
        except OSError as error:
            raise MemoryError(f"no room for a result of {size} bytes") from error
        with contextlib.suppress(OSError):  # small pages work too
            mapping.madvise(mmap.MADV_HUGEPAGE)
        return mapping

    def _put(self, mapping: mmap.mmap) -> None:
        with contextlib.suppress(OSError, IndexError):
            mapping.madvise(MADV_FREE)
            self._spare.append(mapping)
            while sum(map(len, self._spare)) > MOST_SPARE_BYTES:
                del self._spare[0]
