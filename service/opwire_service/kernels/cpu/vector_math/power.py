"""`x**y` as `exp(y * log(x))`. exp magnifies the logarithm's error a thousandfold, so that gets more bits."""

import math
from decimal import Decimal
from fractions import Fraction

from opwire_service.kernels.cpu.vector_math import exponential, logarithm
from opwire_service.kernels.cpu.vector_math.constants import LN2, fit, split
from opwire_service.kernels.cpu.vector_math.tracing import (
    Value,
    at_least,
    at_most,
    copysign,
    fma,
    polynomial,
    rint,
    where,
)

Pair = tuple[Value, Value]
"""A rounded result, and what the rounding lost."""


def _sum(larger: Value, smaller: Value) -> Pair:
    total = larger + smaller
    return total, smaller - (total - larger)


def _product(x: Value, y: Value | float) -> Pair:
    product = x * y
    return product, fma(x, y, -product)


def _from_the_fifth_power(square: Decimal) -> Decimal:
    return logarithm.atanh_series(square, 5)


def _precise_log(x: Value) -> Pair:
    """`n * ln 2 + 2 * s + 2/3 * s**3` in pairs, and the rest of the series in plain floats."""
    n, f = logarithm.decomposed(x)
    divisor, divisor_lost = _sum(f.like(2), f)
    reciprocal = 1 / divisor
    s = f * reciprocal
    s_lost = fma(-s, divisor_lost, fma(-s, divisor, f)) * reciprocal

    (ln2, ln2_lost), (two_thirds, two_thirds_lost) = split(LN2, 2), split(Fraction(2, 3), 2)
    square, square_lost = _product(s, s)
    cube, cube_lost = _product(square, s)
    third, lost = _product(cube, two_thirds)
    tail = polynomial(square, fit(_from_the_fifth_power, 0, logarithm.LARGEST_SQUARE, 8))
    lost = fma(fma(square_lost, s, cube_lost), two_thirds, fma(cube, fma(square, tail, two_thirds_lost), lost))
    lost = fma(2 * s_lost, fma(square, square, square) + 1, lost)

    series, series_lost = _sum(2 * s, third)
    whole, whole_lost = _product(n, ln2)
    total, total_lost = _sum(whole, series)
    return _sum(total, (fma(n, ln2_lost, whole_lost) + total_lost) + (series_lost + lost))


def _double_power(x: Value, y: Value) -> Value:
    log, log_lost = _precise_log(x)
    exponent, lost = _product(y, logarithm.with_limits(x, log))
    lost = where(abs(exponent) < 1000, fma(y, log_lost, lost), x.like(0))
    n, r, rest = exponential.reduced(exponential.clamped(exponent))
    r, r_lost = _sum(r, rest + lost)
    # Only the last addition rounds by much, so a power that a float can hold, such as 10**2, comes out exactly.
    head, head_lost = _sum(x.like(1), r)
    return exponential.scaled(head + fma(r * r, exponential.curvature(r), fma(r_lost, head, head_lost)), n)


def _log2_over_s(square: Decimal) -> Decimal:
    return logarithm.atanh_series(square, 1) / Decimal(2).ln()


def _exp2(r: Decimal) -> Decimal:
    return 2**r


def _single_power(x: Value, y: Value) -> Value:
    """In float64, whose spare bits and range leave nothing to correct, and in base 2, which saves steps."""
    n, f = logarithm.decomposed(x)
    f = f.widened()
    s = f / (2 + f)
    series = polynomial(s * s, fit(_log2_over_s, 0, logarithm.LARGEST_SQUARE, 5))
    log2 = fma(s, series, logarithm.with_limits(x, n).widened())
    exponent = at_most(at_least(y.widened() * log2, -160), 160)
    nearest, whole = exponential.nearest_integer(exponent, 1)
    return (polynomial(exponent - nearest, fit(_exp2, -0.5, 0.5, 7)) * exponential.power_of_two(whole, f)).narrowed()


def power(x: Value, y: Value) -> Value:
    """With the special cases of C's `pow`."""
    magnitude = (_double_power if x.is_double else _single_power)(abs(x), y)
    magnitude = where(y.equals(0) | x.equals(1) | (x.equals(-1) & y.equals(y)), 1, magnitude)
    is_whole, half = rint(y).equals(y), y * 0.5
    signed = where(is_whole & ~rint(half).equals(half), copysign(magnitude, x), magnitude)
    return where((x < 0) & (x > -math.inf) & ~is_whole, math.nan, signed)
