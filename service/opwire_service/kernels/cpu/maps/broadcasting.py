"""Copying one tile of a broadcast operand, so that the compiled loops see only contiguous arrays."""

import functools
import itertools
import math
from typing import Any

import numba
import numpy as np

from opwire.values.tensors import COMPLEX128, INT64, Array, DType, Shape
from opwire_service.kernels.compiler import c_function, variant
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.maps.functions import pointer_to
from opwire_service.kernels.cpu.storage import unsigned


def merged_axes(operand: Shape, shape: Shape) -> list[tuple[int, int]]:
    """(size, stride in the operand) for the axes of `shape`, innermost first, with like neighbours merged."""
    pairs = itertools.zip_longest(reversed(shape), reversed(operand), fillvalue=1)
    marked = [(own_size == 1, size) for size, own_size in pairs if size > 1]
    axes, stride = [], 1
    for is_repeated, run in itertools.groupby(marked, lambda axis: axis[0]):
        size = math.prod(size for _, size in run)
        axes.append((size, 0 if is_repeated else stride))
        stride *= 1 if is_repeated else size
    return axes


def period(axes: list[tuple[int, int]]) -> int:
    """After how many elements the broadcast operand repeats."""
    _, outermost_stride = axes[-1]
    return math.prod(size for size, _ in (axes if outermost_stride else axes[:-1]))


def axes_table(axes: list[tuple[int, int]]) -> Array:
    """The axes as `expand` reads them: their number, which is at least two, and then the pairs."""
    at_least_two = [*axes, (1, 0)] if len(axes) < 2 else axes
    return np.array([len(at_least_two), *itertools.chain(*at_least_two)], INT64)


@functools.cache
def expansion(itemsize: int) -> Compilation[Any]:
    """The loop that fills `out` with `count` elements of the broadcast `source`, from position `start` on."""
    word = COMPLEX128 if itemsize == 16 else np.dtype(f"u{itemsize}")
    return Compilation(lambda: _compile_expansion(word))


def _compile_expansion(word: DType) -> Any:
    def expand(out: Array, source: Array, axes: Array, unused: Array, start: int, count: int) -> None:
        columns, is_copy, rows, row_stride = axes[1], axes[2] != 0, axes[3], axes[4]
        done = 0
        while done < count:
            # Dividing is slow, so it is done only where the two inner axes start over.
            rest, first = start + done, 0
            column, row = rest % columns, rest // columns % rows
            rest //= columns
            for axis in range(1, axes[0]):
                first += rest % axes[2 * axis + 1] * axes[2 * axis + 2]
                rest //= axes[2 * axis + 1]
            while row < rows and done < count:
                length = min(columns - column, count - done)
                if is_copy:
                    for i in range(length):
                        out[unsigned(done + i)] = source[unsigned(first + column + i)]
                else:
                    for i in range(length):
                        out[unsigned(done + i)] = source[first]
                done, first, row, column = done + length, first + row_stride, row + 1, 0

    signature = numba.void(*map(pointer_to, (word, word, INT64, INT64)), numba.intp, numba.intp)
    return c_function(variant(expand, _compile_expansion, word), signature)
