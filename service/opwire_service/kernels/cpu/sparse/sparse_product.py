"""The one sparse-by-dense product. It goes by rows, by columns for a transposed CSR matrix, or entry by entry."""

import bisect
import functools
import itertools
import math
from typing import Any

import numpy as np

from opwire.values.tensors import Array, Shape
from opwire_service.kernels.compiler import inline, jit_sums
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.sparse.rows import row_parts
from opwire_service.kernels.cpu.storage import signed, unsigned, width, wrapping
from opwire_service.kernels.cpu.summation import RUN, Carries, carry, count_term, double_of, scatter_sum, settle
from opwire_service.kernels.cpu.vectors import add_scaled
from opwire_service.kernels.numba_internals import prefetch, unlikely
from opwire_service.kernels.workspace import Workspace

_READS_AHEAD, _WRITES_AHEAD = 16, 32
"""How many entries ahead to prefetch a row of the dense operand, and a row of the result."""
_COMMON_WIDTHS = (8, 16, 32, 64)
_BLOCK = RUN // 2


def _cost(values: Array, dense: Array) -> int:
    return values.size * (32 + int(dense.shape[-1]) * dense.itemsize)


def by_rows(work: Workspace, starts: Array, columns: Array, values: Array, dense: Array, shape: Shape) -> Array:
    """For a batch of CSR matrices, given by its `row_starts`, and a batch of as many dense ones."""
    out = work.empty(shape, dense.dtype)
    if not out.size:
        return out
    sizes, unit = (shape[-2], dense.shape[-2]), width(shape[-1], *_COMMON_WIDTHS)
    arrays = starts, columns, values, dense.reshape(-1), out.reshape(-1)

    def multiply(rows: slice) -> None:
        totals = work.empty(shape[-1:], double_of(out.dtype))
        _multiply_rows(*arrays, totals, sizes, unit, rows.start, rows.stop)

    work.each(multiply, row_parts(work, starts, _cost(values, dense) + out.nbytes))
    return out


@jit_sums
def _multiply_rows(
    starts: Array,
    columns: Array,
    values: Array,
    dense: Array,
    out: Array,
    totals: Array,
    sizes: tuple[int, int],
    unit: Any,
    first: int,
    last: int,
) -> None:
    size, (rows, depth) = len(unit), sizes
    totals[:] = 0
    for batch in range(first // rows, -(-last // rows)):
        matrix = dense[batch * depth * size :]
        for row in range(max(first, batch * rows), min(last, (batch + 1) * rows)):
            begin, end = signed(starts[unsigned(row)]), signed(starts[unsigned(row + 1)])
            if unlikely(end - begin > RUN):
                for run in range(begin, end, RUN):
                    _multiply_run(columns, values, run, min(run + RUN, end), matrix, out, row, unit)
                    carry(out, row, size, totals)
                settle(out, row, size, totals)
            else:
                _multiply_run(columns, values, begin, end, matrix, out, row, unit)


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
    work: Workspace, pairs: Array, values: Array, dense: Array, shape: Shape, *, flip: bool, is_sorted: bool
) -> Array:
    """For entries at the (row, column) `pairs`, or at their transposes with `flip`."""
    if not (values.size and shape[-1]):
        return filled(work, shape, dense.dtype, 0)
    arrays = pairs.reshape(-1), wrapping(values), wrapping(dense).reshape(-1)
    (rows, size), unit, cost = shape, width(shape[-1], *_COMMON_WIDTHS), _cost(values, dense)
    if flip or not is_sorted:
        add = functools.partial(_multiply_unsorted, *arrays, unit, int(flip))
        return scatter_sum(work, add, values.size, cost, (rows, size), dense.dtype)
    out = filled(work, shape, dense.dtype, 0)
    sums = wrapping(out).reshape(-1)

    def multiply(ends: tuple[int, int]) -> None:
        _multiply_sorted(*arrays, unit, *ends, sums, work.empty((size,), double_of(sums.dtype)))

    # Parts that end where rows do never write to one place.
    cuts = [_row_start(pairs, part.start) for part in work.parts(values.size, cost)]
    work.each(multiply, list(itertools.pairwise([*cuts, values.size])))
    return out


def _row_start(pairs: Array, entry: int) -> int:
    return bisect.bisect_left(pairs[:, 0], pairs[entry, 0]) if entry else 0


@jit_sums
def _multiply_sorted(
    pairs: Array, values: Array, dense: Array, unit: Any, start: int, stop: int, out: Array, totals: Array
) -> None:
    """Terms need no counting: a row cannot be longer than a run without filling a whole block of entries."""
    size, long_row = len(unit), -1
    totals[:] = 0
    # Blocks are counted from the very first entry, so that the rounding does not depend on `start`.
    for block in range(start - start % _BLOCK, stop, _BLOCK):
        begin, end = max(block, start), min(block + _BLOCK, stop)
        for k in range(begin, end):
            if size > 1:
                prefetch(dense, pairs[unsigned(2 * min(k + _READS_AHEAD, stop - 1) + 1)] * size)
            add_scaled(out, pairs[unsigned(2 * k)], values[unsigned(k)], dense, pairs[unsigned(2 * k + 1)], unit)
        if unlikely(end - begin == _BLOCK and pairs[2 * begin] == pairs[2 * (end - 1)]):
            if long_row not in (-1, pairs[2 * begin]):
                settle(out, long_row, size, totals)
            long_row = pairs[2 * begin]
            carry(out, long_row, size, totals)
    if long_row != -1:
        settle(out, long_row, size, totals)


@jit_sums
def _multiply_unsorted(
    pairs: Array,
    values: Array,
    dense: Array,
    unit: Any,
    flip: int,
    start: int,
    stop: int,
    out: Array,
    carries: Carries | None,
) -> None:
    for k in range(start, stop):
        row, column = pairs[unsigned(2 * k + flip)], pairs[unsigned(2 * k + 1 - flip)]
        if len(unit) > 1:
            prefetch(out, pairs[unsigned(2 * min(k + _WRITES_AHEAD, stop - 1) + flip)] * len(unit))
        add_scaled(out, row, values[unsigned(k)], dense, column, unit)
        count_term(out, row, len(unit), carries)


def by_columns(work: Workspace, starts: Array, columns: Array, values: Array, dense: Array, shape: Shape) -> Array:
    """Like `by_rows`, for the transposes of the CSR matrices."""
    if not (values.size and shape[-1]):
        return filled(work, shape, dense.dtype, 0)
    sizes, unit = (shape[-2], dense.shape[-2]), width(shape[-1], *_COMMON_WIDTHS)
    add = functools.partial(_multiply_columns, starts, columns, values, dense.reshape(-1), sizes, unit)
    stacked = math.prod(shape[:-1]), shape[-1]
    return scatter_sum(work, add, values.size, _cost(values, dense), stacked, dense.dtype).reshape(shape)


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
    line = signed(np.searchsorted(starts, start, "right")) - 1
    while start < stop:
        top, end = line // depth * rows if line >= depth else 0, min(starts[unsigned(line + 1)], stop)
        for k in range(start, end):
            row = top + columns[unsigned(k)]
            if len(unit) > 1:
                prefetch(out, (top + columns[unsigned(min(k + _WRITES_AHEAD, stop - 1))]) * len(unit))
            add_scaled(out, row, values[unsigned(k)], dense, line, unit)
            count_term(out, row, len(unit), carries)
        line, start = line + 1, end
