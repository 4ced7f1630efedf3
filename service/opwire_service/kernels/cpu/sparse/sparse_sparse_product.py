"""The product of two CSR matrices, a row at a time: count the entries, then fill them in."""

import math
from typing import Any

import numpy as np

from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, INT64, Array, Shape
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.moving import copy_into, filled, take_rows
from opwire_service.kernels.cpu.sparse.csr_transposing import transposed
from opwire_service.kernels.cpu.sparse.rows import (
    from_starts,
    require_countable,
    row_parts,
    row_starts,
    starts_from_lengths,
)
from opwire_service.kernels.cpu.storage import signed, unsigned
from opwire_service.kernels.cpu.summation import RUN, double_of
from opwire_service.kernels.numba_internals import trailing_zeros
from opwire_service.kernels.workspace import Workspace

_UINT64 = np.dtype(np.uint64)
_trailing_zeros: Any = trailing_zeros
_FEW = 64
_SMALL_WIDTH = 1 << 16


def multiply(work: Workspace, a: CSRMatrix, b: CSRMatrix, flip_a: bool, flip_b: bool, shape: Shape) -> CSRMatrix:
    lengths = work.empty((math.prod(shape[:-1]),), INT32)
    if flip_b and not flip_a and _is_mostly_unused(a, b):
        _, (a, b) = _renumber_columns(work, a, b)
    a, b = transposed(work, a) if flip_a else a, transposed(work, b) if flip_b else b
    labels = None
    if _is_mostly_unused(b):
        labels, (b,) = _renumber_columns(work, b)
    # A batch of one has the stride 0.
    strides = tuple(matrix.shape[-2] * (matrix.batch_pointers.size > 2) for matrix in (a, b))
    operands = row_starts(work, a), a.col_indices, row_starts(work, b), b.col_indices, (shape[-2], *strides)
    span = b.shape[-1]

    effort = work.empty((lengths.size + 1,), INT64)
    least = _estimate(*operands, effort)
    require_countable(least)
    work.require_room(least * (4 + a.values.itemsize))
    parts = row_parts(work, effort, 64 * int(effort[-1]), most=max(1, 4 * int(effort[-1]) // (span + 1)))

    work.each(lambda rows: _count(*operands, rows.start, rows.stop, filled(work, (span,), INT32, -1), lengths), parts)
    starts = starts_from_lengths(work, lengths)
    columns, values = work.empty((int(starts[-1]),), INT32), work.empty((int(starts[-1]),), a.dtype)
    # A sum has at most one term for each entry in its row of `a`.
    sums_dtype = double_of(a.dtype) if _longest_row(operands[0]) > RUN else a.dtype

    def fill(rows: slice) -> None:
        scratch = filled(work, (span,), INT32, -1), filled(work, (span,), sums_dtype, 0), np.empty(_FEW, INT32)
        marks = filled(work, (span // 64 + 1,), _UINT64, 0), filled(work, (span // 4096 + 1,), _UINT64, 0)
        _fill(*operands, a.values, b.values, rows.start, rows.stop, *scratch, *marks, starts, columns, values)

    work.each(fill, parts)
    return from_starts(work, shape, starts, columns if labels is None else take_rows(work, labels, columns), values)


def _is_mostly_unused(*matrices: CSRMatrix) -> bool:
    """Whether scratch for every column would dwarf the entries."""
    return matrices[0].shape[-1] > max(_SMALL_WIDTH, 4 * sum(matrix.nnz for matrix in matrices))


def _renumber_columns(work: Workspace, *matrices: CSRMatrix) -> tuple[Array, list[CSRMatrix]]:
    """The columns that hold any entry, and the matrices with only those."""
    count = sum(matrix.nnz for matrix in matrices)
    labels = np.unique(np.concatenate([m.col_indices for m in matrices], out=work.empty((count,), INT32)))

    def renumbered(matrix: CSRMatrix) -> CSRMatrix:
        columns = copy_into(work, work.empty((matrix.nnz,), INT32), labels.searchsorted(matrix.col_indices))
        return CSRMatrix(
            (*matrix.shape[:-1], labels.size), matrix.batch_pointers, matrix.row_pointers, columns, matrix.values
        )

    return labels, list(map(renumbered, matrices))


@jit
def _longest_row(starts: Array) -> int:
    longest = 0
    for row in range(starts.size - 1):
        longest = max(longest, starts[row + 1] - starts[row])
    return longest


@inline
def _entries_of(a_starts: Array, row: int, layout: tuple[int, int, int]) -> tuple[int, int, int]:
    """The entries of `a` for a row of the stacked result, and the first row of its matrix in `b`."""
    rows, a_stride, b_stride = layout
    batch, within = divmod(row, rows) if row >= rows else (0, row)
    return a_starts[batch * a_stride + within], a_starts[batch * a_stride + within + 1], batch * b_stride


@jit
def _estimate(a_starts: Array, a: Array, b_starts: Array, b: Array, layout: Any, effort: Array) -> int:
    """Notes the products before each row in `effort`, and returns a lower bound on the result's entries."""
    effort[0] = least = 0
    for row in range(effort.size - 1):
        begin, end, base = _entries_of(a_starts, row, layout)
        total = longest = 0
        for i in range(begin, end):
            length = b_starts[unsigned(base + a[unsigned(i)] + 1)] - b_starts[unsigned(base + a[unsigned(i)])]
            total, longest = total + length, max(longest, length)
        effort[row + 1] = effort[row] + total
        least += longest
    return least


@jit
def _count(
    a_starts: Array,
    a: Array,
    b_starts: Array,
    b: Array,
    layout: Any,
    first: int,
    last: int,
    seen_in: Array,
    lengths: Array,
) -> None:
    for row in range(first, last):
        begin, end, base = _entries_of(a_starts, row, layout)
        count = 0
        for i in range(begin, end):
            for j in range(b_starts[unsigned(base + a[unsigned(i)])], b_starts[unsigned(base + a[unsigned(i)] + 1)]):
                count += seen_in[unsigned(b[unsigned(j)])] != np.int32(row - first)
                seen_in[unsigned(b[unsigned(j)])] = row - first
        lengths[row] = count


@jit
def _fill(
    a_starts: Array,
    a: Array,
    b_starts: Array,
    b: Array,
    layout: Any,
    a_values: Array,
    b_values: Array,
    first: int,
    last: int,
    seen_in: Array,
    sums: Array,
    few: Array,
    marks: Array,
    marked_words: Array,
    starts: Array,
    columns: Array,
    values: Array,
) -> None:
    for row in range(first, last):
        begin, end, base = _entries_of(a_starts, row, layout)
        found, count = columns[starts[row] : starts[row + 1]], 0
        for i in range(begin, end):
            for j in range(b_starts[unsigned(base + a[unsigned(i)])], b_starts[unsigned(base + a[unsigned(i)] + 1)]):
                column = unsigned(b[unsigned(j)])
                sums[column] += a_values[unsigned(i)] * b_values[unsigned(j)]
                if count < found.size:
                    found[unsigned(count)] = column
                count += seen_in[column] != np.int32(row - first)
                seen_in[column] = row - first
        if count <= _FEW:
            _sort_by_rank(found, few)
        else:
            _sort_by_marks(found, marks, marked_words)
        for k in range(count):
            values[unsigned(starts[row] + k)] = sums[unsigned(found[k])]
            sums[unsigned(found[k])] = 0


@inline
def _sort_by_rank(columns: Array, copy: Array) -> None:
    """Each goes after those that are smaller. For a few, that beats any sort that branches."""
    for k in range(columns.size):
        copy[k] = columns[k]
    for k in range(columns.size):
        rank = np.int32(0)
        for other in range(columns.size):
            rank = np.int32(rank + (copy[other] < copy[k]))
        columns[unsigned(rank)] = copy[k]


@inline
def _sort_by_marks(columns: Array, marks: Array, marked_words: Array) -> None:
    """Sets a bit for each, and reads the bits back in order, clearing them."""
    one, lowest, highest = unsigned(1), columns[0], columns[0]
    for k in range(columns.size):
        column = columns[k]
        lowest, highest = min(lowest, column), max(highest, column)
        marks[unsigned(column >> 6)] |= one << unsigned(column & 63)
        marked_words[unsigned(column >> 12)] |= one << unsigned((column >> 6) & 63)
    k = 0
    for group in range(lowest >> 12, (highest >> 12) + 1):
        pending, marked_words[group] = marked_words[group], 0
        while pending:
            word = group * 64 + signed(_trailing_zeros(pending))
            pending &= pending - one
            set_bits, marks[unsigned(word)] = marks[unsigned(word)], 0
            while set_bits:
                columns[unsigned(k)] = word * 64 + signed(_trailing_zeros(set_bits))
                set_bits &= set_bits - one
                k += 1
