"""What happens to one element. Each rule is plain Python that numba compiles for either device.

Half floats arrive as float32. Integers may be widened on the way, and wrap when they are stored.
"""

from typing import Any

import numpy as np


def clip(t: Any, low: Any, high: Any) -> Any:
    # Not min() and max(), which would lose a NaN in `t` and pass on one in a bound.
    capped = high if high < t else t
    return low if capped < low else capped


def logical_not(x: Any) -> Any:
    return not x


def minimum(x: Any, y: Any) -> Any:
    return x if (x < y) | (x != x) else y


def maximum(x: Any, y: Any) -> Any:
    return x if (x > y) | (x != x) else y


def logical_and(x: Any, y: Any) -> Any:
    return x & y


def logical_or(x: Any, y: Any) -> Any:
    return x | y


def equal(x: Any, y: Any) -> Any:
    return x == y


def not_equal(x: Any, y: Any) -> Any:
    return x != y


def less(x: Any, y: Any) -> Any:
    return x < y


def less_equal(x: Any, y: Any) -> Any:
    return x <= y


def greater(x: Any, y: Any) -> Any:
    return x > y


def greater_equal(x: Any, y: Any) -> Any:
    return x >= y


def add(x: Any, y: Any) -> Any:
    return x + y


def subtract(x: Any, y: Any) -> Any:
    return x - y


def multiply(x: Any, y: Any) -> Any:
    return x * y


def divide(x: Any, y: Any) -> Any:
    return x / y


def divide_no_nan(x: Any, y: Any) -> Any:
    return abs(y) if y == 0 else x / y


def select(condition: Any, t: Any, e: Any) -> Any:
    return t if condition else e


def negative(x: Any) -> Any:
    return -x


def absolute(x: Any) -> Any:
    return abs(x)


def is_finite(x: Any) -> Any:
    return x - x == 0


def rsqrt(x: Any) -> Any:
    return np.float32(1) / np.sqrt(x)


def identity(x: Any) -> Any:
    return x


def complex_divide(x: Any, y: Any) -> Any:
    """Smith's method, as NumPy has it for the CPU. numba's own division raises on a zero."""
    if y.real == 0 and y.imag == 0:
        return complex(x.real / abs(y.real), x.imag / abs(y.imag))
    if abs(y.real) >= abs(y.imag):
        ratio = y.imag / y.real
        scale = np.float32(1) / (y.real + y.imag * ratio)
        return complex((x.real + x.imag * ratio) * scale, (x.imag - x.real * ratio) * scale)
    ratio = y.real / y.imag
    scale = np.float32(1) / (y.imag + y.real * ratio)
    return complex((x.real * ratio + x.imag) * scale, (x.imag * ratio - x.real) * scale)
