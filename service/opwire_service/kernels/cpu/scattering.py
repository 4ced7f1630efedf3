"""The one scatter: rows that come in any order are added to, compared with or put in place of those of a result.

No two threads write to one place. They divide the batches, if there are several; or the updates, each thread with a
result of its own, if that is small; or else the rows of the result, each thread picking out the updates for its band.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.ops.elementwise import AddV2, Maximum, Minimum
from opwire.values.tensors import BOOL, FLOAT32, HALVES, Array, part_dtype
from opwire_service.kernels.compiler import inline, jit_independent, variant
from opwire_service.kernels.cpu.casting import cast
from opwire_service.kernels.cpu.combining import COMMON_WIDTHS, combine_row, prefetch_row
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.storage import numeric, signed, unsigned, width, words, wrapping
from opwire_service.kernels.cpu.summation import Carries, add_in_runs, count_scatter_shares, count_term, sums_dtype
from opwire_service.kernels.device import Combiner
from opwire_service.kernels.numba_internals import ADD, MAX, MIN, REPLACE
from opwire_service.kernels.workspace import Workspace

_CODES = {"sum": ADD, "max": MAX, "min": MIN, "replace": REPLACE}
_MERGES = {ADD: AddV2, MAX: Maximum, MIN: Minimum}
_BLOCK, _AHEAD = 1024, 16
_UINT16 = np.dtype(np.uint16)


def scatter(work: Workspace, combiner: Combiner, base: Array, positions: Array, updates: Array, rows: int) -> Array:
    (batches, terms), size, dtype = positions.shape, updates.shape[-1], updates.dtype
    how = MAX if dtype == BOOL and combiner == "sum" else _CODES[combiner]
    held = dtype if how == REPLACE else FLOAT32 if dtype in HALVES else dtype
    if how == ADD:
        held = sums_dtype(held, rows, size, terms)
    out = work.empty((batches * rows, size), held)
    if out.size:
        _divide(work, _Scatter(work, how, positions, updates), base, out, rows)
    return cast(work, out, dtype)


class _Scatter:
    """The updates, as the compiled loops take them."""

    def __init__(self, work: Workspace, how: int, positions: Array, updates: Array) -> None:
        self.work, self.how, self.positions = work, how, positions.reshape(-1)
        self.batches, self.terms = positions.shape
        self.updates, self.step = self._flat(updates), int(len(updates) > 1)
        self.size = updates.shape[1] * updates.itemsize // self.updates.itemsize

    def _flat(self, array: Array) -> Array:
        if self.how == REPLACE or array.dtype == BOOL:
            return words(array)
        parts = array.reshape(-1).view(part_dtype(array.dtype))
        return numeric(wrapping(parts) if self.how == ADD else parts)

    def into(self, out: Array, base: Any, start: int, stop: int, batches: int = 1, band: int | None = None) -> None:
        """Sets `out` to `base`, and applies the updates from `start` to `stop`. A `band` is given by its first row."""
        out[...] = base
        arguments = (
            self.positions[start:stop],
            self.updates[start * self.step * self.size :],
            self.step,
            width(self.size, *COMMON_WIDTHS),
            len(out) // batches,
        )
        if band is None:
            run = functools.partial(_every_update(self.how), *arguments, batches)
        else:
            run = functools.partial(_updates_in_band(self.how), *arguments, band, np.empty(_BLOCK, _UINT16))
        if self.how == ADD:
            add_in_runs(self.work, run, self._flat(out), self.size, stop - start, (stop - start) // batches)
        else:
            run(self._flat(out), None)


def _divide(work: Workspace, updates: _Scatter, base: Array, out: Array, rows: int) -> None:
    batches, terms = updates.batches, updates.terms
    cost = batches * terms * (16 + out[0].nbytes)
    parts = work.parts(batches if batches > 1 else rows, cost + 2 * out.nbytes)

    def base_of(part: slice) -> Array:
        return base[part] if base.ndim == 2 else base

    def by_batches(part: slice) -> None:
        own = slice(part.start * rows, part.stop * rows)
        updates.into(out[own], base_of(own), part.start * terms, part.stop * terms, part.stop - part.start)

    def by_shares(share: int) -> Array:
        own = work.empty(out.shape, out.dtype) if share else out
        start = 0 if share and updates.how == ADD else base  # The base must be added only once.
        updates.into(own, start, terms * share // shares, terms * (share + 1) // shares)
        return own

    def by_bands(band: int) -> None:
        own = slice(rows * band // bands, rows * (band + 1) // bands)
        updates.into(out[own], base_of(own), 0, terms, band=own.start)

    if batches > 1:
        work.each(by_batches, parts)
    elif updates.how in _MERGES and out.dtype != BOOL and (shares := count_scatter_shares(rows, terms, cost)) > 1:
        for other in work.each(by_shares, range(shares))[1:]:
            apply(work, _MERGES[updates.how], out, other, out=out)
    elif (bands := min(len(parts), work.threads)) > 1:
        work.each(by_bands, range(bands))
    else:
        updates.into(out, base, 0, terms)


@functools.cache
def _every_update(how: int) -> Callable[..., None]:
    def loop(
        positions: Array, updates: Array, step: int, unit: Any, rows: int, batches: int, out: Array, carries: Any
    ) -> None:
        size, terms = len(unit), positions.size // batches
        for batch in range(batches):
            for k in range(batch * terms, (batch + 1) * terms):
                if size > 1:
                    prefetch_row(out, signed(positions[unsigned(min(k + _AHEAD, positions.size - 1))]), size)
                row = signed(positions[unsigned(k)])
                if unsigned(row) < unsigned(rows):
                    combine_row(how, out, batch * rows + row, updates, k * step, size)
                    count_term(out, batch * rows + row, size, carries)

    return jit_independent(variant(loop, combine_row, how))


@functools.cache
def _updates_in_band(how: int) -> Callable[..., None]:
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
    ) -> None:
        size = len(unit)
        for start in range(0, positions.size, _BLOCK):
            count = _choose(positions[start : start + _BLOCK], first, rows, chosen)
            for i in range(-_AHEAD, count):
                if i + _AHEAD < count:
                    k = start + signed(chosen[unsigned(i + _AHEAD)])
                    prefetch_row(out, positions[unsigned(k)] - first, size)
                    if size > 1:
                        prefetch_row(updates, k * step, size)
                if i >= 0:
                    k = start + signed(chosen[unsigned(i)])
                    row = positions[unsigned(k)] - first
                    combine_row(how, out, row, updates, k * step, size)
                    count_term(out, row, size, carries)

    return jit_independent(variant(loop, combine_row, how))


@inline
def _choose(positions: Array, first: int, rows: int, chosen: Array) -> int:
    """Lists the positions that lie in a band, without a branch, which would be mispredicted half of the time."""
    count = 0
    for k in range(positions.size):
        chosen[unsigned(count)] = k
        count += unsigned(positions[k]) - unsigned(first) < unsigned(rows)
    return count
