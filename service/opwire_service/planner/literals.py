"""A graph's literal inputs, and what is computed from literals alone.

Each has the dtype that it would have on its own. Only where that is an error does it take the one that its use needs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from opwire.functions.function import OpNode
from opwire.schema.dtypes import InputType, dtype_alone
from opwire.schema.parameters import Index
from opwire.values.literals import Literal
from opwire.values.tensors import DType
from opwire_service.planner.builder import LiteralInput, Value


@dataclass(eq=False, slots=True)
class FromLiterals:
    """The result of an op whose dtype only literals decided. The op can be repeated in another."""

    node: OpNode
    operands: Mapping[str, "Operand"]
    type_attr: str
    kinds: frozenset[type]
    value: Value
    by_dtype: dict[DType, Value]


Operand: TypeAlias = Value | LiteralInput | Literal | FromLiterals
RETYPABLE = frozenset({LiteralInput, FromLiterals})


def own_type(operand: Operand) -> InputType:
    """The dtype that the operand has on its own. Only a literal written in a node's arguments has none yet."""
    if isinstance(operand, LiteralInput):
        return dtype_alone(operand.kinds)
    return literal_type(operand.value if isinstance(operand, FromLiterals) else operand)


def literal_type(operand: Operand) -> InputType:
    """As `own_type`, but whatever comes from literals has no dtype yet, only the Python types of its elements."""
    return operand.spec.dtype if isinstance(operand, Value) else frozenset(operand.kinds)


def sharing(node: OpNode, operands: Mapping[str, Operand], type_attr: str) -> list[Operand]:
    """The operands whose dtype is the one that `type_attr` names."""
    return [operand for path, operand in operands.items() if node.op.input_at(path).attr == type_attr]


def from_literals(node: OpNode, operands: Mapping[str, Operand], outputs: list[Value]) -> list[FromLiterals]:
    """The node's output, if only literals decided its dtype. A plug-in's op is never repeated."""
    if len(outputs) != 1 or len(node.op.outputs) != 1 or node.op.is_plugin:
        return []
    (declared,), (value,) = node.op.outputs.values(), outputs
    if not declared.attr or declared.attr in node.attrs or declared.count or isinstance(declared, Index):
        return []
    kinds = frozenset[type]()
    for source in sharing(node, operands, declared.attr):
        if isinstance(source, Value):
            return []
        kinds = kinds.union(source.kinds)
    if value.spec.dtype.kind == "f":
        kinds |= {float}
    # Operands that do not share the dtype, such as indices, stay as they are.
    settled = {
        path: operand.value
        if isinstance(operand, FromLiterals) and node.op.input_at(path).attr != declared.attr
        else operand
        for path, operand in operands.items()
    }
    return [FromLiterals(node, settled, declared.attr, kinds, value, {value.spec.dtype: value})]
