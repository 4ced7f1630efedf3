"""Filling, copying, gathering and scattering, on threads and within the budget. Positions are known to be in range."""

import itertools
from typing import Any

import numpy as np

from opwire.values.tensors import INT64, Array, DType, Shape
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.storage import bits, element_width, unsigned, width, words
from opwire_service.kernels.workspace import Workspace

_STRETCH = 4096
_SEARCHED = 1 << 18
_FEW_INDICES, _FEW_BYTES = 1024, 1 << 16
"""For so little, one call of NumPy is done before the arguments of a compiled loop are ready."""


def filled(work: Workspace, shape: Shape, dtype: DType, value: Any) -> Array:
    out = work.empty(shape, dtype)
    if out.size < _STRETCH:
        out[...] = value
        return out
    flat, element = out.reshape(-1), np.asarray(value, dtype)
    work.split(lambda part: np.copyto(flat[part], element), flat.size, flat.nbytes)
    return out


def copy_into(work: Workspace, out: Array, source: Array) -> Array:
    """Converts as `astype` does. Both have one shape, of rank 1 or more."""
    work.split(lambda part: np.copyto(out[part], source[part], "unsafe"), len(out), out.nbytes + source.nbytes)
    return out


def conjugated(work: Workspace, x: Array) -> Array:
    if x.dtype.kind != "c":
        return x
    out = work.empty((x.size,), x.dtype)
    work.split(lambda part: np.conjugate(x.reshape(-1)[part], out[part]), x.size, 2 * x.nbytes)
    return out.reshape(x.shape)


def read(work: Workspace, x: Array, position: int) -> Any:
    return x.item(position)


def first_outside(work: Workspace, indices: Array, limit: int) -> int | None:
    flat = bits(indices).ravel()
    limit = min(limit, 1 << (8 * indices.itemsize - 1))  # Seen as unsigned, a negative index is past this too.
    if 0 < flat.size <= _FEW_INDICES and flat.item(flat.argmax()) < limit:  # `max` takes longer to start.
        return None
    if not flat.size or max(work.split(lambda part: int(flat[part].max()), flat.size, flat.nbytes)) < limit:
        return None
    start = next(start for start in range(0, flat.size, _SEARCHED) if flat[start : start + _SEARCHED].max() >= limit)
    return start + int(np.argmax(flat[start : start + _SEARCHED] >= limit))


def ravel_indices(work: Workspace, indices: Array, shape: Shape) -> Array:
    out = work.empty(indices.shape[:1], INT64)
    flat, sizes, axes = indices.reshape(-1), np.array(shape, INT64), width(len(shape))
    work.split(
        lambda part: _ravel(flat, sizes, axes, part.start, part.stop, out), out.size, indices.nbytes + out.nbytes
    )
    return out


@jit
def _ravel(indices: Array, shape: Array, axes: Any, start: int, stop: int, out: Array) -> None:
    rank = len(axes)
    for row in range(start, stop):
        position, is_inside = 0, True
        for axis in range(rank):
            index = np.int64(indices[unsigned(row * rank + axis)])
            position = position * shape[axis] + index
            is_inside &= unsigned(index) < unsigned(shape[axis])
        out[unsigned(row)] = position if is_inside else -1


def gather(work: Workspace, source: Array, indices: Array) -> Array:
    batches, repeats, length, size = source.shape
    out = work.empty((batches, repeats, indices.shape[1], size), source.dtype)
    if batches == 1 and _are_few(indices, out):
        return source.take(indices[0], 2, out, "clip")
    gather_into(work, out, source, indices, repeats, length)
    return out


def take_rows(work: Workspace, source: Array, rows: Array) -> Array:
    """`source[rows]`."""
    out = work.empty((rows.size, *source.shape[1:]), source.dtype)
    if _are_few(rows, out):
        return source.take(rows.ravel(), 0, out, "clip")
    gather_into(work, out, source, rows.reshape(1, -1), 1, len(source))
    return out


def _are_few(indices: Array, out: Array) -> bool:
    """Whether to use `take`. Its mode "clip" changes no index here, and is the one that writes straight to `out`."""
    return indices.size <= _FEW_INDICES and 0 < out.nbytes <= _FEW_BYTES


def gather_into(work: Workspace, out: Array, source: Array, picks: Array, repeats: int, length: int) -> None:
    """`source` is blocks of `length` slices. Each row of `picks` chooses from `repeats` blocks in turn."""
    if out.size:
        count, flat, target = picks.size * repeats, words(source), words(out)
        unit = width(target.size // count)
        work.split(
            lambda part: _gather(flat, length, picks, repeats, unit, part.start, part.stop, target),
            count,
            32 * count + 2 * out.nbytes,
        )


@jit
def _gather(
    source: Array, length: int, picks: Array, repeats: int, unit: Any, start: int, stop: int, out: Array
) -> None:
    size, count = len(unit), picks.shape[1]
    for block in range(start // count, (stop - 1) // count + 1):
        chosen = picks[block // repeats]
        for k in range(max(start - block * count, 0), min(stop - block * count, count)):
            reading, writing = (block * length + chosen[unsigned(k)]) * size, (block * count + k) * size
            for word in range(size):
                out[unsigned(writing + word)] = source[unsigned(reading + word)]


def scatter_into(work: Workspace, out: Array, positions: Array, values: Array, *, are_distinct: bool) -> None:
    """`out.flat[positions] = values`, where one value may stand for all. The last of a repeated position wins."""
    source, target, unit = words(values), words(out), element_width(out)
    count, cost = positions.size, 64 * positions.size
    if are_distinct:
        work.split(
            lambda part: _scatter(source, values.ndim, positions, unit, part.start, part.stop, target), count, cost
        )
    else:
        for start, stop in in_chunks(work, 0, count, cost):
            _scatter(source, values.ndim, positions, unit, start, stop, target)


@jit
def _scatter(values: Array, step: int, positions: Array, unit: Any, start: int, stop: int, out: Array) -> None:
    size = len(unit)
    for k in range(start, stop):
        for word in range(size):
            out[unsigned(positions[unsigned(k)] * size + word)] = values[unsigned(k * step * size + word)]


def scattered(
    work: Workspace, shape: Shape, background: Array, positions: Array, values: Array, *, are_rising: bool
) -> Array:
    """`scatter_into` an array that is otherwise `background`."""
    if not (are_rising and positions.size) or background.itemsize == 16:
        out = filled(work, shape, background.dtype, background)
        scatter_into(work, out, positions, values, are_distinct=are_rising)
        return out
    out = work.empty(shape, background.dtype)
    arrays = words(background), words(values), values.ndim, positions, words(out)
    work.split(lambda part: _fill_and_scatter(*arrays, part.start, part.stop), out.size, 2 * out.nbytes)
    return out


@jit
def _fill_and_scatter(
    background: Array, values: Array, step: int, positions: Array, out: Array, start: int, stop: int
) -> None:
    """A stretch at a time, so that the values land in the cache."""
    k, high, word = 0, positions.size, background[0]
    while k < high:
        middle = (k + high) // 2
        k, high = (middle + 1, high) if positions[middle] < start else (k, middle)
    for first in range(start, stop, _STRETCH):
        stretch = out[first : min(first + _STRETCH, stop)]
        for i in range(stretch.size):
            stretch[i] = word
        while k < positions.size and positions[unsigned(k)] < first + stretch.size:
            out[unsigned(positions[unsigned(k)])] = values[unsigned(k * step)]
            k += 1


def true_indices(work: Workspace, mask: Array) -> Array:
    """`np.argwhere(mask)`: counted first, so that it is allocated once."""
    if mask.ndim == 1 and mask.size <= _FEW_INDICES:
        (found,) = mask.nonzero()
        out = work.empty((found.size, 1), INT64)
        out[:, 0] = found
        return out
    flat = mask.reshape(-1)
    parts = work.parts(flat.size, 8 * flat.size)
    starts = list(itertools.accumulate(work.each(lambda part: int(np.count_nonzero(flat[part])), parts), initial=0))
    out = work.empty((starts[-1], mask.ndim), INT64)
    if out.size:
        shape, axes = np.array(mask.shape, INT64), width(mask.ndim)
        shares = [out[begin:end].reshape(-1) for begin, end in itertools.pairwise(starts)]
        work.each(lambda n: _locate(flat.view(np.uint8), parts[n].start, shape, axes, shares[n]), range(len(parts)))
    return out


@jit
def _locate(mask: Array, position: int, shape: Array, axes: Any, out: Array) -> None:
    rank = len(axes)
    last, found = rank - 1, 0
    # Every position is written, and kept only if it is true: a branch on the mask would be mispredicted.
    while found < out.size:
        out[unsigned(found + last)] = position
        found += rank * mask[unsigned(position)]
        position += 1
    row_start = row_end = 0
    for entry in range(0, out.size if last else 0, rank):
        position = out[unsigned(entry + last)]
        if position < row_end:
            for axis in range(last):
                out[unsigned(entry + axis)] = out[unsigned(entry - rank + axis)]
        else:
            rest = position // shape[last]
            row_start, row_end = rest * shape[last], (rest + 1) * shape[last]
            for axis in range(last - 1, -1, -1):
                rest, out[entry + axis] = divmod(rest, shape[axis])
        out[unsigned(entry + last)] = position - row_start
