"""What an op's `infer` returns."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwire.schema.specs import is_known, unknown
from opwire.values.tensors import Array, Shape

Output: TypeAlias = Shape | Array | None
"""An output's shape; or its elements, if they follow from shapes and static inputs; or None if nothing is known."""


class Result(NamedTuple):
    outputs: tuple[Output | list[Output], ...]
    derived: dict[str, Any]


def result(*outputs: Output | list[Output], **derived: Any) -> Result:
    """The outputs, in the order of the declaration. The kernel may take any of `derived` as a parameter.

    If the elements of every output are given, the kernel is not run.
    """
    return Result(outputs, derived)


def sparse_parts(shape: Shape, entries: int | None = None) -> tuple[Output, Output, Output]:
    """The indices, values and shape of a sparse tensor. By default the number of its entries is unknown."""
    entries = unknown() if entries is None else entries
    return (entries, len(shape)), (entries,), integers(shape)


def sparse_result(shape: Shape, entries: int | None = None, **derived: Any) -> Result:
    """`result` for an op that returns one sparse tensor. The kernel's `shape` is the dense one."""
    return Result(sparse_parts(shape, entries), {"shape": shape} | derived)


def integers(sizes: Shape | list[int]) -> Array:
    """Sizes, some of which may be unknown, as an output's elements."""
    return np.array(sizes, np.int64 if is_known(*sizes) else object)
