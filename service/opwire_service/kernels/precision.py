"""What a cast can lose, and what a reduction is computed in, for the kernels of both devices."""

import functools
import math
from typing import Any

import ml_dtypes
import numpy as np

from opwire.values.tensors import COMPLEX128, FLOAT64, INT64, DType, part_dtype
from opwire_service.kernels.device import Fold

_finfo: Any = ml_dtypes.finfo
_WIDEST: dict[str, DType] = {"i": INT64, "u": np.dtype(np.uint64), "c": COMPLEX128}


def integer_range(dtype: DType, of: DType) -> tuple[np.floating, np.floating]:
    """The floats that lie just outside what becomes an integer of `dtype` when its fraction is dropped."""
    limits = np.iinfo(dtype)
    below = of.type(limits.min - 1)
    return np.nextafter(below, of.type(-math.inf)) if int(below) == limits.min else below, of.type(limits.max + 1)


def widest(dtype: DType) -> DType:
    """The dtype of this kind that has the most bits."""
    return _WIDEST.get(dtype.kind, FLOAT64)


@functools.cache
def identity(fold: Fold, dtype: DType) -> Any:
    """What a reduction starts from, as a scalar of the dtype."""
    if fold not in ("max", "min"):
        return dtype.type(fold == "product")
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).min if fold == "max" else np.iinfo(dtype).max)
    return dtype.type(fold == "min" if dtype.kind == "b" else -math.inf if fold == "max" else math.inf)


def accumulator(fold: Fold, dtype: DType, *, is_divided: bool = False) -> DType:
    """The dtype of a reduction's partial results."""
    is_exact = fold in ("max", "min") or (dtype.kind in "iu" and not is_divided)
    return dtype if is_exact else widest(dtype)


def extra_mantissa_bits(source: DType, target: DType) -> int:
    return max(0, int(_finfo(part_dtype(source)).nmant - _finfo(part_dtype(target)).nmant))
