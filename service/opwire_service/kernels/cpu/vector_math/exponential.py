"""exp, expm1 and tanh. With `x = n * ln 2 + r`, the first is `2**n * exp(r)`, and `r` is small."""

import math
from decimal import Decimal

from opwire_service.kernels.cpu.vector_math.constants import LN2, fit, power_series, split
from opwire_service.kernels.cpu.vector_math.tracing import Value, at_least, at_most, copysign, fma, polynomial, where

_HALF_LN2 = 0.3466


def nearest_integer(x: Value, factor: Value | float) -> tuple[Value, Value]:
    """`x * factor` rounded, as a float and as an integer. Adding a large number pushes the fraction out."""
    shifter = x.like(1.5 * 2.0**x.limits.nmant)
    shifted = fma(x, factor, shifter)
    return shifted - shifter, shifted.bits - shifter.bits


def power_of_two(n: Value, like: Value) -> Value:
    return ((n + (like.limits.maxexp - 1)) << like.limits.nmant).as_float()


def scaled(x: Value, n: Value) -> Value:
    """`x * 2**n`, in two steps, as the power alone may be out of range."""
    half = n >> 1
    return x * power_of_two(half, x) * power_of_two(n - half, x)


def clamped(x: Value) -> Value:
    """Just beyond where exp is 0 or infinite."""
    limits = x.limits
    return at_most(at_least(x, (limits.minexp - limits.nmant - 2) * math.log(2)), (limits.maxexp + 1) * math.log(2))


def reduced(x: Value) -> tuple[Value, Value, Value]:
    """`n`, and `r` as an exact part and a small correction."""
    high, low = split(LN2, 2, x.limits.dtype.type)
    multiple, n = nearest_integer(x, 1 / math.log(2))
    return n, fma(multiple, -high, x), multiple * -low


def _curvature(r: Decimal) -> Decimal:
    return power_series(Decimal("0.5"), lambda k: r / (k + 2))


def curvature(r: Value, terms: int | None = None) -> Value:
    """`(exp(r) - 1 - r) / r**2`. By default there are enough terms for the precision of `r`."""
    return polynomial(r, fit(_curvature, -_HALF_LN2, _HALF_LN2, terms or (11 if r.is_double else 5)))


def exp_of_sum(x: Value, correction: Value | None = None) -> Value:
    """For an argument that is in range already, with a correction that is too small to be added to it."""
    n, r, rest = reduced(x)
    r += rest if correction is None else rest + correction
    return scaled(fma(fma(curvature(r), r, 1), r, 1), n)


def exp(x: Value) -> Value:
    return exp_of_sum(clamped(x))


def _expm1_parts(x: Value) -> tuple[Value, Value]:
    """`n` and `exp(r) - 1`."""
    n, r, rest = reduced(x)
    r += rest
    return n, fma(r * r, curvature(r, 11 if r.is_double else 6), r)


def expm1(x: Value) -> Value:
    n, small = _expm1_parts(at_most(at_least(x, -40), (x.limits.maxexp + 0.25) * math.log(2)))
    half_scale = power_of_two(n - 1, x)  # The whole may overflow where the result does not.
    return where(abs(x) < float(x.limits.eps) / 4, x, 2 * fma(half_scale, small, half_scale - 0.5))


def tanh(x: Value) -> Value:
    n, small = _expm1_parts(2 * at_most(abs(x), 20))
    scale = power_of_two(n, x)
    return copysign(fma(scale, small, scale - 1) / fma(scale, small, scale + 1), x)
