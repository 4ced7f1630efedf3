"""Checking and sorting the indices of sparse tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwire.values.tensors import INT64, Array, Shape
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.moving import take_rows
from opwire_service.kernels.cpu.storage import unsigned, width
from opwire_service.kernels.unchecked import UncheckedSparse
from opwire_service.kernels.workspace import Workspace

_UINT64 = np.dtype(np.uint64)
_SCAN_ROWS = 128


@dataclass(frozen=True, slots=True)
class Survey:
    """What one pass over some indices shows. It does not depend on a shape, so it can be kept with the indices."""

    highest: list[int]
    """For each axis; a negative index counts as 2**63 or more."""
    is_sorted: bool
    has_adjacent_repeats: bool


@dataclass(frozen=True, slots=True)
class Entries:
    """A sparse tensor whose indices are known to lie within its shape."""

    indices: Array
    values: Array
    shape: Shape
    path: str
    survey: Survey

    @property
    def dense_shape(self) -> Array:
        return np.array(self.shape, INT64)


def check(work: Workspace, sparse: UncheckedSparse) -> Entries:
    indices, shape = sparse.indices, sparse.shape
    found = work.remember(indices, "survey", lambda: survey(work, indices))
    if len(indices) and any(highest >= size for highest, size in zip(found.highest, shape, strict=True)):
        entry = _first_outside(indices, sparse.dense_shape)
        raise faults.index_outside(sparse.path, entry, indices[entry].tolist(), shape)
    return Entries(indices, sparse.values, shape, sparse.path, found)


def survey(work: Workspace, indices: Array) -> Survey:
    flat, rank = indices.reshape(-1), indices.shape[1]
    if not indices.size:
        return Survey([0] * rank, True, False)

    def scan(part: slice) -> tuple[list[int], int]:
        highest = np.zeros((min(_SCAN_ROWS, len(indices)), rank), _UINT64)
        least_rise = _scan(flat, width(rank), part.start, part.stop, highest.reshape(-1))
        return highest.max(axis=0).tolist(), least_rise

    highest, rises = zip(*work.split(scan, len(indices), indices.nbytes), strict=True)
    return Survey([max(axis) for axis in zip(*highest, strict=True)], min(rises) >= 0, min(rises) == 0)


@inline
def compare(a: Array, i: int, b: Array, j: int, rank: int) -> int:
    """Below, at or above 0 as row i of flat `a` comes before, with or after row j of flat `b`. It has no branch."""
    order = 0
    for back in range(rank):
        difference = a[unsigned((i + 1) * rank - 1 - back)] - b[unsigned((j + 1) * rank - 1 - back)]
        order = difference if difference else order
    return order


@jit
def _scan(flat: Array, axes: Any, start: int, stop: int, highest: Array) -> int:
    """Returns the least comparison of a row with the one before. `highest` gathers a block of rows, element by element,
    since a loop down each axis would not vectorise."""
    rank, least_rise = len(axes), 1
    for first in range(start, stop, _SCAN_ROWS):
        last = min(first + _SCAN_ROWS, stop)
        block = flat[first * rank : last * rank]
        for i in range(block.size):
            highest[i] = max(highest[i], unsigned(block[i]))
        for row in range(max(first, 1), last):
            least_rise = min(least_rise, compare(flat, row, flat, row - 1, rank))
    return least_rise


@jit
def _first_outside(indices: Array, shape: Array) -> int:
    for entry in range(len(indices)):
        for axis in range(shape.size):
            if not 0 <= indices[entry, axis] < shape[axis]:
                return entry
    return -1


def in_order(work: Workspace, entries: Entries, *, may_repeat: bool = False) -> tuple[Array, Array, Array | None]:
    """Indices and values in row-major order, and where each entry came from, or None if they were in order already."""
    indices, order, found = entries.indices, None, entries.survey
    if not found.is_sorted:
        indices, order, found = work.remember(
            entries.indices, "sorted", lambda: sort_and_survey(work, entries.indices, entries.survey.highest)
        )
    if found.has_adjacent_repeats and not may_repeat:
        first, second = first_repeat(indices, order)
        raise faults.repeated(entries.path, entries.indices[second].tolist(), first, second)
    values = entries.values
    return indices, values if order is None or not values.size else take_rows(work, values, order), order


def first_repeat(sorted_indices: Array, order: Array | None) -> tuple[int, int]:
    """The original positions of the earliest entry that repeats another, after that of the other."""
    at = np.flatnonzero((sorted_indices[1:] == sorted_indices[:-1]).all(axis=1))
    firsts, seconds = (at, at + 1) if order is None else (order[at], order[at + 1])
    earliest = seconds.argmin()
    return int(firsts[earliest]), int(seconds[earliest])


def sort(work: Workspace, indices: Array, highest: list[int]) -> tuple[Array, Array]:
    """The one sort for sparse indices. Returns them sorted, stably, and where each came from.

    An index is a long number, whose digits are sorted from the last to the first. Each digit shares a word with the
    entry's position, so NumPy's vectorised sort of plain words does the work. Most shapes need a single digit.
    """
    count = len(indices)
    position_bits = max(count - 1, 1).bit_length()
    order = None
    for fields in _digits(highest, 63 - position_bits):
        keys = _sorted_positions(
            work, indices if order is None else take_rows(work, indices, order), fields, position_bits
        )
        order = keys if order is None else take_rows(work, order, keys)
    assert order is not None
    return take_rows(work, indices, order), order


def sort_and_survey(work: Workspace, indices: Array, highest: list[int]) -> tuple[Array, Array, Survey]:
    ordered, order = sort(work, indices, highest)
    return ordered, order, survey(work, ordered)


def _sorted_positions(work: Workspace, indices: Array, fields: Array, position_bits: int) -> Array:
    keys = work.empty((len(indices),), INT64)
    work.split(
        lambda part: _pack(indices, fields, position_bits, part.start, part.stop, keys), keys.size, 4 * indices.nbytes
    )
    work.each(lambda piece: _sort_to_positions(piece, position_bits), _partition(work, keys))
    return keys


def _digits(highest: list[int], digit_bits: int) -> list[Array]:
    """Each digit, least significant first, as rows of (axis, first bit, bits, place in the digit)."""
    digits: list[list[tuple[int, int, int, int]]] = [[]]
    used = 0
    for axis in reversed(range(len(highest))):
        done, bits = 0, highest[axis].bit_length()
        while done < bits:
            if used == digit_bits:
                digits.append([])
                used = 0
            taken = min(bits - done, digit_bits - used)
            digits[-1].append((axis, done, taken, used))
            done, used = done + taken, used + taken
    return [np.array(fields, INT64).reshape(-1, 4) for fields in digits]


@jit
def _pack(indices: Array, fields: Array, position_bits: int, start: int, stop: int, keys: Array) -> None:
    for entry in range(start, stop):
        digit = 0
        for field in range(len(fields)):
            index = indices[unsigned(entry), unsigned(fields[field, 0])]
            digit |= ((index >> fields[field, 1]) & ((1 << fields[field, 2]) - 1)) << fields[field, 3]
        keys[unsigned(entry)] = digit << position_bits | entry


def _partition(work: Workspace, keys: Array) -> list[Array]:
    """Pieces of `keys`, one for each thread, that are in order among themselves."""
    pieces = [keys]
    while 2 * len(pieces) <= work.threads and pieces[0].size >= 1 << 16:
        work.each(lambda piece: piece.partition(piece.size // 2), pieces)
        pieces = [half for piece in pieces for half in (piece[: piece.size // 2], piece[piece.size // 2 :])]
    return pieces


def _sort_to_positions(keys: Array, position_bits: int) -> None:
    keys.sort()
    keys &= (1 << position_bits) - 1


def offsets(work: Workspace, indices: Array, strides: Sequence[int]) -> Array:
    """Each index's dot product with `strides`: its place in a dense array."""
    out = work.empty((len(indices),), INT64)
    flat, steps = indices.reshape(-1), tuple(strides) if 0 < len(strides) <= 4 else np.array(strides, INT64)
    work.split(lambda part: _dot(flat, steps, part.start, part.stop, out), out.size, indices.nbytes + out.nbytes)
    return out


@jit
def _dot(flat: Array, strides: Any, start: int, stop: int, out: Array) -> None:
    rank = len(strides)
    for entry in range(start, stop):
        offset = 0
        for axis in range(rank):
            offset += flat[unsigned(entry * rank + axis)] * strides[axis]
        out[unsigned(entry)] = offset


@jit
def first_out_of_order(indices: Array) -> int:
    """The first entry that does not come after the one before it."""
    flat = indices.reshape(indices.size)
    for entry in range(1, len(indices)):
        if compare(flat, entry, flat, entry - 1, indices.shape[1]) <= 0:
            return entry
    return -1
