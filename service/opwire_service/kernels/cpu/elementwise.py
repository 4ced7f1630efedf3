"""Element-wise kernels: each is a rule on the shared driver."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwire.ops import elementwise as ops
from opwire.values.tensors import Array, DType, Shape
from opwire_service.kernels import rules
from opwire_service.kernels.cpu import casting
from opwire_service.kernels.cpu.mapping import Elementwise
from opwire_service.kernels.cpu.storage import bits
from opwire_service.kernels.elementwise_ops import Rule, register
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


def _complex_divide_no_nan(x: Array, y: Array, out: Array) -> None:
    is_zero = y == 0
    np.copyto(np.divide(x, y, out), 0, where=is_zero)


def _complex_select(condition: Array, t: Array, e: Array, out: Array) -> None:
    if np.may_share_memory(t, out):
        np.copyto(out, e, where=~condition)
    else:
        np.copyto(out, e)
        np.copyto(out, t, where=condition)


_UFUNCS: dict[Rule, Any] = {
    rules.logical_not: np.logical_not,
    # As bytes, since NumPy's logical ufuncs do not vectorise with a scalar operand.
    rules.logical_and: lambda *arrays: np.bitwise_and(*map(bits, arrays)),
    rules.logical_or: lambda *arrays: np.bitwise_or(*map(bits, arrays)),
    rules.equal: np.equal,
    rules.not_equal: np.not_equal,
    rules.less: np.less,
    rules.less_equal: np.less_equal,
    rules.greater: np.greater,
    rules.greater_equal: np.greater_equal,
    rules.minimum: np.minimum,
    rules.maximum: np.maximum,
    rules.add: np.add,
    rules.subtract: np.subtract,
    rules.multiply: np.multiply,
    rules.divide: np.divide,
    rules.negative: np.negative,
    rules.absolute: np.absolute,
    rules.is_finite: np.isfinite,
}
_FOR_COMPLEX: dict[Rule, Any] = {
    rules.divide_no_nan: _complex_divide_no_nan,
    rules.rsqrt: lambda x, out: np.divide(1, np.sqrt(x, out), out),
    rules.select: _complex_select,
}


@functools.cache
def driver(rule: Rule) -> Elementwise:
    return Elementwise(rule, _UFUNCS.get(rule), for_complex=_FOR_COMPLEX.get(rule))


ADD, SUBTRACT, MULTIPLY, DIVIDE = map(driver, (rules.add, rules.subtract, rules.multiply, rules.divide))
MINIMUM, MAXIMUM, NOT_EQUAL = map(driver, (rules.minimum, rules.maximum, rules.not_equal))


def _apply(work: Workspace, rule: Rule, operands: Sequence[Array], shape: Shape, dtype: DType) -> Array:
    if rule is not rules.select:
        return driver(rule)(work, operands, shape, dtype)
    condition, t, e = operands  # They are only moved, so their size is all that matters.
    out = work.empty(shape, dtype)
    driver(rule).fill(work, (condition, bits(t), bits(e)), bits(out))
    return out


register(CPU, _apply)


@CPU.implements(ops.Cast)
def cast(work: Workspace, x: Array, DstT: DType, Truncate: bool) -> Array:
    return casting.cast(work, x, DstT, truncate=Truncate)
