"""Checking CSR matrices, and putting their columns in order."""

import numpy as np

from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import Array
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.moving import take_rows
from opwire_service.kernels.cpu.sparse import coordinates
from opwire_service.kernels.cpu.sparse.rows import row_parts, row_starts, to_coordinates
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.unchecked import UncheckedCsr
from opwire_service.kernels.workspace import Workspace

_BLOCK_ROWS = 256


def check(work: Workspace, matrix: UncheckedCsr) -> CSRMatrix:
    """The matrix with sound pointers, and each row's columns in range and strictly rising."""
    path, columns, values = matrix.path, matrix.col_indices, matrix.values
    _check_pointers(matrix)
    starts = row_starts(work, matrix)
    found = work.each(
        lambda rows: _scan(starts, columns, rows.start, rows.stop), row_parts(work, starts, 2 * columns.nbytes)
    )
    limit = matrix.shape[-1]
    if columns.size and max(highest for highest, _ in found) >= limit:
        first = int(np.argmax(columns.view(np.uint32) >= limit))
        raise faults.out_of_range(f"{path}.col_indices[{first}]", columns[first], limit)
    if any(falls for _, falls in found):
        pairs = to_coordinates(work, starts, columns)
        ordered, order, survey = coordinates.sort_and_survey(work, pairs, [starts.size, limit])
        if survey.has_adjacent_repeats:
            first, second = coordinates.first_repeat(ordered, order)
            raise faults.repeated(f"{path}.col_indices", int(columns[second]), first, second)
        columns, values = take_rows(work, columns, order), take_rows(work, values, order)
    return CSRMatrix(matrix.dense_shape, matrix.batch_pointers, matrix.row_pointers, columns, values)


def _check_pointers(matrix: UncheckedCsr) -> None:
    pointers = matrix.row_pointers.reshape(-1, matrix.shape[-2] + 1)
    if (at := _first_bad_pointer(pointers, matrix.col_indices.size)) >= 0:
        raise faults.bad_row_pointer(matrix, at)
    faults.check_batch_pointers(matrix)


@jit
def _first_bad_pointer(pointers: Array, count: int) -> int:
    for batch in range(len(pointers)):
        if pointers[batch, 0] != 0:
            return batch * pointers.shape[1]  # type: ignore[no-any-return]
        for row in range(1, pointers.shape[1]):
            if not pointers[batch, row - 1] <= pointers[batch, row] <= count:
                return batch * pointers.shape[1] + row  # type: ignore[no-any-return]
    return -1


@jit
def _scan(starts: Array, columns: Array, first_row: int, last_row: int) -> tuple[int, bool]:
    """The highest column, a negative one counting as huge, and whether any row's columns fail to rise."""
    highest, falls = np.uint32(0), 0
    # Counting every fall and taking back those between rows needs no loop for each row, so it vectorises.
    for block in range(first_row, last_row, _BLOCK_ROWS):
        block_end = min(block + _BLOCK_ROWS, last_row)
        begin, end = starts[block], starts[block_end]
        for k in range(begin, end):
            highest = max(highest, np.uint32(columns[unsigned(k)]))
        for k in range(begin + 1, end):
            falls += columns[unsigned(k)] <= columns[unsigned(k - 1)]
        for row in range(block + 1, block_end):
            k = starts[row]
            if begin < k < starts[row + 1]:
                falls -= columns[unsigned(k)] <= columns[unsigned(k - 1)]
    return highest, falls > 0  # type: ignore[return-value]
