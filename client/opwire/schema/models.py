"""The pydantic models of each op's request and reply.

They check keys and attrs, and they are the OpenAPI schemas. Tensors pass through them unread: the codec checks
those, at the speed of arrays.
"""

import functools
import typing
from collections.abc import Collection
from types import GenericAlias
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationError, create_model
from typing_extensions import TypeAliasType

from opwire.errors import InvalidArgumentError, invalid, quote, suggest
from opwire.schema.attr_checks import json_type
from opwire.schema.op import Op
from opwire.schema.parameters import Csr, Dense, accepted_dtypes, describe_dtypes
from opwire.values.long_lists import LongList
from opwire.values.tensors import BY_NAME, MAX_RANK, STRING

Model = TypeVar("Model", bound="Strict")


class Strict(BaseModel):
    """A model that takes no unknown key and converts nothing."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


class Base64(Strict):
    """A string whose bytes need not be UTF-8."""

    b64: str


if typing.TYPE_CHECKING:
    DTypeName = str
    LiteralTensor = Any
    AnyLiteral = Any
else:
    DTypeName = TypeAliasType("DType", json_type("dtype", tuple(BY_NAME)))
    _NonFinite = TypeAliasType("NonFinite", typing.Literal["NaN", "Infinity", "-Infinity"])
    _Element = TypeAliasType("Element", float | bool | _NonFinite)
    # Client generators cannot follow a recursive schema, so lists are typed two levels deep and open below that.
    LiteralTensor = TypeAliasType("LiteralTensor", _Element | list[_Element | list[_Element | list[Any]]])
    _AnyElement = TypeAliasType("AnyElement", float | bool | _NonFinite | str | Base64)
    AnyLiteral = TypeAliasType("AnyLiteral", _AnyElement | list[_AnyElement | list[_AnyElement | list[Any]]])

Sizes = Annotated[list[Annotated[int, Field(ge=0)]], Field(max_length=MAX_RANK)]


class TypedTensor(Strict):
    """`data` is nested, or flat in row-major order. A complex number is `[re, im]`."""

    dtype: DTypeName
    shape: Sizes | None = None
    data: AnyLiteral


class Ref(Strict):
    """A resident value."""

    ref: str


TensorInput = TypedTensor | Ref | LiteralTensor
AnyTensorInput = TypedTensor | Ref | AnyLiteral
"""Where a literal may hold strings."""


class CsrInput(Strict):
    """A CSR matrix or a batch of them. `row_pointers` is flat: rows + 1 for each matrix, from 0 in each."""

    dense_shape: TensorInput
    batch_pointers: TensorInput | None = None
    row_pointers: TensorInput
    col_indices: TensorInput
    values: TensorInput


class CsrOutput(Strict):
    """A CSR matrix or a batch of them."""

    dense_shape: TypedTensor
    batch_pointers: TypedTensor
    row_pointers: TypedTensor
    col_indices: TypedTensor
    values: TypedTensor


class Resident(Strict):
    """A value that stays on the server."""

    ref: str
    kind: typing.Literal["dense", "csr"]
    dtype: DTypeName
    shape: Sizes
    nbytes: int
    device: typing.Literal["cpu", "gpu"]


def _listed(schema: Any, parameter: Dense) -> Any:
    return GenericAlias(list, schema) if parameter.count else schema


@functools.cache
def request_model(op: Op) -> type[Strict]:
    fields: dict[str, Any] = {}
    for name, parameter in op.inputs.items():
        dense = AnyTensorInput if STRING in parameter.dtypes else TensorInput
        schema = _listed(CsrInput | Ref if isinstance(parameter, Csr) else dense, parameter)
        fields[name] = Annotated[schema, SkipValidation], Field(description=describe_dtypes(accepted_dtypes(parameter)))
    for name, attr in op.attrs.items():
        fields[name] = json_type(attr.kind, attr.choices), ... if attr.is_required else attr.default
    for name, attr in op.implied_attrs.items():
        description = "Follows from the inputs" + ("" if attr.kind == "int" else "; types the literals")
        fields[name] = json_type(attr.kind, attr.choices) | None, Field(None, description=description)
    return create_model(f"{op.name}Request", __base__=Strict, **fields)


@functools.cache
def reply_model(op: Op) -> type[Strict]:
    fields: dict[str, Any] = {
        name: (_listed(CsrOutput | Resident if isinstance(output, Csr) else TypedTensor | Resident, output), ...)
        for name, output in op.outputs.items()
    }
    return create_model(f"{op.name}Reply", __base__=Strict, **fields)


def validate(model: type[Model], tree: dict[str, Any]) -> Model:
    """The tree as a model, or an error about its first fault."""
    known = model.__pydantic_fields__
    # Checked here, since pydantic would make an error for each of a million unknown keys.
    if not tree.keys() <= known.keys():
        raise unknown_key(next(key for key in tree if key not in known), known)
    try:
        validated: Model = model.__pydantic_validator__.validate_python(tree)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
    else:
        return validated
    path = ".".join(str(key)[:60] for key in fault["loc"])
    if fault["type"] == "missing":
        raise invalid(path, "is missing")
    if type(fault["input"]) is LongList:
        raise invalid(path, f"= {quote(fault['input'])} is not valid: only a tensor may be so long a list")
    raise invalid(path, f"= {quote(fault['input'])} is not valid: {fault['msg'].removeprefix('Input ')}")


def unknown_key(key: str, known: Collection[str]) -> InvalidArgumentError:
    detail = f"{quote(key)} is not a known key; {suggest(key, known)} The keys are: {', '.join(known)}"
    return InvalidArgumentError(detail, argument=key[:60])
