"""Which rule each element-wise op applies, and how its arguments become operands. Both devices register from here."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import BOOL, DType, Shape
from opwire_service.kernels import rules
from opwire_service.kernels.registry import Kernel, Kernels

Rule = Callable[..., Any]
Apply = Callable[[Any, Rule, Sequence[Any], Shape, DType], Any]
"""A device's driver. Takes the workspace, the rule, the operands, and the result's shape and dtype."""

_RULES: dict[Op, Rule] = {
    ops.ClipByValue: rules.clip,
    ops.LogicalNot: rules.logical_not,
    ops.LogicalAnd: rules.logical_and,
    ops.LogicalOr: rules.logical_or,
    ops.Equal: rules.equal,
    ops.NotEqual: rules.not_equal,
    ops.Less: rules.less,
    ops.LessEqual: rules.less_equal,
    ops.Greater: rules.greater,
    ops.GreaterEqual: rules.greater_equal,
    ops.Minimum: rules.minimum,
    ops.Maximum: rules.maximum,
    ops.AddV2: rules.add,
    ops.Sub: rules.subtract,
    ops.Mul: rules.multiply,
    ops.RealDiv: rules.divide,
    ops.DivNoNan: rules.divide_no_nan,
    ops.SelectV2: rules.select,
    ops.Neg: rules.negative,
    ops.Abs: rules.absolute,
    ops.IsFinite: rules.is_finite,
    ops.Rsqrt: rules.rsqrt,
}


def register(kernels: Kernels, apply: Apply) -> None:
    for op, rule in _RULES.items():
        kernels.implements(op)(_kernel(op, rule, apply))


def _kernel(op: Op, rule: Rule, apply: Apply) -> Kernel:
    (output,) = op.outputs.values()
    names, is_mask = list(op.operands), output.dtypes == (BOOL,)

    def kernel(work: Any, **arguments: Any) -> Any:
        operands = [arguments[name] for name in names]
        shape = arguments.get("shape", operands[0].shape)
        if shape is None:  # The shapes do not broadcast, and the caller asked for no error.
            return np.array(op is ops.NotEqual)
        return apply(work, rule, operands, shape, BOOL if is_mask else operands[-1].dtype)

    return kernel
