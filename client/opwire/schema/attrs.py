"""Attrs: each kind's annotation in a declaration, its form in JSON, and the hashable value that ops get.

| Annotation                           | JSON                                           | Value              |
| `bool`, `int`, `float`, `str`        | The same                                       | The same           |
| `Literal["SAME", "VALID"]`           | One of the strings                             | The string         |
| `Annotated[DType, DTypeAttr(...)]`   | A dtype's name                                 | A NumPy dtype      |
| `PartialShape`                       | A list, with -1 or null for any size; or null  | A tuple; or None   |
| `tuple[X, ...]`, for any X above     | A list                                         | A tuple            |
"""

import typing
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeAlias

from opwire.schema.parameters import describe_dtypes
from opwire.values.tensors import ALL_AND_STRING, BY_NAME, NAMES, DType

REQUIRED: Any = object()


@dataclass(frozen=True)
class DTypeAttr:
    """Annotates an attr whose value is one of `dtypes`."""

    dtypes: tuple[DType, ...]


PartialShape: TypeAlias = Annotated[tuple[int | None, ...] | None, "shape"]


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Attr:
    kind: str
    """As /v1/ops shows it: bool, int, float, string, dtype, shape, or list(...) of one of those."""
    description: str
    from_json: Callable[[Any], Any] = _same
    to_json: Callable[[Any], Any] = _same
    choices: tuple[str, ...] = ()
    """The only strings that it, or each of its items, may be. If there are none, any will do."""
    default: Any = REQUIRED
    """In the JSON form."""

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED


INT = Attr("int", "int")
_SHAPE = Attr(
    "shape",
    "shape, with -1 for any size",
    lambda sizes: None if sizes is None else tuple(None if size == -1 else size for size in sizes),
    lambda shape: None if shape is None else [-1 if size is None else size for size in shape],
)
_PLAIN = {
    bool: Attr("bool", "bool"),
    int: INT,
    float: Attr("float", "float", float),
    str: Attr("string", "string"),
}


def dtype_attr(dtypes: tuple[DType, ...]) -> Attr:
    names = tuple(NAMES[dtype] for dtype in dtypes)
    return Attr("dtype", f"name of {describe_dtypes(dtypes)}", BY_NAME.__getitem__, NAMES.__getitem__, names)


def list_attr(item: Attr) -> Attr:
    return Attr(
        f"list({item.kind})",
        f"list of {item.description}",
        lambda items: tuple(map(item.from_json, items)),
        lambda items: list(map(item.to_json, items)),
        item.choices,
    )


def attr_of_kind(kind: str, default: Any = REQUIRED) -> Attr:
    """The most lenient attr of a kind, as /v1/ops names it. `default` is in the JSON form."""
    if kind.startswith("list("):
        return replace(list_attr(attr_of_kind(kind[5:-1])), default=default)
    return replace(
        {attr.kind: attr for attr in (*_PLAIN.values(), _SHAPE, dtype_attr(ALL_AND_STRING))}[kind], default=default
    )


def read_annotation(annotation: Any, default: Any = REQUIRED) -> Attr:
    """The attr that a parameter of a declaration stands for."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in _PLAIN:
        attr = _PLAIN[annotation]
    elif annotation == PartialShape:
        attr = _SHAPE
    elif origin is typing.Literal:
        attr = Attr("string", " or ".join(f'"{choice}"' for choice in arguments), choices=arguments)
    elif origin is Annotated and isinstance(arguments[1], DTypeAttr):
        attr = dtype_attr(arguments[1].dtypes)
    elif origin is tuple and arguments[1:] == (...,):
        attr = list_attr(read_annotation(arguments[0]))
    else:
        raise TypeError(f"{annotation} annotates neither an input nor an attr")
    return attr if default is REQUIRED else replace(attr, default=attr.to_json(default))
