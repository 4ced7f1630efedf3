"""erf and erfc. Near zero both come from a polynomial for erf, and further out from an approximation of erfc."""

import decimal
from decimal import Decimal

from opwire_service.kernels.cpu.vector_math.constants import MANY_DIGITS, fit, pi, power_series
from opwire_service.kernels.cpu.vector_math.exponential import exp_of_sum
from opwire_service.kernels.cpu.vector_math.tracing import Value, at_most, copysign, fma, polynomial, where

_PIVOT = 3
"""`(x - _PIVOT) / (x + _PIVOT)` maps the positive numbers to (-1, 1), where one polynomial serves them all."""
_CENTRE = 2


def _erf_over_x(square: Decimal) -> Decimal:
    return power_series(2 / pi().sqrt(), lambda k: -square * (2 * k - 1) / (k * (2 * k + 1)))


def _erfc(x: Decimal) -> Decimal:
    with decimal.localcontext(prec=MANY_DIGITS):
        return 1 - x * (-x * x).exp() * power_series(2 / pi().sqrt(), lambda k: 2 * x * x / (2 * k + 1))


def _root_of_erfc(offset: Decimal) -> Decimal:
    """The fourth root falls gently enough for a polynomial, where only the absolute error counts."""
    return _erfc(offset + _CENTRE).sqrt().sqrt()


def _scaled_erfc(mapped: Decimal) -> Decimal:
    x = _PIVOT * (1 + mapped) / (1 - mapped)
    return _erfc(x) * (x * x).exp() * (1 + 2 * x)


def _erf_near_zero(x: Value, limit: float, terms: int) -> Value:
    square = x * x
    first, *others = fit(_erf_over_x, 0, limit**2, terms)
    return fma(x, polynomial(square, [first - 1, *others]), x)


def erf(x: Value) -> Value:
    saturation, near_terms, far_terms = (6, 13, 28) if x.is_double else (4, 7, 11)
    coefficients = fit(_root_of_erfc, 1 - _CENTRE, saturation - _CENTRE, far_terms)
    root = polynomial(at_most(abs(x), saturation) - _CENTRE, coefficients)
    square = root * root
    return where(abs(x) < 1, _erf_near_zero(x, 1, near_terms), copysign(fma(-square, square, 1), x))


def erfc(x: Value) -> Value:
    underflow, near_terms, far_terms = (27.5, 10, 23) if x.is_double else (10.5, 5, 9)
    size = at_most(abs(x), underflow)
    low, high = ((end - _PIVOT) / (end + _PIVOT) for end in (0.5, underflow))
    scaled = polynomial((size - _PIVOT) / (size + _PIVOT), fit(_scaled_erfc, low, high, far_terms))
    square = size * size
    tail = scaled / fma(size, 2, 1) * exp_of_sum(-square, fma(-size, size, square))
    return where(size < 0.5, 1 - _erf_near_zero(x, 0.5, near_terms), where(x < 0, 2 - tail, tail))
