"""log and log1p. With `x = 2**n * (1 + f)` and `s = f / (2 + f)`, the first is `n * ln 2 + 2 * atanh(s)`."""

import math
from decimal import Decimal

from opwire_service.kernels.cpu.vector_math.constants import LN2, fit, power_series
from opwire_service.kernels.cpu.vector_math.tracing import Value, fma, polynomial, where

LARGEST_SQUARE = 0.02944
"""Of `s`."""


def decomposed(x: Value, *, is_normal: bool = False) -> tuple[Value, Value]:
    """`n`, as a float, and `f`, such that `1 + f` is between the roots of 1/2 and 2. For a positive, finite `x`."""
    digits = x.limits.nmant
    bits = x.bits
    if not is_normal:
        bits = where(x < float(x.limits.smallest_normal), (x * 2.0**digits).bits - (digits << digits), bits)
    n = (bits - x.like(math.sqrt(0.5)).bits) >> digits
    shifter = x.like(1.5 * 2.0**digits)  # Few processors convert 64-bit integers in vectors.
    return (n + shifter.bits).as_float() - shifter, (bits - (n << digits)).as_float() - 1


def atanh_series(square: Decimal, first: int) -> Decimal:
    """The terms of `2 * atanh(s)` from that in `s**first` on, divided by this power."""
    return power_series(Decimal(2) / first, lambda k: square * (first + 2 * k - 2) / (first + 2 * k))


def _from_the_cube(square: Decimal) -> Decimal:
    return atanh_series(square, 3)


def _log_of_parts(n: Value, f: Value) -> Value:
    s = f / (2 + f)
    square = s * s
    tail = polynomial(square, fit(_from_the_cube, 0, LARGEST_SQUARE, 7 if f.is_double else 3))
    # 2 * s is f - s * f, in which the larger part is exact.
    return fma(n, float(LN2), fma(s, fma(square, tail, -f), f))


def with_limits(x: Value, logarithm: Value) -> Value:
    """The logarithm where `x` is positive and finite, and elsewhere what it is defined to be."""
    elsewhere = where(x.equals(0), -math.inf, where(x < 0, math.nan, x))
    return where((x > 0) & (x < math.inf), logarithm, elsewhere)


def log(x: Value) -> Value:
    return with_limits(x, _log_of_parts(*decomposed(x)))


def log1p(x: Value) -> Value:
    total = 1 + x
    lost = x - (total - 1)
    logarithm = _log_of_parts(*decomposed(total, is_normal=True)) + lost / total
    return where(x.equals(0), x, with_limits(total, logarithm))
