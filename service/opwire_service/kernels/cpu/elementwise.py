"""Element-wise kernels: each is a rule on the shared driver."""

from typing import Any

import numpy as np

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.tensors import BOOL, Array, DType, Shape
from opwire_service.kernels import rules
from opwire_service.kernels.cpu import casting
from opwire_service.kernels.cpu.mapping import Elementwise
from opwire_service.kernels.cpu.storage import bits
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


ADD = Elementwise(rules.add, np.add)
SUBTRACT = Elementwise(rules.subtract, np.subtract)
MULTIPLY = Elementwise(rules.multiply, np.multiply)
DIVIDE = Elementwise(rules.divide, np.divide)
MINIMUM = Elementwise(rules.minimum, np.minimum)
MAXIMUM = Elementwise(rules.maximum, np.maximum)
NOT_EQUAL = Elementwise(rules.not_equal, np.not_equal)
_CLIP = Elementwise(rules.clip)
_SELECT = Elementwise(rules.select, for_complex=_complex_select)

_UNARY = {
    ops.LogicalNot: Elementwise(rules.logical_not, np.logical_not),
    ops.Abs: Elementwise(rules.absolute, np.absolute),
    ops.IsFinite: Elementwise(rules.is_finite, np.isfinite),
    ops.Rsqrt: Elementwise(rules.rsqrt, for_complex=lambda x, out: np.divide(1, np.sqrt(x, out), out)),
}
_BINARY = {
    # As bytes, since NumPy's logical ufuncs do not vectorise with a scalar operand.
    ops.LogicalAnd: Elementwise(rules.logical_and, lambda *arrays: np.bitwise_and(*map(bits, arrays))),
    ops.LogicalOr: Elementwise(rules.logical_or, lambda *arrays: np.bitwise_or(*map(bits, arrays))),
    ops.Equal: Elementwise(rules.equal, np.equal),
    ops.NotEqual: NOT_EQUAL,
    ops.Less: Elementwise(rules.less, np.less),
    ops.LessEqual: Elementwise(rules.less_equal, np.less_equal),
    ops.Greater: Elementwise(rules.greater, np.greater),
    ops.GreaterEqual: Elementwise(rules.greater_equal, np.greater_equal),
    ops.Minimum: MINIMUM,
    ops.Maximum: MAXIMUM,
    ops.AddV2: ADD,
    ops.Sub: SUBTRACT,
    ops.Mul: MULTIPLY,
    ops.RealDiv: DIVIDE,
    ops.DivNoNan: Elementwise(rules.divide_no_nan, for_complex=_complex_divide_no_nan),
}


def _implement(op: Op, rule: Elementwise) -> None:
    (output,) = op.outputs.values()
    is_mask = output.dtypes == (BOOL,)

    def unary(work: Workspace, x: Array) -> Array:
        return rule(work, (x,), x.shape, BOOL if is_mask else x.dtype)

    def binary(work: Workspace, x: Array, y: Array, shape: Shape | None, **_: Any) -> Array:
        if shape is None:  # The shapes do not broadcast, and the caller asked for no error.
            return np.array(op is ops.NotEqual)
        return rule(work, (x, y), shape, BOOL if is_mask else x.dtype)

    CPU.implements(op)(unary if op in _UNARY else binary)


for _op, _rule in (_UNARY | _BINARY).items():
    _implement(_op, _rule)


@CPU.implements(ops.ClipByValue)
def clip_by_value(work: Workspace, t: Array, clip_value_min: Array, clip_value_max: Array) -> Array:
    return _CLIP(work, (t, clip_value_min, clip_value_max), t.shape, t.dtype)


@CPU.implements(ops.SelectV2)
def select_v2(work: Workspace, condition: Array, t: Array, e: Array, shape: Shape) -> Array:
    out = work.output(shape, t.dtype, (t, e))
    _SELECT.fill(work, (condition, bits(t), bits(e)), bits(out))
    return out


@CPU.implements(ops.Cast)
def cast(work: Workspace, x: Array, DstT: DType, Truncate: bool) -> Array:
    return casting.cast(work, x, DstT, truncate=Truncate)
