"""sin and cos. `x` is a whole number of quarter turns and a small angle, on which both are polynomials.

A huge `x` is a multiple of a large power of two, so the leading bits of `2 / pi` add only whole turns to the product.
Each magnitude therefore has its own window of those bits (Payne and Hanek's method), and none needs a slower path.
"""

import functools
import math
from decimal import Decimal
from fractions import Fraction

from opwire_service.kernels.cpu.vector_math.constants import fit, pi, power_series, split
from opwire_service.kernels.cpu.vector_math.exponential import nearest_integer
from opwire_service.kernels.cpu.vector_math.tracing import Value, at_least, fma, look_up, polynomial, rint, where

_LARGEST_SQUARE = 0.64
"""Of the small angle, which may pass pi / 4 a little."""
_SINGLE_WINDOW = 21
"""How many exponents of float32 share a window. Its products then stay well inside a float64's 53 bits."""


def _window(exponent: int, parts: int) -> list[float]:
    """`2 / pi` as a sum of floats, less what makes whole turns of any multiple of `2**exponent`."""
    factor = 2 / Fraction(pi()) * 2**exponent
    return split(factor - 4 * round(factor / 4), parts)


@functools.cache
def _double_windows() -> list[tuple[float, ...]]:
    return list(zip(*(_window(exponent, 4) for exponent in range(1024 - 52)), strict=True))


def _reduce_single(x: Value) -> tuple[Value, Value]:
    wide = x.widened()
    high, low = map(wide.like, _window(0, 2))
    for exponent in range(_SINGLE_WINDOW, 128 - 23, _SINGLE_WINDOW):
        applies = wide >= 2.0 ** (23 + exponent)
        next_high, next_low = (math.ldexp(part, -exponent) for part in _window(exponent, 2))
        high, low = where(applies, next_high, high), where(applies, next_low, low)
    nearest, quarters = nearest_integer(wide, high)
    return quarters.narrowed(), (fma(wide, low, fma(wide, high, -nearest)) * (math.pi / 2)).narrowed()


def _reduce_double(x: Value) -> tuple[Value, Value]:
    windows = _double_windows()
    exponent = at_least((x.bits >> 52) - (1023 + 52), 0)
    is_finite = exponent < len(windows[0])
    exponent = where(is_finite, exponent, exponent.like(0))
    mantissa = (x.bits - (exponent << 52)).as_float()
    first, second, *others = (look_up(column, exponent) for column in windows)

    product = mantissa * first
    lost = fma(mantissa, first, -product)
    product = fma(rint(product * 0.25), -4, product)
    nearest, quarters = nearest_integer(fma(mantissa, second, product + lost), 1)
    rest = (product - nearest) + lost
    for part in (second, *others):
        rest = fma(mantissa, part, rest)
    return quarters, where(x < math.pi / 4, x, rest * (math.pi / 2))


def _sine_tail(square: Decimal) -> Decimal:
    return power_series(Decimal(-1) / 6, lambda k: -square / ((2 * k + 2) * (2 * k + 3)))


def _cosine_tail(square: Decimal) -> Decimal:
    return power_series(Decimal(-1) / 2, lambda k: -square / ((2 * k + 1) * (2 * k + 2)))


def _sine(x: Value, extra_quarters: int) -> Value:
    """Of `x`, which is not negative, and so many more quarter turns."""
    quarters, angle = (_reduce_double if x.is_double else _reduce_single)(x)
    quarters += extra_quarters
    square, terms = angle * angle, 7 if x.is_double else 4
    sine = fma(angle * square, polynomial(square, fit(_sine_tail, 0, _LARGEST_SQUARE, terms)), angle)
    cosine = fma(square, polynomial(square, fit(_cosine_tail, 0, _LARGEST_SQUARE, terms)), 1)
    value = where((quarters & 1).equals(0), sine, cosine)
    return where((quarters & 2).equals(0), value, -value)


def sin(x: Value) -> Value:
    value = _sine(abs(x), 0)
    return where(x.bits < 0, -value, value)


def cos(x: Value) -> Value:
    return _sine(abs(x), 1)
