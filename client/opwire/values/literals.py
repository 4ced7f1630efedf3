"""Nested lists of numbers, turned into arrays without changing any value silently."""

import itertools
import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from opwire.errors import InvalidArgumentError, invalid, quote
from opwire.values.tensors import BFLOAT16, BOOL, COMPLEX128, FLOAT32, FLOAT64, MAX_RANK, Array, DType, element_path

_NON_FINITE = frozenset({"NaN", "Infinity", "-Infinity"})
_NUMBERS = frozenset({int, float})
_ROOMY = frozenset({FLOAT32, FLOAT64})
_SEQUENCES = frozenset({list, tuple})


class Literal:
    """A number, a bool or nested lists of them, whose dtype is not settled yet."""

    __slots__ = ("items", "kinds", "path", "shape")

    def __init__(self, data: Any, path: str) -> None:
        self.path = path
        self.shape: tuple[int, ...] = ()
        self.items = [data]
        self.kinds = {type(data)}
        # A level at a time, so that the loops over the elements run in C.
        while not self.kinds.isdisjoint(_SEQUENCES):
            level = self.items
            if not self.kinds <= _SEQUENCES or len(set(map(len, level))) > 1:
                raise self._ragged()
            if len(self.shape) > MAX_RANK:  # A complex tensor has one level more than its rank.
                raise invalid(path, f"is nested too deeply; a dense tensor's rank is at most {MAX_RANK}")
            self.shape += (len(level[0]),)
            self.items = level[0] if len(level) == 1 else list(itertools.chain.from_iterable(level))
            self.kinds = set(map(type, self.items))

    def to_array(self, dtype: DType) -> Array:
        # Most literals are one modest number, for which the checks below would take longer than the op.
        if not self.shape and self.kinds <= _NUMBERS and dtype in _ROOMY and abs(self.items[0]) < 2**53:
            return np.array(self.items[0], dtype)
        if len(self.shape) > MAX_RANK:
            raise invalid(self.path, f"has rank {len(self.shape)}; a dense tensor's rank is at most {MAX_RANK}")
        return self.to_flat_array(dtype).reshape(self.shape)

    def to_flat_array(self, dtype: DType) -> Array:
        if dtype == BOOL:
            if not self.kinds <= {bool}:
                raise self._first(lambda item: type(item) is not bool, "is not true or false")
            return np.array(self.items, BOOL)
        if dtype.kind in "iu":
            return self._integers(dtype)
        if not self.kinds <= _NUMBERS:
            numbers = (int, float, complex) if dtype.kind == "c" else (int, float)
            self._refuse(
                lambda item: not (type(item) in numbers or (type(item) is str and item in _NON_FINITE)),
                f"is not a number that {dtype} can hold",
            )
        return self._floats(dtype)

    def _integers(self, dtype: DType) -> Array:
        items = self.items
        if not self.kinds <= {int}:
            self._refuse(lambda item: not _is_whole(item), f"is not an exact integer, as {dtype} needs")
            items = list(map(int, items))
        try:
            return np.fromiter(items, dtype, len(items))
        except OverflowError:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            raise self._first(lambda item: not low <= item <= high, f"does not fit {dtype}: [{low}, {high}]") from None

    def _floats(self, dtype: DType) -> Array:
        try:
            wide: Array = np.fromiter(self.items, COMPLEX128 if complex in self.kinds else FLOAT64, len(self.items))
        except OverflowError:
            raise self._first(lambda item: type(item) is int and abs(item) > 1e308, f"overflows {dtype}") from None
        if dtype == wide.dtype:
            return wide
        with np.errstate(all="ignore"):
            narrow = _nearest_bfloat16(wide) if dtype == BFLOAT16 else wide.astype(dtype)
            overflows = np.isinf(narrow) & np.isfinite(wide)
        if overflows.any():
            raise self._blame(int(overflows.argmax()), f"overflows {dtype}")
        return narrow

    def _refuse(self, is_bad: Callable[[Any], bool], complaint: str) -> None:
        if any(map(is_bad, self.items)):
            raise self._first(is_bad, complaint)

    def _first(self, is_bad: Callable[[Any], bool], complaint: str) -> InvalidArgumentError:
        return self._blame(next(i for i, item in enumerate(self.items) if is_bad(item)), complaint)

    def _blame(self, position: int, complaint: str) -> InvalidArgumentError:
        item = self.items[position]
        spelling = json.dumps(item) if item is None or type(item) is bool else quote(item)
        return invalid(element_path(self.path, position, self.shape), f"= {spelling} {complaint}")

    def _ragged(self) -> InvalidArgumentError:
        def length(item: Any) -> int | None:
            return len(item) if type(item) in _SEQUENCES else None

        first = length(self.items[0])
        wanted = "is not a list" if first is None else f"is a list of {first}"
        first_path = element_path(self.path, 0, self.shape)
        return self._first(lambda item: length(item) != first, f"makes the list ragged: {first_path} {wanted}")


def _is_whole(item: Any) -> bool:
    if type(item) is not float:
        return type(item) is int
    # Past 2**53 the parser may have rounded what was written, unless that was as short as 1e18.
    return item.is_integer() and (abs(item) < 2**53 or Decimal(f"{item:.15g}") == int(item))


def _nearest_bfloat16(wide: Array) -> Array:
    """ml_dtypes rounds by way of float32, which can turn a value beside a tie into the tie."""
    single = wide.astype(FLOAT32)
    false_ties = (single.view(np.uint32) & 0xFFFF == 0x8000) & (single != wide)
    direction = np.where(wide > single, np.inf, -np.inf).astype(FLOAT32)
    return np.where(false_ties, np.nextafter(single, direction), single).astype(BFLOAT16)
