"""A matrix product whose left operand is any strided view, such as all the patches of an image.

BLAS needs the patches copied out, and adds hundreds of terms in a row, which drifts past the bound on float32 sums.
Here a tile of the result, six rows by a vector, stays in registers for one run of terms. Every element is added up in
the same order however the work is cut.
"""

import functools
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwire.values.tensors import FLOAT32, FLOAT64, Array
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu import simd
from opwire_service.kernels.cpu.chunks import few_parts
from opwire_service.kernels.cpu.storage import read_only, unsigned
from opwire_service.kernels.cpu.summation import FEW_RUNS, RUN
from opwire_service.kernels.numba_internals import prefetch, stack_array
from opwire_service.kernels.workspace import Workspace

_TILE_ROWS = 6
_WIDEST = simd.REGISTERS // 8
"""In registers. A tile takes three quarters of them, and the operands the rest."""
_PANEL_BYTES = RUN * _WIDEST * simd.REGISTER_BYTES
_BLOCK_ROWS = 128 * _TILE_ROWS
"""A run of so many rows stays in the second-level cache."""
_OFFSETS_BYTES = 8 * max(_BLOCK_ROWS, RUN)
_LINE_BYTES = 64
_CHUNK = RUN * FEW_RUNS

Axes: TypeAlias = tuple[tuple[int, int, int], tuple[int, int, int]]
"""The lengths and the strides of three axes that are walked as one."""


class View(NamedTuple):
    """A matrix whose element [i, k] is at the sum of the i-th offset along `rows` and the k-th along `terms`."""

    elements: Array
    rows: Axes
    terms: Axes

    @classmethod
    def of(cls, matrix: Array) -> "View":
        """The matrix, or its transpose, is contiguous."""
        (rows, terms), (down, across) = matrix.shape, (stride // matrix.itemsize for stride in matrix.strides)
        return cls(matrix.ravel("K"), ((1, 1, rows), (0, 0, down)), ((1, 1, terms), (0, 0, across)))


def multiply(work: Workspace, x: View, y: Array, out: Array, columns: range) -> None:
    """Some columns of `out = x @ y`, for contiguous matrices of real numbers. Integers are unsigned."""
    elements, y, rows, depth = read_only(x.elements), read_only(y), len(out), len(y)
    unit = _unit(len(columns) * out.itemsize)

    def multiply_piece(piece: tuple[range, range]) -> None:
        (top, bottom), (left, right) = ((part.start, part.stop) for part in piece)
        is_long = depth > _CHUNK and out.dtype == FLOAT32
        if is_long:
            totals = work.empty((bottom - top, right - left), FLOAT64)
            totals[...] = 0
        for first in range(0, depth, _CHUNK):
            if first:
                work.check_cancelled()
            terms, is_fresh = (first, min(first + _CHUNK, depth)), is_long or not first
            _multiply(elements, x.rows, x.terms, y, out, (top, bottom), (left, right), terms, is_fresh, unit)
            if is_long:
                totals += out[top:bottom, left:right]
        if is_long:
            out[top:bottom, left:right] = totals

    width = len(unit) * simd.REGISTER_BYTES // out.itemsize
    cost = (rows + 12) * (len(columns) + width // 2) * (depth + 16) * out.itemsize // 24
    if len(columns) > max(rows, 2 * width):
        work.each(multiply_piece, [(range(rows), part) for part in _cut(work, columns, width, cost)])
    else:
        work.each(multiply_piece, [(part, columns) for part in _cut(work, range(rows), _TILE_ROWS, cost)])


@functools.lru_cache(256)
def _unit(row_bytes: int) -> tuple[int, ...]:
    """The width of tile that covers a row soonest. A narrow one wastes fewer lanes, but loads more for each product."""
    registers = math.ceil(row_bytes / simd.REGISTER_BYTES)
    widths = [width for width in (1, 2, 4) if width <= _WIDEST]
    return (0,) * min(widths, key=lambda width: math.ceil(registers / width) * max(width + 0.25, 1.75))


def _cut(work: Workspace, whole: range, tile: int, cost: int) -> list[range]:
    return [whole[part.start * tile : part.stop * tile] for part in few_parts(work, -(-len(whole) // tile), cost)]


@jit
def _multiply(
    x: Array,
    row_axes: Axes,
    term_axes: Axes,
    y: Array,
    out: Array,
    rows: tuple[int, int],
    columns: tuple[int, int],
    terms: tuple[int, int],
    is_fresh: bool,
    unit: Any,
) -> None:
    """Adds the products for these ranges to `out`, or replaces it if `is_fresh`."""
    row_offsets, term_offsets = stack_array(np.int64, _OFFSETS_BYTES), stack_array(np.int64, _OFFSETS_BYTES)
    panel, zero, lanes, stride = (
        stack_array(y.dtype, _PANEL_BYTES),
        simd.zeros(y, unit),
        simd.lanes(y, unit),
        y.shape[1],
    )
    for top in range(rows[0], rows[1], _BLOCK_ROWS):
        height = min(_BLOCK_ROWS, rows[1] - top)
        share = RUN * _TILE_ROWS // height + 1
        _list_offsets(row_offsets, row_axes, top, height)
        for first in range(terms[0], terms[1], RUN):
            run, adds = min(RUN, terms[1] - first), first > terms[0] or not is_fresh
            _list_offsets(term_offsets, term_axes, first, run)
            for left in range(columns[0], columns[1], lanes):
                count = columns[1] - left
                for k in range(run):
                    simd.store(panel, k * lanes, lanes, simd.load(y, (first + k) * stride + left, count, zero))
                is_last = left + lanes >= columns[1]
                ahead = (first + RUN) * stride + columns[0] if is_last else first * stride + left + lanes
                for row in range(0, height, _TILE_ROWS):
                    # While this panel is in use, each tile asks for a share of the next.
                    for k in range(row // _TILE_ROWS * share, min((row // _TILE_ROWS + 1) * share, RUN)):
                        for line in range(0, lanes, _LINE_BYTES // y.itemsize):
                            prefetch(y, ahead + k * stride + line)
                    sums = _tile(x, row_offsets, row, height - 1, term_offsets, run, panel, zero, lanes)
                    _write(out, (top + row) * stride + left, stride, height - row, count, sums, adds)


@inline
def _list_offsets(offsets: Array, axes: Axes, first: int, count: int) -> None:
    (_, middle, inner), strides = axes
    i, j, k = first // (middle * inner), first // inner % middle, first % inner
    for at in range(count):
        offsets[unsigned(at)] = i * strides[0] + j * strides[1] + k * strides[2]
        k += 1
        if k == inner:
            i, j, k = (i, j + 1, 0) if j + 1 < middle else (i + 1, 0, 0)


@inline
def _tile(
    x: Array, rows: Array, first: int, last: int, terms: Array, run: int, panel: Array, zero: Any, lanes: int
) -> Any:
    """Rows past the `last` repeat it."""
    a, b, c = rows[first], rows[min(first + 1, last)], rows[min(first + 2, last)]
    d, e, f = rows[min(first + 3, last)], rows[min(first + 4, last)], rows[min(first + 5, last)]
    sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = zero
    for k in range(run):
        term, weights = terms[unsigned(k)], simd.load(panel, k * lanes, lanes, zero)
        sum_a = simd.multiply_add(simd.broadcast(x[unsigned(a + term)], zero), weights, sum_a)
        sum_b = simd.multiply_add(simd.broadcast(x[unsigned(b + term)], zero), weights, sum_b)
        sum_c = simd.multiply_add(simd.broadcast(x[unsigned(c + term)], zero), weights, sum_c)
        sum_d = simd.multiply_add(simd.broadcast(x[unsigned(d + term)], zero), weights, sum_d)
        sum_e = simd.multiply_add(simd.broadcast(x[unsigned(e + term)], zero), weights, sum_e)
        sum_f = simd.multiply_add(simd.broadcast(x[unsigned(f + term)], zero), weights, sum_f)
    return sum_a, sum_b, sum_c, sum_d, sum_e, sum_f


@inline
def _write(out: Array, at: int, stride: int, rows: int, count: int, sums: Any, adds: bool) -> None:
    for row in range(_TILE_ROWS):  # Of a constant length, so that it is unrolled and the sums stay in registers.
        if row < rows:
            value = sums[row]
            if adds:
                value = simd.add(value, simd.load(out, at + row * stride, count, value))
            simd.store(out, at + row * stride, count, value)
