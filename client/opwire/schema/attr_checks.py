"""What pydantic checks an attr's JSON against. It is not in `attrs`, as pydantic is slow to import."""

import math
from types import GenericAlias
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from opwire.values.tensors import MAX_RANK

_MAX_LIST_LENGTH = 1 << 14
_NON_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}


def _whole_float_as_int(value: Any) -> Any:
    return int(value) if type(value) is float and value.is_integer() else value


def _name_as_float(value: Any) -> Any:
    return _NON_FINITE.get(value, value) if type(value) is str else value


_TYPES: dict[str, Any] = {
    "bool": bool,
    "int": Annotated[int, Field(ge=-(2**63), lt=2**63), BeforeValidator(_whole_float_as_int)],
    "float": Annotated[float, BeforeValidator(_name_as_float)],
    "string": str,
    "shape": Annotated[list[Annotated[int, Field(ge=-1)] | None], Field(max_length=MAX_RANK)] | None,
}


def json_type(kind: str, choices: tuple[str, ...]) -> Any:
    """For an attr of this `kind` and these `choices`."""
    if kind.startswith("list("):
        items = GenericAlias(list, json_type(kind[5:-1], choices))
        return Annotated[items, Field(fail_fast=True, max_length=_MAX_LIST_LENGTH)]
    return Literal[choices] if choices else _TYPES[kind]
