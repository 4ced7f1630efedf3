"""Kernels for ops that take numbers too, where strings need their bytes read: to be compared, or joined by a sum."""

import math
import secrets
from typing import Any

import numpy as np

from opwire.ops.elementwise import Equal, NotEqual
from opwire.ops.ordering import Unique
from opwire.ops.scatters import ScatterNd
from opwire.values.strings import SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import BOOL, INT64, UINT8, Array, DType, Shape
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.moving import filled, ravel_indices
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.cpu.strings import broadcast, copy_bytes, reading_cost
from opwire_service.kernels.ops.indexing import checked_positions
from opwire_service.kernels.registry import ON_STRINGS
from opwire_service.kernels.workspace import Workspace

_KEY = np.array([secrets.randbits(64) | 1 for _ in range(2)], np.uint64)
"""Random, so that no caller can choose strings that collide."""


@ON_STRINGS.implements(Equal)
def equal(work: Workspace, x: StringTensor, y: StringTensor, shape: Shape) -> Array:
    return _compare(work, x, y, shape, if_same=True)


@ON_STRINGS.implements(NotEqual)
def not_equal(work: Workspace, x: StringTensor, y: StringTensor, shape: Shape) -> Array:
    return _compare(work, x, y, shape, if_same=False)


def _compare(work: Workspace, x: StringTensor, y: StringTensor, shape: Shape, *, if_same: bool) -> Array:
    out = work.empty((math.prod(shape),), BOOL)
    x, y = broadcast(work, x, shape), broadcast(work, y, shape)
    left, right = x.bounds, y.bounds
    work.split(
        lambda part: _compare_pairs(x.data, left[part], y.data, right[part], if_same, out[part]),
        out.size,
        reading_cost(x),
    )
    return out.reshape(shape)


@inline
def _is_same(x_data: Array, x_bounds: Array, i: int, y_data: Array, y_bounds: Array, j: int) -> bool:
    if x_bounds[i, 1] != y_bounds[j, 1]:
        return False
    x_start, y_start, length, same = np.int64(x_bounds[i, 0]), np.int64(y_bounds[j, 0]), x_bounds[i, 1], 0
    while same < length and x_data[unsigned(x_start + same)] == y_data[unsigned(y_start + same)]:
        same += 1
    return bool(same == length)


@jit
def _compare_pairs(x_data: Array, x_bounds: Array, y_data: Array, y_bounds: Array, if_same: bool, out: Array) -> None:
    for i in range(out.size):
        out[i] = _is_same(x_data, x_bounds, i, y_data, y_bounds, i) == if_same


@ON_STRINGS.implements(Unique)
def unique(work: Workspace, x: StringTensor, out_idx: DType) -> tuple[StringTensor, Array]:
    """Open addressing. A slot has the position at which a string first appears, or is -1."""
    slots = filled(work, (2 << x.size.bit_length(),), INT64, -1)
    numbers, distinct, count = work.empty(x.shape, out_idx), work.empty(x.shape, SPAN), 0
    for part in work.parts(x.size, 4 * reading_cost(x)):
        work.check_cancelled()
        count = _number(x.data, x.bounds, x.spans, part.start, part.stop, _KEY, slots, numbers, distinct, count)
    return StringTensor(x.data, distinct[:count]), numbers


@jit
def _number(
    data: Array,
    bounds: Array,
    spans: Array,
    start: int,
    stop: int,
    key: Array,
    slots: Array,
    numbers: Array,
    distinct: Array,
    count: int,
) -> int:
    last_slot = slots.size - 1
    for i in range(start, stop):
        code = key[0]
        for k in range(np.int64(bounds[i, 0]), np.int64(bounds[i, 0]) + np.int64(bounds[i, 1])):
            code = (code ^ np.uint64(data[unsigned(k)])) * key[1]
            code ^= code >> np.uint64(32)
        at: Any = np.int64(code * key[1] >> np.uint64(24)) & last_slot
        while slots[at] >= 0 and not _is_same(data, bounds, slots[at], data, bounds, i):
            at = at + 1 & last_slot
        if slots[at] < 0:
            slots[at], numbers[i], distinct[count] = i, count, spans[i]
            count += 1
        else:
            numbers[i] = numbers[slots[at]]
    return count


@ON_STRINGS.implements(ScatterNd)
def scatter_nd(work: Any, indices: Array, updates: StringTensor, bad_indices_policy: str, shape: Shape) -> StringTensor:
    """Updates to one place are joined, in their order."""
    cursors = filled(work, (math.prod(shape) + 1,), INT64, 0)
    if not indices.size:
        return StringTensor.from_ends(np.empty(0, UINT8), cursors[:-1].reshape(shape), work.empty)
    depth = indices.shape[-1]
    if bad_indices_policy == "IGNORE":
        rows = ravel_indices(work, indices.reshape(-1, depth), shape[:depth])
    else:
        rows = checked_positions(work, indices, shape[:depth], "indices")
    bounds, row_size = updates.bounds, math.prod(shape[depth:])
    _add_lengths(bounds, rows, row_size, cursors[1:])
    total = int(np.cumsum(cursors, out=cursors)[-1])
    check_total_bytes(total)
    data = work.empty((total,), UINT8)
    _append(updates.data, bounds, rows, row_size, cursors, data)
    return StringTensor.from_ends(data, cursors[:-1].reshape(shape), work.empty)


@jit
def _add_lengths(bounds: Array, rows: Array, row_size: int, lengths: Array) -> None:
    for i in range(rows.size):
        for j in range(row_size if rows[i] >= 0 else 0):
            lengths[rows[i] * row_size + j] += bounds[i * row_size + j, 1]


@jit
def _append(source: Array, bounds: Array, rows: Array, row_size: int, cursors: Array, data: Array) -> None:
    """Moves each string's cursor from its start to its end."""
    for i in range(rows.size):
        for j in range(row_size if rows[i] >= 0 else 0):
            at = rows[i] * row_size + j
            cursors[at] = copy_bytes(source, bounds, i * row_size + j, data, cursors[at])
