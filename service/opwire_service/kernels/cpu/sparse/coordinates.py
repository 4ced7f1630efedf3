"""The indices of sparse tensors: checking them, putting them in order, and arithmetic on them."""

import bisect
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from opwire.values.tensors import INT64, Array, Shape
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import inline, jit, jit_independent
from opwire_service.kernels.cpu.moving import filled, take_rows
from opwire_service.kernels.cpu.sparse.rows import slices_between
from opwire_service.kernels.cpu.sparse.sorting import sort
from opwire_service.kernels.cpu.storage import unsigned, width
from opwire_service.kernels.unchecked import UncheckedSparse
from opwire_service.kernels.workspace import Workspace

_UINT64 = np.dtype(np.uint64)
_SCAN_BLOCK = 256
"""About how many numbers `_scan` takes at a time."""
_FEW_NUMBERS = 2048
"""So few are scanned an index at a time, which leaves no block to be reduced afterwards."""


class Survey(NamedTuple):
    """What one pass over some indices shows. It does not depend on a shape, so it can be kept with the indices."""

    highest: list[int]
    """The highest index on each axis. A negative one is read as unsigned, and so is beyond any shape."""
    is_sorted: bool
    has_adjacent_repeats: bool


class Entries(NamedTuple):
    """A sparse tensor whose indices are known to lie within its shape."""

    indices: Array
    values: Array
    shape: Shape
    path: str
    """What to call the indices in a message."""
    survey: Survey

    @property
    def dense_shape(self) -> Array:
        return np.array(self.shape, INT64)


def check(work: Workspace, sparse: UncheckedSparse) -> Entries:
    indices, shape = sparse.indices, sparse.shape
    if indices.size <= _SCAN_BLOCK:  # To survey them again takes less time than to keep a memo.
        found = survey(work, indices)
    else:
        found = work.remember(indices, "survey", lambda: survey(work, indices))
    if len(indices) and any(map(operator.ge, found.highest, shape)):
        sizes = sparse.dense_shape
        entry = find_first(work, lambda *ends: _first_outside(indices, sizes, *ends), len(indices), indices.nbytes)
        raise faults.index_outside(sparse.path, entry, indices[entry].tolist(), shape)
    return Entries(indices, sparse.values, shape, sparse.path, found)


def find_first(work: Workspace, search: Callable[[int, int], int], count: int, cost: int) -> int:
    """The first position that `search(start, stop)` finds in `range(count)`. Both give -1 if there is none."""
    found = work.split(lambda part: search(part.start, part.stop), count, cost)
    return next((position for position in found if position >= 0), -1)


def survey(work: Workspace, indices: Array) -> Survey:
    flat, rank = indices.reshape(-1), indices.shape[1]
    if not indices.size:
        return Survey([0] * rank, True, False)

    if indices.size <= _FEW_NUMBERS and rank <= _SCAN_BLOCK:
        highest = np.zeros(rank, _UINT64)
        least = _scan(flat, width(rank), 0, len(indices), highest)
        return Survey(highest.tolist(), least >= 0, least == 0)

    block_rows = min(max(_SCAN_BLOCK // rank, 1), len(indices))

    def scan(part: slice) -> tuple[Array, int]:
        highest = filled(work, (block_rows, rank), _UINT64, 0)
        return highest, _scan(flat, width(rank), part.start, part.stop, highest.reshape(-1))

    (highest, *others), comparisons = zip(*work.split(scan, len(indices), indices.nbytes), strict=True)
    for other in others:
        np.maximum(highest, other, out=highest)
    return Survey(highest.max(axis=0).tolist(), min(comparisons) >= 0, min(comparisons) == 0)


@inline
def compare(a: Array, i: int, b: Array, j: int, rank: int) -> int:
    """Negative, zero or positive as index i of flat `a` is before, equal to or after index j of flat `b`."""
    order = 0
    # From the last axis to the first, with no early exit: a branch would often be mispredicted.
    for back in range(rank):
        difference = a[unsigned((i + 1) * rank - 1 - back)] - b[unsigned((j + 1) * rank - 1 - back)]
        order = difference if difference else order
    return order


@jit
def _scan(flat: Array, axes: Any, start: int, stop: int, highest: Array) -> int:
    """Returns the least result of comparing an index with the one before it.

    `highest` is a block of indices, which takes the element-wise maximum of each block. That vectorises, and a loop
    down each axis would not.
    """
    rank, least = len(axes), 1
    block_rows = highest.size // rank
    for first in range(start, stop, block_rows):
        last = min(first + block_rows, stop)
        block = flat[first * rank : last * rank]
        for i in range(block.size):
            highest[i] = max(highest[i], unsigned(block[i]))
        for row in range(max(first, 1), last):
            least = min(least, compare(flat, row, flat, row - 1, rank))
    return least


@jit
def _first_outside(indices: Array, shape: Array, start: int, stop: int) -> int:
    for entry in range(start, stop):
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
        first, second = first_repeat(work, indices, order)
        raise faults.repeated(entries.path, entries.indices[second].tolist(), first, second)
    values = entries.values
    return indices, values if order is None or not values.size else take_rows(work, values, order), order


def sort_and_survey(work: Workspace, indices: Array, highest: list[int]) -> tuple[Array, Array, Survey]:
    ordered, order = sort(work, indices, highest)
    return ordered, order, survey(work, ordered)


def first_repeat(work: Workspace, ordered: Array, order: Array | None) -> tuple[int, int]:
    """The original positions of two entries with one index: of all such pairs, that whose second comes first."""
    flat, count, rank = ordered.reshape(-1), *ordered.shape
    found = work.split(lambda part: _first_repeat(flat, rank, order, part.start, part.stop), count, 2 * flat.nbytes)
    return min((pair for pair in found if pair[1] >= 0), key=lambda pair: pair[1])


@jit
def _first_repeat(flat: Array, rank: int, order: Array | None, start: int, stop: int) -> tuple[int, int]:
    first = second = -1
    for k in range(max(start, 1), stop):
        if compare(flat, k, flat, k - 1, rank) == 0:
            earlier, later = (k - 1, k) if order is None else (order[k - 1], order[k])
            if second < 0 or later < second:
                first, second = earlier, later
    return first, second


def first_out_of_order(work: Workspace, indices: Array) -> int:
    """The first entry that does not come after the one before it."""
    flat, count, rank = indices.reshape(-1), *indices.shape
    return find_first(work, lambda *ends: _first_out_of_order(flat, rank, *ends), count, 2 * flat.nbytes)


@jit
def _first_out_of_order(flat: Array, rank: int, start: int, stop: int) -> int:
    for entry in range(max(start, 1), stop):
        if compare(flat, entry, flat, entry - 1, rank) <= 0:
            return entry
    return -1


def parts_by_prefix(work: Workspace, ordered: Array, axes: int, cost: int) -> list[slice]:
    """`work.parts` of sorted indices, but those that agree on their first `axes` axes stay together."""
    parts = work.parts(len(ordered), cost)
    if len(parts) == 1:
        return parts
    prefixes, cuts = ordered[:, :axes], [0, len(ordered)]
    for part in parts[1:]:
        cuts.append(bisect.bisect_left(prefixes, prefixes[part.start].tolist(), key=np.ndarray.tolist))
    return slices_between(cuts)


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


def shift_into(work: Workspace, out: Array, indices: Array, shift: Array) -> None:
    """`out[:] = indices + shift`, which NumPy does slowly for short rows. `out` may be `indices`."""
    arguments = indices.reshape(-1), width(shift.size), shift, out.reshape(-1)
    work.split(lambda part: _shift(*arguments, part.start, part.stop), len(indices), 2 * indices.nbytes)


@jit_independent
def _shift(flat: Array, axes: Any, shift: Array, out: Array, start: int, stop: int) -> None:
    rank = len(axes)
    for entry in range(start, stop):
        for axis in range(rank):
            out[unsigned(entry * rank + axis)] = flat[unsigned(entry * rank + axis)] + shift[axis]
