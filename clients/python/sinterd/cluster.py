"""One product over many daemons. Dask schedules the blocks, and runs again those that a lost worker held."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import time
import uuid
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import distributed
import numpy
import scipy.sparse

from .client import Client
from .connections import without_password
from .errors import SinterError, Unreachable
from .forms import flatten, take_read_options
from .values import Matrix

BUSY_ROUNDS = 6  # a second apart, as for one client
BLOCKS_PER_DAEMON = 4  # enough that a slow block or a lost worker costs little


@dataclass(frozen=True)
class Block:
    """Rows `start` to `stop` of the result. `rows` is a future of their `csr_array`."""

    start: int
    stop: int
    rows: distributed.Future


@dataclass(frozen=True, repr=False)
class _Daemons:
    """Holds secrets. Dask logs and displays a task's arguments, so tasks get only a key to it."""

    urls: tuple[str, ...]
    token: str | None
    version: str | None = field(default_factory=lambda: os.environ.get("SINTER_VERSION"))

    def ask_any(self, indices: Sequence[int], question: Callable[[Client, int], Any]) -> Any:
        """The answer of the first of these daemons that takes the work. Only one that is busy is asked again."""
        for round_number in range(BUSY_ROUNDS):
            time.sleep(1 if round_number else 0)
            busy = []
            for index in indices:
                with Client(self.urls[index], self.token, version=self.version, progress=False, retries=0) as client:
                    try:
                        return question(client, index)
                    except Unreachable:
                        pass
                    except SinterError as error:
                        if error.status not in (502, 503):
                            raise
                        if client.is_ready():
                            busy.append(index)
            if not (indices := busy):
                break
        raise Unreachable(
            f"these daemons are all down, draining or busy: {', '.join(map(without_password, self.urls))}"
        )


_daemons_on_worker: dict[str, _Daemons] = {}
_keys_by_cluster: weakref.WeakKeyDictionary[distributed.Client, dict[_Daemons, str]] = weakref.WeakKeyDictionary()


def _remember(key: str, daemons: _Daemons) -> None:
    _daemons_on_worker[key] = daemons


def _share(dask: distributed.Client, daemons: _Daemons) -> str:
    """Tells every worker, and those that join later. Gives the key."""
    keys = _keys_by_cluster.setdefault(dask, {})
    if daemons not in keys:
        key = uuid.uuid4().hex
        dask.register_worker_callbacks(functools.partial(_remember, key, daemons))
        keys[daemons] = key
    return keys[daemons]


def _by_rows(matrix: Matrix, transposes: bool = False) -> scipy.sparse.csr_array:
    """With duplicates kept, in their order. scipy would sum them in their own type, and in another order."""
    if matrix.format == ("csc" if transposes else "csr"):
        return scipy.sparse.csr_array(matrix.T if transposes else matrix)
    entries = matrix.tocoo()
    rows, columns = (entries.col, entries.row) if transposes else (entries.row, entries.col)
    shape = matrix.shape[::-1] if transposes else matrix.shape
    order = numpy.argsort(rows, kind="stable")
    if matrix.format == "bsr":  # to a daemon, the zeros that pad a block are no entries
        order = order[entries.data[order] != 0]
    offsets = numpy.concatenate([[0], numpy.cumsum(numpy.bincount(rows[order], minlength=shape[0]))])
    return scipy.sparse.csr_array((entries.data[order], columns[order], offsets), shape=shape)


def split_rows(a: scipy.sparse.csr_array, b_row_lengths: Any, count: int) -> list[int]:
    """The bounds of at most `count` runs of rows that each make about as many products."""
    before_entry = numpy.concatenate([[0], numpy.cumsum(b_row_lengths[a.indices] + 1, dtype=numpy.int64)])
    before_row = before_entry[a.indptr]
    cuts = numpy.searchsorted(before_row, numpy.arange(1, count) * (before_row[-1] / count))
    return [0, *sorted({int(cut) for cut in cuts if 0 < cut < a.shape[0]}), a.shape[0]]


def _in_place(rows: scipy.sparse.csr_array, start: int, height: int) -> scipy.sparse.csr_array:
    """The rows where they stand in the whole, since `select:triu` and the like read coordinates."""
    offsets = numpy.pad(rows.indptr, (start, height - start - rows.shape[0]), mode="edge")
    return scipy.sparse.csr_array((rows.data, rows.indices, offsets), shape=(height, rows.shape[1]))


def _store(key: str, index: int, b: Matrix, read: dict[str, Any]) -> Any:
    """B's id, or None if this daemon takes no work."""
    with contextlib.suppress(Unreachable):
        return _daemons_on_worker[key].ask_any([index], lambda client, _: client.store(b, **read).id)
    return None


def _multiply_block(
    key: str,
    first_choice: int,
    b_ids: list[str | None],
    a: Matrix,
    mask: Matrix | None,
    start: int,
    height: int,
    options: dict[str, Any],
) -> scipy.sparse.csr_array:
    """On its own daemon, or if that takes no work on the next one that has B."""
    placed_a, placed_mask = _in_place(a, start, height), None if mask is None else _in_place(mask, start, height)
    in_turn = ((first_choice + step) % len(b_ids) for step in range(len(b_ids)))
    product = _daemons_on_worker[key].ask_any(
        [index for index in in_turn if b_ids[index]],
        lambda client, index: client.multiply(placed_a, b_ids[index], mask=placed_mask, **options),
    )
    return product[start : start + a.shape[0], :]


def _steps(then: str | Sequence[str] | None) -> list[str]:
    text = then if isinstance(then, str) else ",".join(then or [])
    return [":".join(map(str.strip, step.split(":"))) for step in text.split(",") if step.strip()]


def multiply_blocks(
    dask: distributed.Client,
    urls: Sequence[str],
    a: Matrix,
    b: Matrix | None = None,
    *,
    mask: Matrix | None = None,
    then: str | Sequence[str] | None = None,
    read: Mapping[str, Mapping[str, object]] | None = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    blocks: int | None = None,
    token: str | None = None,
    retries: int = 2,
    **parameters: object,
) -> list[Block]:
    """Starts the product and returns at once, with the blocks left on the cluster. B stays stored on each daemon."""
    steps = _steps(then)
    if steps and steps[-1].startswith(("reduce:", "reduce_columns:")):
        raise ValueError(
            f"{steps[-1]} runs across blocks. `multiply` takes reduce; for reduce_columns, whose bits depend on one "
            "order down each column, transpose the product and use reduce_rows"
        )
    options = flatten({**(read or {}), **parameters, "then": steps or None})
    if any(name.endswith(".permute") for name in options):
        raise ValueError("blocks cannot be read with permute; use transpose_a or transpose_b")
    b_read = take_read_options(dict(options), "a") if b is None else take_read_options(options, "b")
    left, right = _by_rows(a, transpose_a), _by_rows(a if b is None else b, transpose_b)
    mask = None if mask is None else _by_rows(mask)
    if left.shape[1] != right.shape[0] or (mask is not None and mask.shape != (left.shape[0], right.shape[1])):
        raise ValueError(
            f"shapes do not fit: {left.shape} times {right.shape}"
            + ("" if mask is None else f" under a mask of {mask.shape}")
        )

    def start(function: Any, *arguments: object) -> distributed.Future:
        return dask.submit(function, *arguments, retries=retries, pure=False)

    # Operands travel inside their tasks. Scattered data would die with its worker, and could not be made again.
    key = _share(dask, _Daemons(tuple(urls), token))
    shared_b = start(scipy.sparse.csr_array, right)
    b_ids = [start(_store, key, index, shared_b, b_read) for index in range(len(urls))]
    bounds = split_rows(left, numpy.diff(right.indptr), blocks or BLOCKS_PER_DAEMON * len(urls))
    started = []
    for index, (first, stop) in enumerate(itertools.pairwise(bounds)):
        rows, mask_rows = left[first:stop, :], None if mask is None else mask[first:stop, :]
        started.append(
            Block(
                first,
                stop,
                start(_multiply_block, key, index, b_ids, rows, mask_rows, first, left.shape[0], options),
            )
        )
    return started


def join(blocks: Sequence[Block]) -> scipy.sparse.csr_array:
    """Waits for the blocks, and stacks them here."""
    return scipy.sparse.csr_array(scipy.sparse.vstack([block.rows.result() for block in blocks], format="csr"))


def multiply(
    dask: distributed.Client,
    urls: Sequence[str],
    a: Matrix,
    b: Matrix | None = None,
    *,
    then: str | Sequence[str] | None = None,
    **options: Any,
) -> Any:
    """What `Client.multiply` gives, bit for bit: the joined matrix, or a number. Takes what `multiply_blocks` does."""
    steps = _steps(then)
    if not steps or not steps[-1].startswith("reduce:"):
        return join(multiply_blocks(dask, urls, a, b, then=steps, **options))
    # A daemon reduces along each row and then over the rows' results, so the second half can be done apart.
    monoid = steps[-1].removeprefix("reduce:")
    row_results = join(multiply_blocks(dask, urls, a, b, then=[*steps[:-1], f"reduce_rows:{monoid}"], **options))
    one = scipy.sparse.csr_array(numpy.ones((1, 1), row_results.dtype))
    exact_type = {"int8": "i8", "int32": "i32"}.get(row_results.dtype.name)
    last: dict[str, Any] = {
        "then": f"reduce:{'plus' if monoid == 'count' else monoid}",
        "overflow": options.get("overflow"),
    }
    return _Daemons(tuple(urls), options.get("token")).ask_any(
        range(len(urls)),
        lambda client, _: client.multiply(row_results, one, semiring="any_first", type=exact_type, **last),
    )
