"""Arrays to and from NumPy's files, with no copy of their data on the way."""

from __future__ import annotations

import io
import struct
import tarfile
import zipfile
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

import numpy
import numpy.lib.format as npy
from numpy.typing import ArrayLike, NDArray

from .pages import SparePages

Arrays: TypeAlias = "dict[str, NDArray[Any]] | NDArray[Any]"
"""The members of an .npz, or the one array of an .npy."""

MEMBER_MAGIC, DIRECTORY_MAGIC, DESCRIPTOR_MAGIC = b"PK\3\4", b"PK\1\2", b"PK\7\10"
MEMBER_HEADER = struct.Struct("<2xHH16xHH")  # after the magic: flags, method, and the lengths of the name and extras
HAS_DESCRIPTOR, ZIP64_EXTRA = 8, 1


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return memoryview(array.reshape(-1, order="A").view(numpy.uint8).data)


def npy_pieces(values: ArrayLike) -> list[bytes | memoryview]:
    array = numpy.asarray(values)
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        array = numpy.ascontiguousarray(array)
    header = io.BytesIO()
    npy.write_array_header_1_0(header, npy.header_data_from_array_1_0(array))
    return [header.getvalue(), _bytes_of(array)]


def tar_pieces(members: Mapping[str, ArrayLike]) -> list[bytes | memoryview]:
    """The members of an .npz, of which `format` is the first, in a tar.

    That has no checksums to take, and aligns them, so the daemon computes on the bytes where they arrive.
    """
    pieces: list[bytes | memoryview] = []
    for name, values in members.items():
        content, entry = npy_pieces(values), tarfile.TarInfo(f"{name}.npy")
        entry.size = sum(map(len, content))
        pieces += [entry.tobuf(tarfile.GNU_FORMAT), *content, bytes(-entry.size % tarfile.BLOCKSIZE)]
    return [*pieces, bytes(2 * tarfile.BLOCKSIZE)]


class Source(Protocol):
    def readinto(self, target: Any, /) -> int: ...


def _fill(source: Source, target: memoryview) -> None:
    while target:
        if not (count := source.readinto(target)):
            raise EOFError
        target = target[count:]


def _take(source: Source, length: int) -> bytes:
    _fill(source, memoryview(taken := bytearray(length)))
    return bytes(taken)


def _read_npy(source: Source, pages: SparePages, start: bytes = b"") -> NDArray[Any]:
    start += _take(source, npy.MAGIC_LEN + 2 - len(start))
    header = io.BytesIO(start + _take(source, int.from_bytes(start[-2:], "little")))
    if npy.read_magic(header) != (1, 0):
        raise ValueError("the reply has an array in a later version of NumPy's format")
    shape, is_fortran, dtype = npy.read_array_header_1_0(header)
    array = pages.empty(shape, dtype, is_fortran)
    _fill(source, _bytes_of(array))  # NumPy gives no bytes of an array of objects, so a reply cannot forge pointers
    return array


def _is_zip64(extras: bytes) -> bool:
    while extras:
        kind, length = struct.unpack_from("<HH", extras)
        if kind == ZIP64_EXTRA:
            return True
        extras = extras[4 + length :]
    return False


def read(source: Source, pages: SparePages) -> Arrays:
    """Reads each array straight into its place, which zipfile cannot do: it starts from the directory, at the end.

    The members' checksums are passed over. They guard a file at rest, and the connection has its own.
    """
    magic = _take(source, 4)
    if magic != MEMBER_MAGIC:
        return _read_npy(source, pages, magic)
    members = {}
    while magic == MEMBER_MAGIC:
        flags, method, name_length, extras_length = MEMBER_HEADER.unpack(_take(source, MEMBER_HEADER.size))
        name, extras = _take(source, name_length).decode(), _take(source, extras_length)
        if method != zipfile.ZIP_STORED:
            raise ValueError(f"the reply's member {name} is compressed, which sinterd never does")
        members[name.removesuffix(".npy")] = _read_npy(source, pages)
        if flags & HAS_DESCRIPTOR and not _take(source, 24 if _is_zip64(extras) else 16).startswith(DESCRIPTOR_MAGIC):
            break
        if (magic := _take(source, 4)) == DIRECTORY_MAGIC:
            return members
    raise ValueError("the reply is a damaged .npz")
