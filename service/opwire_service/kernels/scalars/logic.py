"""Logic, comparisons, and the ops that choose among their operands."""

import functools
from typing import Any

import numpy as np

from opwire.ops import elementwise as ops
from opwire.ops import math as math_ops
from opwire.values.tensors import Array
from opwire_service.kernels.elementwise_ops import SAME, Formula, elementwise
from opwire_service.kernels.scalars.arithmetic import from_parts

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


@elementwise(math_ops.IsInf, np.isinf, is_predicate=True)
def is_inf(x: Any) -> Any:
    return abs(x) == np.inf


@elementwise(math_ops.IsNan, np.isnan, is_predicate=True)
def is_nan(x: Any) -> Any:
    return x != x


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


def _clip_complex_arrays(t: Array, low: Array, high: Array) -> Array:
    return from_parts(_clip_arrays(t.real, low.real, high.real), _clip_arrays(t.imag, low.imag, high.imag))


def clip_complex(t: Any, low: Any, high: Any) -> Any:
    return complex(clip(t.real, low.real, high.real), clip(t.imag, low.imag, high.imag))


@elementwise(ops.ClipByValue, _clip_arrays, on_complex=Formula(clip_complex, _clip_complex_arrays))
def clip(t: Any, low: Any, high: Any) -> Any:
    # Not min() and max(), which would lose a NaN in `t` and pass on one in a bound.
    capped = high if high < t else t
    return low if capped < low else capped
