"""Our element-wise ops: for each, the scalar function and the NumPy form that gives the same bits."""

from opwire.errors import InvalidArgumentError
from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import DType
from opwire_service.kernels.elementwise_ops import DEFINITIONS, Formula
from opwire_service.kernels.scalars import activations, elementary, rounding  # noqa: F401 (they fill DEFINITIONS)
from opwire_service.kernels.scalars.arithmetic import add, multiply
from opwire_service.kernels.scalars.casts import cast_formula
from opwire_service.kernels.scalars.logic import logical_and, logical_not, logical_or, maximum, minimum

__all__ = ["add", "formula_for", "logical_and", "logical_not", "logical_or", "maximum", "minimum", "multiply"]


def formula_for(op: Op, last_input: DType, result: DType) -> Formula:
    if op is ops.Cast:
        return cast_formula(last_input, result)
    if formula := DEFINITIONS[op].formula(last_input):
        return formula
    raise InvalidArgumentError(f"{op.name} has no kernel for {last_input}")
