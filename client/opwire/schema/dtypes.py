"""Which dtype a literal takes, and which typed inputs go together."""

from collections.abc import Sequence
from typing import Any

from opwire.errors import invalid
from opwire.schema.parameters import Dense, describe_dtypes
from opwire.values.literals import Literal
from opwire.values.tensors import BOOL, BY_NAME, COMPLEX128, FLOAT64, INT64, DType


def settle(spec: Dense, members: Sequence[tuple[str, Any]], named: str | None = None) -> DType:
    """The one dtype of the inputs, by path, that share a type attr. `named` is that attr's value, if it was given."""
    dtype, source = (BY_NAME[named], spec.attr) if named else (None, None)
    for path, value in members:
        if isinstance(value, Literal):
            continue
        if dtype is None:
            dtype, source = value.dtype, path
            if dtype not in spec.dtypes:
                raise invalid(path, f"is {dtype}, but must be of {describe_dtypes(spec)}")
        elif value.dtype != dtype:
            raise invalid(path, f"is {value.dtype}, but {source} is {dtype}; they must agree")
    return _of_literals(spec.dtypes, [value for _, value in members]) if dtype is None else dtype


def _of_literals(allowed: tuple[DType, ...], literals: list[Literal]) -> DType:
    """The dtype of literals on their own. One that does not fit it is blamed when it is converted."""
    if len(allowed) == 1:
        return allowed[0]
    kinds = set().union(*(literal.kinds for literal in literals))
    if kinds == {bool} and BOOL in allowed:
        return BOOL
    if complex in kinds and COMPLEX128 in allowed:
        return COMPLEX128
    return FLOAT64 if kinds & {float, str, complex} or INT64 not in allowed else INT64
