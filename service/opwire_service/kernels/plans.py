"""Arithmetic on shapes and dtypes that the kernels of both devices need."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import numpy as np

from opwire.values.tensors import DType, Shape, part_dtype

_finfo: Any = ml_dtypes.finfo


def row_major_strides(shape: Sequence[int]) -> list[int]:
    """In elements. An axis of one element gets 0, so that it broadcasts."""
    return [math.prod(shape[axis + 1 :]) if size > 1 and all(shape) else 0 for axis, size in enumerate(shape)]


def reduction_passes(shape: Shape, axes: Sequence[int]) -> list[tuple[int, int, int]]:
    """A reduction as passes over [outer, length, inner], each reducing the middle axis of what the last left."""
    marked = [(axis in axes, size) for axis, size in enumerate(shape) if size > 1]
    runs = [(is_reduced, math.prod(s for _, s in run)) for is_reduced, run in itertools.groupby(marked, lambda a: a[0])]
    sizes, passes = [size for _, size in runs], []
    # The longest first, which leaves the least for the others.
    for at in sorted((at for at, (is_reduced, _) in enumerate(runs) if is_reduced), key=lambda at: -runs[at][1]):
        passes.append((math.prod(sizes[:at]), sizes[at], math.prod(sizes[at + 1 :])))
        sizes[at] = 1
    return passes


def integer_range(dtype: DType, of: DType) -> tuple[np.floating, np.floating]:
    """The floats that lie just outside what becomes an integer of `dtype` when its fraction is dropped."""
    limits = np.iinfo(dtype)
    below = of.type(limits.min - 1)
    return np.nextafter(below, of.type(-math.inf)) if int(below) == limits.min else below, of.type(limits.max + 1)


def extra_mantissa_bits(source: DType, target: DType) -> int:
    return max(0, int(_finfo(part_dtype(source)).nmant - _finfo(part_dtype(target)).nmant))


def size_class(nbytes: int) -> int:
    """One of sixteen sizes for each power of two, so that blocks can be reused and at most 6% of one is waste."""
    return nbytes + -nbytes % (1 << max(nbytes.bit_length() - 5, 9))
