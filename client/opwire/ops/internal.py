"""Ops that have no route. They stand for what a request or a model needs beyond the ops that callers can name."""

from collections.abc import Callable
from typing import Annotated, TypeAlias

from opwire.errors import invalid
from opwire.schema.attrs import PartialShape
from opwire.schema.op import Infer, Op, Returns
from opwire.schema.parameters import AnyTensor, Csr, Dense, Int64, Mask
from opwire.schema.results import Result, result
from opwire.schema.shapes import differ, require_shape
from opwire.schema.specs import Spec, unknown
from opwire.values.tensors import INT64, STRING, UINT64

Matrix: TypeAlias = Annotated[Spec, Csr()]
Keys: TypeAlias = Annotated[Spec, Dense((INT64, STRING), "Tkeys")]
Slots: TypeAlias = Annotated[Spec, Dense((UINT64,), attr=None)]

INTERNAL: set[Op] = set()


def _op(returns: Returns) -> Callable[[Infer], Op]:
    def declare(infer: Infer) -> Op:
        INTERNAL.add(declared := Op(infer, returns, ({}, {}), ()))
        return declared

    return declare


@_op({"output": AnyTensor})
def Identity(input: AnyTensor) -> Result:
    """Makes a node's output of a constant."""
    return result(input.known_shape)


@_op({"output": Matrix})
def CsrMatrix(value: Matrix) -> Result:
    """Builds and checks a matrix that is sent as its parts and is no other op's input."""
    return result(value.shape)


@_op({"output": Mask})
def Assert(condition: Mask, message: str) -> Result:
    """Fails unless `condition` is true."""
    if condition.size != 1:
        raise invalid("condition", f"has the shape {list(condition.shape)}, but must be a single bool")
    return result(condition.shape)


@_op({"output": AnyTensor})
def EnsureShape(input: AnyTensor, shape: PartialShape) -> Result:
    """`input`, after checking that it has this shape."""
    if shape is None:
        return result(input.known_shape)
    wanted = tuple(unknown() if size is None else size for size in shape)
    if input.known_shape is None:
        return result(wanted)
    if differ(input.shape, wanted):
        raise invalid("input", f"has the shape {list(input.shape)}, but the model requires {list(wanted)}")
    return result(input.shape)


@_op({"slots": Slots, "positions": Int64})
def IndexKeys(keys: Keys) -> Result:
    """A hash table of a vector of keys, for TableLookup; and where each key occurs last, which is the one it finds."""
    return result((unknown(),), keys.shape)


@_op({"output": AnyTensor})
def TableLookup(
    slots: Slots, table_keys: Keys, table_values: AnyTensor, keys: Keys, default_value: AnyTensor
) -> Result:
    """The row of `table_values` for each key. `default_value` is one row for all missing keys, or a row for each."""
    row = table_values.shape[1:]
    if differ(default_value.shape, row) and (row or differ((default_value.size,), (1,))):
        require_shape(default_value, "default_value", keys.shape + row, f"the result's, if not {list(row)}")
    return result(keys.shape + row)
