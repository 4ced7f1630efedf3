"""Softmax and LogSoftmax in one pass over memory.

A tile of rows goes through all the steps while it is in the cache. The exponentials are taken over the whole tile, so
that they fill vectors even where the rows are short.
"""

from functools import partial
from typing import Any

from opwire.ops import reductions as ops
from opwire.values.tensors import FLOAT32, HALVES, Array
from opwire_service.kernels.compiler import jit_independent, jit_sums
from opwire_service.kernels.cpu.folds import larger
from opwire_service.kernels.cpu.storage import load, numeric, store, unsigned
from opwire_service.kernels.cpu.vector_math import exp, log
from opwire_service.kernels.ops import reductions as portable
from opwire_service.kernels.registry import CPU

_TILE = 2048
_LONGEST_ROW = 1 << 20
"""The portable kernel spreads a longer row over the threads."""


def softmax(work: Any, logits: Array, *, is_log: bool) -> Array:
    length = logits.shape[-1]
    if not logits.size or length > _LONGEST_ROW:
        return portable.softmax(work, logits, is_log=is_log)  # type: ignore[no-any-return]
    out: Array = work.empty(logits.shape, logits.dtype)
    source, target = numeric(logits).reshape(-1), numeric(out).reshape(-1)
    rows, dtype = max(_TILE // length, 1), FLOAT32 if logits.dtype in HALVES else logits.dtype

    def normalise(part: slice) -> None:
        scratch, span = work.empty((rows * (length + 2),), dtype), slice(part.start * length, part.stop * length)
        _normalise(
            source[span], length, is_log, scratch[:rows], scratch[rows : 2 * rows], scratch[2 * rows :], target[span]
        )

    work.split(normalise, logits.size // length, 16 * logits.size)
    return out


CPU.implements(ops.Softmax)(partial(softmax, is_log=False))
CPU.implements(ops.LogSoftmax)(partial(softmax, is_log=True))


@jit_independent
def _normalise(x: Array, length: int, is_log: bool, peaks: Array, totals: Array, powers: Array, out: Array) -> None:
    for start in range(0, x.size, powers.size):
        rows = min(powers.size, x.size - start) // length
        for row in range(rows):
            at = start + row * length
            peak = load(x, at)
            for k in range(length):
                peak = larger(peak, load(x, at + k))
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
