"""The one sorted merge, for minimum, maximum and addition, of COO tensors and CSR matrices alike.

A first pass compares indices, and notes in one byte for each entry of the union which sides have it. A second follows
those notes to gather indices and values. It moves plain words, so no loop is compiled for each dtype or op.
"""

import bisect
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from opwire.values.tensors import INT32, UINT8, Array, DType
from opwire_service.kernels.compiler import inline, jit, jit_independent
from opwire_service.kernels.cpu.sparse.coordinates import compare
from opwire_service.kernels.cpu.sparse.rows import row_parts, slices_between
from opwire_service.kernels.cpu.storage import signed, unsigned, width, words
from opwire_service.kernels.workspace import Workspace

# Four bits each. With single bits, the compiler would turn the masks in `_gather` back into branches.
IN_A, IN_B = 1, 16
IN_BOTH = IN_A | IN_B
_LEAST_HALVED = 4096


class Part(NamedTuple):
    """A part of a merge: which sides have each of its entries, and where it starts in each input and in the result."""

    sides: Array
    a_start: int
    b_start: int
    start: int


class Union:
    """The result of the first pass."""

    def __init__(self, work: Workspace, sides: Array, starts: list[tuple[int, int]], counts: list[int]) -> None:
        self._work = work
        self.size = sum(counts)
        self.parts = [
            Part(sides[i + j : i + j + count], i, j, start)
            for (i, j), count, start in zip(starts, counts, itertools.accumulate(counts, initial=0), strict=False)
            if count
        ]

    def gather(self, a: tuple[Array, Array], b: tuple[Array, Array], missing: Any) -> tuple[Array, Array, Array]:
        """From each side's indices and values: the union's indices, and each side's value there, or `missing`."""
        work, dtype = self._work, a[1].dtype
        outs = (
            work.empty((self.size, *a[0].shape[1:]), a[0].dtype),
            work.empty((self.size,), dtype),
            work.empty((self.size,), dtype),
        )
        fill, rank = words(np.array(missing, dtype)), math.prod(a[0].shape[1:])
        inputs = [
            _padded_words(array, count) for side in (a, b) for array, count in zip(side, (rank, fill.size), strict=True)
        ]
        arrays = *inputs, width(rank), width(fill.size), fill, *map(words, outs)
        work.each(lambda part: _gather(part.sides, part.a_start, part.b_start, part.start, *arrays), self.parts)
        return outs


def negative_zero(dtype: DType) -> Array:
    """What a missing entry counts as in a sum: unlike 0.0, adding it leaves -0.0 as it is."""
    return np.array(complex(-0.0, -0.0) if dtype.kind == "c" else -0.0).astype(dtype)


def _padded_words(array: Array, count: int) -> Array:
    """`_gather` reads both sides for every entry, so an empty side gets `count` words that are never used."""
    return words(array) if array.size else np.zeros(count, words(array).dtype)


def union_of_indices(work: Workspace, a: Array, b: Array) -> Union:
    """For indices in strictly rising order."""
    sides = work.empty((len(a) + len(b),), UINT8)
    parts = work.parts(sides.size, 2 * (a.nbytes + b.nbytes))
    # Each part has two halves, for `_compare_halves`.
    starts = [_cut(a, b, at) for part in parts for at in (part.start, _middle(part))]
    bounds = np.array([*starts, (len(a), len(b))])
    axes, flat_a, flat_b = width(a.shape[1]), a.reshape(-1), b.reshape(-1)
    counts = work.each(
        lambda n: _compare_halves(flat_a, flat_b, axes, bounds[n : n + 3], sides), range(0, len(starts), 2)
    )
    return Union(work, sides, starts, [count for pair in counts for count in pair])


def _middle(part: slice) -> int:
    """Where the second half starts. A short part is all in that half, as it is merged sooner than it is cut."""
    return int(part.start if part.stop - part.start < _LEAST_HALVED else (part.start + part.stop) // 2)


def _cut(a: Array, b: Array, count: int) -> tuple[int, int]:
    """How many of the first `count` entries of a merge come from each side. One more keeps equal indices together."""
    if not count:
        return 0, 0
    low, high = max(count - len(b), 0), min(count, len(a))
    i = bisect.bisect_left(range(high), True, low, key=lambda i: a[i].tolist() > b[count - i - 1].tolist())
    j = count - i
    return i, j + (i > 0 and j < len(b) and a[i - 1].tolist() == b[j].tolist())


def union_of_rows(work: Workspace, a_starts: Array, a: Array, b_starts: Array, b: Array) -> tuple[Union, Array]:
    """For the columns of two CSR matrices. Also returns the number of entries in each row of the union."""
    sides, lengths = work.empty((a.size + b.size,), UINT8), work.empty((a_starts.size - 1,), INT32)
    cuts = [part.start for starts in (a_starts, b_starts) for part in row_parts(work, starts, 64)]
    parts = slices_between([*cuts, lengths.size])
    counts = work.each(
        lambda rows: _compare_rows(a_starts, a, b_starts, b, rows.start, rows.stop, sides, lengths), parts
    )
    return Union(work, sides, [(int(a_starts[p.start]), int(b_starts[p.start])) for p in parts], counts), lengths


@inline
def _step(a: Array, i: int, b: Array, j: int, rank: int, sides: Array, k: int) -> tuple[int, int, int]:
    order = compare(a, i, b, j, rank)
    in_a, in_b = order <= 0, order >= 0
    sides[unsigned(k)] = in_a + IN_B * in_b
    return i + in_a, j + in_b, k + 1


@inline
def _merge(a: Array, i: int, a_stop: int, b: Array, j: int, b_stop: int, rank: int, sides: Array, k: int) -> int:
    while i < a_stop and j < b_stop:
        i, j, k = _step(a, i, b, j, rank, sides, k)
    rest = (a_stop - i) + (b_stop - j)
    sides[k : k + rest] = IN_A if i < a_stop else IN_B
    return k + rest


@jit
def _compare_halves(a: Array, b: Array, axes: Any, bounds: Array, sides: Array) -> tuple[int, int]:
    """Merges two halves in one loop. Each comparison waits for the last, so the processor can overlap the halves."""
    rank = len(axes)
    i, a_middle, a_stop = bounds[0, 0], bounds[1, 0], bounds[2, 0]
    j, b_middle, b_stop = bounds[0, 1], bounds[1, 1], bounds[2, 1]
    i2, j2 = a_middle, b_middle
    k = first = i + j
    k2 = second = i2 + j2
    while i < a_middle and j < b_middle and i2 < a_stop and j2 < b_stop:
        i, j, k = _step(a, i, b, j, rank, sides, k)
        i2, j2, k2 = _step(a, i2, b, j2, rank, sides, k2)
    k = _merge(a, i, a_middle, b, j, b_middle, rank, sides, k)
    return k - first, _merge(a, i2, a_stop, b, j2, b_stop, rank, sides, k2) - second


@jit
def _compare_rows(
    a_starts: Array, a: Array, b_starts: Array, b: Array, first_row: int, last_row: int, sides: Array, lengths: Array
) -> int:
    k = first = int(a_starts[first_row] + b_starts[first_row])
    for row in range(first_row, last_row):
        end = _merge(
            a, signed(a_starts[row]), a_starts[row + 1], b, signed(b_starts[row]), b_starts[row + 1], 1, sides, k
        )
        lengths[row], k = end - k, end
    return k - first


@jit_independent
def _gather(
    sides: Array,
    i: int,
    j: int,
    start: int,
    a: Array,
    a_values: Array,
    b: Array,
    b_values: Array,
    axes: Any,
    unit: Any,
    fill: Array,
    indices: Array,
    out_a: Array,
    out_b: Array,
) -> None:
    rank, size = len(axes), len(unit)
    a_last, b_last = a.size // rank - 1, b.size // rank - 1
    for k in range(sides.size):
        in_a, in_b = signed(sides[k] & 15), signed(sides[k] >> 4)
        # Masks, since the compiler would turn a choice between two loads into a branch.
        a_mask, b_mask, a_at, b_at = unsigned(-in_a), unsigned(-in_b), min(i, a_last), min(j, b_last)
        for axis in range(rank):
            x, y = a[unsigned(a_at * rank + axis)], b[unsigned(b_at * rank + axis)]
            indices[unsigned((start + k) * rank + axis)] = (x & a_mask) | (y & b_mask)
        for word in range(size):
            x, y, missing = a_values[unsigned(a_at * size + word)], b_values[unsigned(b_at * size + word)], fill[word]
            out_a[unsigned((start + k) * size + word)] = missing ^ ((x ^ missing) & a_mask)
            out_b[unsigned((start + k) * size + word)] = missing ^ ((y ^ missing) & b_mask)
        i += in_a
        j += in_b
