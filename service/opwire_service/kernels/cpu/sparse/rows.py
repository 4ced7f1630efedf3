"""The rows of CSR matrices: their pointers, how they are shared among threads, and the way to and from coordinates.

Kernels treat a batch as one tall matrix. Its `starts` give the first entry of each row, and then the number of entries.
"""

import bisect
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from opwire.errors import TooLargeError
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, INT64, Array, Shape
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.sparse.counting import counts_to_positions
from opwire_service.kernels.cpu.storage import signed, unsigned, width
from opwire_service.kernels.workspace import Workspace

ROW_COST = 16
"""What a loop pays for each row, even an empty one."""


class Span(NamedTuple):
    """The entries from `start` to `stop`, and the rows that they lie in. It may begin and end within a row."""

    first_row: int
    last_row: int
    start: int
    stop: int


def row_starts(work: Workspace, matrix: CSRMatrix) -> Array:
    """Pointers into the whole batch's entries, as if its matrices stood one on top of another."""
    batches, rows = matrix.batch_pointers.size - 1, matrix.shape[-2]
    if batches == 1:
        return matrix.row_pointers
    starts = work.empty((batches * rows + 1,), INT32)
    arguments = matrix.row_pointers, matrix.batch_pointers, rows, starts
    if count := batches * rows:
        work.split(lambda part: _stack(*arguments, part.start, part.stop), count, ROW_COST * count)
    starts[-1] = matrix.col_indices.size
    return starts


@jit
def _stack(pointers: Array, batch_pointers: Array, rows: int, starts: Array, first: int, last: int) -> None:
    for batch in range(first // rows, (last - 1) // rows + 1):
        for row in range(max(first, batch * rows), min(last, (batch + 1) * rows)):
            starts[unsigned(row)] = pointers[unsigned(row + batch)] + batch_pointers[batch]


def from_starts(work: Workspace, shape: Shape, starts: Array, columns: Array, values: Array) -> CSRMatrix:
    """The matrix whose `row_starts` these are."""
    batches, rows = math.prod(shape[:-2]), shape[-2]
    if batches == 1:
        return CSRMatrix(shape, starts[[0, -1]], starts, columns, values)
    pointers, batch_pointers = work.empty((batches * (rows + 1),), INT32), work.empty((batches + 1,), INT32)
    arguments = starts, rows, pointers, batch_pointers
    work.split(lambda part: _unstack(*arguments, part.start, part.stop), pointers.size, ROW_COST * pointers.size)
    batch_pointers[-1] = columns.size
    return CSRMatrix(shape, batch_pointers, pointers, columns, values)


@jit
def _unstack(starts: Array, rows: int, pointers: Array, batch_pointers: Array, first: int, last: int) -> None:
    stride = rows + 1
    for batch in range(first // stride, (last - 1) // stride + 1):
        batch_pointers[batch] = before = starts[batch * rows]
        for at in range(max(first, batch * stride), min(last, (batch + 1) * stride)):
            pointers[unsigned(at)] = starts[unsigned(at - batch)] - before


def starts_from_lengths(work: Workspace, lengths: Array) -> Array:
    """`lengths` is overwritten."""
    starts = work.empty((lengths.size + 1,), INT32)
    require_countable(counts_to_positions(work, lengths.reshape(1, -1), starts))
    return starts


def require_countable(entries: int) -> None:
    if entries >= 2**31:
        raise TooLargeError(f"the result has at least {entries:,} entries; a CSR matrix holds fewer than 2**31")


def row_parts(
    work: Workspace, starts: Array, entry_cost: int, row_cost: int = ROW_COST, most: int | None = None
) -> list[slice]:
    """Whole rows, in at most `most` parts of about equal cost, however unevenly the rows are filled."""
    rows = starts.size - 1
    cost = entry_cost * int(starts[-1]) + row_cost * rows
    count = len(work.parts(min(rows, most or rows), cost))
    if count < 2:
        return [slice(0, rows)]
    cuts = np.empty(count, INT64)
    _cut_evenly(starts, float(entry_cost), float(row_cost), cost / count, cuts)
    return slices_between([*cuts.tolist(), rows])


@jit
def _cut_evenly(starts: Array, entry_cost: float, row_cost: float, part_cost: float, cuts: Array) -> None:
    for part in range(cuts.size):
        low, high = 0, starts.size - 1
        while low < high:
            row = (low + high) // 2
            low, high = (row + 1, high) if entry_cost * starts[row] + row_cost * row < part * part_cost else (low, row)
        cuts[part] = low


def slices_between(cuts: list[int]) -> list[slice]:
    """From each cut to the next, leaving out empty slices. The cuts may come in any order."""
    return list(itertools.starmap(slice, itertools.pairwise(sorted(set(cuts)))))


def spans(work: Workspace, starts: Array, entry_cost: int, rows: slice | None = None) -> list[Span]:
    """Parts for work on single entries, in `rows` or else all. Unlike `row_parts`, it cuts a very long row too."""
    first_row, last_row = (rows.start, rows.stop) if rows else (0, starts.size - 1)
    start, stop = int(starts[first_row]), int(starts[last_row])
    cuts = {(first_row, start), (last_row, stop)}
    for part in work.parts(stop - start, entry_cost * (stop - start))[1:]:
        cuts.add((int(starts.searchsorted(starts.dtype.type(start + part.start), "right")) - 1, start + part.start))
    if last_row - first_row > stop - start:
        for part in work.parts(last_row - first_row, ROW_COST * (last_row - first_row))[1:]:
            cuts.add((first_row + part.start, int(starts[first_row + part.start])))
    return [
        Span(row, min(next_row + 1, last_row), entry, next_entry)
        for (row, entry), (next_row, next_entry) in itertools.pairwise(sorted(cuts))
        if entry < next_entry
    ]


@inline
def entries_in(starts: Array, row: int, span: Span) -> range:
    """Those of a row's entries that belong to a span."""
    return range(max(signed(starts[unsigned(row)]), span.start), min(signed(starts[unsigned(row + 1)]), span.stop))


def row_numbers(work: Workspace, starts: Array) -> Array:
    """The row of each entry."""
    out = work.empty((int(starts[-1]),), INT64)
    work.each(lambda span: _number(starts, span, out), spans(work, starts, 16))
    return out


@jit
def _number(starts: Array, span: Span, out: Array) -> None:
    for row in range(span.first_row, span.last_row):
        for k in entries_in(starts, row, span):
            out[unsigned(k)] = row


def to_coordinates(work: Workspace, starts: Array, columns: Array, batch_rows: int | None = None) -> Array:
    """Each entry's (row, column), or its (batch, row, column) given the number of rows in each matrix."""
    out = work.empty((columns.size, 2 if batch_rows is None else 3), INT64)
    work.each(lambda span: _expand(starts, columns, batch_rows or 0, span, out), spans(work, starts, 32))
    return out


@jit
def _expand(starts: Array, columns: Array, batch_rows: int, span: Span, out: Array) -> None:
    flat, rank = out.reshape(out.size), out.shape[1]
    for row in range(span.first_row, span.last_row):
        batch, within = divmod(row, batch_rows) if rank == 3 else (row, row)
        for k in entries_in(starts, row, span):
            flat[unsigned(k * rank)] = batch
            flat[unsigned(k * rank + rank - 2)] = within
            flat[unsigned(k * rank + rank - 1)] = columns[unsigned(k)]


def from_coordinates(work: Workspace, shape: Shape, indices: Array, values: Array) -> CSRMatrix:
    """For indices in strictly rising order."""
    count, rows = len(indices), math.prod(shape[:-1])
    require_countable(count)
    starts, columns = work.empty((rows + 1,), INT32), work.empty((count,), INT32)
    flat, axes = indices.reshape(-1), width(len(shape))

    def row_of(entry: int) -> int:
        return _row_of(flat, entry, len(shape), shape[-2])

    # A cut is the first start and the first column that a part writes.
    cuts = {(0, 0), (rows + 1, count)}
    cuts.update((row_of(part.start - 1) + 1, part.start) for part in work.parts(count, indices.nbytes)[1:])
    if rows > count:
        for part in work.parts(rows, starts.nbytes)[1:]:
            cuts.add((part.start, bisect.bisect_left(range(count), part.start, key=row_of)))
    parts = list(itertools.pairwise(sorted(cuts)))
    work.each(lambda ends: _compress(flat, axes, shape[-2], *ends[0], *ends[1], starts, columns), parts)
    return from_starts(work, shape, starts, columns, values)


@inline
def _row_of(flat: Array, entry: int, rank: int, batch_rows: int) -> int:
    batch = flat[unsigned(entry * rank)] if rank == 3 else 0
    return int(batch * batch_rows + flat[unsigned(entry * rank + rank - 2)])


@jit
def _compress(
    flat: Array,
    axes: Any,
    batch_rows: int,
    next_row: int,
    start: int,
    last_row: int,
    stop: int,
    starts: Array,
    columns: Array,
) -> None:
    rank = len(axes)
    for k in range(start, stop):
        row = _row_of(flat, k, rank, batch_rows)
        columns[unsigned(k)] = flat[unsigned(k * rank + rank - 1)]
        while next_row <= row:
            starts[unsigned(next_row)] = k
            next_row += 1
    starts[next_row:last_row] = stop
