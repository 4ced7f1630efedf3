"""What an output of a TensorFlow node stands for while a graph is being imported."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from opwire.errors import quote
from opwire.values.tensors import DType, Shape


@dataclass(frozen=True)
class Computed:
    """A value of the Function that is being built."""

    path: str
    dtype: DType


@dataclass(eq=False)
class Constant:
    """It is read only if a signature uses it, and then once: a checkpoint also holds an optimizer's state."""

    dtype: DType
    read: Callable[[], Any]
    """Gives an array or a StringTensor."""

    @cached_property
    def array(self) -> Any:
        return self.read()


@dataclass(eq=False)
class Unusable:
    """What we cannot compute. It stops a signature only if the signature's results depend on it."""

    problem: str | None
    causes: Sequence["Unusable"] = ()


@dataclass(eq=False)
class Variable:
    name: str
    is_reference: bool
    """TensorFlow 1's older kind, which any op that takes it reads."""
    value: "Symbol | None" = field(default=None, repr=False)


class Entries(NamedTuple):
    """What TableLookup takes of a table, and how many distinct keys that has."""

    slots: Constant
    keys: Constant
    values: Constant
    size: int


@dataclass(eq=False)
class LookupTable:
    name: str
    key_dtype: DType
    value_dtype: DType
    value_shape: Shape
    is_mutable: bool
    """Whether TensorFlow could change it. Here it keeps what it is loaded with."""
    entries: Callable[[], Entries] | Unusable | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"the table {quote(self.name)}"


Tensor: TypeAlias = Computed | Constant
Symbol: TypeAlias = Computed | Constant | Variable | LookupTable | Unusable


def constant(array: Any) -> Constant:
    return Constant(array.dtype, lambda: array)


def unusable_among(symbols: Iterable[object]) -> list[Unusable]:
    return [symbol for symbol in symbols if isinstance(symbol, Unusable)]


def list_problems(symbols: Sequence[Unusable]) -> list[str]:
    """Each problem behind these, once."""
    seen, pending = dict.fromkeys(symbols), list(symbols)
    while pending:
        causes = [cause for cause in pending.pop().causes if cause not in seen]
        seen |= dict.fromkeys(causes)
        pending += causes
    return sorted({symbol.problem for symbol in seen if symbol.problem})
