"""Dense reductions. Each sees its input as [outer, length, inner] and reduces the middle."""

from typing import Any

import numpy as np

from opwire.values.tensors import BOOL, FLOAT32, FLOAT64, HALVES, INT64, Array, DType, part_dtype
from opwire_service.kernels.compiler import inline, jit, jit_independent, jit_sums
from opwire_service.kernels.cpu.storage import bits, load, numeric, store, unsigned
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


def reduce_sum(work: Workspace, x: Array, dtype: DType) -> Array:
    if dtype.kind in "iu":
        return _sum_middle(work, bits(x), bits(x).dtype, bits(x).dtype).view(dtype)
    parts = x.view(part_dtype(x.dtype))  # Complex numbers are added part by part.
    return _sum_middle(work, parts, FLOAT64, part_dtype(dtype)).view(dtype)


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


def arg_max(work: Workspace, x: Array) -> Array:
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
    return positions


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
