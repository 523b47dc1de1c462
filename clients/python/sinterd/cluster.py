"""One product over many daemons. Dask schedules the blocks, and runs again those that a lost worker held."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import distributed
import numpy
import scipy.sparse

from .client import Client
from .errors import Unreachable
from .values import Matrix

BLOCKS_PER_DAEMON = 4  # enough that a slow block or a lost worker costs little


@dataclass(frozen=True)
class Block:
    """Rows `start` to `stop` of the result. `rows` is a future of their `csr_array`."""

    start: int
    stop: int
    rows: distributed.Future


@dataclass(frozen=True)
class _Daemons:
    urls: Sequence[str]
    token: str | None

    def connect(self, index: int) -> Client:
        return Client(self.urls[index], self.token, progress=False)

    def ask_any(self, indices: Iterable[int], question: Callable[[Client, int], Any]) -> Any:
        """The answer of the first of these daemons that is up."""
        for index in indices:
            with self.connect(index) as client, contextlib.suppress(Unreachable):
                return question(client, index)
        raise Unreachable(f"none of these daemons answered: {', '.join(self.urls)}")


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


def _store(daemons: _Daemons, index: int, b: Matrix) -> str | None:
    with daemons.connect(index) as client:
        try:
            return client.store(b).id
        except Unreachable:
            return None


def _multiply_block(
    daemons: _Daemons,
    first_choice: int,
    b_ids: list[str | None],
    a: Matrix,
    mask: Matrix | None,
    start: int,
    height: int,
    options: dict[str, Any],
) -> scipy.sparse.csr_array:
    """On its own daemon, or if that is down on the next one that has B."""
    placed_a, placed_mask = _in_place(a, start, height), None if mask is None else _in_place(mask, start, height)
    in_turn = ((first_choice + step) % len(b_ids) for step in range(len(b_ids)))
    product = daemons.ask_any(
        (index for index in in_turn if b_ids[index]),
        lambda client, index: client.multiply(placed_a, client.tensor(str(b_ids[index])), mask=placed_mask, **options),
    )
    return product[start : start + a.shape[0], :]


def _steps(then: str | Sequence[str] | None) -> list[str]:
    return [step.strip() for step in (then.split(",") if isinstance(then, str) else then or []) if step.strip()]


def multiply_blocks(
    dask: distributed.Client,
    urls: Sequence[str],
    a: Matrix,
    b: Matrix | None = None,
    *,
    mask: Matrix | None = None,
    then: str | Sequence[str] | None = None,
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
    b = a if b is None else b
    left, right = scipy.sparse.csr_array(a.T if transpose_a else a), scipy.sparse.csr_array(b.T if transpose_b else b)
    mask = None if mask is None else scipy.sparse.csr_array(mask)
    if left.shape[1] != right.shape[0] or (mask is not None and mask.shape != (left.shape[0], right.shape[1])):
        raise ValueError(
            f"shapes do not fit: {left.shape} times {right.shape}"
            + ("" if mask is None else f" under a mask of {mask.shape}")
        )

    def start(function: Any, *arguments: object) -> distributed.Future:
        return dask.submit(function, *arguments, retries=retries, pure=False)

    # Operands travel inside their tasks. Scattered data would die with its worker, and could not be made again.
    daemons, options = _Daemons(list(urls), token), {**parameters, "then": ",".join(steps) or None}
    shared_b = start(scipy.sparse.csr_array, right)
    b_ids = [start(_store, daemons, index, shared_b) for index in range(len(urls))]
    bounds = split_rows(left, numpy.diff(right.indptr), blocks or BLOCKS_PER_DAEMON * len(urls))
    started = []
    for index, (first, stop) in enumerate(itertools.pairwise(bounds)):
        rows, mask_rows = left[first:stop, :], None if mask is None else mask[first:stop, :]
        started.append(
            Block(
                first,
                stop,
                start(_multiply_block, daemons, index, b_ids, rows, mask_rows, first, left.shape[0], options),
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
    last_step = f"reduce:{'plus' if monoid == 'count' else monoid}"
    return _Daemons(urls, options.get("token")).ask_any(
        range(len(urls)),
        lambda client, _: client.multiply(row_results, one, semiring="any_first", type=exact_type, then=last_step),
    )
