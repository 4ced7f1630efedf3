"""NumPy's ufuncs, and the other functions that work element by element."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.client.arrays import sparse
from opwire.client.arrays.indexing import nonzero
from opwire.client.arrays.interface import refuse
from opwire.client.arrays.promotion import (
    Operand,
    cast,
    common_dtype,
    convert,
    is_float,
    is_integral,
    promote,
    read_operands,
)
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.ops import find
from opwire.values.literals import Literal
from opwire.values.tensors import BOOL, FLOAT32, FLOAT64, INT64, UINT8, DType

_COMPARISONS = {
    np.less: "Less",
    np.less_equal: "LessEqual",
    np.greater: "Greater",
    np.greater_equal: "GreaterEqual",
    np.equal: "Equal",
    np.not_equal: "NotEqual",
}
_LOGIC = {
    np.logical_and: "LogicalAnd",
    np.logical_or: "LogicalOr",
    np.logical_xor: "NotEqual",
    np.logical_not: "LogicalNot",
}
_BITWISE = {
    np.bitwise_and: "LogicalAnd",
    np.bitwise_or: "LogicalOr",
    np.bitwise_xor: "NotEqual",
    np.invert: "LogicalNot",
}
_TESTS = {np.isnan: "IsNan", np.isinf: "IsInf", np.isfinite: "IsFinite"}
_ROUNDINGS = {np.floor: "Floor", np.ceil: "Ceil"}
_ARITHMETIC = {
    np.add: "AddV2",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "RealDiv",
    np.floor_divide: "FloorDiv",
    np.remainder: "FloorMod",
    np.power: "Pow",
    np.maximum: "Maximum",
    np.minimum: "Minimum",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.fabs: "Abs",
    np.sign: "Sign",
    np.rint: "Round",
    np.square: "Square",
    np.sqrt: "Sqrt",
    np.reciprocal: "Reciprocal",
    np.exp: "Exp",
    np.expm1: "Expm1",
    np.log: "Log",
    np.log1p: "Log1p",
    np.sin: "Sin",
    np.cos: "Cos",
    np.tanh: "Tanh",
}
_OPS: dict[Any, str] = {**_COMPARISONS, **_LOGIC, **_BITWISE, **_TESTS, **_ROUNDINGS, **_ARITHMETIC}
_FORMULAS: dict[Any, Callable[[Any], Any]] = {
    np.positive: lambda x: x,
    np.tan: lambda x: np.sin(x) / np.cos(x),
    np.exp2: lambda x: 2.0**x,
    np.log2: lambda x: np.log(x) / math.log(2),
    np.log10: lambda x: np.log(x) / math.log(10),
    np.trunc: lambda x: np.where(x < 0, np.ceil(x), np.floor(x)),
}
UFUNCS = [*_OPS, *_FORMULAS]


def apply_ufunc(ufunc: np.ufunc, graph: GraphBuilder, *values: Any) -> Node:
    if ufunc in _LOGIC:
        return _add_op(graph, ufunc, [_to_mask(graph, value) for value in values])
    operands = read_operands(graph, values)
    dtype = _operand_dtype(ufunc, operands)
    arguments = convert(graph, operands, dtype)
    if any(isinstance(operand, Node) and operand.kind != "dense" for operand in operands):
        return sparse.apply_ufunc(graph, ufunc, arguments)
    x, exponent = arguments[0], values[-1] if ufunc is np.power and type(values[-1]) in (int, float) else None
    if ufunc in _FORMULAS:
        result: Node = _FORMULAS[ufunc](x)
        return result
    if ufunc is np.floor_divide and is_float(dtype):
        return _floor_divide_floats(graph, *arguments)
    if exponent in (2, 0.5):  # As in NumPy, for speed.
        return graph.square(x) if exponent == 2 else graph.sqrt(x)
    if dtype is None or dtype in next(iter(find(_OPS[ufunc]).inputs.values())).dtypes:
        return _add_op(graph, ufunc, arguments)
    return _in_another_dtype(graph, ufunc, operands, dtype)


def where(graph: GraphBuilder, condition: Any, *choices: Any) -> Node | tuple[Node, ...]:
    if not choices:
        return nonzero(graph, condition)
    if len(choices) != 2:
        raise ValueError("where takes a condition, and both or neither of x and y")
    return graph.select_v2(_to_mask(graph, condition), *promote(graph, *choices))


def clip(
    graph: GraphBuilder, a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Node:
    """Not ClipByValue, which ignores a NaN bound and does not broadcast."""
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    raised = graph.to_node(a, "a") if low is None else apply_ufunc(np.maximum, graph, a, low)
    return raised if high is None else apply_ufunc(np.minimum, graph, raised, high)


def round(graph: GraphBuilder, a: Any, decimals: int = 0) -> Node:
    x, scale = graph.to_node(a, "a"), 10.0 ** abs(decimals)
    if decimals < 0:
        return cast(graph, graph.round(x / scale) * scale, x.dtype)
    if is_integral(x.dtype):
        return x
    return graph.round(x * scale) / scale if decimals else graph.round(x)


def _operand_dtype(ufunc: np.ufunc, operands: list[Operand]) -> DType | None:
    """The one in which NumPy would compute."""
    if (dtype := common_dtype(operands)) is None:
        return None
    if ufunc in _COMPARISONS and dtype.kind in "iu":
        for operand in operands:  # As in `unsigned > -1`, an integer need not fit what it is compared with.
            if not isinstance(operand, Node) and not operand.shape:
                number = operand.items[0] if isinstance(operand, Literal) else operand.item()
                if not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
                    return INT64 if dtype.itemsize < 8 and abs(number) < 2**63 else FLOAT64
    return ufunc.resolve_dtypes((*[dtype] * ufunc.nin, None))[0] if is_integral(dtype) else dtype


def _in_another_dtype(graph: GraphBuilder, ufunc: np.ufunc, operands: list[Operand], dtype: DType) -> Node:
    """For a dtype that NumPy takes and the op does not."""
    x = graph.to_node(operands[0], "x")
    if ufunc in _ROUNDINGS and is_integral(dtype):
        return x
    if ufunc in _TESTS and is_integral(dtype):
        return _add_op(graph, ufunc, [graph.cast(x, FLOAT32)])
    if ufunc is np.sign and dtype.kind == "u":
        return graph.minimum(x, 1)
    if ufunc in _BITWISE or dtype.kind not in "bu" or ufunc is np.reciprocal:
        refuse(f"{ufunc.__name__} on {dtype}")
    # Signed integers wrap as unsigned ones do.
    result = _add_op(graph, ufunc, convert(graph, operands, UINT8 if dtype == BOOL else INT64))
    return cast(graph, result, dtype)


def _floor_divide_floats(graph: GraphBuilder, x: Any, y: Any) -> Node:
    """FloorDiv floors the rounded quotient, so that 1 // 0.1 is 10. NumPy's 9 agrees with the remainder."""
    remainder = graph.floor_mod(x, y)
    whole = graph.round(graph.real_div(graph.sub(x, remainder), y))
    whole = graph.select_v2(graph.is_inf(remainder), -1, whole)  # An infinite y, of the other sign.
    return graph.select_v2(graph.equal(y, 0), graph.real_div(x, y), whole)


def _add_op(graph: GraphBuilder, ufunc: np.ufunc, arguments: list[Any]) -> Node:
    op = find(_OPS[ufunc])
    node: Node = graph.add_op(op, dict(zip(op.inputs, arguments, strict=True)), grouped=True)
    return node


def _to_mask(graph: GraphBuilder, value: Any) -> Node:
    return cast(graph, graph.to_node(value, "condition"), BOOL)
