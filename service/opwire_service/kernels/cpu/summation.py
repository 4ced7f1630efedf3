"""Long sums in single precision that do not drift.

Each float32 addition can be off by 6e-8 of the running sum, so only about 160 in a row stay within the 1e-5 that the
ops promise. A sum is therefore added up in runs of at most `RUN` terms, and each run is carried over to a total in
double precision. A short sum is a single run, at the speed of plain float32.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.ops.elementwise import AddV2
from opwire.values.tensors import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT32, INT64, Array, DType
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.casting import cast
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.storage import unsigned, wrapping
from opwire_service.kernels.numba_internals import unlikely
from opwire_service.kernels.workspace import Result, Workspace

RUN = 128
FEW_RUNS = 32
"""So many runs may still be added to one another in single precision."""

_DOUBLE = {FLOAT32: FLOAT64, COMPLEX64: COMPLEX128}
_UINT8 = np.dtype(np.uint8)
_MOST_SHARES = FEW_RUNS // 2
_LEAST_SHARE_COST = 1 << 20

Carries = tuple[Array, Array, Array, Array, Array]
"""The state of the runs in a `scatter_sum`. Only a row that has finished a run takes a slot for its totals.

- counts: for each row, the terms in its current run, plus `RUN` once it has a slot
- slots: for each row, its slot, if it has one
- owners: for each slot, its row
- totals: for each slot, the sums of its row's finished runs
- used: one number, that of the slots taken
"""


def double_of(dtype: DType) -> DType:
    """The dtype of the totals."""
    return _DOUBLE.get(dtype, dtype)


def can_drift(dtype: DType, terms: int) -> bool:
    return terms > RUN and dtype in _DOUBLE


def count_shares(cost: int, most: int) -> int:
    """How many shares to cut work into where the cuts affect the rounding, and so must not depend on the threads."""
    worthwhile = max(1, min(cost // _LEAST_SHARE_COST, most))
    return 1 << (worthwhile.bit_length() - 1)  # A power of two divides evenly among most pools.


@inline
def carry(sums: Array, row: int, size: int, totals: Array) -> None:
    """Ends a run: adds a row of `size` flat `sums` to its `totals`, and clears the row."""
    for column in range(size):
        totals[column] += sums[unsigned(row * size + column)]
        sums[unsigned(row * size + column)] = 0


@inline
def settle(sums: Array, row: int, size: int, totals: Array) -> None:
    """Ends a sum: adds the `totals` back to the row, and clears them."""
    for column in range(size):
        sums[unsigned(row * size + column)] += totals[column]
        totals[column] = 0


def scatter_sum(
    work: Workspace, add_terms: Callable[..., None], terms: int, cost: int, shape: tuple[int, int], dtype: DType
) -> Array:
    """A matrix of sums whose `terms` terms come in any order. Each term is added to a whole row.

    `add_terms(start, stop, sums, carries)` adds some of the terms to flat `sums`, and calls `count_term` after each.
    """
    rows, size = shape
    held, shares = sums_dtype(dtype, rows, size, terms), count_scatter_shares(rows, terms, cost)

    def add_share(share: int) -> Array:
        start, stop = terms * share // shares, terms * (share + 1) // shares
        sums = filled(work, (rows * size,), held, 0)

        def add(flat: Array, carries: Carries | None) -> None:
            for first, last in in_chunks(work, start, stop, cost // shares):
                add_terms(first, last, flat, carries)

        add_in_runs(work, add, wrapping(sums), size, stop - start, stop - start)
        return sums

    out, *others = work.each(add_share, range(shares))
    for other in others:
        apply(work, AddV2, out, other, out=out)
    return cast(work, out, dtype).reshape(shape)


def sums_dtype(dtype: DType, rows: int, size: int, terms: int) -> DType:
    """For single numbers, and fewer of them than terms, double precision throughout costs less than counting."""
    return double_of(dtype) if size == 1 and max(rows, RUN) < terms else dtype


def count_scatter_shares(rows: int, terms: int, cost: int) -> int:
    """Each share needs a result of its own, which pays only if that is small beside the work."""
    if cost < 2 * _LEAST_SHARE_COST:
        return 1
    return count_shares(cost, min(math.isqrt(terms // max(rows, 1)), _MOST_SHARES))


def add_in_runs(
    work: Workspace, add: Callable[..., Result], sums: Array, size: int, terms: int, longest: int
) -> Result:
    """Calls `add(sums, carries)`, which adds `terms` terms to flat rows of `size`, and at most `longest` to any one."""
    if not can_drift(sums.dtype, longest):
        return add(sums, None)
    carries = _new_carries(work, sums.size // size, size, terms, sums.dtype)
    result = add(sums, carries)
    _settle_all(sums, size, carries)
    return result


def _new_carries(work: Workspace, rows: int, size: int, terms: int, dtype: DType) -> Carries:
    most_slots = min(rows, terms // RUN)
    counts, slots = filled(work, (rows,), _UINT8, 0), work.empty((rows,), INT32)
    owners, totals = work.empty((most_slots,), INT64), work.empty((most_slots, size), double_of(dtype))
    return counts, slots, owners, totals, np.zeros(1, INT64)


@inline
def count_term(sums: Array, row: int, size: int, carries: Any) -> None:
    """Notes that a term was added to a row of `size` sums, and carries the row if that fills its run."""
    if carries is None:
        return
    counts, slots, owners, totals, used = carries
    count = counts[unsigned(row)] + 1
    if unlikely(count % RUN == 0):
        if count == RUN:
            slot, used[0] = used[0], used[0] + 1
            slots[row], owners[slot], totals[slot] = slot, row, 0
        carry(sums, row, size, totals[slots[row]])
        count = RUN
    counts[unsigned(row)] = count


@jit
def _settle_all(sums: Array, size: int, carries: Carries) -> None:
    _, _, owners, totals, used = carries
    for slot in range(used[0]):
        settle(sums, owners[slot], size, totals[slot])
