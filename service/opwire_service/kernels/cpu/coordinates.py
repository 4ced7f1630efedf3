"""Checking and sorting the indices of sparse tensors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from opwire.ops.parameters import SparseArgument
from opwire.tensors import INT64, Array, Shape
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.moving import take_rows
from opwire_service.kernels.cpu.storage import unsigned, width
from opwire_service.kernels.workspace import Workspace

_UINT64 = np.dtype(np.uint64)
_SCAN_ROWS = 1024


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


def check(work: Workspace, sparse: SparseArgument) -> Entries:
    indices, shape = sparse.indices, sparse.shape
    found = work.remember(indices, "survey", lambda: survey(work, indices))
    if len(indices) and any(highest >= size for highest, size in zip(found.highest, shape, strict=True)):
        entry = _first_outside(indices, sparse.dense_shape)
        raise faults.index_outside(sparse.path, entry, indices[entry].tolist(), shape)
    return Entries(indices, sparse.values, shape, sparse.path, found)


def survey(work: Workspace, indices: Array) -> Survey:
    flat, axes = indices.reshape(-1).view(_UINT64), width(indices.shape[1])

    def scan(part: slice) -> tuple[list[int], bool, bool]:
        highest = np.zeros(len(axes), _UINT64)
        falls, repeats = _scan(flat, axes, part.start, part.stop, highest)
        return highest.tolist(), falls, repeats

    highest, falls, repeats = zip(*work.split(scan, len(indices), indices.nbytes), strict=True)
    return Survey([max(axis) for axis in zip(*highest, strict=True)], not any(falls), any(repeats))


@inline
def compare(a: Array, i: int, b: Array, j: int, rank: int) -> tuple[bool, bool]:
    """Whether row i of flat `a` comes no later, and no earlier, than row j of flat `b`. It has no branch to mispredict."""
    no_later = no_earlier = True
    for back in range(rank):
        x, y = a[unsigned((i + 1) * rank - 1 - back)], b[unsigned((j + 1) * rank - 1 - back)]
        no_later = (x < y) | ((x == y) & no_later)
        no_earlier = (x > y) | ((x == y) & no_earlier)
    return no_later, no_earlier


@jit
def _scan(flat: Array, axes: Any, start: int, stop: int, highest: Array) -> tuple[bool, bool]:
    rank = len(axes)
    falls = repeats = False
    # Simple loops vectorise; a block at a time, all but the first read from the cache.
    for first in range(start, stop, _SCAN_ROWS):
        last = min(first + _SCAN_ROWS, stop)
        for row in range(max(first, 1), last):
            no_later, no_earlier = compare(flat, row - 1, flat, row, rank)
            falls |= not no_later
            repeats |= no_later & no_earlier
        for axis in range(rank):
            high = highest[axis]
            for row in range(first, last):
                high = max(high, flat[unsigned(row * rank + axis)])
            highest[axis] = high
    return falls, repeats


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
            entries.indices, "sorted", lambda: sort(work, entries.indices, entries.survey.highest)
        )
    if found.has_adjacent_repeats and not may_repeat:
        first, second = first_repeat(indices, order)
        raise faults.repeated(entries.path, entries.indices[second].tolist(), first, second)
    return indices, entries.values if order is None else take_rows(work, entries.values, order), order


def first_repeat(sorted_indices: Array, order: Array | None) -> tuple[int, int]:
    """The original positions of the earliest entry that repeats another, after that of the other."""
    at = np.flatnonzero((sorted_indices[1:] == sorted_indices[:-1]).all(axis=1))
    firsts, seconds = (at, at + 1) if order is None else (order[at], order[at + 1])
    earliest = seconds.argmin()
    return int(firsts[earliest]), int(seconds[earliest])


def sort(work: Workspace, indices: Array, highest: list[int]) -> tuple[Array, Array, Survey]:
    """The one sort for sparse indices. Returns them sorted, stably; where each came from; and their survey.

    An index is a long number, whose digits are sorted from the last to the first. Each digit shares a word with the
    entry's position, so NumPy's vectorised sort of plain words does the work. Most shapes need a single digit.
    """
    count = len(indices)
    work.expect(64 * count)
    position_bits = max(count - 1, 1).bit_length()
    order = None
    for fields in _digits(highest, 63 - position_bits):
        keys = work.empty((count,), INT64)
        rows = indices if order is None else take_rows(work, indices, order)
        work.split(
            lambda p, r=rows, f=fields, k=keys: _pack(r, f, position_bits, p.start, p.stop, k), count, 4 * rows.nbytes
        )  # type: ignore[misc]
        work.each(lambda piece: _sort_to_positions(piece, position_bits), _partition(work, keys))
        order = keys if order is None else take_rows(work, order, keys)
    assert order is not None
    ordered = take_rows(work, indices, order)
    return ordered, order, survey(work, ordered)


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
