"""The one reduction of sorted segments; and over segments in any order, the sum, maximum and softmax of a vector."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.ops.elementwise import RealDiv, Sub
from opwire.values.tensors import BOOL, FLOAT32, HALVES, Array, DType, part_dtype
from opwire_service.kernels.compiler import inline, jit_independent, variant
from opwire_service.kernels.cpu import row_splits
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.combining import combine_row, fold_sixteen, numbers, prefetch_row
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import take_rows
from opwire_service.kernels.cpu.scattering import scatter
from opwire_service.kernels.cpu.storage import signed, store, unsigned
from opwire_service.kernels.cpu.summation import RUN, carry, double_of, settle
from opwire_service.kernels.cpu.vectors import add_scaled
from opwire_service.kernels.device import Reduction
from opwire_service.kernels.numba_internals import ADD, MAX, MIN, REPLACE, combine_vectors, unlikely
from opwire_service.kernels.workspace import Workspace

_AHEAD = 16
_VECTOR_LENGTHS, _FOLDED = (4, 16, 32, 64), 16
_UNDIVIDED, _BY_COUNT, _BY_ROOT = range(3)
_STEPS = {
    "sum": (ADD, _UNDIVIDED),
    "mean": (ADD, _BY_COUNT),
    "sqrtn": (ADD, _BY_ROOT),
    "max": (MAX, _UNDIVIDED),
    "min": (MIN, _UNDIVIDED),
}


def segment_reduce(
    work: Workspace,
    reduction: Reduction,
    data: Array,
    splits: Array,
    indices: Array | None = None,
    weights: Array | None = None,
) -> Array:
    how, divisor = _STEPS[reduction]
    is_integer_mean = divisor == _BY_COUNT and data.dtype.kind in "iu"
    held = np.dtype(f"{data.dtype.kind}8") if is_integer_mean else FLOAT32 if data.dtype in HALVES else data.dtype
    out = work.empty((splits.size - 1, data.shape[1]), held if is_integer_mean else data.dtype)
    if not out.size:
        return cast(work, out, data.dtype)
    source, target, held = numbers(data), numbers(out), part_dtype(held)
    size = target.size // len(out)
    vector = _vector_for(size, indices is None) if source.dtype == held and weights is None else None
    # As long as `partial`, a segment's result so far, which fills a whole vector if there is one.
    unit = np.empty(size, BOOL) if vector is None else vector
    arguments = source, splits, indices, weights, size, vector, unit, _identity(how, held), target
    loop, divisor = _reduce_segments(how), _UNDIVIDED if is_integer_mean else divisor

    def reduce(part: slice) -> None:
        partial, totals = work.empty((len(unit),), held), work.empty((len(unit),), double_of(held))
        loop(*arguments, partial, totals, divisor, part.start, part.stop)

    row_bytes = size * held.itemsize
    item_cost = row_bytes + (4 if indices is None else 64)
    work.each(reduce, row_splits.balanced_parts(work, splits, item_cost, row_bytes + 64))
    if not is_integer_mean:
        return out
    counts = row_splits.lengths(work, splits)
    divide_toward_zero(work, out, np.maximum(counts, 1, out=counts).view(held)[:, None], out)
    return cast(work, out, data.dtype)


@functools.lru_cache(256)
def _vector_for(size: int, are_adjacent: bool) -> tuple[int, ...] | None:
    """A dummy tuple as long as the vector that holds a row in registers, if any does.

    Adjacent rows of one element are read `_FOLDED` at a time, and folded into one at the end of their segment.
    """
    least = _FOLDED if size == 1 and are_adjacent else size
    return next(((0,) * lanes for lanes in _VECTOR_LENGTHS if lanes >= least), None)


def divide_toward_zero(work: Workspace, x: Array, y: Array, out: Array) -> Array:
    """For integers. `y` has no zero, and as many rows as `x`."""
    rests = work.empty(x.shape, x.dtype)

    def divide(part: slice) -> None:
        exact = np.subtract(x[part], np.fmod(x[part], y[part], out=rests[part]), out=rests[part])
        np.floor_divide(exact, y[part], out=out[part])

    work.split(divide, len(x), 64 * x.size)
    return out


@functools.cache
def _identity(how: int, dtype: DType) -> Any:
    lowest, highest = (-math.inf, math.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.full(_VECTOR_LENGTHS[-1], {ADD: 0, MAX: lowest, MIN: highest}[how], dtype)


@functools.cache
def _reduce_segments(how: int) -> Callable[..., None]:
    def loop(
        data: Array,
        splits: Array,
        indices: Array | None,
        weights: Array | None,
        size: int,
        vector: Any,
        unit: Any,
        identity: Array,
        out: Array,
        partial: Array,
        totals: Array,
        divisor: int,
        first: int,
        last: int,
    ) -> None:
        for column in range(totals.size):
            totals[column] = 0
        for segment in range(first, last):
            begin, end = splits[unsigned(segment)], splits[unsigned(segment + 1)]
            _clear(partial, identity, vector)
            is_long, run = how == ADD and end - begin > RUN, begin
            while run < end:
                _combine_run(how, partial, data, indices, weights, run, min(run + RUN, end), size, vector, unit)
                if unlikely(is_long):
                    carry(partial, 0, totals.size, totals)
                run += RUN
            if unlikely(is_long):
                settle(partial, 0, totals.size, totals)
            if vector is not None and indices is None and len(unit) == _FOLDED and size == 1:
                fold_sixteen(how, partial)
            count = max(end - begin, 1) if how == ADD and divisor != _UNDIVIDED else 1
            factor = partial.dtype.type(1 / (math.sqrt(count) if divisor == _BY_ROOT else count) if count > 1 else 1)
            _store_row(out, segment, size, partial, factor, end == begin)

    return jit_independent(variant(loop, combine_row, how))


@inline
def _clear(partial: Array, identity: Array, vector: Any) -> None:
    if vector is None:
        for column in range(partial.size):
            partial[column] = identity[0]
    else:
        combine_vectors(REPLACE, partial, 0, identity, 0, len(vector), vector)


@inline
def _combine_run(
    how: int,
    partial: Array,
    data: Array,
    indices: Array | None,
    weights: Array | None,
    start: int,
    stop: int,
    size: int,
    vector: Any,
    unit: Any,
) -> None:
    if vector is not None:  # noqa: SIM102 (numba drops a branch only if its whole condition is a test for None)
        if indices is None and len(vector) == _FOLDED and size == 1:
            while start < stop:
                combine_vectors(how, partial, 0, data, start, stop - start, vector)
                start += _FOLDED
            return
    for k in range(start, stop):
        row = k
        if indices is not None:
            prefetch_row(data, signed(indices[unsigned(min(k + _AHEAD, indices.size - 1))]), size)
            row = signed(indices[unsigned(k)])
        if weights is not None:
            add_scaled(partial, 0, weights[unsigned(k)], data, row, unit)
        elif vector is not None:
            combine_vectors(how, partial, 0, data, row * size, size, vector)
        else:
            combine_row(how, partial, 0, data, row, size)


@inline
def _store_row(out: Array, row: int, size: int, partial: Array, factor: Any, is_empty: bool) -> None:
    if size == 1:  # Spares the vectorised loop's set-up.
        store(out, row, partial.dtype.type(0) if is_empty else partial.dtype.type(partial[0] * factor))
        return
    for column in range(size):
        store(
            out,
            row * size + column,
            partial.dtype.type(0) if is_empty else partial.dtype.type(partial[column] * factor),
        )


def segment_sum(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """The sum of the values of each of `count` segments. `segments` numbers each value's, in any order."""
    return scatter(work, "sum", 0, segments[None], values[:, None], count).reshape(count)


def segment_max(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """Likewise, with 0 for an empty segment."""
    updates = segments[None], values[:, None], count
    own_values = scatter(work, "replace", 0, *updates)
    return scatter(work, "max", own_values, *updates).reshape(count)


def softmax(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    logits = widened(work, values)
    out = take_rows(work, segment_max(work, segments, logits, count), segments)
    apply(work, Sub, logits, out, out=out)
    work.split(lambda part: np.exp(out[part], out[part]), out.size, 4 * out.nbytes)
    apply(work, RealDiv, out, take_rows(work, segment_sum(work, segments, out, count), segments), out=out)
    return cast(work, out, values.dtype)
