"""The one reduction of sorted segments; and over segments in any order, the sum, maximum and softmax of a vector."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.ops.elementwise import RealDiv, Sub
from opwire.values.tensors import FLOAT32, HALVES, Array, DType, part_dtype
from opwire_service.kernels.compiler import inline, jit_sums, variant
from opwire_service.kernels.cpu import row_splits
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.combining import COMMON_WIDTHS, combine_row, prefetch_row
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import take_rows
from opwire_service.kernels.cpu.scattering import scatter
from opwire_service.kernels.cpu.storage import numeric, signed, unsigned, width
from opwire_service.kernels.cpu.summation import RUN, carry, double_of, settle
from opwire_service.kernels.cpu.vectors import add_scaled
from opwire_service.kernels.device import Reduction
from opwire_service.kernels.numba_internals import ADD, MAX, MIN, unlikely
from opwire_service.kernels.workspace import Workspace

_AHEAD = 16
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
    out = work.empty((splits.size - 1, data.shape[1]), held)
    if not out.size:
        return cast(work, out, data.dtype)
    source, target = numeric(data.reshape(-1).view(part_dtype(data.dtype))), out.reshape(-1).view(part_dtype(held))
    size = target.size // len(out)
    arguments = source, splits, indices, weights, width(size, *COMMON_WIDTHS), _identity(how, target.dtype), target
    loop = _reduce_segments(how)

    def reduce(part: slice) -> None:
        totals = work.empty((size,), double_of(target.dtype))
        loop(*arguments, totals, _UNDIVIDED if is_integer_mean else divisor, part.start, part.stop)

    row_bytes = size * target.itemsize
    work.each(
        reduce, row_splits.balanced_parts(work, splits, row_bytes + (8 if indices is None else 64), row_bytes + 64)
    )
    if is_integer_mean:
        counts = row_splits.lengths(work, splits)
        divide_toward_zero(work, out, np.maximum(counts, 1, out=counts).view(held)[:, None], out)
    return cast(work, out, data.dtype)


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
    return np.array([{ADD: 0, MAX: lowest, MIN: highest}[how]], dtype)


@functools.cache
def _reduce_segments(how: int) -> Callable[..., None]:
    def loop(
        data: Array,
        splits: Array,
        indices: Array | None,
        weights: Array | None,
        unit: Any,
        identity: Array,
        out: Array,
        totals: Array,
        divisor: int,
        first: int,
        last: int,
    ) -> None:
        size = len(unit)
        for column in range(size):
            totals[column] = 0
        for segment in range(first, last):
            begin, end = splits[unsigned(segment)], splits[unsigned(segment + 1)]
            _fill_row(out, segment, size, identity[0] if end > begin else out.dtype.type(0))
            is_long, run = how == ADD and end - begin > RUN, begin
            while run < end:
                for k in range(run, min(run + RUN, end)):
                    row = k
                    if indices is not None:
                        prefetch_row(data, signed(indices[unsigned(min(k + _AHEAD, indices.size - 1))]), size)
                        row = signed(indices[unsigned(k)])
                    if weights is None:
                        combine_row(how, out, segment, data, row, size)
                    else:
                        add_scaled(out, segment, weights[unsigned(k)], data, row, unit)
                if unlikely(is_long):
                    carry(out, segment, size, totals)
                run += RUN
            if unlikely(is_long):
                settle(out, segment, size, totals)
            if how == ADD and divisor != _UNDIVIDED:
                count = max(end - begin, 1)
                _scale_row(out, segment, size, out.dtype.type(1 / (math.sqrt(count) if divisor == _BY_ROOT else count)))

    return jit_sums(variant(loop, combine_row, how))


@inline
def _fill_row(out: Array, row: int, size: int, value: Any) -> None:
    for column in range(size):
        out[unsigned(row * size + column)] = value


@inline
def _scale_row(out: Array, row: int, size: int, factor: Any) -> None:
    for column in range(size):
        out[unsigned(row * size + column)] *= factor


def segment_sum(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """The sum of the values of each of `count` segments. `segments` numbers each value's, in any order."""
    zero = np.zeros((), values.dtype)
    return scatter(work, "sum", zero, segments[None], values[:, None], count).reshape(count)


def segment_max(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """Likewise, with 0 for an empty segment."""
    updates = segments[None], values[:, None], count
    own_values = scatter(work, "replace", np.zeros((), values.dtype), *updates)
    return scatter(work, "max", own_values, *updates).reshape(count)


def softmax(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    logits = widened(work, values)
    out = take_rows(work, segment_max(work, segments, logits, count), segments)
    apply(work, Sub, logits, out, out=out)
    work.split(lambda part: np.exp(out[part], out[part]), out.size, 4 * out.nbytes)
    apply(work, RealDiv, out, take_rows(work, segment_sum(work, segments, out, count), segments), out=out)
    return cast(work, out, values.dtype)
