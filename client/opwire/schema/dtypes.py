"""Which dtype each input and output has. This is the one place where a literal gets its dtype."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from opwire.errors import invalid
from opwire.schema.op import Op
from opwire.schema.parameters import Dense, Index, describe_dtypes
from opwire.values.literals import Literal
from opwire.values.tensors import ALL_AND_STRING, BOOL, COMPLEX128, FLOAT32, FLOAT64, INT64, STRING, Array, DType

InputType: TypeAlias = DType | frozenset[type]
"""A typed value's dtype, or the Python types of a literal's elements."""


def type_of(value: Any) -> InputType:
    return frozenset(value.kinds) if isinstance(value, Literal) else value.dtype


def input_dtypes(op: Op, types: Mapping[str, InputType], attrs: Mapping[str, Any]) -> dict[str, DType]:
    """The dtype in which the op gets each of its inputs, by path. Only literals and indices have to be converted."""
    dtypes: dict[str, DType] = {}
    groups: dict[str, tuple[Dense, DType | None, dict[str, InputType]]] = {}
    for path, given in types.items():
        parameter = op.input_at(path)
        named = attrs.get(parameter.attr or "")
        if named is not None and parameter.is_mixed_list:
            named = named[int(path.partition(".")[2])]
        if isinstance(parameter, Index):
            dtypes[path] = _index_dtype(parameter, path, given, named)
        else:
            group = path if parameter.is_mixed_list else parameter.attr or path
            groups.setdefault(group, (parameter, named, {}))[2][path] = given
    for parameter, named, members in groups.values():
        dtypes |= dict.fromkeys(members, shared_dtype(parameter, members, named))
    return {path: dtypes[path] for path in types}


def output_dtypes(op: Op, inputs: Mapping[str, DType], attrs: Mapping[str, Any]) -> dict[str, DType]:
    """The dtype of each output, by path."""
    by_type_attr: dict[str | None, list[DType]] = {}
    for path, dtype in inputs.items():
        by_type_attr.setdefault(op.input_at(path).attr, []).append(dtype)
    dtypes = {}
    for path in op.output_paths(attrs):
        name, _, position = path.partition(".")
        output = op.outputs[name]
        if len(output.dtypes) == 1:
            dtypes[path] = output.dtypes[0]
        elif output.attr in op.attrs:
            dtypes[path] = attrs[output.attr][int(position)] if output.is_mixed_list else attrs[output.attr]
        else:
            dtypes[path] = by_type_attr[output.attr][int(position) if output.is_mixed_list else 0]
    return dtypes


def dtype_alone(given: InputType) -> DType:
    """For a value that is no op's input."""
    return _dtype_of_literals(ALL_AND_STRING, [given]) if isinstance(given, frozenset) else given


def type_alone(literal: Literal) -> Array:
    array: Array = literal.to_array(dtype_alone(type_of(literal)))
    return array


def _index_dtype(parameter: Index, path: str, given: InputType, named: DType | None) -> DType:
    if isinstance(given, frozenset):
        given = parameter.dtypes[0] if named is None else named
    elif named is not None and given != named:
        raise invalid(path, f"is {given}, but {parameter.attr} is {named}; they must agree")
    elif given.kind not in "iu":
        raise invalid(path, f"must hold integers, not {given}")
    return given if given in parameter.dtypes else parameter.dtypes[0]


def shared_dtype(parameter: Dense, members: Mapping[str, InputType], named: DType | None) -> DType:
    """The one dtype of the inputs that share a type attr. `named` is that attr's value, if it was given."""
    dtype, source, literals = named, parameter.attr, []
    for path, given in members.items():
        if isinstance(given, frozenset):
            literals.append(given)
        elif dtype is None:
            dtype, source = given, path
            if dtype not in parameter.dtypes:
                raise invalid(path, f"is {dtype}, but must be of {describe_dtypes(parameter.dtypes)}")
        elif given != dtype:
            raise invalid(path, f"is {given}, but {source} is {dtype}; they must agree")
    return _dtype_of_literals(parameter.dtypes, literals) if dtype is None else dtype


def _dtype_of_literals(allowed: tuple[DType, ...], literals: Iterable[frozenset[type]]) -> DType:
    """A literal that does not fit the dtype is blamed when it is converted."""
    kinds = frozenset[type]().union(*literals)
    if kinds == {bool} and BOOL in allowed:
        return BOOL
    # A bare JSON string may be "NaN", so only bytes and base64 are strings on their own.
    if kinds & {bytes, dict} and STRING in allowed:
        return STRING
    if str in kinds and STRING in allowed and FLOAT64 not in allowed:
        return STRING
    if complex in kinds and COMPLEX128 in allowed:
        return COMPLEX128
    preferred = (FLOAT64, FLOAT32, INT64) if kinds & {float, str, complex} else (INT64, FLOAT64)
    return next((dtype for dtype in preferred if dtype in allowed), allowed[0])
