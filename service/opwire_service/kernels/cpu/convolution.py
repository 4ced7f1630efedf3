"""A convolution as the product of the image's patches, which are never copied out, and the filter."""

from collections.abc import Iterator

from opwire.schema.windows import Sweep, Window
from opwire.values.tensors import Array
from opwire_service.kernels.cpu import gemm
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.storage import wrapping
from opwire_service.kernels.workspace import Workspace

_BLOCK_BYTES = 1 << 22
"""Padding is added to about this much of the input at a time."""


def convolve(work: Workspace, x: Array, filter: Array, window: Window) -> Array:
    images, (depth, filters) = widened(work, x), filter.shape[2:]
    out = work.empty(window.output_shape(len(x), filters), images.dtype)
    weights, share = wrapping(widened(work, filter)).reshape(-1, filters), filters * depth // x.shape[3]
    for block, target in _padded_blocks(work, wrapping(images), wrapping(out), window):
        for group, first in enumerate(range(0, filters, share)):
            work.check_cancelled()
            patches = _patches(block, target.shape[1], window, group * depth, depth)
            gemm.multiply(work, patches, weights, target.reshape(-1, filters), range(first, first + share))
    return cast(work, out, x.dtype)


def _patches(images: Array, steps: int, window: Window, channel: int, depth: int) -> gemm.View:
    """A row for each pixel of the result, of `depth` channels at each tap. The images include their padding."""
    count, height, width, channels = images.shape
    rows, columns = window

    def strides(down: int, across: int) -> tuple[int, int]:
        return min(down, height) * width * channels, across * channels  # One that is never taken may be vast.

    pixels = (count, steps, columns.steps), (height * width * channels, *strides(rows.stride, columns.stride))
    taps = (rows.taps, columns.taps, depth), (*strides(rows.dilation, columns.dilation), 1)
    return gemm.View(images.reshape(-1)[channel:], pixels, taps)


def _padded_blocks(work: Workspace, images: Array, out: Array, window: Window) -> Iterator[tuple[Array, Array]]:
    """Some whole images, or some rows of one, with their padding; and the part of `out` that they give."""
    rows, columns = window
    if _is_inside(rows, images.shape[1]) and _is_inside(columns, images.shape[2]):
        yield images, out
        return
    width, channels = columns.span(columns.steps), images.shape[3]
    rows_a_block = _BLOCK_BYTES // (width * channels * images.itemsize)
    steps = min(max(rows_a_block // rows.stride, 1), rows.steps)
    count = min(max(rows_a_block // rows.span(rows.steps), 1), len(images))
    scratch = work.empty((count * rows.span(steps), width, channels), images.dtype)
    for image in range(0, len(images), count):
        for step in range(0, rows.steps, steps):
            target = out[image : image + count, step : step + steps]
            block = scratch[: len(target) * rows.span(target.shape[1])].reshape(len(target), -1, width, channels)
            _pad(images[image : image + count], block, rows.before - step * rows.stride, columns.before)
            yield block, target


def _is_inside(sweep: Sweep, length: int) -> bool:
    return not sweep.before and sweep.span(sweep.steps) <= length


def _pad(images: Array, out: Array, top: int, left: int) -> None:
    """Puts the images' corner at `top`, which may be negative, and `left`. What does not fit is cut off."""
    images, top = images[:, max(-top, 0) :], max(top, 0)
    inside = out[:, top : top + images.shape[1], left : left + images.shape[2]]
    height, width = inside.shape[1:3]
    inside[...] = images[:, :height, :width]
    out[:, :top] = out[:, top + height :] = out[:, :, :left] = out[:, :, left + width :] = 0
