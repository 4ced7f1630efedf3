"""Windows that keep channels apart: pools and depthwise convolutions. The channels of a pixel go as vectors."""

from typing import Any

from opwire.schema.windows import Sweep, Window
from opwire.values.tensors import FLOAT64, Array
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu import simd
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.storage import read_only
from opwire_service.kernels.cpu.summation import can_drift
from opwire_service.kernels.device import Reduction
from opwire_service.kernels.workspace import Workspace


def pool(work: Workspace, reduction: Reduction, x: Array, window: Window, weights: Array | None = None) -> Array:
    images, (count, height, width, channels), (rows, columns) = widened(work, x), x.shape, window
    down, across = min(rows.taps, height), min(columns.taps, width)
    if reduction != "max" and can_drift(images.dtype, down + across):  # Each row of a window is added up on its own.
        images = cast(work, images, FLOAT64)
    out = work.empty(window.output_shape(count, channels), images.dtype)
    images, factors = read_only(images), None if weights is None else read_only(cast(work, weights, images.dtype))
    # numba compiles only the branch that its arguments' types leave possible, and None is a type.
    is_max, is_mean = (reduction == name or None for name in ("max", "mean"))
    row_bytes = channels * out.itemsize
    unit = (0,) * (1 if row_bytes <= simd.REGISTER_BYTES else 2 if row_bytes <= 2 * simd.REGISTER_BYTES else 4)

    def reduce(part: slice) -> None:
        _reduce(images, factors, is_max, is_mean, rows, columns, out, part.start, part.stop, unit)

    pixels = out.size // channels
    work.split(reduce, pixels, pixels * (row_bytes + 128) * (down * across + 8) // 8)
    return cast(work, out, x.dtype)


@jit
def _reduce(
    x: Array,
    weights: Array | None,
    is_max: bool | None,
    is_mean: bool | None,
    rows: Sweep,
    columns: Sweep,
    out: Array,
    start: int,
    stop: int,
    unit: Any,
) -> None:
    """The result's pixels from `start` to `stop`. Taps in the padding are skipped."""
    _, height, width, channels = x.shape
    zero, lanes = simd.zeros(x, unit), simd.lanes(x, unit)
    for line in range(start // columns.steps, (stop - 1) // columns.steps + 1):
        top, first_row, stop_row = _taps_inside(rows, line % rows.steps, height)
        top += line // rows.steps * height
        for pixel in range(max(start, line * columns.steps), min(stop, (line + 1) * columns.steps)):
            left, first_column, stop_column = _taps_inside(columns, pixel - line * columns.steps, width)
            for channel in range(0, channels, lanes):
                count, result = channels - channel, zero
                if is_max is not None:
                    corner = (top + first_row * rows.dilation) * width + left + first_column * columns.dilation
                    result = simd.load(x, corner * channels + channel, count, zero)
                for i in range(first_row, stop_row):
                    row, partial = (top + i * rows.dilation) * width + left, zero
                    for j in range(first_column, stop_column):
                        value = simd.load(x, (row + j * columns.dilation) * channels + channel, count, zero)
                        if is_max is not None:
                            result = simd.maximum(result, value)
                        elif weights is not None:
                            weight = simd.load(weights, (i * columns.taps + j) * channels + channel, count, zero)
                            partial = simd.multiply_add(value, weight, partial)
                        else:
                            partial = simd.add(partial, value)
                    if is_max is None:
                        result = simd.add(result, partial)
                if is_mean is not None:
                    taps = (stop_row - first_row) * (stop_column - first_column)
                    result = simd.divide(result, simd.broadcast(taps, zero))
                simd.store(out, pixel * channels + channel, count, result)


@inline
def _taps_inside(sweep: Sweep, step: int, length: int) -> tuple[int, int, int]:
    """Where tap 0 is at this step, the first tap that is on the image, and the first that is past it."""
    origin = step * sweep.stride - sweep.before
    first = 0 if origin >= 0 else -(origin // sweep.dilation)
    fits = origin + (sweep.taps - 1) * sweep.dilation < length
    return origin, first, sweep.taps if fits else -((origin - length) // sweep.dilation)
