"""The strided copy behind slices, transposes, broadcasts, joins and padding.

NumPy copies small regions and long runs. The rest goes to a compiled loop once that is ready, so no call waits for it.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from opwire.schema.regions import Region
from opwire.values.tensors import Array, DType, Shape
from opwire_service.kernels.cpu.tiled_copy import Axis, TiledCopy
from opwire_service.kernels.workspace import Workspace

_LONG_RUN_BYTES = 256
_LEAST_COMPILED_BYTES = 1 << 14
_LEAST_SPLIT_BYTES = 1 << 19
_ENOUGH_PARTS = 16
_CACHED_COPIES = 2048


class _View(NamedTuple):
    """In bytes, as `np.ndarray` takes them."""

    offset: int
    strides: tuple[int, ...]


class _Copy(NamedTuple):
    shape: Shape
    item: DType
    """Plain bits: an element, or a short run of them, which NumPy moves faster as one item."""
    reading: _View
    writing: _View
    nbytes: int
    is_one_run: bool
    tiled: TiledCopy | None


def extract(work: Workspace, x: Array, region: Region, shape: Shape) -> Array:
    copy = _plan(region, None, x.itemsize)
    if copy.is_one_run:
        return np.ndarray(shape, x.dtype, x, copy.reading.offset)
    out = work.empty(shape, x.dtype)
    _run(work, copy, x, out)
    return out


def insert(work: Workspace, out: Array, region: Region, x: Array) -> None:
    _run(work, _plan(None if x.ndim else Region.repeat(region.shape), region, x.itemsize), x, out)


def _run(work: Workspace, copy: _Copy, x: Array, out: Array) -> None:
    shape, item, reading, writing, nbytes, _, tiled = copy
    if not nbytes:
        return
    if tiled and tiled.is_compiled():
        tiled.run(work, x, out)
        return
    source, target = np.ndarray(shape, item, x, *reading), np.ndarray(shape, item, out, *writing)
    if nbytes < _LEAST_SPLIT_BYTES:
        target[...] = source
        return
    axis = max(range(len(shape)), key=lambda axis: min(shape[axis], _ENOUGH_PARTS))
    source, target = source.swapaxes(0, axis), target.swapaxes(0, axis)
    work.split(lambda part: np.copyto(target[part], source[part]), shape[axis], 2 * nbytes)


@functools.lru_cache(_CACHED_COPIES)
def _plan(reading: Region | None, writing: Region | None, itemsize: int) -> _Copy:
    """None stands for all of a tensor that has the other region's shape."""
    given = reading or writing
    assert given
    reading, writing = reading or Region.whole(given.shape), writing or Region.whole(given.shape)
    nbytes = math.prod(given.shape) * itemsize
    axes = _joined_axes(reading, writing, itemsize) if nbytes else []
    # The bytes that are neighbours on both sides.
    run = axes.pop().size * itemsize if axes and axes[-1][1:] == (itemsize, itemsize) else itemsize
    offsets = reading.offset * itemsize, writing.offset * itemsize
    is_one_run = bool(nbytes) and not axes

    tiled = None
    if nbytes >= _LEAST_COMPILED_BYTES and run < _LONG_RUN_BYTES and not _is_long_fill(axes[-1], itemsize):
        tiled = TiledCopy(axes, run, offsets, itemsize)
    if run >= _LONG_RUN_BYTES:
        axes, run = [*axes, Axis(run // itemsize, itemsize, itemsize)], itemsize
    return _Copy(
        tuple(axis.size for axis in axes),
        np.dtype(f"u{run}" if run in (1, 2, 4, 8) else f"V{run}"),
        _View(offsets[0], tuple(axis.read_stride for axis in axes)),
        _View(offsets[1], tuple(axis.write_stride for axis in axes)),
        nbytes,
        is_one_run,
        tiled,
    )


def _joined_axes(reading: Region, writing: Region, itemsize: int) -> list[Axis]:
    """Without the axes of length 1, and with neighbours that one stride can walk as one axis."""
    axes: list[Axis] = []
    for size, read_stride, write_stride in zip(reading.shape, reading.strides, writing.strides, strict=True):
        axis = Axis(size, read_stride * itemsize, write_stride * itemsize)
        if axes and axes[-1][1:] == (size * axis.read_stride, size * axis.write_stride):
            axes[-1] = axis._replace(size=axes[-1].size * size)
        elif size > 1:
            axes.append(axis)
    return axes


def _is_long_fill(axis: Axis, itemsize: int) -> bool:
    return axis[1:] == (0, itemsize) and axis.size * itemsize >= _LONG_RUN_BYTES
