"""The dtype in which operands meet. It is NumPy's, except that lists and NumPy's scalars count as Python's numbers."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from opwire.client.arrays import sparse
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.schema.dtypes import dtype_alone, type_of
from opwire.values.literals import Literal
from opwire.values.tensors import BFLOAT16, BOOL, COMPLEX64, FLOAT32, INT64, NAMES, DType

Operand: TypeAlias = Node | Literal | np.generic


def read_operands(graph: GraphBuilder, values: Sequence[Any]) -> list[Operand]:
    return [_read_operand(graph, value, "y" if position else "x") for position, value in enumerate(values)]


def promote(graph: GraphBuilder, *values: Any) -> list[Any]:
    """The values as arguments of an op that needs them to share a dtype."""
    operands = read_operands(graph, values)
    return convert(graph, operands, common_dtype(operands))


def common_dtype(operands: Sequence[Operand]) -> DType | None:
    """Arrays decide it, or else NumPy's scalars. The others count only if of a higher kind, as a float among ints."""
    arrays, scalars, literals, sizes = [], [], [], []
    for operand in operands:
        if (dtype := _dtype_of(operand)) is None:
            return None
        if isinstance(operand, np.generic):
            scalars.append(dtype)
        elif _is_untyped(operand):
            literals.append(dtype)
        elif is_size(operand):
            sizes.append(dtype)
        else:
            arrays.append(dtype)
    if all(map(is_integral, arrays)):  # A size takes the dtype of floats, but might not fit that of integers.
        arrays += sizes
    common = functools.reduce(_promote_types, arrays or scalars or literals)
    for dtype in scalars + literals:
        if _kind_rank(dtype) > _kind_rank(common):
            common = _promote_types(common, COMPLEX64 if is_float(common) else dtype)
    return _promote_types(common, INT64) if is_integral(common) and any(map(_is_index, operands)) else common


def convert(graph: GraphBuilder, operands: Sequence[Operand], dtype: DType | None) -> list[Any]:
    """Literals are left for the op to type, so that what comes of them alone can still follow a later use."""
    return list(operands) if dtype is None else [_convert(graph, operand, dtype) for operand in operands]


def astype(graph: GraphBuilder, x: Any, dtype: DTypeLike, *, copy: bool = True) -> Node:
    """`copy` changes nothing, as values are immutable."""
    node, wanted = graph.to_node(x, "x"), np.dtype(dtype)
    if _is_untyped(node):
        return _cast(graph, node, wanted)
    return cast(graph, node, wanted)


def cast(graph: GraphBuilder, node: Node, dtype: DType | None) -> Node:
    return node if dtype is None or (node.dtype is not None and _dtype_of(node) == dtype) else _cast(graph, node, dtype)


def is_float(dtype: DType | None) -> bool:
    return dtype is not None and (dtype.kind == "f" or dtype == BFLOAT16)


def is_integral(dtype: DType | None) -> bool:
    return dtype is not None and dtype.kind in "biu"


def is_size(value: Any) -> bool:
    return isinstance(value, Node) and value.values_path in value.builder.sizes


def _read_operand(graph: GraphBuilder, value: Any, path: str) -> Operand:
    if isinstance(value, np.generic) and value.dtype in NAMES:
        return value
    operand = graph.to_operand(value, path)
    return operand if isinstance(operand, Node | Literal) else graph.add_constant(operand)


def _cast(graph: GraphBuilder, node: Node, dtype: DType) -> Node:
    with graph.inside(node.scope):  # So that a loop does not convert an outer value in every turn.
        if node.kind == "dense":
            return graph.cast(node, dtype)
        return sparse.map_values(graph, node, lambda values: graph.cast(values, dtype))


def _convert(graph: GraphBuilder, operand: Operand, dtype: DType) -> Any:
    if isinstance(operand, Node):
        # A literal input enters a loop or a branch in its own dtype, so there it needs a cast after all.
        follows_numbers = graph.specs.untyped.follows_loop_numbers(operand.values_path)
        can_follow = _is_untyped(operand) and (operand.scope is graph.scope or follows_numbers)
        return operand if can_follow and not _is_index(operand) else cast(graph, operand, dtype)
    if isinstance(operand, Literal) and bool not in operand.kinds:
        return operand
    if _dtype_of(operand) == BOOL:
        flags = operand.to_array(BOOL) if isinstance(operand, Literal) else operand
        return flags.astype(dtype)
    return Literal(operand.item(), "x").to_array(dtype) if isinstance(operand, np.generic) else operand


def _dtype_of(operand: Operand) -> DType | None:
    if isinstance(operand, Literal):
        return dtype_alone(type_of(operand))
    if isinstance(operand, np.generic):
        return operand.dtype
    dtype, settled = operand.dtype, operand.builder.specs.untyped.settled_dtype(operand.values_path)
    return dtype if settled is None else settled


def _is_untyped(operand: Operand) -> bool:
    """Whether it is a literal, or a node that comes of literals alone. A mask is a mask, wherever it comes from."""
    if not isinstance(operand, Node):
        return isinstance(operand, Literal)
    untyped, path = operand.builder.specs.untyped, operand.values_path
    return operand.dtype != BOOL and path in untyped and untyped.settled_dtype(path) is None


def _is_index(operand: Operand) -> bool:
    return isinstance(operand, Node) and operand.builder.specs.untyped.follows_an_index(operand.values_path)


def _kind_rank(dtype: DType) -> int:
    return {"b": 0, "i": 1, "u": 1, "c": 3}.get(dtype.kind, 2)


def _promote_types(first: DType, second: DType) -> DType:
    """NumPy has no rule for bfloat16 with most dtypes, so there it counts as float32."""
    if first == second:
        return first
    if BFLOAT16 not in (first, second):
        return np.promote_types(first, second)
    other = second if first == BFLOAT16 else first
    return BFLOAT16 if other.itemsize == 1 else np.promote_types(FLOAT32, other)
