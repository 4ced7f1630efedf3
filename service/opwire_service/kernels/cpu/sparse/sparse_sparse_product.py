"""The product of two CSR matrices, a row at a time: count the entries, then fill them in."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, INT64, Array, Shape
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.moving import filled, take_rows
from opwire_service.kernels.cpu.sparse.counting import counts_to_positions
from opwire_service.kernels.cpu.sparse.csr_transposing import transposed
from opwire_service.kernels.cpu.sparse.empty_columns import drop_empty_columns, is_mostly_unused
from opwire_service.kernels.cpu.sparse.rows import (
    from_starts,
    require_countable,
    row_parts,
    row_starts,
    starts_from_lengths,
)
from opwire_service.kernels.cpu.storage import signed, unsigned
from opwire_service.kernels.cpu.summation import RUN, double_of
from opwire_service.kernels.numba_internals import trailing_zeros, unlikely
from opwire_service.kernels.workspace import Workspace

_UINT64 = np.dtype(np.uint64)
_trailing_zeros: Any = trailing_zeros
_FEW_COLUMNS = 64
_PRODUCT_COST = 64
_MOST_PARTS = 1024
PRODUCTS_A_CALL = 1 << 22
"""A compiled loop returns after about so many, even within a row, so that the work can be stopped."""

_Place = tuple[int, int, int]
"""Where a loop stopped: the row, how many of its entries in `a` are done, and how many columns they gave."""


class _Pattern(NamedTuple):
    """Where both operands have entries."""

    a_starts: Array
    a_columns: Array
    b_starts: Array
    b_columns: Array
    rows: int
    """In each matrix of the result."""
    a_stride: int
    """The rows from one matrix of the batch to the next, or 0 if one matrix serves for all."""
    b_stride: int


def multiply(
    work: Workspace, a: CSRMatrix, b: CSRMatrix, transpose_a: bool, transpose_b: bool, shape: Shape
) -> CSRMatrix:
    lengths = work.empty((math.prod(shape[:-1]),), INT32)
    if transpose_b and not transpose_a and is_mostly_unused(a, b):
        _, (a, b) = drop_empty_columns(work, a, b)
    a, b = transposed(work, a) if transpose_a else a, transposed(work, b) if transpose_b else b
    old_columns = None
    if is_mostly_unused(b):
        old_columns, (b,) = drop_empty_columns(work, b)
    strides = [matrix.shape[-2] * (matrix.batch_pointers.size > 2) for matrix in (a, b)]
    pattern = _Pattern(row_starts(work, a), a.col_indices, row_starts(work, b), b.col_indices, shape[-2], *strides)
    width = b.shape[-1]
    parts, most_terms = _share_rows(work, pattern, lengths.size, width, a.values.itemsize)
    work.each(lambda rows: _run(work, _count, rows, pattern, filled(work, (width,), INT32, -1), lengths), parts)
    starts = starts_from_lengths(work, lengths)
    columns, values = work.empty((int(starts[-1]),), INT32), work.empty((int(starts[-1]),), a.dtype)
    sums_dtype = double_of(a.dtype) if most_terms > RUN else a.dtype

    def fill(rows: slice) -> None:
        seen_in, sums = filled(work, (width,), INT32, -1), filled(work, (width,), sums_dtype, 0)
        marks = filled(work, (width // 64 + 1,), _UINT64, 0), filled(work, (width // 4096 + 1,), _UINT64, 0)
        scratch = seen_in, sums, np.empty(_FEW_COLUMNS, INT32), *marks
        _run(work, _fill, rows, pattern, a.values, b.values, *scratch, starts, columns, values)

    work.each(fill, parts)
    columns = columns if old_columns is None else take_rows(work, old_columns, columns)
    return from_starts(work, shape, starts, columns, values)


def _run(work: Workspace, loop: Callable[..., _Place], rows: slice, *arguments: Any) -> None:
    place = rows.start, 0, 0
    while place[0] < rows.stop:
        work.check_cancelled()
        place = loop(*arguments, rows.start, rows.stop, place, PRODUCTS_A_CALL)


def _share_rows(work: Workspace, pattern: _Pattern, rows: int, width: int, itemsize: int) -> tuple[list[slice], int]:
    """The result's rows in parts with about as many products each, and the most terms that any one sum can have.

    Refuses a result that is sure to be too large.
    """
    products, before = work.empty((rows,), INT64), work.empty((rows + 1,), INT64)
    repeats = 1 if pattern.a_stride else rows // max(pattern.rows, 1)
    cost = 16 * (rows + repeats * pattern.a_columns.size)
    found = work.split(lambda part: _count_products(pattern, part.start, part.stop, products), rows, cost)
    least_entries = sum(entries for entries, _ in found)
    require_countable(least_entries)
    work.require_room(least_entries * (INT32.itemsize + itemsize))
    total = counts_to_positions(work, products.reshape(1, -1), before)
    # Each part clears scratch for every column, which must stay small beside its products.
    most = min(max(1, 4 * total // (width + 1)), _MOST_PARTS)
    return row_parts(work, before, _PRODUCT_COST, most=most), max(terms for _, terms in found)


@inline
def _entries_of(pattern: _Pattern, row: int) -> tuple[int, int, int]:
    """Where the entries of `a` begin and end for a row of the result, and the first row of its matrix in `b`."""
    batch, within = divmod(row, pattern.rows) if row >= pattern.rows else (0, row)
    a_row = unsigned(batch * pattern.a_stride + within)
    return signed(pattern.a_starts[a_row]), signed(pattern.a_starts[a_row + unsigned(1)]), batch * pattern.b_stride


@inline
def _partners_of(pattern: _Pattern, entry: int, b_top: int) -> tuple[int, int]:
    """Where the entries of `b` begin and end that an entry of `a` multiplies."""
    b_row = b_top + pattern.a_columns[unsigned(entry)]
    return signed(pattern.b_starts[unsigned(b_row)]), signed(pattern.b_starts[unsigned(b_row + 1)])


@jit
def _count_products(pattern: _Pattern, first: int, last: int, products: Array) -> tuple[int, int]:
    """Counts each row's products. Returns a lower bound on the result's entries, and the longest row of `a`."""
    least_entries = longest_in_a = 0
    for row in range(first, last):
        begin, end, b_top = _entries_of(pattern, row)
        total = longest_in_b = 0
        for i in range(begin, end):
            low, high = _partners_of(pattern, i, b_top)
            total, longest_in_b = total + high - low, max(longest_in_b, high - low)
        products[row] = total
        least_entries, longest_in_a = least_entries + longest_in_b, max(longest_in_a, end - begin)
    return least_entries, longest_in_a


@jit
def _count(
    pattern: _Pattern, seen_in: Array, lengths: Array, first: int, last: int, place: _Place, allowance: int
) -> _Place:
    """Counts each row's distinct columns. `seen_in` has the last row, counted from `first`, that had each column."""
    next_row, done, count = place
    for row in range(next_row, last):
        begin, end, b_top = _entries_of(pattern, row)
        for i in range(begin + done, end):
            if unlikely(allowance < 0):
                return row, i - begin, count
            low, high = _partners_of(pattern, i, b_top)
            allowance -= high - low + 1
            for j in range(low, high):
                column = unsigned(pattern.b_columns[unsigned(j)])
                count += seen_in[column] != np.int32(row - first)
                seen_in[column] = row - first
        lengths[row], done, count = count, 0, 0
        if unlikely((allowance := allowance - 1) < 0):
            return row + 1, 0, 0
    return last, 0, 0


@jit
def _fill(
    pattern: _Pattern,
    a_values: Array,
    b_values: Array,
    seen_in: Array,
    sums: Array,
    few: Array,
    marks: Array,
    marked_words: Array,
    starts: Array,
    columns: Array,
    values: Array,
    first: int,
    last: int,
    place: _Place,
    allowance: int,
) -> _Place:
    """Adds up each row in `sums`, which has a place for every column, and then copies it out in order."""
    next_row, done, count = place
    for row in range(next_row, last):
        begin, end, b_top = _entries_of(pattern, row)
        found = columns[starts[row] : starts[row + 1]]
        for i in range(begin + done, end):
            if unlikely(allowance < 0):
                return row, i - begin, count
            low, high = _partners_of(pattern, i, b_top)
            allowance -= high - low + 1
            for j in range(low, high):
                column = unsigned(pattern.b_columns[unsigned(j)])
                sums[column] += a_values[unsigned(i)] * b_values[unsigned(j)]
                # Every column is written, but kept only if it is new: a branch on that would be mispredicted.
                if count < found.size:
                    found[unsigned(count)] = column
                count += seen_in[column] != np.int32(row - first)
                seen_in[column] = row - first
        if count <= _FEW_COLUMNS:
            _sort_by_rank(found, few)
        else:
            _sort_by_marks(found, marks, marked_words)
            allowance -= marked_words.size
        for k in range(count):
            values[unsigned(starts[row] + k)] = sums[unsigned(found[k])]
            sums[unsigned(found[k])] = 0
        done = count = 0
        if unlikely((allowance := allowance - 1) < 0):
            return row + 1, 0, 0
    return last, 0, 0


@inline
def _sort_by_rank(columns: Array, copy: Array) -> None:
    """Places each column by counting those that are smaller. For a few, that beats any sort that branches."""
    for k in range(columns.size):
        copy[k] = columns[k]
    for k in range(columns.size):
        rank = np.int32(0)
        for other in range(columns.size):
            rank = np.int32(rank + (copy[other] < copy[k]))
        columns[unsigned(rank)] = copy[k]


@inline
def _sort_by_marks(columns: Array, marks: Array, marked_words: Array) -> None:
    """Sets a bit in `marks` for each column, and reads the bits back in order, clearing them.

    `marked_words` has a bit for each word of `marks`, so that empty words are skipped.
    """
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
