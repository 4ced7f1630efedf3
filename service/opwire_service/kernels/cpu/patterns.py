"""Ranges, and the CPU's own OneHot and MatrixBandPart, which write each element once and need no mask."""

import math
from typing import Any

import numpy as np

from opwire.ops import filling as ops
from opwire.values.tensors import FLOAT64, HALVES, Array, DType, Shape
from opwire_service.kernels.compiler import jit_independent
from opwire_service.kernels.cpu.storage import element_width, unsigned, words
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_CACHED_ELEMENTS = 4096
_STRETCH = 1 << 16
_STEPS = np.arange(_STRETCH, dtype=np.uint16)


def arange(work: Workspace, count: int, dtype: DType, start: Any, step: Any) -> Array:
    out = work.empty((count,), dtype)
    first, delta = dtype.type(start), dtype.type(step)
    # Half floats cannot hold all of `_STEPS`, and an index is to be rounded only once.
    steps = _STEPS[:count].astype(FLOAT64 if dtype in HALVES else dtype)
    if is_exact := dtype.kind in "iu":
        steps *= delta

    def write(stretches: slice) -> None:
        for begin in range(stretches.start * _STRETCH, stretches.stop * _STRETCH, _STRETCH):
            stretch = out[begin : begin + _STRETCH]
            if is_exact:
                np.add(steps[: stretch.size], start + begin * step, stretch)
            else:
                np.add(steps[: stretch.size], begin, stretch, casting="unsafe")
                np.add(np.multiply(stretch, delta, stretch), first, stretch)

    work.split(write, -(-count // _STRETCH), 2 * out.nbytes)
    return out


@CPU.implements(ops.OneHot)
def one_hot(work: Workspace, indices: Array, on_value: Array, off_value: Array, axis: int, shape: Shape) -> Array:
    out = work.empty(shape, on_value.dtype)
    if not out.size:
        return out
    depth, inner = shape[axis], math.prod(shape[axis + 1 :])
    arguments = indices.reshape(-1), words(on_value), words(off_value), element_width(out), words(out), depth
    if inner == 1:
        work.split(lambda part: _fill_and_mark(*arguments, part.start, part.stop), indices.size, out.nbytes)
    else:
        work.split(lambda part: _compare(*arguments, inner, part.start, part.stop), indices.size, out.nbytes)
    return out


@jit_independent
def _fill_and_mark(
    indices: Array, on: Array, off: Array, unit: Any, out: Array, depth: int, start: int, stop: int
) -> None:
    """For classes along the last axis. A few rows at a time, so that the marks land in the cache."""
    size, at_once = len(unit), max(_CACHED_ELEMENTS // depth, 1)
    for first in range(start, stop, at_once):
        last = min(first + at_once, stop)
        for element in range(first * depth, last * depth):
            for word in range(size):
                out[unsigned(element * size + word)] = off[word]
        for row in range(first, last):
            label = np.int64(indices[unsigned(row)])
            if 0 <= label < depth:
                for word in range(size):
                    out[unsigned((row * depth + label) * size + word)] = on[word]


@jit_independent
def _compare(
    indices: Array, on: Array, off: Array, unit: Any, out: Array, depth: int, inner: int, start: int, stop: int
) -> None:
    """For a result that is seen as [outer, depth, inner]. A few indices at a time are compared with each class."""
    size = len(unit)
    while start < stop:
        outer, column = divmod(start, inner)
        count = min(stop - start, inner - column, _CACHED_ELEMENTS)
        for label in range(depth):
            writing = (outer * depth + label) * inner + column
            for word in range(size):
                if_on, if_off = on[word], off[word]
                for k in range(count):
                    is_on = indices[unsigned(start + k)] == label
                    out[unsigned((writing + k) * size + word)] = if_on if is_on else if_off
        start += count


@CPU.implements(ops.MatrixBandPart)
def matrix_band_part(work: Workspace, input: Array, num_lower: int, num_upper: int) -> Array:
    rows, columns = input.shape[-2:]
    if not input.size or (num_lower >= rows - 1 and num_upper >= columns - 1):
        return input
    out = work.empty(input.shape, input.dtype)
    source, target = words(input), words(out)
    band = rows, columns, source.size // input.size, num_lower, num_upper
    work.split(lambda part: _band(source, target, *band, part.start, part.stop), out.size // columns, 2 * out.nbytes)
    return out


@jit_independent
def _band(
    source: Array, out: Array, rows: int, columns: int, size: int, lower: int, upper: int, start: int, stop: int
) -> None:
    """`size` is the number of words in an element."""
    row = start % rows
    for base in range(start * columns, stop * columns, columns):
        first, last = base + min(max(row - lower, 0), columns), base + min(row + upper + 1, columns)
        for word in range(base * size, first * size):
            out[unsigned(word)] = 0
        for word in range(first * size, last * size):
            out[unsigned(word)] = source[unsigned(word)]
        for word in range(last * size, (base + columns) * size):
            out[unsigned(word)] = 0
        row = row + 1 if row + 1 < rows else 0
