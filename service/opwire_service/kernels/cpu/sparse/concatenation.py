"""Joining sparse tensors along an axis.

Each input is sorted, and lies beyond the one before along the joined axis. So the result is the inputs one after
another, stably sorted by the axes before the joined one: the leading axes.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from opwire.values.tensors import INT64, Array
from opwire_service.kernels.compiler import inline, jit, jit_independent
from opwire_service.kernels.cpu.moving import copy_into, filled, take_rows
from opwire_service.kernels.cpu.sparse.coordinates import Entries, in_order, parts_by_prefix, shift_into
from opwire_service.kernels.cpu.sparse.counting import counts_to_positions
from opwire_service.kernels.cpu.sparse.sorting import sort
from opwire_service.kernels.cpu.storage import element_width, unsigned, width, words
from opwire_service.kernels.workspace import Workspace


def concatenate(work: Workspace, inputs: list[Entries], axis: int) -> tuple[Array, Array]:
    """The indices and values of the result."""
    count, rank = sum(len(entries.indices) for entries in inputs), len(inputs[0].shape)
    indices, values = work.empty((count, rank), INT64), work.empty((count,), inputs[0].values.dtype)
    highest = [max(entries.survey.highest[leading] for entries in inputs) for leading in range(axis)]
    sizes = [index + 1 for index in highest]
    if any(highest) and sum(map(math.log2, sizes)) <= math.log2(2 * count):
        _interleave(work, inputs, sizes, indices, values)
        return indices, values
    _append(work, inputs, axis, indices, values)
    if not any(highest):
        return indices, values
    indices, order = sort(work, indices, highest)
    return indices, take_rows(work, values, order)


def _shifts(inputs: list[Entries], axis: int) -> Iterator[Array]:
    """For each input in turn, what to add to its indices."""
    for extent in itertools.accumulate((entries.shape[axis] for entries in inputs[:-1]), initial=0):
        shift = np.zeros(len(inputs[0].shape), INT64)
        shift[axis] = extent
        yield shift


def _append(work: Workspace, inputs: list[Entries], axis: int, indices: Array, values: Array) -> None:
    start = 0
    for entries, shift in zip(inputs, _shifts(inputs, axis), strict=True):
        work.check_cancelled()
        own_indices, own_values, _ = in_order(work, entries)
        share = slice(start, start := start + len(own_indices))
        shift_into(work, indices[share], own_indices, shift)
        copy_into(work, values[share], own_values)


def _interleave(work: Workspace, inputs: list[Entries], sizes: list[int], indices: Array, values: Array) -> None:
    """A counting sort, for leading axes whose `sizes` are small enough to have a count for each of their indices."""
    axes, leading, unit = width(indices.shape[1]), width(len(sizes)), element_width(values)
    cursors, extents = filled(work, (math.prod(sizes),), INT64, 0), np.array(sizes, INT64)
    outputs = indices.reshape(-1), words(values)

    def count(entries: Entries) -> tuple[Array, Array, list[slice]]:
        work.check_cancelled()
        own_indices, own_values, _ = in_order(work, entries)
        # No two parts share a cursor.
        flat, parts = own_indices.reshape(-1), parts_by_prefix(work, own_indices, len(sizes), 3 * own_indices.nbytes)
        work.each(lambda part: _count(flat, axes, leading, extents, part.start, part.stop, cursors), parts)
        return flat, words(own_values), parts

    def place(flat: Array, own_values: Array, parts: list[slice], shift: Array) -> None:
        work.check_cancelled()
        arguments = flat, own_values, axes, leading, extents, unit, shift, cursors, *outputs
        work.each(lambda part: _place(*arguments, part.start, part.stop), parts)

    counted = [count(entries) for entries in inputs]
    counts_to_positions(work, cursors.reshape(1, -1), work.empty((cursors.size + 1,), INT64))
    for source, shift in zip(counted, _shifts(inputs, len(sizes)), strict=True):
        place(*source, shift)


@inline
def _key_of(flat: Array, entry: int, rank: int, leading: Any, extents: Array) -> Any:
    """The row-major position of an entry's leading axes."""
    key = flat[unsigned(entry * rank)]
    for axis in range(1, len(leading)):
        key = key * extents[axis] + flat[unsigned(entry * rank + axis)]
    return unsigned(key)


@jit
def _count(flat: Array, axes: Any, leading: Any, extents: Array, start: int, stop: int, counts: Array) -> None:
    for entry in range(start, stop):
        counts[_key_of(flat, entry, len(axes), leading, extents)] += 1


@jit_independent
def _place(
    flat: Array,
    values: Array,
    axes: Any,
    leading: Any,
    extents: Array,
    unit: Any,
    shift: Array,
    cursors: Array,
    out: Array,
    out_values: Array,
    start: int,
    stop: int,
) -> None:
    rank, size = len(axes), len(unit)
    for entry in range(start, stop):
        key = _key_of(flat, entry, rank, leading, extents)
        at = cursors[key]
        cursors[key] = at + 1
        for axis in range(rank):
            out[unsigned(at * rank + axis)] = flat[unsigned(entry * rank + axis)] + shift[axis]
        for word in range(size):
            out_values[unsigned(at * size + word)] = values[unsigned(entry * size + word)]
