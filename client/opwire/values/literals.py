"""Nested lists of numbers or strings, turned into arrays without changing any value silently."""

import itertools
import json
import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from opwire.errors import InvalidArgumentError, invalid, quote
from opwire.values.checkpoints import Checkpoint, never_stop, with_checkpoints
from opwire.values.long_lists import LISTS, MAX_DEPTH, NUMBERS, Chunk, LongList
from opwire.values.strings import StringTensor, encode_elements
from opwire.values.tensors import (
    BFLOAT16,
    BOOL,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT64,
    MAX_RANK,
    STRING,
    UINT8,
    Array,
    DType,
    Shape,
    element_path,
)

NON_FINITE = frozenset({"NaN", "Infinity", "-Infinity"})
_STRING_ADVICE = '; where an op takes strings too, write {"dtype": "string", "data": ...}'
_ROOMY = frozenset({FLOAT32, FLOAT64})
_CHUNK_ELEMENTS = 1 << 16


class BadElementError(Exception):
    """An element that its dtype cannot hold. `Literal` adds where in the whole literal the chunk lies."""

    def __init__(self, position: int, complaint: str) -> None:
        self.position, self.complaint = position, complaint


class Literal:
    """A number, a bool, a string or nested lists of them, whose dtype is not settled yet.

    `kinds` are the types of its elements. Long lists are checked and converted a chunk at a time, with a call of
    `checkpoint` before each.
    """

    __slots__ = ("_checkpoint", "_chunks", "kinds", "path", "shape")

    def __init__(self, data: Any, path: str, checkpoint: Checkpoint = never_stop) -> None:
        self.path, self._checkpoint = path, checkpoint
        self.shape = _shape_by_first_items(data) if type(data) in LISTS else ()
        if len(self.shape) > MAX_DEPTH:
            raise invalid(path, f"is nested too deeply; a dense tensor's rank is at most {MAX_RANK}")
        if not self.shape or (len(data) * _row_size(self.shape) <= _CHUNK_ELEMENTS and type(data) is not LongList):
            chunk = Chunk(data if self.shape else [data])
            self._chunks, self.kinds = [chunk], chunk.kinds
            if self.kinds.isdisjoint(LISTS):
                return
        self._chunks = list(self._regular_chunks(data, ()))
        self.kinds = set().union(*(chunk.kinds for chunk in self._chunks))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def items(self) -> list[Any]:
        """The elements as Python objects, in row-major order."""
        return list(itertools.chain.from_iterable(chunk.elements() for chunk in self._chunks))

    def to_array(self, dtype: DType) -> Any:
        """An array, or a `StringTensor`."""
        # Most literals are one modest number, for which the checks below would take longer than the op.
        if not self.shape and self.kinds <= NUMBERS and dtype in _ROOMY:
            number = self._chunks[0].elements()[0]
            if abs(number) < 2**53:
                return np.array(number, dtype)
        if len(self.shape) > MAX_RANK:
            raise invalid(self.path, f"has rank {len(self.shape)}; a dense tensor's rank is at most {MAX_RANK}")
        return self.to_flat_array(dtype).reshape(self.shape)

    def to_flat_array(self, dtype: DType) -> Any:
        if dtype is STRING:
            return self._to_strings()
        start = 0
        try:
            if len(self._chunks) == 1:
                return self._convert(self._chunks[0], dtype)
            array = np.empty(self.size, dtype)
            for chunk in with_checkpoints(self._chunks, self._checkpoint):
                converted = self._convert(chunk, dtype)
                array[start : start + converted.size] = converted
                start += converted.size
        except BadElementError as error:
            raise invalid(element_path(self.path, start + error.position, self.shape), error.complaint) from None
        return array

    def _to_strings(self) -> StringTensor:
        data, ends, done = bytearray(), np.empty(self.size, INT64), 0

        def path_of(position: int) -> str:
            return element_path(self.path, done + position, self.shape)

        for chunk in with_checkpoints(self._chunks, self._checkpoint):
            items = encode_elements(chunk.elements(), path_of)
            ends[done : done + len(items)] = len(data) + np.fromiter(map(len, items), INT64, len(items)).cumsum()
            data += b"".join(items)
            done += len(items)
        return StringTensor.from_ends(np.frombuffer(data, UINT8), ends)

    def _convert(self, chunk: Chunk, dtype: DType) -> Array:
        """A new, flat array of the chunk's elements."""
        if dtype == BOOL:
            if not chunk.kinds <= {bool}:
                _refuse(chunk, lambda item: type(item) is not bool, "is not true or false")
            return np.array(chunk.elements(), BOOL)
        return _to_integers(chunk, dtype) if dtype.kind in "iu" else _to_floats(chunk, dtype)

    def _regular_chunks(self, data: Any, index: Shape) -> Iterator[Chunk]:
        """The chunks of the list at `index`, each checked against the shape."""
        row_shape, row = self.shape[len(index) + 1 :], 0
        for part in with_checkpoints(_parts(data, self.shape[len(index) :]), self._checkpoint):
            if type(part) is Chunk:
                if part.shape[1:] != row_shape or not part.kinds.isdisjoint(LISTS):
                    raise self._ragged(part.items(), index, row)
                yield part
                row += part.shape[0]
            else:
                if row_shape[:1] != (len(part),):
                    raise self._ragged([part], index, row)
                yield from self._regular_chunks(part, (*index, row))
                row += 1

    def _ragged(self, items: list[Any], index: Shape, row: int) -> InvalidArgumentError:
        """The error for items that do not fit the shape. They start at `row` of the list at `index`."""
        checked: Shape = (len(items),)
        for depth, wanted in enumerate([*self.shape[len(index) + 1 :], None], len(index) + 1):
            for position, item in enumerate(items):
                if (len(item) if type(item) in LISTS else None) != wanted:
                    first, *rest = map(int, np.unravel_index(position, checked))
                    expectation = "is not a list" if wanted is None else f"is a list of {wanted}"
                    return invalid(
                        f"{self.path}{[*index, row + first, *rest]}",
                        f"= {_spell(item)} makes the list ragged: {self.path}{[0] * depth} {expectation}",
                    )
            checked += self.shape[depth : depth + 1]
            items = list(itertools.chain.from_iterable(items))
        raise AssertionError("the items are regular")


def _parts(data: Any, shape: Shape) -> Iterator[Any]:
    """The items of a list of this shape as chunks, but for those that are long lists themselves."""
    if type(data) is LongList:
        yield from map(_as_part, data.parts)
    elif rows := _CHUNK_ELEMENTS // _row_size(shape):
        for start in range(0, len(data), rows):
            chunk = Chunk(data[start : start + rows])
            yield from map(_as_part, data[start : start + rows]) if LongList in chunk.kinds else [chunk]
    else:
        yield from map(_as_part, data)


def _as_part(item: Any) -> Any:
    return item if type(item) is Chunk or type(item) in LISTS else Chunk([item])


def _row_size(shape: Shape) -> int:
    """The elements in each item of a list, where an empty list counts as one."""
    return math.prod(filter(None, shape[1:]))


def _shape_by_first_items(data: Any) -> Shape:
    """The shape that nested lists have if they are regular, cut off once it is too deep."""
    shape: Shape = ()
    while type(data) in LISTS and len(shape) <= MAX_DEPTH:
        shape += (len(data),)
        if type(data) is LongList and type(first := data.parts[0]) is Chunk and first.kinds.isdisjoint(LISTS):
            return shape + first.shape[1:]  # Without unpacking it.
        data = next(iter(data), None)
    return shape


def _to_integers(chunk: Chunk, dtype: DType) -> Array:
    if (numbers := chunk.numbers) is not None:
        with np.errstate(invalid="ignore"):
            array = numbers.astype(dtype)
        if (array == numbers).all() and (numbers.dtype == INT64 or np.abs(numbers).max() < 2**53):
            return array
    items = chunk.elements()
    if not chunk.kinds <= {int}:
        _refuse(chunk, lambda item: not _is_whole(item), f"is not an exact integer, as {dtype} needs")
        items = list(map(int, items))
    try:
        return np.fromiter(items, dtype, len(items))
    except OverflowError:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        _refuse(chunk, lambda item: not low <= item <= high, f"does not fit {dtype}: [{low}, {high}]")
        raise


def _to_floats(chunk: Chunk, dtype: DType) -> Array:
    wide = _read_floats(chunk, dtype) if chunk.numbers is None else chunk.numbers.astype(FLOAT64)
    if dtype == wide.dtype:
        return wide
    with np.errstate(all="ignore"):
        narrow = _nearest_bfloat16(wide) if dtype == BFLOAT16 else wide.astype(dtype)
        overflows = np.isinf(narrow) & np.isfinite(wide)
    if np.count_nonzero(overflows):
        position = int(overflows.argmax())
        raise BadElementError(position, f"= {_spell(chunk.elements()[position])} overflows {dtype}")
    return narrow


def _read_floats(chunk: Chunk, dtype: DType) -> Array:
    """The elements in double precision."""
    if not chunk.kinds <= NUMBERS:
        numbers = (int, float, complex) if dtype.kind == "c" else (int, float)
        _refuse(
            chunk,
            lambda item: not (type(item) in numbers or (type(item) is str and item in NON_FINITE)),
            f"is not a number that {dtype} can hold" + (_STRING_ADVICE if chunk.kinds == {str} else ""),
        )
    items = chunk.elements()
    try:
        return np.fromiter(items, COMPLEX128 if complex in chunk.kinds else FLOAT64, len(items))
    except OverflowError:
        _refuse(chunk, lambda item: type(item) is int and abs(item) > 1e308, f"overflows {dtype}")
        raise


def _refuse(chunk: Chunk, is_bad: Callable[[Any], bool], complaint: str) -> None:
    for position, item in enumerate(chunk.elements()):
        if is_bad(item):
            raise BadElementError(position, f"= {_spell(item)} {complaint}")


def _spell(item: Any) -> str:
    return json.dumps(item) if item is None or type(item) is bool else quote(item)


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
