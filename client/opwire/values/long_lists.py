"""Long lists, stored in chunks that hold no Python object for each item.

Millions of objects would stop every thread whenever they are garbage-collected or freed.
"""

import contextlib
import functools
import itertools
import marshal
import math
import operator
import struct
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from opwire.values.tensors import FLOAT64, INT64, MAX_RANK, Array, Shape

NUMBERS = frozenset({int, float})
MAX_DEPTH = MAX_RANK + 1  # A complex tensor has one level more than its rank.


class Chunk:
    """Consecutive items of a list, flattened as far as they nest regularly.

    `shape` starts with the number of items. `kinds` are the types of the elements, and include `list` if the items are
    ragged or too deep. `numbers` has the elements as int64 or float64, if `pack` found that they are all numbers.
    """

    __slots__ = ("_elements", "kinds", "numbers", "shape")

    def __init__(self, items: list[Any], floats_in_lists: int | None = None) -> None:
        """`floats_in_lists` promises that the items hold nothing but floats and this many lists, at any depth.

        The floats are then not looked at one by one.
        """
        shape: Shape = (len(items),)
        # A level at a time, so that the loops over the elements run in C.
        while True:
            kinds: set[type] = {float} if floats_in_lists == 0 else set(map(type, items))
            if not kinds or not kinds <= _PLAIN_LISTS or len(shape) > MAX_DEPTH or len(set(map(len, items))) > 1:
                break
            if floats_in_lists:
                floats_in_lists -= len(items)
            shape += (len(items[0]),)
            items = items[0] if len(items) == 1 else functools.reduce(operator.iadd, items, [])
        self.shape, self.kinds = shape, kinds
        self.numbers: Array | None = None
        self._elements: list[Any] | bytes | Array = items

    def pack(self) -> Self:
        """Lets go of the Python objects. They must be of JSON's types."""
        elements = self.elements()
        if self.kinds <= NUMBERS:
            code, dtype = ("d", FLOAT64) if float in self.kinds else ("q", INT64)
            with contextlib.suppress(struct.error):  # An integer is too large.
                # Twice as fast as np.fromiter.
                self.numbers = np.frombuffer(struct.Struct(f"{len(elements)}{code}").pack(*elements), dtype)
        # An array does not remember which of its floats were integers.
        if self.numbers is None or self.kinds == NUMBERS:
            self._elements = marshal.dumps(elements, 2)  # Later versions spend time on finding repeated objects.
        else:
            self._elements = self.numbers
        return self

    def elements(self) -> list[Any]:
        """The innermost level, in row-major order."""
        stored: Any = self._elements
        if type(stored) is bytes:
            stored = marshal.loads(stored)
        elements: list[Any] = stored.tolist() if type(stored) is np.ndarray else stored
        return elements

    def items(self) -> list[Any]:
        """The items, nested as they were given."""
        items = self.elements()
        for axis in range(len(self.shape) - 1, 0, -1):
            size = self.shape[axis]
            items = [items[row * size : (row + 1) * size] for row in range(math.prod(self.shape[:axis]))]
        return items


class LongList:
    """A list that has a length and can be iterated, which unpacks a chunk at a time.

    Each of its `parts` is a `Chunk`, or one item that is too large for a chunk, such as another `LongList`.
    """

    __slots__ = ("_length", "parts")

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts
        self._length = sum(part.shape[0] if type(part) is Chunk else 1 for part in parts)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(part.items() if type(part) is Chunk else [part] for part in self.parts)

    def __repr__(self) -> str:
        return f"[a list of {self._length:,}]"


_PLAIN_LISTS = frozenset({list, tuple})
LISTS = _PLAIN_LISTS | {LongList}
