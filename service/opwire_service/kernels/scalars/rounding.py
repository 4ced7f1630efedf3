"""Rounding to whole numbers, and the quotient and remainder that go with rounding down."""

from typing import Any

import numpy as np

from opwire.ops import elementwise as ops
from opwire.ops import math as math_ops
from opwire.values.tensors import Array
from opwire_service.kernels.elementwise_ops import Formula, elementwise, slow
from opwire_service.kernels.scalars.casts import identity
from opwire_service.kernels.scalars.domains import refuse_zero_divisor


@elementwise(math_ops.Floor, np.floor)
def floor(x: Any) -> Any:
    return np.floor(x)


@elementwise(math_ops.Ceil, np.ceil)
def ceil(x: Any) -> Any:
    return np.ceil(x)


@elementwise(math_ops.Round, np.rint, on_integers=Formula(identity, np.positive))
def round_to_even(x: Any) -> Any:
    return np.rint(x)


def floor_divide_integers(x: Any, y: Any) -> Any:
    if np.int32(x) == x and np.int32(y) == y:  # float64 divides these exactly enough, and does so in vectors.
        return type(x)(np.int64(np.floor(np.float64(x) / np.float64(y))))
    return -x if y == -1 else x // y  # The processor traps on the lowest integer over -1.


@elementwise(
    ops.FloorDiv,
    lambda x, y: np.floor(x / y),
    on_integers=Formula(floor_divide_integers, slow(np.floor_divide)),
    check_integers=refuse_zero_divisor,
)
def floor_divide(x: Any, y: Any) -> Any:
    return np.floor(x / y)


def floor_mod_integers(x: Any, y: Any) -> Any:
    return x - floor_divide_integers(x, y) * y


def _floor_mod_arrays(x: Array, y: Array) -> Array:
    """np.remainder would give a zero the sign of `y`."""
    rest = np.fmod(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


@elementwise(
    ops.FloorMod,
    _floor_mod_arrays,
    on_integers=Formula(floor_mod_integers, slow(np.remainder)),
    check_integers=refuse_zero_divisor,
)
def floor_mod(x: Any, y: Any) -> Any:
    rest = np.fmod(x, y)
    return rest + y if (rest != 0) & ((rest < 0) != (y < 0)) else rest
