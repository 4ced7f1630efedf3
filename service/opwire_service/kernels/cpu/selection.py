"""The `top_k` primitive: a filter that leaves few candidates in each row, and a sort of those.

A row's elements are dealt into groups. The k-th largest of the groups' maxima is a threshold that k elements reach,
and seldom many more. Each of them becomes a 64-bit key, with its value above and its position below, so that NumPy's
vectorised sort of plain integers also settles ties. A 64-bit value takes two sorts, its low half first.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from opwire.values.tensors import FLOAT32, HALVES, INT32, INT64, Array, DType
from opwire_service.kernels.compiler import INLINE, inline, jit_independent
from opwire_service.kernels.cpu.arg_reductions import arg_reduce
from opwire_service.kernels.cpu.casting import cast
from opwire_service.kernels.cpu.moving import gather
from opwire_service.kernels.cpu.sparse.sorting import cut_for_sorting
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.numba_internals import MASK_BITS, compare_vector, trailing_zeros
from opwire_service.kernels.precision import identity
from opwire_service.kernels.workspace import Workspace

_TILE = 1 << 16
"""Rows of about this many elements in all go through the steps together, while they are in the cache."""
_LONG_ROW = 1 << 19
_LEAST_GROUPS = 32
_LOW_HALF = (1 << 32) - 1
_PADDING = (1 << 63) - 1


def top_k(work: Workspace, x: Array, k: int, dtype: DType) -> tuple[Array, Array]:
    if k == 1:
        best = arg_reduce(work, "max", x.reshape(*x.shape, 1)).reshape(-1, 1)
        return gather(work, x.reshape(len(x), 1, -1, 1), best).reshape(-1, 1), cast(work, best, dtype)
    # Narrow dtypes are widened, so that there are fewer loops to compile.
    wide = cast(work, x, FLOAT32 if x.dtype in HALVES else INT32 if x.itemsize < 4 else x.dtype)
    values, positions = work.empty((len(x), k), wide.dtype), work.empty((len(x), k), INT32)
    if x.shape[1] < _LONG_ROW:
        cost = x.nbytes + 64 * values.size
        work.split(lambda part: _select_in_tiles(work, wide[part], values[part], positions[part]), len(x), cost)
    else:
        for row in range(len(x)):
            work.check_cancelled()
            _select_in_long_row(work, wide[row : row + 1], values[row : row + 1], positions[row : row + 1])
    return cast(work, values, x.dtype), cast(work, positions, dtype)


def _select_in_tiles(work: Workspace, x: Array, values: Array, positions: Array) -> None:
    rows = max(_TILE // x.shape[1], 1)
    selector = _Selector(work, x[:rows], values.shape[1], _sort_rows)
    for start in range(0, len(x), rows):
        tile = slice(start, start + rows)
        selector.select(x[tile], values[tile], positions[tile])


def _select_in_long_row(work: Workspace, x: Array, values: Array, positions: Array) -> None:
    """The threads find the best of each piece of the row, or else, if `k` is too large for that, share the sort."""
    k = values.size
    pieces = x.size // max(_LONG_ROW // 2, 64 * k)
    if pieces < 2:
        _Selector(work, x, k, _sort_on_threads).select(x, values, positions)
        return
    best, places = work.empty((pieces, k), x.dtype), work.empty((pieces, k), INT32)

    def select_in_piece(piece: int) -> None:
        start, stop = x.size * piece // pieces, x.size * (piece + 1) // pieces
        _select_in_tiles(work, x[:, start:stop], best[piece : piece + 1], places[piece : piece + 1])
        places[piece] += start

    work.each(select_in_piece, range(pieces))
    values[:], winners = top_k(work, best.reshape(1, -1), k, INT32)
    places.take(winners, out=positions, mode="clip")  # The default mode would make a copy.


def _sort_rows(work: Workspace, keys: Array) -> Array:
    keys.sort()
    return keys


def _sort_on_threads(work: Workspace, keys: Array) -> Array:
    row, pieces = cut_for_sorting(work, keys[0])
    work.each(np.ndarray.sort, pieces)
    return row.reshape(1, -1)


class _Selector:
    """Finds the top `k` in tiles that are no larger than its first, and keeps its scratch memory between them."""

    def __init__(self, work: Workspace, x: Array, k: int, sort: Callable[[Workspace, Array], Array]) -> None:
        rows, length = x.shape
        groups = -(-4 * k // _LEAST_GROUPS) * _LEAST_GROUPS
        self._work, self._k, self._sort, self._lowest = work, k, sort, identity("max", x.dtype)
        self._maxima = work.empty((rows, groups), x.dtype) if 2 * groups <= length else None
        self._keys = work.empty((rows, length if self._maxima is None else 2 * k), INT64)
        self._second_keys = work.empty((0,), INT64)

    def select(self, x: Array, values: Array, positions: Array) -> None:
        keys = self._sort(self._work, self._candidates(x))
        if x.itemsize == 8:
            if self._second_keys.size < keys.size:
                self._second_keys = self._work.empty((self._keys.size,), INT64)
            second = self._second_keys[: keys.size].reshape(keys.shape)
            _pack_high_halves(x, keys, second)
            keys, first = self._sort(self._work, second), keys
            _follow(keys, first, self._k)
        _unpack(x, keys, values, positions)

    def _candidates(self, x: Array) -> Array:
        """A row of keys for each of `x`, padded to one width."""
        if self._maxima is None:
            _pack_all(x, keys := self._keys[: len(x)])
            return keys
        maxima = self._maxima[: len(x)]
        _find_maxima(x, self._lowest, maxima)
        maxima.partition(-self._k)
        while (width := _pack_candidates(x, maxima, self._k, self._lowest, self._keys)) > self._keys.shape[1]:
            self._keys = self._work.empty((len(self._keys), width), INT64)
        return self._keys[: len(x), :width] if len(x) == 1 else self._keys[: len(x)]


def _rank(value: Any) -> int:
    """A signed integer of the value's size that falls as the value rises. For compiled code only."""
    raise NotImplementedError


@overload(_rank, jit_options=INLINE)
def _rank_of_type(value):  # type: ignore[no-untyped-def]  # numba compares the signatures, annotations included.
    integer: Any = np.int32 if value.bitwidth == 32 else np.int64
    highest = np.iinfo(integer).max
    if not isinstance(value, numba.types.Float):
        flipped = -1 if value.signed else highest
        return lambda value: integer(integer(value) ^ flipped)
    real: Any = np.float32 if value.bitwidth == 32 else np.float64

    def of_float(value):  # type: ignore[no-untyped-def]
        bits = real(value if value == value else -np.inf).view(integer)
        return integer(bits & highest if bits < 0 else -bits)

    return of_float


@inline
def _key(value: Any, position: int, itemsize: int) -> int:
    """The low half of a 64-bit rank is unsigned, so its top bit is flipped to sort as a signed number."""
    return (np.int64(_rank(value)) ^ (1 << 31 if itemsize == 8 else 0)) << 32 | position  # type: ignore[return-value]


@jit_independent
def _pack_all(x: Array, keys: Array) -> None:
    for row in range(len(x)):
        for position in range(x.shape[1]):
            keys[row, position] = _key(x[row, position], position, x.itemsize)


@jit_independent
def _find_maxima(x: Array, lowest: Any, maxima: Array) -> None:
    """Neighbours go to different groups, so that a sorted row is as quick as any. NaN is passed over."""
    length, groups = x.shape[1], maxima.shape[1]
    for row in range(len(x)):
        for group in range(groups):
            maxima[row, group] = lowest
        for start in range(0, length, groups):
            for group in range(min(groups, length - start)):
                value, peak = x[row, unsigned(start + group)], maxima[row, group]
                maxima[row, group] = value if value > peak else peak


@jit_independent
def _pack_candidates(x: Array, maxima: Array, k: int, lowest: Any, keys: Array) -> int:
    """Returns the most candidates of any row. Those that `keys` has no room for are only counted."""
    length, room, most = x.shape[1], keys.shape[1], 0
    for row in range(len(x)):
        elements, threshold, count = x[row], maxima[row, maxima.shape[1] - k], 0
        for start in range(0, length, MASK_BITS):
            if start + MASK_BITS <= length:
                below, above = compare_vector(elements, start, threshold)
                mask = above if count >= k else below ^ ((1 << MASK_BITS) - 1)
            else:
                mask = (1 << length - start) - 1
            while mask:
                position = start + trailing_zeros(mask)
                mask &= mask - 1
                value = elements[unsigned(position)]
                # One that only ties with the threshold loses to any k candidates before it.
                if (value > threshold) | ((count < k) & ((value == threshold) | (threshold == lowest))):
                    keys[row, unsigned(min(count, room - 1))] = _key(value, position, x.itemsize)
                    count += 1
        for slot in range(count, room):
            keys[row, unsigned(slot)] = _PADDING
        most = max(most, count)
    return most


@jit_independent
def _pack_high_halves(x: Array, keys: Array, out: Array) -> None:
    """Keys for the second sort: the high half of each rank, and its place after the first."""
    for row in range(len(x)):
        for slot in range(keys.shape[1]):
            key = keys[row, slot]
            out[row, slot] = key if key == _PADDING else _rank(x[row, unsigned(key & _LOW_HALF)]) & ~_LOW_HALF | slot


@jit_independent
def _follow(second: Array, first: Array, k: int) -> None:
    """Replaces the best keys of the second sort by those of the first that they stand for."""
    for row in range(len(second)):
        for slot in range(k):
            second[row, slot] = first[row, unsigned(second[row, slot] & _LOW_HALF)]


@jit_independent
def _unpack(x: Array, keys: Array, values: Array, positions: Array) -> None:
    for row in range(len(x)):
        for slot in range(values.shape[1]):
            position = keys[row, slot] & _LOW_HALF
            values[row, slot], positions[row, slot] = x[row, unsigned(position)], position
