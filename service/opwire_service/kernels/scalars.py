"""Our element-wise ops: for each, the scalar function and the NumPy form that gives the same bits."""

import cmath
import functools
from typing import Any

import numpy as np

from opwire.errors import InvalidArgumentError
from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import BOOL, FLOAT32, HALVES, Array, DType
from opwire_service.kernels.elementwise_ops import DEFINITIONS, SAME, Formula, elementwise

# Logic and comparisons


@elementwise(ops.LogicalNot, np.logical_not)
def logical_not(x: Any) -> Any:
    return not x


@elementwise(ops.LogicalAnd, np.logical_and)
def logical_and(x: Any, y: Any) -> Any:
    return x & y


@elementwise(ops.LogicalOr, np.logical_or)
def logical_or(x: Any, y: Any) -> Any:
    return x | y


@elementwise(ops.Equal, np.equal, on_complex=SAME, is_predicate=True)
def equal(x: Any, y: Any) -> Any:
    return x == y


@elementwise(ops.NotEqual, np.not_equal, on_complex=SAME, is_predicate=True)
def not_equal(x: Any, y: Any) -> Any:
    return x != y


@elementwise(ops.Less, np.less, is_predicate=True)
def less(x: Any, y: Any) -> Any:
    return x < y


@elementwise(ops.LessEqual, np.less_equal, is_predicate=True)
def less_equal(x: Any, y: Any) -> Any:
    return x <= y


@elementwise(ops.Greater, np.greater, is_predicate=True)
def greater(x: Any, y: Any) -> Any:
    return x > y


@elementwise(ops.GreaterEqual, np.greater_equal, is_predicate=True)
def greater_equal(x: Any, y: Any) -> Any:
    return x >= y


@elementwise(ops.IsFinite, np.isfinite, is_predicate=True)
def is_finite(x: Any) -> Any:
    return x - x == 0


# Choices


@elementwise(ops.SelectV2, np.where, on_complex=SAME, only_moves=True)
def select(condition: Any, t: Any, e: Any) -> Any:
    return t if condition else e


def _tie_goes_to_y(extremum: np.ufunc, x: Array, y: Array) -> Array:
    """Which of -0.0 and 0.0 NumPy picks depends on the dtype and the processor."""
    out = np.asarray(extremum(x, y))
    if out.dtype.kind == "f":
        np.copyto(out, y, where=x == y)
    return out


@elementwise(ops.Minimum, functools.partial(_tie_goes_to_y, np.minimum))
def minimum(x: Any, y: Any) -> Any:
    return x if (x < y) | (x != x) else y


@elementwise(ops.Maximum, functools.partial(_tie_goes_to_y, np.maximum))
def maximum(x: Any, y: Any) -> Any:
    return x if (x > y) | (x != x) else y


def _clip_arrays(t: Array, low: Array, high: Array) -> Array:
    out = t.copy()  # The bounds are scalars or have this shape, which is what putmask needs.
    np.putmask(out, high < t, high)
    np.putmask(out, out < low, low)
    return out


def _from_parts(real: Array, imaginary: Array) -> Array:
    out = np.empty(real.shape, np.promote_types(real.dtype, np.complex64))
    out.real, out.imag = real, imaginary
    return out


def _clip_complex_arrays(t: Array, low: Array, high: Array) -> Array:
    return _from_parts(_clip_arrays(t.real, low.real, high.real), _clip_arrays(t.imag, low.imag, high.imag))


def clip_complex(t: Any, low: Any, high: Any) -> Any:
    return complex(clip(t.real, low.real, high.real), clip(t.imag, low.imag, high.imag))


@elementwise(ops.ClipByValue, _clip_arrays, on_complex=Formula(clip_complex, _clip_complex_arrays))
def clip(t: Any, low: Any, high: Any) -> Any:
    # Not min() and max(), which would lose a NaN in `t` and pass on one in a bound.
    capped = high if high < t else t
    return low if capped < low else capped


# Arithmetic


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
    return _from_parts(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)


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


# Cast has no entry, since its formula depends on both dtypes. Storing the scalar function's result converts it.


def identity(x: Any) -> Any:
    return x


def real_part(x: Any) -> Any:
    return x.real


def real_part_is_not_zero(x: Any) -> Any:
    return x.real != 0


@functools.cache
def _cast_formula(source: DType, target: DType) -> Formula:
    step = FLOAT32 if target in HALVES else target  # Compiled code reaches a half float by way of float32.
    if source.kind == "c" and target.kind != "c":
        return Formula(real_part_is_not_zero if target == BOOL else real_part, lambda x: x.real.astype(step))
    return Formula(identity, lambda x: x.astype(step))


def formula_for(op: Op, last_input: DType, result: DType) -> Formula:
    if op is ops.Cast:
        return _cast_formula(last_input, result)
    if formula := DEFINITIONS[op].formula(last_input):
        return formula
    raise InvalidArgumentError(f"{op.name} has no kernel for {last_input}")
