"""What a cast between two dtypes can lose, for the kernels of both devices."""

import math
from typing import Any

import ml_dtypes
import numpy as np

from opwire.values.tensors import DType, part_dtype

_finfo: Any = ml_dtypes.finfo


def integer_range(dtype: DType, of: DType) -> tuple[np.floating, np.floating]:
    """The floats that lie just outside what becomes an integer of `dtype` when its fraction is dropped."""
    limits = np.iinfo(dtype)
    below = of.type(limits.min - 1)
    return np.nextafter(below, of.type(-math.inf)) if int(below) == limits.min else below, of.type(limits.max + 1)


def extra_mantissa_bits(source: DType, target: DType) -> int:
    return max(0, int(_finfo(part_dtype(source)).nmant - _finfo(part_dtype(target)).nmant))
