"""Dense reductions and products. A reduction sees its input as [outer, length, inner] and reduces the middle."""

import math
from typing import Any

import numpy as np

from opwire.ops import reductions as ops
from opwire.values.tensors import BOOL, FLOAT32, FLOAT64, HALVES, INT64, Array, DType, Shape, as_parts
from opwire_service.kernels.compiler import inline, jit, jit_independent, jit_sums
from opwire_service.kernels.cpu import dense_product
from opwire_service.kernels.cpu.casting import cast
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.storage import bits, load, numeric, store, unsigned
from opwire_service.kernels.layout import reduction_passes
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_LANES = 1024
"""Running results for this many neighbours stay in the first-level cache."""
_SHORT = 64
_CHUNK = 1 << 18


def _units(x: Array) -> tuple[int, int]:
    """How many chunks to cut the reduced axis into, and how many units of work that makes in all.

    Only an input with few results is cut. It does not depend on the threads, so neither does a sum's rounding.
    """
    outer, length, inner = x.shape
    strips = outer * -(-inner // _LANES)
    chunks = max(1, min(64 // strips, x.size // _CHUNK, length // _SHORT))
    return chunks, strips * chunks


@inline
def _unit(x: Array, chunks: int, number: int) -> tuple[int, int, int, int, int]:
    """A unit's row of results, its first element in flat `x`, its first position, its length and its first column."""
    _, length, inner = x.shape
    row, strip = divmod(number, -(-inner // _LANES)) if inner > _LANES else (number, 0)
    outer, chunk = divmod(row, chunks) if chunks > 1 else (row, 0)
    first, last = (chunk * length // chunks, (chunk + 1) * length // chunks) if chunks > 1 else (0, length)
    return row, (outer * length + first) * inner + strip * _LANES, first, last - first, strip * _LANES


@CPU.implements(ops.Sum)
def sum_over(work: Workspace, input: Array, reduction_indices: list[int], keep_dims: bool, shape: Shape) -> Array:
    if not input.size:
        return filled(work, shape, input.dtype, 0)
    if math.prod(shape) == input.size:
        return input.reshape(shape)
    x = as_parts(input) if input.dtype.kind == "c" else bits(input) if input.dtype.kind in "iu" else input
    dtype, wide = x.dtype, x.dtype if x.dtype.kind == "u" else FLOAT64
    passes = reduction_passes(x.shape, reduction_indices)
    for number, sizes in enumerate(passes, 1):
        x = _sum_middle(work, x.reshape(sizes), wide, dtype if number == len(passes) else wide)
    return x.reshape(-1).view(input.dtype).reshape(shape)


def _sum_middle(work: Workspace, x: Array, wide: DType, dtype: DType) -> Array:
    chunks, units = _units(x)
    out = work.empty((x.shape[0], chunks, x.shape[2]), wide if chunks > 1 else dtype)
    source, target = numeric(x), numeric(out).reshape(-1)
    loop = _sum_short if x.shape[2] == 1 or x[0].size < _SHORT else _sum_in_lanes
    work.split(lambda p: loop(source, chunks, p.start, p.stop, np.zeros(_LANES, wide), target), units, 2 * x.nbytes)
    return _sum_middle(work, out, wide, dtype) if chunks > 1 else out


@jit_sums
def _sum_short(x: Array, chunks: int, first: int, last: int, totals: Array, out: Array) -> None:
    flat, inner = x.reshape(x.size), x.shape[2]
    for number in range(first, last):
        row, start, _, length, _ = _unit(x, chunks, number)
        if inner == 1:
            total = totals[0]
            for k in range(length):
                total += load(flat, start + k)
            store(out, row, total)
            continue
        for column in range(inner):
            total = totals[0]
            for k in range(length):
                total += load(flat, start + k * inner + column)
            store(out, row * inner + column, total)


@jit_independent
def _sum_in_lanes(x: Array, chunks: int, first: int, last: int, totals: Array, out: Array) -> None:
    flat, inner = x.reshape(x.size), x.shape[2]
    for number in range(first, last):
        row, start, _, length, left = _unit(x, chunks, number)
        columns = min(_LANES, inner - left)
        # Several short rows side by side fill the vector lanes, and are folded together at the end.
        together = max(1, min(_LANES // 8 // inner, length // 8))
        totals[: together * columns] = 0
        step, lanes, fours = together * inner, together * columns, length // (4 * together)
        for at in range(start, start + 4 * fours * step, 4 * step):  # Four at a time, for a quarter of the stores.
            for lane in range(lanes):
                total = totals[lane] + load(flat, at + lane) + load(flat, at + step + lane)
                totals[lane] = total + load(flat, at + 2 * step + lane) + load(flat, at + 3 * step + lane)
        for k in range(4 * fours * together, length, together):
            for lane in range(min(together, length - k) * columns):
                totals[lane] += load(flat, start + k * inner + lane)
        for other in range(1, together):
            for column in range(columns):
                totals[column] += totals[unsigned(other * columns + column)]
        for column in range(columns):
            store(out, row * inner + left + column, totals[column])


@CPU.implements(ops.ArgMax)
def arg_max(work: Workspace, input: Array, dimension: int, output_type: DType, shape: Shape) -> Array:
    if not input.size:
        return work.empty(shape, output_type)
    x = input.reshape(math.prod(input.shape[:dimension]), input.shape[dimension], -1)
    x = bits(x) if x.dtype == BOOL else x
    chunks, units = _units(x)
    dtype = FLOAT32 if x.dtype in HALVES else x.dtype
    lowest = dtype.type(-np.inf if dtype.kind == "f" else np.iinfo(dtype).min)
    positions = work.empty((x.shape[0], chunks, x.shape[2]), INT64)
    peaks = work.empty(positions.shape if chunks > 1 else (0,), dtype)
    arrays = numeric(x), positions.reshape(-1), peaks.reshape(-1)
    work.split(
        lambda p: _find_peaks(*arrays, chunks, p.start, p.stop, lowest, np.empty(_LANES, dtype)), units, 2 * x.nbytes
    )
    if chunks > 1:
        positions = np.take_along_axis(positions, peaks.argmax(axis=1, keepdims=True), axis=1)
    return cast(work, positions.reshape(shape), output_type)


@jit
def _find_peaks(
    x: Array, positions: Array, peaks: Array, chunks: int, first: int, last: int, lowest: Any, best: Array
) -> None:
    flat, inner = x.reshape(x.size), x.shape[2]
    for number in range(first, last):
        row, start, offset, length, left = _unit(x, chunks, number)
        columns = min(_LANES, inner - left)
        found = positions[row * inner + left :]
        if inner == 1:
            best[0], found[0] = _find_peak(flat, start, length, lowest)
            found[0] += offset
        else:
            best[:columns], found[:columns] = lowest, offset
            for k in range(length):
                for column in range(columns):
                    value = load(flat, start + k * inner + column)
                    found[column] = offset + k if value > best[column] else found[column]
                    best[column] = value if value > best[column] else best[column]
        for column in range(columns if chunks > 1 else 0):
            peaks[row * inner + left + column] = best[column]


@inline
def _find_peak(flat: Array, start: int, length: int, peak: Any) -> tuple[Any, int]:
    position = 0
    for block in range(0, length, _SHORT):
        count = min(_SHORT, length - block)
        # Asking whether any beats the peak vectorises, and in a long row few blocks do.
        beaten = block == 0
        for k in range(0 if beaten else count):
            beaten |= load(flat, start + block + k) > peak
        for k in range(count if beaten else 0):
            value = load(flat, start + block + k)
            position = block + k if value > peak else position
            peak = value if value > peak else peak
    return peak, position


@CPU.implements(ops.BatchMatMulV2)
def batch_mat_mul_v2(work: Workspace, x: Array, y: Array, adj_x: bool, adj_y: bool, shape: Shape, **_: bool) -> Array:
    return dense_product.multiply(work, x, y, adj_x, adj_y, shape)
