"""Multiplies by powers of ten with twice float64's precision, which nearly always settles how a number rounds."""

from fractions import Fraction

import numpy as np

from opwire_service.kernels.compiler import inline
from opwire_service.kernels.numba_internals import fused_multiply_add

MAX_EXPONENT = 270
"""Up to here, no part of a product overflows or loses bits by being subnormal."""
MAX_DIGITS = 18
"""What an int64 always holds."""
WHOLE_POWERS = 10 ** np.arange(MAX_DIGITS + 1)


def _in_two_floats(exact: Fraction) -> tuple[float, float]:
    return float(exact), float(exact - Fraction(float(exact)))


_POWERS = np.array([_in_two_floats(Fraction(10) ** n) for n in range(-MAX_EXPONENT, MAX_EXPONENT + 1)])


@inline
def scaled(high: float, low: float, exponent: int) -> tuple[float, float]:
    """`(high + low) * 10**exponent` as a float and a small correction. Their sum is right to 100 bits."""
    power, rest = _POWERS[exponent + MAX_EXPONENT, 0], _POWERS[exponent + MAX_EXPONENT, 1]
    product = high * power
    return product, fused_multiply_add(high, power, -product) + (high * rest + low * power)
