"""The one sparse-by-dense product. It goes by rows, by columns for a transposed CSR matrix, or entry by entry."""

import functools
import math
from typing import Any

import numpy as np

from opwire.values.tensors import UINT8, Array, Shape
from opwire_service.kernels.compiler import inline, jit_sums
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.sparse.coordinates import parts_by_prefix
from opwire_service.kernels.cpu.sparse.rows import ROW_COST, row_parts
from opwire_service.kernels.cpu.storage import signed, unsigned, width, wrapping
from opwire_service.kernels.cpu.summation import RUN, Carries, carry, count_term, double_of, scatter_sum, settle
from opwire_service.kernels.cpu.vectors import add_scaled
from opwire_service.kernels.numba_internals import prefetch, unlikely
from opwire_service.kernels.workspace import Workspace

_READS_AHEAD, _WRITES_AHEAD = 16, 32
"""How many entries ahead to prefetch a row of the dense operand, and a row of the result."""
_COMMON_WIDTHS = (8, 16, 32, 64)
"""Numbers of columns that get a compiled loop of their own."""
_BLOCK = RUN // 2
"""A row with more than `RUN` entries covers at least one whole block of this many."""
_GROUP_ROWS = 128
_MOST_SHORT_ENTRIES = 12 * _GROUP_ROWS
"""A group of rows with more is quicker a row at a time."""


def _entry_cost(dense: Array) -> int:
    return 32 + int(dense.shape[-1]) * dense.itemsize


def by_rows(work: Workspace, starts: Array, columns: Array, values: Array, dense: Array, shape: Shape) -> Array:
    """For a batch of CSR matrices, given by its `row_starts`, and a batch of as many dense ones."""
    out = work.empty(shape, dense.dtype)
    if not out.size:
        return out
    sizes, unit = (shape[-2], dense.shape[-2]), width(shape[-1], *_COMMON_WIDTHS)
    arrays = starts, columns, values, dense.reshape(-1), out.reshape(-1)

    def multiply(rows: slice) -> None:
        totals = work.empty(shape[-1:], double_of(out.dtype))
        _multiply_rows(
            *arrays, totals, work.empty((_MOST_SHORT_ENTRIES + 1,), UINT8), sizes, unit, rows.start, rows.stop
        )

    work.each(multiply, row_parts(work, starts, _entry_cost(dense), ROW_COST + shape[-1] * out.itemsize))
    return out


@jit_sums
def _multiply_rows(
    starts: Array,
    columns: Array,
    values: Array,
    dense: Array,
    out: Array,
    totals: Array,
    steps: Array,
    sizes: tuple[int, int],
    unit: Any,
    first: int,
    last: int,
) -> None:
    """`sizes` are the rows of each matrix in `out` and in `dense`. `totals` and `steps` are scratch."""
    size, (rows, depth) = len(unit), sizes
    totals[:] = 0
    for batch in range(first // rows, -(-last // rows)):
        matrix, top, bottom = dense[batch * depth * size :], batch * rows, (batch + 1) * rows
        # Groups are counted from the top of the matrix, so that the rounding does not depend on `first`.
        for group in range(top + max(first - top, 0) // _GROUP_ROWS * _GROUP_ROWS, min(last, bottom), _GROUP_ROWS):
            group_end = min(group + _GROUP_ROWS, bottom)
            low, high = max(group, first), min(group_end, last)
            if size == 1 and _are_short(starts, group, group_end):
                _multiply_short_rows(starts, columns, values, low, high, matrix, out, steps)
                continue
            for row in range(low, high):
                begin, end = signed(starts[unsigned(row)]), signed(starts[unsigned(row + 1)])
                if unlikely(end - begin > RUN):
                    for run in range(begin, end, RUN):
                        _multiply_run(columns, values, run, min(run + RUN, end), matrix, out, row, unit)
                        carry(out, row, size, totals)
                    settle(out, row, size, totals)
                else:
                    _multiply_run(columns, values, begin, end, matrix, out, row, unit)


@jit_sums
def _are_short(starts: Array, first: int, last: int) -> bool:
    """Whether these rows suit `_multiply_short_rows`: short, but not all of one length, which a processor predicts."""
    if starts[last] - starts[first] > _MOST_SHORT_ENTRIES:
        return False
    shortest, longest = RUN, 0
    for row in range(first, last):
        length = starts[unsigned(row + 1)] - starts[unsigned(row)]
        shortest, longest = min(shortest, length), max(longest, length)
    return shortest < longest <= RUN


@jit_sums
def _multiply_short_rows(
    starts: Array, columns: Array, values: Array, first: int, last: int, vector: Array, out: Array, steps: Array
) -> None:
    """Several rows times a vector, in one loop over their entries. The end of each row's own would be mispredicted.

    `steps` says for each entry how many rows further down it is than the entry before.
    """
    begin, end = signed(starts[first]), signed(starts[last])
    for k in range(end - begin + 1):
        steps[unsigned(k)] = 0
    for row in range(first, last):
        out[unsigned(row)] = 0
    for row in range(first + 1, last):
        steps[unsigned(starts[unsigned(row)] - begin)] += 1
    row, columns, values = first, columns[begin:], values[begin:]
    for k in range(end - begin):
        row += signed(steps[unsigned(k)])
        out[unsigned(row)] += values[unsigned(k)] * vector[unsigned(columns[unsigned(k)])]


@inline
def _multiply_run(
    columns: Array, values: Array, begin: int, end: int, dense: Array, out: Array, row: int, unit: Any
) -> None:
    """Sets a row of `out` to the product of the entries from `begin` to `end` with `dense`."""
    size = len(unit)
    if size == 1:  # One column's sum stays in a register.
        total = out.dtype.type(0)
        for k in range(begin, end):
            total += values[unsigned(k)] * dense[unsigned(columns[unsigned(k)])]
        out[unsigned(row)] = total
        return
    for column in range(size):
        out[unsigned(row * size + column)] = 0
    later = columns[(_READS_AHEAD if end + _READS_AHEAD <= columns.size else 0) :]
    for k in range(begin, end):
        prefetch(dense, later[unsigned(k)] * size)
        add_scaled(out, row, values[unsigned(k)], dense, columns[unsigned(k)], unit)


def by_entries(
    work: Workspace, pairs: Array, values: Array, dense: Array, shape: Shape, *, transpose: bool, is_sorted: bool
) -> Array:
    """For entries at the (row, column) `pairs`, or at their transposes with `transpose`."""
    if not (values.size and shape[-1]):
        return filled(work, shape, dense.dtype, 0)
    arrays = pairs.reshape(-1), wrapping(values), wrapping(dense).reshape(-1)
    (rows, size), unit, cost = shape, width(shape[-1], *_COMMON_WIDTHS), values.size * _entry_cost(dense)
    if transpose or not is_sorted:
        add = functools.partial(_multiply_unsorted, *arrays, unit, int(transpose))
        return scatter_sum(work, add, values.size, cost, (rows, size), dense.dtype)
    out = filled(work, shape, dense.dtype, 0)
    sums = wrapping(out).reshape(-1)

    def multiply(part: slice) -> None:
        totals, long_row = filled(work, (size,), double_of(sums.dtype), 0), -1
        # An index may repeat, so a single row can be any amount of work.
        for start, stop in in_chunks(work, part.start, part.stop, (part.stop - part.start) * _entry_cost(dense)):
            long_row = _multiply_sorted(*arrays, unit, start, stop, sums, totals, long_row, stop == part.stop)

    # Parts hold whole rows, so no two write to one place.
    work.each(multiply, parts_by_prefix(work, pairs, 1, cost))
    return out


@jit_sums
def _multiply_sorted(
    pairs: Array,
    values: Array,
    dense: Array,
    unit: Any,
    start: int,
    stop: int,
    out: Array,
    totals: Array,
    long_row: int,
    is_last: bool,
) -> int:
    """Adds the products of the entries from `start` to `stop`.

    After a block of entries that all lie in one row, that row's sum is carried over to `totals`. `long_row` is the row
    that they belong to, or -1. It is returned for the next call.
    """
    size = len(unit)
    # Blocks are counted from the very first entry, so that the rounding does not depend on `start`.
    for block in range(start - start % _BLOCK, stop, _BLOCK):
        begin, end = max(block, start), min(block + _BLOCK, stop)
        later = pairs[(2 * _READS_AHEAD if end + _READS_AHEAD <= values.size else 0) :]
        for k in range(begin, end):
            if size > 1:
                prefetch(dense, later[unsigned(2 * k + 1)] * size)
            add_scaled(out, pairs[unsigned(2 * k)], values[unsigned(k)], dense, pairs[unsigned(2 * k + 1)], unit)
        row = pairs[unsigned(2 * block)]
        if unlikely(row == pairs[unsigned(2 * (end - 1))] and end == block + _BLOCK):
            if long_row not in (-1, row):
                settle(out, long_row, size, totals)
            long_row = row
            carry(out, long_row, size, totals)
    if is_last and long_row != -1:
        settle(out, long_row, size, totals)
    return long_row


@jit_sums
def _multiply_unsorted(
    pairs: Array,
    values: Array,
    dense: Array,
    unit: Any,
    transpose: int,
    start: int,
    stop: int,
    out: Array,
    carries: Carries | None,
) -> None:
    for k in range(start, stop):
        row, column = pairs[unsigned(2 * k + transpose)], pairs[unsigned(2 * k + 1 - transpose)]
        if len(unit) > 1:
            prefetch(out, pairs[unsigned(2 * min(k + _WRITES_AHEAD, stop - 1) + transpose)] * len(unit))
        add_scaled(out, row, values[unsigned(k)], dense, column, unit)
        count_term(out, row, len(unit), carries)


def by_columns(work: Workspace, starts: Array, columns: Array, values: Array, dense: Array, shape: Shape) -> Array:
    """Like `by_rows`, for the transposes of the CSR matrices."""
    if not (values.size and shape[-1]):
        return filled(work, shape, dense.dtype, 0)
    sizes, unit = (shape[-2], dense.shape[-2]), width(shape[-1], *_COMMON_WIDTHS)
    add = functools.partial(_multiply_columns, starts, columns, values, dense.reshape(-1), sizes, unit)
    stacked = math.prod(shape[:-1]), shape[-1]
    return scatter_sum(work, add, values.size, values.size * _entry_cost(dense), stacked, dense.dtype).reshape(shape)


@jit_sums
def _multiply_columns(
    starts: Array,
    columns: Array,
    values: Array,
    dense: Array,
    sizes: tuple[int, int],
    unit: Any,
    start: int,
    stop: int,
    out: Array,
    carries: Carries | None,
) -> None:
    """Adds the products of the entries from `start` to `stop`. Each row of a CSR matrix scales one row of `dense`."""
    rows, depth = sizes
    dense_row = signed(np.searchsorted(starts, start, "right")) - 1
    while start < stop:
        top = dense_row // depth * rows if dense_row >= depth else 0  # The first row of this batch's result.
        end = min(starts[unsigned(dense_row + 1)], stop)
        for k in range(start, end):
            row = top + columns[unsigned(k)]
            if len(unit) > 1:
                prefetch(out, (top + columns[unsigned(min(k + _WRITES_AHEAD, stop - 1))]) * len(unit))
            add_scaled(out, row, values[unsigned(k)], dense, dense_row, unit)
            count_term(out, row, len(unit), carries)
        dense_row, start = dense_row + 1, end
