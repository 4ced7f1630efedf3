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
    _check_pointers(work, matrix)
    starts = row_starts(work, matrix)
    found = work.each(lambda rows: _scan(starts, columns, rows.start, rows.stop), row_parts(work, starts, 8))
    limit = matrix.shape[-1]
    if columns.size and max(highest for highest, _ in found) >= limit:
        first = coordinates.find_first(
            work, lambda *ends: _first_outside(columns, limit, *ends), columns.size, columns.nbytes
        )
        raise faults.out_of_range(f"{path}.col_indices[{first}]", columns[first], limit)
    if any(falls for _, falls in found):
        pairs = to_coordinates(work, starts, columns)
        ordered, order, survey = coordinates.sort_and_survey(work, pairs, [starts.size, limit])
        if survey.has_adjacent_repeats:
            first, second = coordinates.first_repeat(work, ordered, order)
            raise faults.repeated(f"{path}.col_indices", int(columns[second]), first, second)
        columns, values = take_rows(work, columns, order), take_rows(work, values, order)
    return CSRMatrix(matrix.dense_shape, matrix.batch_pointers, matrix.row_pointers, columns, values)


def _check_pointers(work: Workspace, matrix: UncheckedCsr) -> None:
    pointers, stride, count = matrix.row_pointers, matrix.shape[-2] + 1, matrix.col_indices.size
    at = coordinates.find_first(
        work, lambda *ends: _first_bad_pointer(pointers, stride, count, *ends), pointers.size, 2 * pointers.nbytes
    )
    if at >= 0:
        raise faults.bad_row_pointer(matrix, at)
    faults.check_batch_pointers(matrix, work.check_cancelled)


@jit
def _first_bad_pointer(pointers: Array, stride: int, count: int, start: int, stop: int) -> int:
    """Each matrix has `stride` pointers, which must rise from 0 to at most `count`."""
    for first in range(start - start % stride, stop, stride):
        if pointers[first] != 0:
            return first
        for at in range(max(first + 1, start), min(first + stride, stop)):
            if not pointers[unsigned(at - 1)] <= pointers[unsigned(at)] <= count:
                return at
    return -1


@jit
def _first_outside(columns: Array, limit: int, start: int, stop: int) -> int:
    for k in range(start, stop):
        if not 0 <= columns[k] < limit:
            return k
    return -1


@jit
def _scan(starts: Array, columns: Array, first_row: int, last_row: int) -> tuple[int, bool]:
    """The highest column, a negative one counting as huge, and whether any row's columns fail to rise."""
    highest, falls = np.uint32(0), 0
    # A loop for each row would not vectorise. So count every column that is not above the one before, and then
    # subtract those that begin a row.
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
