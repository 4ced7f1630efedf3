"""Windows that keep channels apart: pools and depthwise convolutions. The channels of a pixel go as vectors."""

import functools
from typing import Any

import ml_dtypes
import numpy as np

from opwire.schema.windows import Sweep, Window
from opwire.values.tensors import FLOAT32, FLOAT64, HALVES, Array, DType
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu import simd
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.chunks import few_parts
from opwire_service.kernels.cpu.storage import read_only
from opwire_service.kernels.cpu.summation import can_drift
from opwire_service.kernels.device import Reduction
from opwire_service.kernels.workspace import Workspace

_TILE_PIXELS = 4


def pool(work: Workspace, reduction: Reduction, x: Array, window: Window, weights: Array | None = None) -> Array:
    images, (count, height, width, channels), (rows, columns) = widened(work, x), x.shape, window
    down, across = min(rows.taps, height), min(columns.taps, width)
    if reduction != "max" and can_drift(images.dtype, down * across):
        if weights is None and min(down, across) > 1:  # One axis at a time makes two short sums of a long one.
            images = pool(work, reduction, images, Window(rows, Sweep(width, 1)))
            return cast(work, pool(work, reduction, images, Window(Sweep(rows.steps, 1), columns)), x.dtype)
        images = cast(work, images, FLOAT64)
    out = work.empty(window.output_shape(count, channels), images.dtype)
    images, factors = read_only(images), None if weights is None else read_only(cast(work, weights, images.dtype))
    # numba leaves out the branches that its arguments' types rule out, and None is a type.
    lowest, is_mean = _lowest(x.dtype) if reduction == "max" else None, reduction == "mean" or None
    pixel_bytes, pixels = channels * out.itemsize, out.size // channels
    unit = (0,) if pixel_bytes <= simd.REGISTER_BYTES else (0, 0)

    def reduce(part: slice) -> None:
        _reduce(images, factors, lowest, is_mean, rows[:], columns[:], out, part.start, part.stop, unit)

    work.each(reduce, few_parts(work, pixels, pixels * (pixel_bytes + 64) * (down * across + 8) // 12))
    return cast(work, out, x.dtype)


@functools.cache
def _lowest(dtype: DType) -> Any:
    lowest = np.iinfo(dtype).min if dtype.kind in "iu" else ml_dtypes.finfo(dtype).min  # type: ignore[no-untyped-call]
    return (FLOAT32 if dtype in HALVES else dtype).type(lowest)


@jit
def _reduce(
    x: Array,
    weights: Array | None,
    lowest: Any,
    is_mean: bool | None,
    down: Any,
    across: Any,
    out: Array,
    start: int,
    stop: int,
    unit: Any,
) -> None:
    """The result's pixels from `start` to `stop`: sums, or maxima if there is a `lowest`. Padding is skipped.

    The sweeps come as plain tuples, which numba takes sooner. Neighbours that need no padding go four at a time.
    """
    (_, height, width, channels), rows, columns = x.shape, Sweep(*down), Sweep(*across)
    initial, lanes, hop = simd.zeros(x, unit), simd.lanes(x, unit), columns.stride * channels
    if lowest is not None:
        initial = simd.broadcast(lowest, initial)
    inside = (width + columns.before - (columns.taps - 1) * columns.dilation - 1) // columns.stride + 1
    for line in range(start // columns.steps, (stop - 1) // columns.steps + 1):
        top, first_row, stop_row = _taps_inside(rows, line % rows.steps, height)
        top += line // rows.steps * height
        column, end = max(start - line * columns.steps, 0), min(stop - line * columns.steps, columns.steps)
        while column < end:
            left, first_column, stop_column = _taps_inside(columns, column, width)
            pixels = 1 if left < 0 else max(min(_TILE_PIXELS, inside - column, end - column), 1)
            to_b, to_c, to_d = min(1, pixels - 1), min(2, pixels - 1), pixels - 1  # Past the last, it repeats.
            for channel in range(0, channels, lanes):
                a = b = c = d = weight = initial
                for i in range(first_row, stop_row):
                    for j in range(first_column, stop_column):
                        at = ((top + i * rows.dilation) * width + left + j * columns.dilation) * channels + channel
                        if weights is not None:
                            tap = (i * columns.taps + j) * channels + channel
                            weight = simd.load(weights, tap, weights.size - tap, a)
                        readable = x.size - at - to_d * hop  # Spare lanes read on where they can, to need no mask.
                        a = _combine(a, simd.load(x, at, readable, a), weight, weights, lowest)
                        b = _combine(b, simd.load(x, at + to_b * hop, readable, a), weight, weights, lowest)
                        c = _combine(c, simd.load(x, at + to_c * hop, readable, a), weight, weights, lowest)
                        d = _combine(d, simd.load(x, at + to_d * hop, readable, a), weight, weights, lowest)
                if is_mean is not None:
                    taps = simd.broadcast((stop_row - first_row) * (stop_column - first_column), a)
                    a, b, c, d = simd.divide(a, taps), simd.divide(b, taps), simd.divide(c, taps), simd.divide(d, taps)
                at, count = (line * columns.steps + column) * channels + channel, channels - channel
                if channels < lanes:  # Spare lanes may spill onto the pixels that this call has yet to write.
                    count = stop * channels - at - to_d * channels
                simd.store(out, at, count, a)
                simd.store(out, at + to_b * channels, count, b)
                simd.store(out, at + to_c * channels, count, c)
                simd.store(out, at + to_d * channels, count, d)
            column += pixels


@inline
def _combine(result: Any, value: Any, weight: Any, weights: Array | None, lowest: Any) -> Any:
    if lowest is not None:
        return simd.maximum(result, value)
    if weights is not None:
        return simd.multiply_add(value, weight, result)
    return simd.add(result, value)


@inline
def _taps_inside(sweep: Sweep, step: int, length: int) -> tuple[int, int, int]:
    """Where tap 0 is at this step, the first tap that is on the image, and the first that is past it."""
    origin = step * sweep.stride - sweep.before
    first = 0 if origin >= 0 else -(origin // sweep.dilation)
    fits = origin + (sweep.taps - 1) * sweep.dilation < length
    return origin, first, sweep.taps if fits else -((origin - length) // sweep.dilation)
