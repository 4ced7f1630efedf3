"""What an output of a TensorFlow node stands for while a graph is being imported."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from opwire.values.tensors import Array, DType


@dataclass(frozen=True)
class Computed:
    """A value of the Function that is being built."""

    path: str
    dtype: DType


@dataclass(eq=False)
class Constant:
    """It is read only if a signature uses it, and then once: a checkpoint also holds an optimizer's state."""

    dtype: DType
    read: Callable[[], Array]

    @cached_property
    def array(self) -> Array:
        return self.read()


@dataclass(frozen=True)
class Strings:
    """Constant strings, such as a checkpoint's keys or a check's message."""

    items: Sequence[bytes]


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


Tensor: TypeAlias = Computed | Constant
Symbol: TypeAlias = Computed | Constant | Strings | Variable | Unusable


def constant(array: Array) -> Constant:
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
