"""One node of a TensorFlow graph, with its inputs resolved, and what can go wrong with it."""

from dataclasses import dataclass
from typing import Any

from opwire.errors import quote
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.symbols import Computed, Constant, Symbol, Tensor, Unusable, Variable
from opwire_service.models.saved_model.tensors import dtype_name, read_partial_shape

_LIST_FIELDS = ("s", "i", "f", "b", "type", "shape")


class UnusableInputError(Exception):
    """A node needs an input that cannot be had. The input has the cause."""


class UnsupportedError(Exception):
    """A node cannot be run. The message goes after the node's name."""


@dataclass
class TfNode:
    proto: Any
    inputs: list[Symbol]

    @property
    def name(self) -> str:
        return str(self.proto.name)

    def __str__(self) -> str:
        return f"node {self.proto.name[:200]!r} ({self.proto.op[:60]})"

    def attr(self, name: str, default: Any = None) -> Any:
        """In the JSON form of an op's attr. An export leaves out an attr that has its default value."""
        return _attr_value(self.proto.attr[name]) if name in self.proto.attr else default

    def typed_attr(self, name: str, default: Any) -> Any:
        """Likewise, for an attr that must be of its default's type."""
        if type(value := self.attr(name, default)) is not type(default):
            raise ModelError(f"{self} has {name} = {quote(value)}, which is of the wrong type")
        return value

    def function_name(self, attr: str) -> str:
        return str(self.proto.attr[attr].func.name) if attr in self.proto.attr else ""

    def function_names(self, attr: str) -> list[str]:
        return [function.name for function in self.proto.attr[attr].list.func] if attr in self.proto.attr else []

    def input(self, position: int) -> Symbol:
        if position >= len(self.inputs):
            raise ModelError(f"{self} has too few inputs")
        return self.inputs[position]

    def tensor(self, position: int) -> Tensor:
        """An input that is to be computed with. A variable stands for its value."""
        symbol = self.inputs[position] = value_of(self.input(position))
        if isinstance(symbol, Unusable):
            raise UnusableInputError
        return _require_tensor(symbol)

    def tensors(self) -> list[Tensor]:
        self.inputs = list(map(value_of, self.inputs))  # All first, so that every cause is reported.
        return [self.tensor(position) for position in range(len(self.inputs))]


def value_of(symbol: Symbol) -> Symbol:
    if not isinstance(symbol, Variable):
        return symbol
    return symbol.value or Unusable(f"the variable {quote(symbol.name)} is neither restored nor initialized")


def _require_tensor(symbol: Symbol) -> Tensor:
    if isinstance(symbol, Computed | Constant):
        return symbol
    raise UnsupportedError("takes no tensor")


def graph_size(proto: Any) -> int:
    """What importing a node costs, with long attrs counted as many inputs."""
    return 1 + len(proto.input) + (0 if proto.op == "Const" else proto.ByteSize() // 256)


def _attr_value(attr: Any) -> Any:
    field = attr.WhichOneof("alternative")
    if field == "list":
        return [_item(field, item) for field in _LIST_FIELDS for item in getattr(attr.list, field)]
    return _item(field, getattr(attr, field)) if field in _LIST_FIELDS else None


def _item(field: str, item: Any) -> Any:
    if field == "s":
        return item.decode(errors="surrogateescape")
    if field == "shape":
        shape = read_partial_shape(item)
        return None if shape is None else [-1 if size is None else size for size in shape]
    return dtype_name(item) if field == "type" else item
