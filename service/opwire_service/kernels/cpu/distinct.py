"""The `unique` primitive: a hash table numbers the elements in the order of their first appearance."""

from typing import Any

import numpy as np

from opwire.values.tensors import INT64, Array, DType
from opwire_service.kernels.compiler import jit_independent
from opwire_service.kernels.cpu import hashing
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.moving import copy_into, filled
from opwire_service.kernels.cpu.storage import load, numeric, unsigned
from opwire_service.kernels.numba_internals import prefetch
from opwire_service.kernels.workspace import Workspace

_BLOCK = 1 << 16
_AHEAD = 32
"""How many elements before its turn a slot is fetched."""
_FIRST_SLOTS = 1 << 13
_CACHED_SLOTS = 1 << 17
_LOW_HALF = (1 << 32) - 1


def unique(work: Workspace, x: Array, dtype: DType) -> tuple[Array, Array]:
    numbers, hashes = work.empty(x.shape, dtype), work.empty((min(x.size, _BLOCK),), np.dtype(np.uint32))
    table = _Table(work, x)
    for start in range(0, x.size, _BLOCK):
        work.check_cancelled()
        stop = min(start + _BLOCK, x.size)
        hashing.hash_into(x[start:stop], hashes)
        table.number(x[start:stop], hashes, numbers[start:stop])
    return table.values(), numbers


class _Table:
    """Open addressing. A slot has a hash in its high half and a value's number plus 1 in its low half, or is 0."""

    def __init__(self, work: Workspace, x: Array) -> None:
        self._work, self._is_exact, self._most = work, hashing.is_exact(x), x.size
        self._count = self._seen = 0
        self._slots, self._values = work.empty((0,), INT64), work.empty((0,), x.dtype)

    def number(self, x: Array, hashes: Array, out: Array) -> None:
        done = 0
        while True:
            if self._count == self._values.size:
                self._grow(self._seen + done)
            state = self._slots, numeric(self._values), self._count
            done, self._count = _number(numeric(x), hashes, done, self._is_exact, _shift(self._slots), *state, out)
            if done == x.size:
                self._seen += done
                return

    def values(self) -> Array:
        """In memory of their own size, since a caller may keep them."""
        found = self._values[: self._count]
        return copy_into(self._work, self._work.empty(found.shape, found.dtype), found)

    def _grow(self, seen: int) -> None:
        """A table that fits the cache is kept sparse, since there a collision costs more than the memory does."""
        work, old = self._work, self._slots
        has_few_repeats = 16 * self._count > 15 * seen
        size = max((16 if has_few_repeats else 4) * old.size, _FIRST_SLOTS)
        if size > _CACHED_SLOTS:
            size = min(size, 1 << (2 * self._most - 1).bit_length())
        room = min(size // 16 if size <= _CACHED_SLOTS else size // 2, self._most + 1)
        self._slots, values = filled(work, (size,), INT64, 0), work.empty((room,), self._values.dtype)
        for start, stop in in_chunks(work, 0, old.size, 4 * old.nbytes):
            _reinsert(old[start:stop], _shift(self._slots), self._slots)
        copy_into(work, values[: self._count], self._values)
        self._values = values


def _shift(slots: Array) -> int:
    """What leaves of a hash the number of its slot."""
    return 33 - slots.size.bit_length()


@jit_independent
def _number(
    x: Array, hashes: Array, start: int, is_exact: bool, shift: int, slots: Array, values: Array, count: int, out: Array
) -> tuple[int, int]:
    """Goes on until `values` is full. Returns where it stopped, and the count of values."""
    last_slot, is_large = slots.size - 1, slots.size > _CACHED_SLOTS
    for i in range(start, x.size):
        if is_large:
            prefetch(slots, np.int64(hashes[unsigned(min(i + _AHEAD, x.size - 1))]) >> shift)
        value, code = load(x, i), np.int64(hashes[unsigned(i)])
        at: Any = code >> shift
        while slots[unsigned(at)]:
            entry = slots[unsigned(at)]
            number = (entry & _LOW_HALF) - 1
            if entry >> 32 & _LOW_HALF == code and (is_exact or load(values, number) == value):
                break
            at = at + 1 & last_slot
        else:
            if count == values.size:
                return i, count
            number, count = count, count + 1
            values[unsigned(number)] = x[unsigned(i)]
            if value == value:  # A NaN equals nothing, so it is never looked up.
                slots[unsigned(at)] = code << 32 | count
        out[unsigned(i)] = number
    return x.size, count


@jit_independent
def _reinsert(entries: Array, shift: int, slots: Array) -> None:
    for i in range(entries.size):
        entry = entries[i]
        if entry:
            at = (entry >> 32 & _LOW_HALF) >> shift
            while slots[unsigned(at)]:
                at = at + 1 & slots.size - 1
            slots[unsigned(at)] = entry
