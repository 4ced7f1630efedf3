"""Sums, products, quotients and roots."""

import cmath
from typing import Any

import numpy as np

from opwire.ops import elementwise as ops
from opwire.ops import math as math_ops
from opwire.values.tensors import Array
from opwire_service.kernels.elementwise_ops import SAME, Formula, elementwise, slow

ZERO, ONE = np.uint8(0), np.uint8(1)
"""Beside these, a number keeps its type. Beside a plain 0, numba makes a float64 of a float32 or a uint64."""


def from_parts(real: Array, imaginary: Array) -> Array:
    out = np.empty(real.shape, np.promote_types(real.dtype, np.complex64))
    out.real, out.imag = real, imaginary
    return out


@elementwise(ops.Neg, np.negative, on_complex=SAME)
def negative(x: Any) -> Any:
    return -x


@elementwise(ops.Abs, np.absolute)
def absolute(x: Any) -> Any:
    return abs(x)


@elementwise(ops.AddV2, np.add, on_complex=SAME)
def add(x: Any, y: Any) -> Any:
    return x + y


@elementwise(ops.Sub, np.subtract, on_complex=SAME)
def subtract(x: Any, y: Any) -> Any:
    return x - y


def _multiply_complex_arrays(x: Array, y: Array) -> Array:
    """np.multiply fuses a product with the sum in some of its loops, and so rounds in two different ways."""
    return from_parts(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)


def multiply_complex(x: Any, y: Any) -> Any:
    return complex(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)


@elementwise(ops.Mul, np.multiply, on_complex=Formula(multiply_complex, _multiply_complex_arrays))
def multiply(x: Any, y: Any) -> Any:
    return x * y


def divide_complex(x: Any, y: Any) -> Any:
    """Smith's method, as NumPy has it. numba's own division raises on a zero."""
    if y.real == 0 and y.imag == 0:
        return complex(x.real / abs(y.real), x.imag / abs(y.imag))
    if abs(y.real) >= abs(y.imag):
        ratio = y.imag / y.real
        scale = np.float32(1) / (y.real + y.imag * ratio)
        return complex((x.real + x.imag * ratio) * scale, (x.imag - x.real * ratio) * scale)
    ratio = y.real / y.imag
    scale = np.float32(1) / (y.imag + y.real * ratio)
    return complex((x.real * ratio + x.imag) * scale, (x.imag * ratio - x.real) * scale)


@elementwise(ops.RealDiv, np.divide, on_complex=Formula(divide_complex, np.divide, numpy_only=True))
def divide(x: Any, y: Any) -> Any:
    return x / y


def _divide_arrays_no_nan(x: Array, y: Array) -> Array:
    return np.where(y, x / y, 0)


def divide_complex_no_nan(x: Any, y: Any) -> Any:
    return 0j if y == 0 else divide_complex(x, y)


@elementwise(
    ops.DivNoNan,
    _divide_arrays_no_nan,
    on_complex=Formula(divide_complex_no_nan, _divide_arrays_no_nan, numpy_only=True),
)
def divide_no_nan(x: Any, y: Any) -> Any:
    return abs(y) if y == 0 else x / y


def _rsqrt_array(x: Array) -> Any:
    return np.divide(1, np.sqrt(x))


def rsqrt_complex(x: Any) -> Any:
    return divide_complex(np.complex128(1), np.complex128(cmath.sqrt(x)))


@elementwise(ops.Rsqrt, _rsqrt_array, on_complex=Formula(rsqrt_complex, _rsqrt_array, numpy_only=True))
def rsqrt(x: Any) -> Any:
    return np.float32(1) / np.sqrt(x)


def sqrt_complex(x: Any) -> Any:
    return cmath.sqrt(x)


@elementwise(math_ops.Sqrt, slow(np.sqrt), on_complex=Formula(sqrt_complex, np.sqrt, numpy_only=True))
def sqrt(x: Any) -> Any:
    return np.sqrt(x)


def reciprocal_complex(x: Any) -> Any:
    return divide_complex(np.complex128(1), np.complex128(x))


@elementwise(
    math_ops.Reciprocal, np.reciprocal, on_complex=Formula(reciprocal_complex, lambda x: 1 / x, numpy_only=True)
)
def reciprocal(x: Any) -> Any:
    return ONE / x


def square_complex(x: Any) -> Any:
    return multiply_complex(x, x)


@elementwise(math_ops.Square, np.square, on_complex=Formula(square_complex, lambda x: _multiply_complex_arrays(x, x)))
def square(x: Any) -> Any:
    return x * x


def _squared_distance_arrays(x: Array, y: Array) -> Any:
    difference = x - y
    return (np.square(difference.real) + np.square(difference.imag)).astype(x.dtype)


def squared_distance(x: Any, y: Any) -> Any:
    return square(x.real - y.real) + square(x.imag - y.imag)


@elementwise(
    ops.SquaredDifference, lambda x, y: np.square(x - y), on_complex=Formula(squared_distance, _squared_distance_arrays)
)
def squared_difference(x: Any, y: Any) -> Any:
    return square(x - y)


def sign_complex(x: Any) -> Any:
    size = abs(x)
    return 0j if size == 0 else complex(x.real / size, x.imag / size)


@elementwise(math_ops.Sign, lambda x: np.sign(x) + 0, on_complex=Formula(sign_complex, np.sign, numpy_only=True))
def sign(x: Any) -> Any:
    return x if x != x else np.int8(np.int8(x > 0) - np.int8(x < 0))


@elementwise(math_ops.ZerosLike, lambda x: np.zeros(x.shape, x.dtype), on_complex=SAME, only_moves=True)
def zero(x: Any) -> Any:
    return ZERO


@elementwise(math_ops.OnesLike, np.ones_like, on_complex=SAME)
def one(x: Any) -> Any:
    return ONE
