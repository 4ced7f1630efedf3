"""Softmax and LogSoftmax in one pass over memory.

A tile of rows goes through all the steps while it is in the cache. The exponentials are taken over the whole tile, so
that they fill vectors even where the rows are short.
"""

from functools import partial
from typing import Any

import numpy as np

from opwire.ops import reductions as ops
from opwire.values.tensors import FLOAT32, HALVES, Array, DType
from opwire_service.kernels.compiler import jit_independent, jit_sums
from opwire_service.kernels.cpu.folds import larger_number
from opwire_service.kernels.cpu.reductions import reduce
from opwire_service.kernels.cpu.storage import load, numeric, store, unsigned
from opwire_service.kernels.cpu.vector_math import exp, log
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_TILE = 2048
_LONGEST_ROW = 1 << 20
_PIECE = 1 << 18
_ELEMENT_COST = 16


def softmax(work: Workspace, logits: Array, *, is_log: bool) -> Array:
    if not logits.size:
        return logits
    out, length = work.empty(logits.shape, logits.dtype), logits.shape[-1]
    dtype = FLOAT32 if logits.dtype in HALVES else logits.dtype
    if length > _LONGEST_ROW:
        for row, target in zip(logits.reshape(-1, length), out.reshape(-1, length), strict=True):
            _normalise_long_row(work, row, dtype, is_log, target)
        return out
    source, target, rows = numeric(logits).reshape(-1), numeric(out).reshape(-1), max(_TILE // length, 1)

    def normalise_part(part: slice) -> None:
        peaks, totals, powers = (work.empty((size,), dtype) for size in (rows, rows, rows * length))
        span = slice(part.start * length, part.stop * length)
        _normalise(source[span], length, is_log, dtype.type(-np.inf), peaks, totals, powers, target[span])

    work.split(normalise_part, logits.size // length, _ELEMENT_COST * logits.size)
    return out


CPU.implements(ops.Softmax)(partial(softmax, is_log=False))
CPU.implements(ops.LogSoftmax)(partial(softmax, is_log=True))


def _normalise_long_row(work: Workspace, x: Array, dtype: DType, is_log: bool, out: Array) -> None:
    """In three passes that the threads share. Taking each exponential twice costs less than storing it."""
    peak, source, target = reduce(work, "max", x.reshape(1, -1, 1), dtype).flat[0], numeric(x), numeric(out)

    def add_piece(start: int) -> float:
        return _add_powers(source[start : start + _PIECE], peak, work.empty((_TILE,), dtype), np.empty(1))

    total = sum(work.each(add_piece, range(0, x.size, _PIECE)))
    scale = dtype.type(np.log(total) if is_log else np.reciprocal(total))
    work.split(lambda part: _finish(source[part], peak, scale, is_log, target[part]), x.size, _ELEMENT_COST * x.size)


@jit_independent
def _add_powers(x: Array, peak: Any, powers: Array, subtotal: Array) -> float:
    total = 0.0
    for start in range(0, x.size, _TILE):
        count = min(_TILE, x.size - start)
        for k in range(count):
            powers[k] = exp(load(x, start + k) - peak)
        _add_rows(powers, 1, count, subtotal)
        total += subtotal[0]
    return total


@jit_independent
def _finish(x: Array, peak: Any, scale: Any, is_log: bool, out: Array) -> None:
    for k in range(x.size if is_log else 0):
        store(out, k, load(x, k) - peak - scale)
    for k in range(0 if is_log else x.size):
        store(out, k, exp(load(x, k) - peak) * scale)


@jit_independent
def _normalise(
    x: Array, length: int, is_log: bool, lowest: Any, peaks: Array, totals: Array, powers: Array, out: Array
) -> None:
    for start in range(0, x.size, powers.size):
        rows = min(powers.size, x.size - start) // length
        for row in range(rows):
            at, peak = start + row * length, lowest
            for k in range(length):  # A NaN reaches the whole row by way of the sum.
                peak = larger_number(peak, load(x, at + k))
            for k in range(length):
                powers[unsigned(row * length + k)] = load(x, at + k) - peak
            peaks[row] = peak
        for k in range(rows * length):
            powers[k] = exp(powers[k])
        _add_rows(powers, rows, length, totals)
        for row in range(rows):
            totals[row] = log(totals[row]) if is_log else 1 / totals[row]
        for row in range(rows):
            at, peak, total = start + row * length, peaks[row], totals[row]
            for k in range(length if is_log else 0):
                store(out, at + k, load(x, at + k) - peak - total)
            for k in range(0 if is_log else length):
                store(out, at + k, powers[unsigned(row * length + k)] * total)


@jit_sums
def _add_rows(powers: Array, rows: int, length: int, totals: Array) -> None:
    """Compiled apart, since the other steps would lose digits if their additions were reordered."""
    for row in range(rows):
        total = 0.0
        for k in range(length):
            total += powers[unsigned(row * length + k)]
        totals[row] = total
