"""Transposing CSR matrices."""

import math
from collections.abc import Callable
from typing import Any

from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, Array
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.sparse.counting import counts_to_positions
from opwire_service.kernels.cpu.sparse.rows import Span, entries_in, from_starts, row_parts, row_starts, spans
from opwire_service.kernels.cpu.storage import element_width, unsigned, words
from opwire_service.kernels.workspace import Workspace

_ENTRY_COST = 128
"""Each entry is written to two places that are seldom in the cache."""


def transposed(work: Workspace, matrix: CSRMatrix) -> CSRMatrix:
    """By a counting sort, in which each thread counts and then places the entries of its own rows."""
    *batch, rows, length = matrix.shape
    old_starts, old_columns, new_rows = row_starts(work, matrix), matrix.col_indices, math.prod(batch) * length
    starts = work.empty((new_rows + 1,), INT32)
    # Each part needs a count for every new row, which pays only if the entries outnumber those.
    parts = row_parts(work, old_starts, _ENTRY_COST, most=min(work.threads, max(1, 2 * matrix.nnz // (new_rows + 1))))
    cursors = filled(work, (len(parts), new_rows), INT32, 0)
    columns, values = work.empty((matrix.nnz,), INT32), work.empty((matrix.nnz,), matrix.dtype)
    moved = words(matrix.values), words(values), element_width(values)

    def run_on_each_part(loop: Callable[..., None], *outputs: Any) -> None:
        def run(n: int) -> None:
            for span in spans(work, old_starts, _ENTRY_COST, parts[n]):
                work.check_cancelled()
                loop(old_starts, old_columns, rows, length, span, cursors[n], *outputs)

        work.each(run, range(len(parts)))

    run_on_each_part(_count_columns)
    counts_to_positions(work, cursors, starts)
    run_on_each_part(_place_by_column, columns, *moved)
    return from_starts(work, (*batch, length, rows), starts, columns, values)


@jit
def _count_columns(starts: Array, columns: Array, rows: int, length: int, span: Span, counts: Array) -> None:
    for batch in range(span.first_row // rows, (span.last_row - 1) // rows + 1):
        for k in range(max(starts[batch * rows], span.start), min(starts[(batch + 1) * rows], span.stop)):
            counts[unsigned(batch * length + columns[unsigned(k)])] += 1


@jit
def _place_by_column(
    starts: Array,
    columns: Array,
    rows: int,
    length: int,
    span: Span,
    cursors: Array,
    new_columns: Array,
    values: Array,
    new_values: Array,
    unit: Any,
) -> None:
    size = len(unit)
    for row in range(span.first_row, span.last_row):
        batch, within = divmod(row, rows) if row >= rows else (0, row)
        for k in entries_in(starts, row, span):
            new_row = unsigned(batch * length + columns[unsigned(k)])
            at = cursors[new_row]
            cursors[new_row] = at + 1
            new_columns[unsigned(at)] = within
            for word in range(size):
                new_values[unsigned(at * size + word)] = values[unsigned(k * size + word)]
