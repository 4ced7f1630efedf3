"""The stable sort of sparse indices.

An index is treated as one long number, whose digits are sorted from the last to the first. A digit and its entry's
position share a 64-bit key, so NumPy's vectorised sort of plain integers does the work. Most shapes need one digit.
"""

import numpy as np

from opwire.values.tensors import INT64, Array
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.moving import filled, take_rows
from opwire_service.kernels.cpu.sparse.counting import counts_to_positions
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.workspace import Workspace

MOST_KEYS_A_SORT = 1 << 22
"""NumPy's sort cannot be interrupted, so more keys than this are first dealt into buckets."""
_LEAST_KEYS_TO_SPLIT = 1 << 16
_SAMPLES_A_BUCKET = 32


def sort(work: Workspace, indices: Array, highest: list[int]) -> tuple[Array, Array]:
    """The indices, sorted by the axes whose highest index is given, and the position that each came from."""
    position_bits = max(len(indices) - 1, 1).bit_length()
    first, *others = _digits(highest, 63 - position_bits)
    order = _sort_by_digit(work, indices, None, first, position_bits)
    for fields in others:
        work.check_cancelled()
        order = take_rows(work, order, _sort_by_digit(work, indices, order, fields, position_bits))
    return take_rows(work, indices, order), order


def _digits(highest: list[int], digit_bits: int) -> list[list[tuple[int, int, int, int]]]:
    """Each digit, least significant first, as its fields: (axis, first bit, number of bits, place in the digit)."""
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
    return digits


def _sort_by_digit(
    work: Workspace, indices: Array, order: Array | None, fields: list[tuple[int, int, int, int]], position_bits: int
) -> Array:
    """The positions in `order` that put it in the order of one digit."""
    keys, table = work.empty((len(indices),), INT64), np.array(fields, INT64).reshape(-1, 4)
    cost = 64 * keys.size * max(len(fields) // 2, 1)
    work.split(lambda part: _pack(indices, order, table, position_bits, part.start, part.stop, keys), keys.size, cost)
    keys, pieces = cut_for_sorting(work, keys)

    def sort_to_positions(piece: Array) -> None:
        piece.sort()
        piece &= (1 << position_bits) - 1

    work.each(sort_to_positions, pieces)
    return keys


@jit
def _pack(
    indices: Array, order: Array | None, fields: Array, position_bits: int, start: int, stop: int, keys: Array
) -> None:
    for position in range(start, stop):
        entry, digit = position if order is None else order[unsigned(position)], 0
        for field in range(len(fields)):
            index = indices[unsigned(entry), unsigned(fields[field, 0])]
            digit |= ((index >> fields[field, 1]) & ((1 << fields[field, 2]) - 1)) << fields[field, 3]
        keys[unsigned(position)] = digit << position_bits | position


def cut_for_sorting(work: Workspace, keys: Array) -> tuple[Array, list[Array]]:
    """Distinct int64 keys, rearranged in place or in a copy, and its pieces. Sorting each piece sorts the whole."""
    if keys.size > MOST_KEYS_A_SORT:
        return _deal_into_buckets(work, keys)
    return keys, _partition_among_threads(work, keys)


def _partition_among_threads(work: Workspace, keys: Array) -> list[Array]:
    """Rearranges `keys` into a piece for each thread, with every key of one piece below those of the next."""
    pieces = [keys]
    while 2 * len(pieces) <= work.threads and pieces[0].size >= _LEAST_KEYS_TO_SPLIT:
        work.each(lambda piece: piece.partition(piece.size // 2), pieces)
        pieces = [half for piece in pieces for half in (piece[: piece.size // 2], piece[piece.size // 2 :])]
    return pieces


def _deal_into_buckets(work: Workspace, keys: Array) -> tuple[Array, list[Array]]:
    """A copy of `keys`, and its pieces as above. No two keys are equal, so a random sample gives even buckets."""
    buckets = 1 << (2 * keys.size // MOST_KEYS_A_SORT + work.threads).bit_length()
    sample = keys[np.random.default_rng().integers(keys.size, size=buckets * _SAMPLES_A_BUCKET)]
    lowest = np.sort(sample)[::_SAMPLES_A_BUCKET].copy()
    parts = work.parts(keys.size, 64 * keys.size)
    # Each part's counts fill whole cache lines, so that threads do not contend for one.
    counts = filled(work, (len(parts), buckets + 16), INT64, 0)
    dealt, starts = work.empty(keys.shape, INT64), work.empty((counts.shape[1] + 1,), INT64)
    work.each(lambda n: _deal(keys[parts[n]], lowest, counts[n], None), range(len(parts)))
    counts_to_positions(work, counts, starts)
    work.each(lambda n: _deal(keys[parts[n]], lowest, counts[n], dealt), range(len(parts)))
    return dealt, np.split(dealt, starts[1:buckets])


@jit
def _deal(keys: Array, lowest: Array, cursors: Array, out: Array | None) -> None:
    """Moves each key's bucket's cursor on, and with `out` puts the key there."""
    for k in range(keys.size):
        bucket = _bucket_of(keys[k], lowest)
        if out is not None:
            out[unsigned(cursors[bucket])] = keys[k]
        cursors[bucket] += 1


@inline
def _bucket_of(key: int, lowest: Array) -> int:
    """A binary search without branches, among a power of two of buckets."""
    bucket, step = 0, lowest.size >> 1
    while step:
        bucket += step & -int(lowest[unsigned(bucket + step)] <= key)
        step >>= 1
    return unsigned(bucket)  # type: ignore[no-any-return]
