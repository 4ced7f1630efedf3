"""What an op's input can be on the client: an array, a literal, a sparse value, a remote value, or a wire object."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from opwire.interop.conversions import to_value
from opwire.schema import dtypes
from opwire.values.foreign_arrays import holds_strings
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import STRING, DType

KIND_NAMES = {"dense": "a dense tensor", "sparse": "a sparse tensor", "csr": "a CSR matrix"}
_LONG_LITERAL = 256


class Remote:
    """A value on the server's side: a handle, or a node of a graph."""

    __slots__ = ()
    kind: str

    if TYPE_CHECKING:

        @property
        def dtype(self) -> DType | None: ...
        @property
        def shape(self) -> tuple[int | None, ...] | None: ...
        @property
        def links(self) -> Sequence[dict[str, str]]:
            """What stands for it in a request: one link, or three for a sparse tensor."""


def to_operand(value: Any, path: str, kind: str | None = None) -> Any:
    """Whatever a caller holds, as an operand. `kind` picks "sparse" or "csr" where there is a choice."""
    if isinstance(value, Remote | Literal):
        return value
    if type(value) is dict:
        return {
            key: part if key in ("ref", "dtype") else to_operand(part, f"{path}.{key}") for key, part in value.items()
        }
    return to_value(value, path, kind)


def kind_of(operand: Any) -> str | None:
    """None for an object in the wire's form, which only the server reads."""
    if isinstance(operand, Remote):
        return operand.kind
    if isinstance(operand, SparseTensor):
        return "sparse"
    if isinstance(operand, CSRMatrix):
        return "csr"
    return None if type(operand) is dict else "dense"


def dtype_of(operand: Any) -> DType | None:
    """In the machine's byte order. None for a literal, and where only the server knows."""
    if isinstance(operand, SparseTensor) and holds_strings(operand.values):
        return STRING
    dtype: DType | None = getattr(operand, "dtype", None)
    return dtype if dtype is None or dtype.isnative else dtype.newbyteorder()


def is_binary_literal(operand: Any) -> bool:
    """Whether it is a literal that JSON carries slowly or not at all, and that is therefore sent as an array."""
    return type(operand) is Literal and (not operand.kinds.isdisjoint((complex, bytes)) or operand.size > _LONG_LITERAL)


def type_alone(operand: Any) -> Any:
    """A literal typed by its own content, or any other operand as it is."""
    return dtypes.type_alone(operand) if type(operand) is Literal else operand


def to_wire(operand: Any) -> Any:
    """An operand, other than a sparse tensor, as part of a request's tree."""
    if isinstance(operand, Remote):
        return operand.links[0]
    if type(operand) is Literal:
        return np.array(operand.items, object).reshape(operand.shape).tolist() if operand.shape else operand.items[0]
    return {key: to_wire(part) for key, part in operand.items()} if type(operand) is dict else operand


def wire_parts(operand: Any) -> Sequence[Any]:
    """A sparse tensor's indices, values and shape, or any other operand alone, as parts of a request's tree."""
    if isinstance(operand, SparseTensor):
        return operand.indices, to_value(operand.values, "values"), operand.dense_shape
    return operand.links if isinstance(operand, Remote) else [to_wire(operand)]


def from_wire(value: Any) -> Any:
    """A reply's tensor as it is, or its five CSR parts as a matrix."""
    return CSRMatrix(**value) if isinstance(value, dict) else value
