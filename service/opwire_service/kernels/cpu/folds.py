"""The steps of a reduction, in forms that let the compiler vectorise a loop which carries a running result."""

# mypy: disable-error-code="no-untyped-def"

from typing import Any

import numba
import numpy as np
from numba.extending import overload

from opwire_service.kernels.compiler import INLINE
from opwire_service.kernels.numba_internals import float_maximum, float_minimum


def larger(x: Any, y: Any) -> Any:
    """NaN wins. For compiled code only, as are the others."""
    raise NotImplementedError


def smaller(x: Any, y: Any) -> Any:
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


@overload(divided, jit_options=INLINE)
def _divided(total, divisor):
    if isinstance(divisor, numba.types.NoneType):
        return lambda total, divisor: total
    if not isinstance(total, numba.types.Integer):
        return lambda total, divisor: total / divisor
    if total in numba.types.signed_domain:
        return lambda total, divisor: (total + (divisor - 1 if total < 0 else 0)) // divisor
    return lambda total, divisor: total // np.uint64(divisor)
