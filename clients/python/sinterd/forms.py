"""Requests as they are sent: parameters as text, and files as pieces that are never joined or copied."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, TypeAlias

import numpy

BLOCK_BYTES = 4 << 20  # between two reports of progress


@dataclass(frozen=True)
class FileContent:
    """The start of an open file, which is read each time that it is sent."""

    file: IO[bytes]
    length: int

    def __len__(self) -> int:
        return self.length


Piece: TypeAlias = "bytes | memoryview | FileContent"


@dataclass(frozen=True)
class Upload:
    filename: str
    pieces: Sequence[Piece]
    read: Mapping[str, str] = field(default_factory=dict)  # the options that it was written for


def parameter_text(value: object) -> str:
    if isinstance(value, bool | numpy.bool_):
        return "true" if value else "false"
    if isinstance(value, numpy.generic):
        value = value.item()  # a float32's own digits name another double
    if isinstance(value, complex):
        return f"{value.real}{value.imag:+}i"
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def flatten(parameters: Mapping[str, object]) -> dict[str, str]:
    """`a={"index_base": 0}` stands for `a.index_base=0`."""
    query: dict[str, str] = {}
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            query |= flatten({f"{name}.{option}": setting for option, setting in value.items()})
        elif value is not None:
            query[name] = parameter_text(value)
    return query


def take_read_options(query: dict[str, str], operand: str) -> dict[str, str]:
    """Removes the operand's options from the query, and gives them without their prefix."""
    names = [name for name in query if name.startswith(f"{operand}.")]
    return {name.partition(".")[2]: query.pop(name) for name in names}


def _quoted(text: str) -> str:
    return '"' + text.translate({ord(mark): f"%{ord(mark):02X}" for mark in '"\\\r\n'}) + '"'


def multipart(files: Mapping[str, Upload]) -> tuple[str, list[Piece]]:
    """The body's media type, and the body."""
    boundary = os.urandom(16).hex()
    pieces: list[Piece] = []
    for name, upload in files.items():
        disposition = f"form-data; name={_quoted(name)}; filename={_quoted(upload.filename)}"
        head = f"--{boundary}\r\nContent-Disposition: {disposition}\r\n\r\n"
        pieces += [head.encode(errors="replace"), *upload.pieces, b"\r\n"]
    return f"multipart/form-data; boundary={boundary}", [*pieces, f"--{boundary}--\r\n".encode()]


def _blocks_of(piece: Piece) -> Iterator[bytes | memoryview]:
    for start in range(0, len(piece), BLOCK_BYTES):
        length = min(BLOCK_BYTES, len(piece) - start)
        if not isinstance(piece, FileContent):
            yield memoryview(piece)[start : start + length]
        elif len(block := os.pread(piece.file.fileno(), length, start)) == length:
            yield block
        else:
            raise ValueError(f"{piece.file.name} became shorter while it was being sent")


def blocks(pieces: Sequence[Piece]) -> Iterator[bytes | memoryview]:
    """What to hand to the socket, in turn. Short pieces are gathered, since each send costs a packet."""
    gathered = bytearray()
    for block in (block for piece in pieces for block in _blocks_of(piece)):
        is_short = len(gathered) + len(block) < 1 << 16
        if is_short:
            gathered += block
        else:
            yield from filter(len, [bytes(gathered), block])
            gathered.clear()
    if gathered:
        yield bytes(gathered)
