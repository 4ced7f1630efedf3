"""The steps of a reduction, in forms that let the compiler vectorise a loop which carries a running result."""

# mypy: disable-error-code="no-untyped-def"

from typing import Any

import numba
import numpy as np
from numba.extending import overload

from opwire_service.kernels.compiler import INLINE
from opwire_service.kernels.numba_internals import float_maximum, float_minimum, number_maximum, number_minimum


def larger(x: Any, y: Any) -> Any:
    """NaN wins. For compiled code only, as are the others."""
    raise NotImplementedError


def smaller(x: Any, y: Any) -> Any:
    raise NotImplementedError


def larger_number(peak: Any, value: Any) -> Any:
    """A `value` that is NaN is passed over. `peak` must not be NaN."""
    raise NotImplementedError


def smaller_number(peak: Any, value: Any) -> Any:
    raise NotImplementedError


def divided(total: Any, divisor: int | None) -> Any:
    """The quotient of integers is rounded towards zero."""
    raise NotImplementedError


@overload(larger, jit_options=INLINE)
def _larger(x, y):
    return (lambda x, y: float_maximum(x, y)) if isinstance(x, numba.types.Float) else (lambda x, y: max(x, y))


@overload(smaller, jit_options=INLINE)
def _smaller(x, y):
    return (lambda x, y: float_minimum(x, y)) if isinstance(x, numba.types.Float) else (lambda x, y: min(x, y))


@overload(larger_number, jit_options=INLINE)
def _larger_number(peak, value):
    if not isinstance(peak, numba.types.Float):
        return lambda peak, value: max(peak, value)
    lowest = np.dtype(peak.name).type(-np.inf)
    return lambda peak, value: number_maximum(peak, value if value > lowest else lowest)


@overload(smaller_number, jit_options=INLINE)
def _smaller_number(peak, value):
    if not isinstance(peak, numba.types.Float):
        return lambda peak, value: min(peak, value)
    highest = np.dtype(peak.name).type(np.inf)
    return lambda peak, value: number_minimum(peak, value if value < highest else highest)


@overload(divided, jit_options=INLINE)
def _divided(total, divisor):
    if isinstance(divisor, numba.types.NoneType):
        return lambda total, divisor: total
    if not isinstance(total, numba.types.Integer):
        return lambda total, divisor: total / divisor
    if total in numba.types.signed_domain:
        return lambda total, divisor: (total + (divisor - 1 if total < 0 else 0)) // divisor
    return lambda total, divisor: total // np.uint64(divisor)
