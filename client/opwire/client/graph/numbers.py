"""The dtypes of the Python numbers that start loops.

Such a number has no dtype of its own, and neither has what is computed from it and from literals alone. The first
typed value that any of those meets decides: in `0.5 * total + x`, `total` takes the dtype of `x`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from opwire.values.tensors import INT64, DType

_PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "u": int, "c": complex}


@dataclass(eq=False, slots=True)
class LoopNumber:
    dtype: DType
    """The best guess so far."""
    is_settled: bool = False
    is_index: bool = False
    """An index stays int64, and is cast wherever it meets floats."""


class UntypedValues:
    """The values whose dtype no typed value has decided, by path, each with the loop numbers that it comes from.

    A graph's literal inputs are among them, with no loop number: the server gives them the dtype that a use needs.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, frozenset[LoopNumber]] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._numbers

    def follows_loop_numbers(self, path: str) -> bool:
        return bool(self._numbers.get(path))

    def settled_dtype(self, path: str) -> DType | None:
        """The dtype that a typed value has given to one of the loop numbers that this comes from, if any has."""
        return next(
            (number.dtype for number in self._numbers.get(path, ()) if number.is_settled and not number.is_index), None
        )

    def follows_an_index(self, path: str) -> bool:
        return any(number.is_index for number in self._numbers.get(path, ()))

    def use_as_index(self, path: str) -> None:
        for number in self._numbers.get(path, ()):
            number.dtype, number.is_settled, number.is_index = INT64, True, True

    def add(self, path: str, *numbers: LoopNumber) -> None:
        self._numbers[path] = frozenset(numbers)

    def share_dtype(
        self, paths: Sequence[str], dtype: DType, results: Iterable[str] = (), *, is_named: bool = False
    ) -> None:
        """Notes that the values at `paths` and `results` must all have one dtype, which so far is `dtype`.

        `is_named` says that an attr names it.
        """
        numbers = frozenset(number for path in paths for number in self._numbers.get(path, ()))
        is_decided = is_named or not all(path in self._numbers for path in paths)
        for number in numbers:
            if not number.is_settled:
                number.dtype = dtype if is_decided else np.promote_types(number.dtype, dtype)
                number.is_settled = is_decided
        if paths and not is_decided:
            self._numbers.update(dict.fromkeys(results, numbers))

    def settle(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._numbers.pop(path, None)


def as_literal_type(dtype: DType) -> frozenset[type]:
    """The Python type of the literals that get this dtype."""
    return frozenset({_PYTHON_TYPES.get(dtype.kind, float)})
