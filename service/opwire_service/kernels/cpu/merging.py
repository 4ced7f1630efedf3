"""The one sorted merge, for minimum, maximum and addition, of COO tensors and CSR matrices alike.

A first pass compares indices and notes, in a byte for each entry of the union, which sides have it. Later passes
replay those steps without comparing, and move plain words, so no loop is compiled for each dtype or rule.
"""

import bisect
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwire.tensors import UINT8, Array
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.coordinates import compare
from opwire_service.kernels.cpu.storage import unsigned, width, words
from opwire_service.kernels.workspace import Workspace

IN_A, IN_B = 1, 2
IN_BOTH = IN_A | IN_B


@dataclass(frozen=True, slots=True)
class Stretch:
    """One thread's share of a merge: its steps, and where it starts in each input and in the result."""

    steps: Array
    a_start: int
    b_start: int
    start: int


class Union:
    def __init__(self, work: Workspace, steps: Array, starts: list[tuple[int, int]], counts: list[int]) -> None:
        self._work = work
        self.size = sum(counts)
        self.stretches = [
            Stretch(steps[i + j : i + j + count], i, j, start)
            for (i, j), count, start in zip(starts, counts, itertools.accumulate(counts, initial=0), strict=False)
        ]

    def indices(self, a: Array, b: Array) -> Array:
        """The rows of `a` and `b`, merged."""
        out = self._work.empty((self.size, *a.shape[1:]), a.dtype)
        row = width(a.shape[1] if a.ndim == 2 else 1)
        a, b, flat = _at_least_one(a, len(row)), _at_least_one(b, len(row)), words(out)
        self._work.each(
            lambda s: _replay_indices(s.steps, a, s.a_start, b, s.b_start, row, flat, s.start), self.stretches
        )
        return out

    def spread(self, a: Array, b: Array, missing: Any) -> tuple[Array, Array]:
        """Both sides' values at every entry of the union, with `missing` where a side has none."""
        outs = self._work.empty((self.size,), a.dtype), self._work.empty((self.size,), a.dtype)
        fill, out_a, out_b = words(np.array(missing, a.dtype)), words(outs[0]), words(outs[1])
        value = width(fill.size)
        a, b = _at_least_one(a, fill.size), _at_least_one(b, fill.size)
        self._work.each(
            lambda s: _replay_values(s.steps, a, s.a_start, b, s.b_start, value, fill, out_a, out_b, s.start),
            self.stretches,
        )
        return outs


def _at_least_one(array: Array, count: int) -> Array:
    """As words. The replays read both sides at every step, so an empty side gets one entry that is never used."""
    return words(array) if array.size else np.zeros(count, words(array).dtype)


def union_of_indices(work: Workspace, a: Array, b: Array) -> Union:
    """For indices in strictly rising order."""
    steps = work.empty((len(a) + len(b),), UINT8)
    longer, shorter = (a, b) if len(a) >= len(b) else (b, a)
    cuts = [(0, 0)]
    for part in work.parts(len(longer), 2 * (a.nbytes + b.nbytes))[1:]:
        cuts.append((part.start, bisect.bisect_left(shorter, longer[part.start].tolist(), key=np.ndarray.tolist)))
    starts = cuts if longer is a else [(i, j) for j, i in cuts]
    axes, flat_a, flat_b = width(a.shape[1]), a.reshape(-1), b.reshape(-1)
    counts = work.each(
        lambda ends: _plan(flat_a, ends[0][0], ends[1][0], flat_b, ends[0][1], ends[1][1], axes, steps),
        list(itertools.pairwise([*starts, (len(a), len(b))])),
    )
    return Union(work, steps, starts, counts)


@inline
def _merge(a: Array, i: int, a_stop: int, b: Array, j: int, b_stop: int, rank: int, steps: Array, k: int) -> int:
    while i < a_stop and j < b_stop:
        in_a, in_b = compare(a, i, b, j, rank)
        steps[unsigned(k)] = in_a + 2 * in_b
        i += in_a
        j += in_b
        k += 1
    rest = (a_stop - i) + (b_stop - j)
    steps[k : k + rest] = IN_A if i < a_stop else IN_B
    return k + rest


@jit
def _plan(a: Array, i: int, a_stop: int, b: Array, j: int, b_stop: int, axes: Any, steps: Array) -> int:
    return _merge(a, i, a_stop, b, j, b_stop, len(axes), steps, i + j) - (i + j)


@jit
def _replay_indices(steps: Array, a: Array, i: int, b: Array, j: int, axes: Any, out: Array, start: int) -> None:
    rank = len(axes)
    a_last, b_last = a.size // rank - 1, b.size // rank - 1
    for k in range(steps.size):
        in_a, in_b = steps[k] & 1, steps[k] >> 1
        # Masks, since the compiler would turn a choice between two loads into a branch.
        a_mask = unsigned(-np.int64(in_a))
        for axis in range(rank):
            x, y = a[unsigned(min(i, a_last) * rank + axis)], b[unsigned(min(j, b_last) * rank + axis)]
            out[unsigned((start + k) * rank + axis)] = y ^ ((x ^ y) & a_mask)
        i += np.int64(in_a)
        j += np.int64(in_b)


@jit
def _replay_values(
    steps: Array, a: Array, i: int, b: Array, j: int, value: Any, fill: Array, out_a: Array, out_b: Array, start: int
) -> None:
    size = len(value)
    a_last, b_last = a.size // size - 1, b.size // size - 1
    for k in range(steps.size):
        in_a, in_b = np.int64(steps[k] & 1), np.int64(steps[k] >> 1)
        for word in range(size):
            x, y = a[unsigned(min(i, a_last) * size + word)], b[unsigned(min(j, b_last) * size + word)]
            missing, at = fill[word], unsigned((start + k) * size + word)
            out_a[at] = missing ^ ((x ^ missing) & unsigned(-in_a))
            out_b[at] = missing ^ ((y ^ missing) & unsigned(-in_b))
        i += in_a
        j += in_b
