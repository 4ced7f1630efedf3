"""Constants and the polynomials' coefficients, worked out in decimal arithmetic when a function is compiled."""

import decimal
import functools
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

_DIGITS = 60
MANY_DIGITS = 400
"""Enough to reduce the largest float64 by pi, and to take the smallest erfc as `1 - erf`."""

LN2 = Fraction(Decimal(2).ln(decimal.Context(_DIGITS)))


@functools.cache
def pi() -> Decimal:
    """By Machin's formula."""

    def arccotangent(n: int) -> Decimal:
        return power_series(1 / Decimal(n), lambda k: Decimal(1 - 2 * k) / ((2 * k + 1) * n * n))

    with decimal.localcontext(prec=MANY_DIGITS):
        return 16 * arccotangent(5) - 4 * arccotangent(239)


def power_series(first: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """The sum of a series whose term k is the one before it times `ratio(k)`."""
    total, term, k = Decimal(0), first, 0
    while total + term != total:
        k += 1
        total, term = total + term, term * ratio(k)
    return total


def split(number: Fraction, count: int, kind: Callable[[float], Any] = np.float64) -> list[float]:
    """Ever smaller floats of this kind, whose sum is the number."""
    parts: list[float] = []
    for _ in range(count):
        parts.append(float(kind(float(number))))
        number -= Fraction(parts[-1])
    return parts


@functools.cache
def fit(function: Callable[[Decimal], Decimal], low: float, high: float, terms: int) -> list[float]:
    """The polynomial that meets the function at the interval's Chebyshev points, which is close to the best one."""
    with decimal.localcontext(prec=_DIGITS):
        angles = [math.pi * (k + 0.5) / terms for k in range(terms)]
        points = [Decimal((low + high) / 2 + (high - low) / 2 * math.cos(angle)) for angle in angles]
        differences = [function(point) for point in points]
        for order in range(1, terms):  # Newton's divided differences.
            for k in reversed(range(order, terms)):
                differences[k] = (differences[k] - differences[k - 1]) / (points[k] - points[k - order])
        coefficients: list[Decimal] = []
        for point, difference in zip(reversed(points), reversed(differences), strict=True):
            shifted = zip([difference, *coefficients], [*coefficients, Decimal(0)], strict=True)
            coefficients = [lower - point * same for lower, same in shifted]
        return [float(coefficient) for coefficient in coefficients]
