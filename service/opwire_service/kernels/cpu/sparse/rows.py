"""The rows of CSR matrices: their pointers, their shares of the threads, and the way to and from coordinates."""

import itertools
import math
from typing import Any

import numpy as np

from opwire.errors import TooLargeError
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, INT64, Array, Shape
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.storage import unsigned, width
from opwire_service.kernels.workspace import Workspace


def row_starts(work: Workspace, matrix: CSRMatrix) -> Array:
    """Pointers into the whole batch's entries, as if its matrices stood one on top of another."""
    batches, rows = matrix.batch_pointers.size - 1, matrix.shape[-2]
    if batches == 1:
        return matrix.row_pointers
    starts = work.empty((batches * rows + 1,), INT32)
    within = matrix.row_pointers.reshape(batches, rows + 1)[:, :-1]
    np.add(within, matrix.batch_pointers[:-1, None], out=starts[:-1].reshape(batches, rows))
    starts[-1] = matrix.col_indices.size
    return starts


def row_parts(work: Workspace, starts: Array, cost: int, most: int | None = None) -> list[slice]:
    """The rows in parts with about as many entries each, however unevenly the rows are filled."""
    entries, rows = int(starts[-1]), starts.size - 1
    count = min(len(work.parts(entries, cost + starts.nbytes)), most or entries)
    if count < 2:
        return [slice(0, rows)]
    cuts = starts.searchsorted((np.arange(1, count) * entries // count).astype(starts.dtype)).tolist()
    return list(itertools.starmap(slice, itertools.pairwise([0, *cuts, rows])))


def to_coordinates(work: Workspace, starts: Array, columns: Array, rows_a_batch: int | None = None) -> Array:
    """Each entry's (row, column), or its (batch, row, column) given the number of rows in a batch."""
    out = work.empty((columns.size, 2 if rows_a_batch is None else 3), INT64)
    parts = row_parts(work, starts, 2 * out.nbytes)
    work.each(lambda rows: _expand(starts, columns, rows_a_batch or 0, rows.start, rows.stop, out), parts)
    return out


@jit
def _expand(starts: Array, columns: Array, rows_a_batch: int, first_row: int, last_row: int, out: Array) -> None:
    flat, rank = out.reshape(out.size), out.shape[1]
    for row in range(first_row, last_row):
        batch, within = divmod(row, rows_a_batch) if rank == 3 else (row, row)
        for k in range(starts[row], starts[row + 1]):
            flat[unsigned(k * rank)] = batch
            flat[unsigned(k * rank + rank - 2)] = within
            flat[unsigned(k * rank + rank - 1)] = columns[unsigned(k)]


def from_starts(work: Workspace, shape: Shape, starts: Array, columns: Array, values: Array) -> CSRMatrix:
    """The matrix whose `row_starts` these are."""
    batches, rows = math.prod(shape[:-2]), shape[-2]
    if batches == 1:
        return CSRMatrix(shape, starts[[0, -1]], starts, columns, values)
    pointers = work.empty((batches, rows + 1), INT32)
    batch_pointers = work.empty((batches + 1,), INT32)
    batch_pointers[:] = starts[::rows] if rows else 0
    pointers[:, 0] = 0
    np.subtract(starts[1:].reshape(batches, rows), batch_pointers[:-1, None], out=pointers[:, 1:])
    return CSRMatrix(shape, batch_pointers, pointers.reshape(-1), columns, values)


def starts_from_lengths(work: Workspace, lengths: Array) -> Array:
    require_countable(int(lengths.sum(dtype=INT64)))
    starts = work.empty((lengths.size + 1,), INT32)
    starts[0] = 0
    lengths.cumsum(dtype=INT32, out=starts[1:])
    return starts


def require_countable(entries: int) -> None:
    if entries >= 2**31:
        raise TooLargeError(f"the result has at least {entries:,} entries; a CSR matrix holds fewer than 2**31")


def from_coordinates(work: Workspace, shape: Shape, indices: Array, values: Array) -> CSRMatrix:
    """For indices in strictly rising order."""
    require_countable(len(indices))
    starts, columns = work.empty((math.prod(shape[:-1]) + 1,), INT32), work.empty((len(indices),), INT32)
    flat, axes = indices.reshape(-1), width(len(shape))
    work.split(
        lambda p: _compress(flat, axes, shape[-2], p.start, p.stop, starts, columns), len(indices), indices.nbytes
    )
    return from_starts(work, shape, starts, columns, values)


@jit
def _compress(flat: Array, axes: Any, rows: int, start: int, stop: int, starts: Array, columns: Array) -> None:
    rank, done = len(axes), -1
    for k in range(max(start - 1, 0), stop):
        row = flat[unsigned(k * rank + rank - 2)] + (flat[unsigned(k * rank)] * rows if rank == 3 else 0)
        if k < start:  # The rows up to this one belong to the part before.
            done = row
            continue
        columns[unsigned(k)] = flat[unsigned(k * rank + rank - 1)]
        while done < row:
            done += 1
            starts[unsigned(done)] = k
    if stop == columns.size:
        starts[done + 1 :] = stop


def row_numbers(work: Workspace, starts: Array) -> Array:
    """The row of each entry."""
    out = work.empty((int(starts[-1]),), INT64)
    work.each(lambda rows: _number(starts, rows.start, rows.stop, out), row_parts(work, starts, 2 * out.nbytes))
    return out


@jit
def _number(starts: Array, first_row: int, last_row: int, out: Array) -> None:
    for row in range(first_row, last_row):
        for k in range(starts[row], starts[row + 1]):
            out[unsigned(k)] = row
