"""How arrays lie in memory: arithmetic on shapes and sizes, for the kernels of both devices."""

import functools
import itertools
import math
from collections.abc import Sequence

from opwire.values.tensors import DType, Shape


def row_major_strides(shape: Sequence[int]) -> list[int]:
    """In elements. An axis of one element gets 0, so that it broadcasts, as does every axis of an empty array."""
    strides, stride = [], int(all(shape))
    for size in reversed(shape):
        strides.append(stride if size > 1 else 0)
        stride *= size
    return strides[::-1]


def around_axis(shape: Shape, axis: int) -> tuple[int, int, int]:
    """The shape as [outer, length, inner], with this axis in the middle."""
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


@functools.lru_cache(256)
def reduction_passes(shape: Shape, axes: tuple[int, ...]) -> list[tuple[int, int, int]]:
    """A reduction as passes over [outer, length, inner], each reducing the middle axis of what the last left."""
    marked = [(axis in axes, size) for axis, size in enumerate(shape) if size > 1]
    runs = [(is_reduced, math.prod(s for _, s in run)) for is_reduced, run in itertools.groupby(marked, lambda a: a[0])]
    sizes, passes = [size for _, size in runs], []
    # The longest first, which leaves the least for the others.
    for at in sorted((at for at, (is_reduced, _) in enumerate(runs) if is_reduced), key=lambda at: -runs[at][1]):
        passes.append((math.prod(sizes[:at]), sizes[at], math.prod(sizes[at + 1 :])))
        sizes[at] = 1
    return passes


def size_class(nbytes: int) -> int:
    """One of sixteen sizes for each power of two, so that blocks can be reused and at most 6% of one is waste."""
    return nbytes + -nbytes % (1 << max(nbytes.bit_length() - 5, 9))


def is_small_product(dtype: DType, *sizes: int) -> bool:
    """Whether a product takes only microseconds, given the sizes of its operands and its result.

    Those of a matrix product multiply to the square of its number of multiplications. Integers have no BLAS.
    """
    most = 1 << (14 if dtype.kind in "iu" else 18)
    return max(sizes) <= most // 4 and math.prod(sizes) <= most * most
