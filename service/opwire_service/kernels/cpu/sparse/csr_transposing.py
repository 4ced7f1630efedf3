"""Transposing CSR matrices."""

import math
from typing import Any

from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, Array
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.sparse.rows import from_starts, row_parts, row_starts
from opwire_service.kernels.cpu.storage import element_width, unsigned, words
from opwire_service.kernels.workspace import Workspace


def transposed(work: Workspace, matrix: CSRMatrix) -> CSRMatrix:
    """By a counting sort, in which each thread counts and then places the entries of its own rows."""
    *batch, rows, length = matrix.shape
    old_starts, old_columns, new_rows = row_starts(work, matrix), matrix.col_indices, math.prod(batch) * length
    starts = work.empty((new_rows + 1,), INT32)
    parts = row_parts(
        work, old_starts, 64 * matrix.nnz, most=min(work.threads, max(1, 2 * matrix.nnz // (new_rows + 1)))
    )
    cursors = filled(work, (len(parts), new_rows), INT32, 0)
    columns, values = work.empty((matrix.nnz,), INT32), work.empty((matrix.nnz,), matrix.dtype)
    moved = words(matrix.values), words(values), element_width(values)
    shares = [
        (old_starts, old_columns, rows, length, p.start, p.stop, own) for p, own in zip(parts, cursors, strict=True)
    ]
    work.each(lambda share: _count_columns(*share), shares)
    _counts_to_cursors(cursors, starts)
    work.each(lambda share: _place_by_column(*share, columns, *moved), shares)
    return from_starts(work, (*batch, length, rows), starts, columns, values)


@jit
def _count_columns(starts: Array, columns: Array, rows: int, length: int, first: int, last: int, counts: Array) -> None:
    for batch in range(first // rows, (last - 1) // rows + 1) if first < last else range(0):
        for k in range(starts[max(first, batch * rows)], starts[min(last, (batch + 1) * rows)]):
            counts[unsigned(batch * length + columns[unsigned(k)])] += 1


@jit
def _counts_to_cursors(cursors: Array, starts: Array) -> None:
    total = 0
    for row in range(cursors.shape[1]):
        starts[row] = total
        for part in range(len(cursors)):
            cursors[part, row], total = total, total + cursors[part, row]
    starts[-1] = total


@jit
def _place_by_column(
    starts: Array,
    columns: Array,
    rows: int,
    length: int,
    first: int,
    last: int,
    cursors: Array,
    new_columns: Array,
    values: Array,
    new_values: Array,
    unit: Any,
) -> None:
    size = len(unit)
    for row in range(first, last):
        batch, within = divmod(row, rows) if row >= rows else (0, row)
        for k in range(starts[row], starts[row + 1]):
            new_row = unsigned(batch * length + columns[unsigned(k)])
            at = cursors[new_row]
            cursors[new_row] = at + 1
            new_columns[unsigned(at)] = within
            for word in range(size):
                new_values[unsigned(at * size + word)] = values[unsigned(k * size + word)]
