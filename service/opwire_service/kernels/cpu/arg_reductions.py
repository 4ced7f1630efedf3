"""The `arg_reduce` primitive. It sees its input as [outer, length, inner] and searches along the middle."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.values.tensors import BOOL, FLOAT32, HALVES, INT64, Array
from opwire_service.kernels.compiler import inline, jit_independent, variant
from opwire_service.kernels.cpu.folds import larger_number, smaller_number
from opwire_service.kernels.cpu.storage import bits, load, numeric, unsigned
from opwire_service.kernels.cpu.strips import LANES, count_chunks, count_lanes, count_strips, locate, rows_together
from opwire_service.kernels.device import Extremum
from opwire_service.kernels.precision import identity
from opwire_service.kernels.workspace import Workspace

_FEW = 16
_BLOCK = 512


def arg_reduce(work: Workspace, extremum: Extremum, x: Array) -> Array:
    x = bits(x) if x.dtype == BOOL else x
    chunks, dtype = count_chunks(x), FLOAT32 if x.dtype in HALVES else x.dtype
    positions = work.empty((x.shape[0], chunks, x.shape[2]), INT64)
    peaks = work.empty(positions.shape if chunks > 1 else (0,), dtype)
    arrays, worst = (numeric(x), positions.reshape(-1), peaks.reshape(-1)), identity(extremum, dtype)
    lanes = count_lanes(x)
    loop = _loop_along(extremum) if x.shape[2] == 1 else _loop_across(extremum)

    def search_part(part: slice) -> None:
        scratch = work.empty((lanes,), dtype), work.empty((lanes,), INT64)
        loop(*arrays, chunks, part.start, part.stop, worst, scratch)

    work.split(search_part, count_strips(x) * chunks, x.nbytes + 16 * positions.size)
    if chunks > 1:
        best_chunks = (peaks.argmax if extremum == "max" else peaks.argmin)(axis=1, keepdims=True)
        positions = np.take_along_axis(positions, best_chunks, axis=1)
    return positions


@inline
def _is_above(value: Any, peak: Any) -> Any:
    return value > peak


@inline
def _is_below(value: Any, peak: Any) -> Any:
    return value < peak


@functools.cache
def _loop_along(extremum: Extremum) -> Callable[..., None]:
    """For contiguous rows. Finds the block that has the extremum, and then searches only that block."""
    beats, better = (_is_above, larger_number) if extremum == "max" else (_is_below, smaller_number)

    def along(x: Array, positions: Array, peaks: Array, chunks: int, first: int, last: int, worst: Any, _: Any) -> None:
        flat = x.reshape(x.size)
        for row in range(first, last):
            _row, start, offset, length, _left = locate(x, chunks, row)
            position, peak = 0, worst
            if length < _FEW:
                for k in range(length):
                    value = load(flat, start + k)
                    position = k if beats(value, peak) else position
                    peak = value if beats(value, peak) else peak
            else:
                for block in range(0, length, _BLOCK):
                    best = worst
                    for k in range(min(_BLOCK, length - block)):
                        best = better(best, load(flat, start + block + k))
                    position = block if beats(best, peak) else position
                    peak = best if beats(best, peak) else peak
                if peak != worst:
                    position += _find(flat, start + position, min(_BLOCK, length - position), peak)
            positions[row] = offset + position
            if chunks > 1:
                peaks[row] = peak

    return jit_independent(variant(along, beats))


@inline
def _find(flat: Array, start: int, count: int, value: Any) -> Any:
    """The first position of a value that is there. As a minimum it vectorises, which a loop that stops would not."""
    first = np.int32(_BLOCK)
    for k in range(count):
        first = min(first, np.int32(k) if load(flat, start + k) == value else np.int32(_BLOCK))
    return first


@functools.cache
def _loop_across(extremum: Extremum) -> Callable[..., None]:
    """A strip of neighbouring results at a time, with vectors across them."""
    beats = _is_above if extremum == "max" else _is_below

    def across(
        x: Array, positions: Array, peaks: Array, chunks: int, first: int, last: int, worst: Any, scratch: Any
    ) -> None:
        flat, inner, (best, found) = x.reshape(x.size), x.shape[2], scratch
        for number in range(first, last):
            row, start, offset, length, left = locate(x, chunks, number)
            columns, together = min(LANES, inner - left), rows_together(length, inner)
            for lane in range(together * columns):
                best[lane], found[lane] = worst, 0
            for k in range(0, length, together):
                for lane in range(min(together, length - k) * columns):
                    value = load(flat, start + k * inner + lane)
                    found[lane] = k if beats(value, best[lane]) else found[lane]
                    best[lane] = value if beats(value, best[lane]) else best[lane]
            for other in range(1, together):
                for column in range(columns):
                    value, position = best[other * columns + column], found[other * columns + column] + other
                    if beats(value, best[column]) or (value == best[column] and position < found[column]):
                        best[column], found[column] = value, position
            for column in range(columns):
                positions[unsigned(row * inner + left + column)] = offset + found[column]
            for column in range(columns if chunks > 1 else 0):
                peaks[unsigned(row * inner + left + column)] = best[column]

    return jit_independent(variant(across, beats))
