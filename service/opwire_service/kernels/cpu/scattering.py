"""The one scatter: rows that come in any order are added to, compared with or put in place of those of a result.

No two threads write to one place. They divide the batches, if there are several; or the updates, each thread with a
result of its own, if that is small; or else the rows of the result, each thread picking out the updates for its band.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.ops.elementwise import AddV2, Maximum, Minimum
from opwire.values.tensors import BOOL, FLOAT32, HALVES, Array
from opwire_service.kernels.compiler import inline, jit_independent, variant
from opwire_service.kernels.cpu.casting import cast
from opwire_service.kernels.cpu.combining import combine_row, numbers, prefetch_row
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.storage import signed, unsigned, width, words, wrapping
from opwire_service.kernels.cpu.summation import Carries, add_in_runs, count_scatter_shares, count_term, sums_dtype
from opwire_service.kernels.device import Combiner
from opwire_service.kernels.numba_internals import ADD, MAX, MIN, REPLACE, prefetch, unlikely
from opwire_service.kernels.workspace import Workspace

_CODES = {"sum": ADD, "max": MAX, "min": MIN, "replace": REPLACE}
_MERGES = {ADD: AddV2, MAX: Maximum, MIN: Minimum}
_BLOCK, _AHEAD = 2040, 32
_COMMON_WIDTHS = (8, 16, 32, 64)
_UINT16 = np.dtype(np.uint16)


def scatter(
    work: Workspace,
    combiner: Combiner,
    base: Any,
    positions: Array,
    updates: Array,
    rows: int,
    check: Callable[[], Any] | None = None,
) -> Array:
    (batches, terms), size, dtype = positions.shape, updates.shape[-1], updates.dtype
    how = MAX if dtype == BOOL and combiner == "sum" else _CODES[combiner]
    held = FLOAT32 if how != REPLACE and dtype in HALVES else dtype
    out = work.empty((batches * rows, size), sums_dtype(held, rows, size, terms) if how == ADD else held)
    applied = _divide(work, _Updates(work, how, positions, updates), base, out, rows) if out.size else 0
    if check and applied < positions.size:
        check()
    return cast(work, out, dtype)


class _Updates:
    """The positions and their rows, as the compiled loops take them."""

    def __init__(self, work: Workspace, how: int, positions: Array, updates: Array) -> None:
        self.work, self.how, self.positions = work, how, positions.reshape(-1)
        self.batches, self.terms = positions.shape
        self.updates, self.step = self._flat(updates), int(len(updates) > 1)
        self.size = updates.shape[1] * updates.itemsize // self.updates.itemsize

    def _flat(self, array: Array) -> Array:
        if self.how == REPLACE or array.dtype == BOOL:
            return words(array)
        return numbers(wrapping(array) if self.how == ADD else array)

    def apply(self, out: Array, base: Any, start: int, stop: int, batches: int = 1, band: int | None = None) -> int:
        """Sets `out` to `base`, applies those from `start` to `stop` that lie within it, and returns their number.

        If `out` is a band of the result, `band` is its first row.
        """
        out[...] = base
        rows, unit, flat = len(out) // batches, width(self.size, *_COMMON_WIDTHS), self._flat(out)
        arguments = self.positions[start:stop], self.updates[start * self.step * self.size :], self.step, unit, rows
        if band is None:
            run = functools.partial(_every_update(self.how), *arguments, batches)
        else:
            run = functools.partial(_updates_in_band(self.how), *arguments, band, np.empty(_BLOCK, _UINT16))
        if self.how == ADD:
            return add_in_runs(self.work, run, flat, self.size, stop - start, (stop - start) // batches)
        return run(flat, None)


def _divide(work: Workspace, updates: _Updates, base: Any, out: Array, rows: int) -> int:
    """Shares out the work, and returns the number of updates applied."""
    batches, terms = updates.batches, updates.terms
    cost = batches * terms * (16 + out.shape[1] * out.itemsize)
    parts = work.parts(batches if batches > 1 else rows, cost + 2 * out.nbytes)

    def base_of(part: slice) -> Any:
        return base[part] if np.ndim(base) == 2 else base

    def by_batches(part: slice) -> int:
        own = slice(part.start * rows, part.stop * rows)
        return updates.apply(out[own], base_of(own), part.start * terms, part.stop * terms, part.stop - part.start)

    def by_shares(share: int) -> tuple[int, Array]:
        own = work.empty(out.shape, out.dtype) if share else out
        start = 0 if share and updates.how == ADD else base  # The base must be added only once.
        return updates.apply(own, start, terms * share // shares, terms * (share + 1) // shares), own

    def by_bands(band: int) -> int:
        own = slice(rows * band // bands, rows * (band + 1) // bands)
        return updates.apply(out[own], base_of(own), 0, terms, band=own.start)

    if batches > 1:
        return sum(work.each(by_batches, parts))
    if updates.how in _MERGES and out.dtype != BOOL and (shares := count_scatter_shares(rows, terms, cost)) > 1:
        applied, results = zip(*work.each(by_shares, range(shares)), strict=True)
        for other in results[1:]:
            apply(work, _MERGES[updates.how], out, other, out=out)
        return int(sum(applied))
    if (bands := min(len(parts), work.threads)) > 1:
        return sum(work.each(by_bands, range(bands)))
    return updates.apply(out, base, 0, terms)


@functools.cache
def _every_update(how: int) -> Callable[..., int]:
    def loop(
        positions: Array,
        updates: Array,
        step: int,
        unit: Any,
        rows: int,
        batches: int,
        out: Array,
        carries: Carries | None,
    ) -> int:
        size, terms, applied = len(unit), positions.size // batches, positions.size
        for batch in range(batches):
            for k in range(batch * terms, (batch + 1) * terms):
                if size > 1:  # For single numbers the processor runs far enough ahead by itself.
                    later = positions[unsigned(min(k + _AHEAD, positions.size - 1))]
                    prefetch_row(out, batch * rows + signed(later), size)
                row = signed(positions[unsigned(k)])
                if unlikely(unsigned(row) >= unsigned(rows)):
                    applied -= 1
                    continue
                combine_row(how, out, batch * rows + row, updates, k * step, size)
                count_term(out, batch * rows + row, size, carries)
        return applied

    return jit_independent(variant(loop, combine_row, how))


@functools.cache
def _updates_in_band(how: int) -> Callable[..., int]:
    def loop(
        positions: Array,
        updates: Array,
        step: int,
        unit: Any,
        rows: int,
        first: int,
        chosen: Array,
        out: Array,
        carries: Carries | None,
    ) -> int:
        size, applied = len(unit), 0
        for start in range(0, positions.size, _BLOCK):
            count = _choose(positions[start : start + _BLOCK], first, rows, chosen)
            applied += count
            for i in range(-_AHEAD, count):
                if i + _AHEAD < count:
                    k = start + signed(chosen[unsigned(i + _AHEAD)])
                    prefetch_row(out, positions[unsigned(k)] - first, size)
                    if carries is not None:
                        prefetch(carries[0], positions[unsigned(k)] - first)
                    if size > 1:
                        prefetch_row(updates, k * step, size)
                if i >= 0:
                    k = start + signed(chosen[unsigned(i)])
                    row = positions[unsigned(k)] - first
                    combine_row(how, out, row, updates, k * step, size)
                    count_term(out, row, size, carries)
        return applied

    return jit_independent(variant(loop, combine_row, how))


@inline
def _choose(positions: Array, first: int, rows: int, chosen: Array) -> int:
    """Lists the positions that lie in a band, without a branch, which would be mispredicted half of the time."""
    count = 0
    for k in range(positions.size):
        chosen[unsigned(count)] = k
        count += unsigned(positions[k]) - unsigned(first) < unsigned(rows)
    return count
