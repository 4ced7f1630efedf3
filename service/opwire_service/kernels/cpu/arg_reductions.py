"""The `arg_reduce` primitive. It sees its input as [outer, length, inner] and searches along the middle."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.values.tensors import BOOL, FLOAT32, HALVES, INT64, Array
from opwire_service.kernels.compiler import inline, jit_independent, variant
from opwire_service.kernels.cpu.storage import bits, load, numeric
from opwire_service.kernels.cpu.strips import LANES, SHORT, count_chunks, count_strips, locate
from opwire_service.kernels.device import Extremum
from opwire_service.kernels.precision import identity
from opwire_service.kernels.workspace import Workspace


def arg_reduce(work: Workspace, extremum: Extremum, x: Array) -> Array:
    x = bits(x) if x.dtype == BOOL else x
    chunks, dtype = count_chunks(x), FLOAT32 if x.dtype in HALVES else x.dtype
    positions = work.empty((x.shape[0], chunks, x.shape[2]), INT64)
    peaks = work.empty(positions.shape if chunks > 1 else (0,), dtype)
    arrays, worst = (numeric(x), positions.reshape(-1), peaks.reshape(-1)), identity(extremum, dtype)
    loop = _loop(extremum)
    work.split(
        lambda part: loop(*arrays, chunks, part.start, part.stop, worst, np.empty(LANES, dtype)),
        count_strips(x) * chunks,
        2 * x.nbytes,
    )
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
def _loop(extremum: Extremum) -> Callable[..., None]:
    beats = _is_above if extremum == "max" else _is_below

    def find_peaks(
        x: Array, positions: Array, peaks: Array, chunks: int, first: int, last: int, worst: Any, best: Array
    ) -> None:
        flat, inner = x.reshape(x.size), x.shape[2]
        for number in range(first, last):
            row, start, offset, length, left = locate(x, chunks, number)
            columns = min(LANES, inner - left)
            found = positions[row * inner + left :]
            if inner == 1:
                position, peak = 0, worst
                for block in range(0, length, SHORT):
                    count = min(SHORT, length - block)
                    # Asking whether any beats the peak vectorises, and in a long row few blocks do.
                    beaten = block == 0
                    for k in range(0 if beaten else count):
                        beaten |= beats(load(flat, start + block + k), peak)
                    for k in range(count if beaten else 0):
                        value = load(flat, start + block + k)
                        position = block + k if beats(value, peak) else position
                        peak = value if beats(value, peak) else peak
                best[0], found[0] = peak, offset + position
            else:
                best[:columns], found[:columns] = worst, offset
                for k in range(length):
                    for column in range(columns):
                        value = load(flat, start + k * inner + column)
                        found[column] = offset + k if beats(value, best[column]) else found[column]
                        best[column] = value if beats(value, best[column]) else best[column]
            for column in range(columns if chunks > 1 else 0):
                peaks[row * inner + left + column] = best[column]

    return jit_independent(variant(find_peaks, beats))
