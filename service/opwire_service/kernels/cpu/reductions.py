"""The `reduce` primitive. It sees its input as [outer, length, inner] and reduces the middle."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.values.tensors import BOOL, FLOAT32, HALVES, UINT8, Array, DType, part_dtype
from opwire_service.kernels.compiler import inline, jit_independent, jit_sums, variant
from opwire_service.kernels.cpu.folds import divided, larger, smaller
from opwire_service.kernels.cpu.storage import load, numeric, store, unsigned, width, wrapping
from opwire_service.kernels.cpu.strips import (
    LANES,
    SHORT,
    count_chunks,
    count_lanes,
    count_strips,
    locate,
    rows_together,
)
from opwire_service.kernels.device import Fold
from opwire_service.kernels.precision import accumulator, identity
from opwire_service.kernels.workspace import Workspace

Loop = Callable[..., None]

_LONG_FLAG_ROW = 1 << 13


def reduce(work: Workspace, fold: Fold, x: Array, dtype: DType, divisor: int | None = None) -> Array:
    if dtype == BOOL:
        return _reduce_booleans(work, fold, x)
    if dtype.kind == "c" and fold == "sum":  # Part by part, which vectorises.
        return _reduce(work, fold, x.view(part_dtype(x.dtype)), part_dtype(dtype), divisor).view(dtype)
    if dtype == x.dtype and fold in ("sum", "product") and divisor is None:
        return _reduce(work, fold, wrapping(x), wrapping(x).dtype, None).view(dtype)
    return _reduce(work, fold, x, dtype, divisor)


def _reduce_booleans(work: Workspace, fold: Fold, x: Array) -> Array:
    outer, length, inner = x.shape
    if inner > 1 or length < _LONG_FLAG_ROW:
        return _reduce(work, fold, x.view(UINT8), UINT8, None).view(BOOL)
    # NumPy leaves a row at the first element that settles it.
    out, logical = work.empty((outer, 1, 1), BOOL), np.logical_or if fold == "max" else np.logical_and
    work.split(lambda part: logical.reduce(x[part], 1, out=out[part, 0]), outer, x.nbytes)
    return out


def _reduce(work: Workspace, fold: Fold, x: Array, dtype: DType, divisor: int | None) -> Array:
    outer, length, inner = x.shape
    # An integer sum that goes on to a wider dtype is part of a mean.
    is_divided = divisor is not None or dtype != x.dtype
    wide = accumulator(fold, FLOAT32 if x.dtype in HALVES else x.dtype, is_divided=is_divided)
    chunks, start = count_chunks(x), identity(fold, wide)
    out = work.empty((outer, chunks, inner), wide if chunks > 1 else dtype)
    source, target, divide_now = numeric(x), numeric(out).reshape(-1), None if chunks > 1 else divisor

    def reduce_part(part: slice) -> None:
        if inner == 1 and chunks == 1:
            _loop_rows(fold)(source, width(length), part.start, part.stop, start, divide_now, target)
        elif inner == 1 or length * inner < SHORT:
            _loop_along(fold)(source, chunks, part.start, part.stop, start, divide_now, target)
        else:
            totals = work.empty((count_lanes(x),), wide)
            _loop_across(fold)(source, chunks, part.start, part.stop, start, divide_now, totals, target)

    work.split(reduce_part, count_strips(x) * chunks, x.nbytes + out.nbytes)
    return out if chunks == 1 else _reduce(work, "sum" if fold == "sum_of_squares" else fold, out, dtype, divisor)


@inline
def _add(total: Any, value: Any) -> Any:
    return total + value


@inline
def _add_square(total: Any, value: Any) -> Any:
    return total + np.float64(value) * np.float64(value)


@inline
def _multiply(total: Any, value: Any) -> Any:
    return total * value


_STEPS = {"sum": _add, "sum_of_squares": _add_square, "product": _multiply, "max": larger, "min": smaller}


@functools.cache
def _loop_rows(fold: Fold) -> Loop:
    """Whole contiguous rows, of the length of `unit`. Very short ones are unrolled, and vectorised across the rows."""
    step = _STEPS[fold]

    def rows(x: Array, unit: Any, first: int, last: int, initial: Any, divisor: int | None, out: Array) -> None:
        flat = x.reshape(x.size)
        for row in range(first, last):
            total = initial
            for k in range(len(unit)):
                total = step(total, load(flat, row * len(unit) + k))
            store(out, row, divided(total, divisor))

    return jit_sums(variant(rows, step))


@functools.cache
def _loop_along(fold: Fold) -> Loop:
    """One result at a time: for chunks of a long row, and for matrices too small to fill vectors."""
    step = _STEPS[fold]

    def along(x: Array, chunks: int, first: int, last: int, initial: Any, divisor: int | None, out: Array) -> None:
        flat, inner = x.reshape(x.size), x.shape[2]
        for number in range(first, last):
            row, start, _, length, _ = locate(x, chunks, number)
            if inner == 1:
                total = initial
                for k in range(length):
                    total = step(total, load(flat, start + k))
                store(out, row, divided(total, divisor))
                continue
            for column in range(inner):
                total = initial
                for k in range(length):
                    total = step(total, load(flat, start + k * inner + column))
                store(out, row * inner + column, divided(total, divisor))

    return jit_sums(variant(along, step))


@functools.cache
def _loop_across(fold: Fold) -> Loop:
    """A strip of neighbouring results at a time, with vectors across them."""
    step = _STEPS[fold]
    merge = _add if step is _add_square else step

    def across(
        x: Array, chunks: int, first: int, last: int, initial: Any, divisor: int | None, totals: Array, out: Array
    ) -> None:
        flat, inner = x.reshape(x.size), x.shape[2]
        for number in range(first, last):
            row, start, _, length, left = locate(x, chunks, number)
            columns, together = min(LANES, inner - left), rows_together(length, inner)
            stride, lanes, fours = together * inner, together * columns, length // (4 * together)
            for lane in range(lanes):
                totals[lane] = initial
            for at in range(start, start + 4 * fours * stride, 4 * stride):  # Four at a time, for fewer stores.
                for lane in range(lanes):
                    total = step(step(totals[lane], load(flat, at + lane)), load(flat, at + stride + lane))
                    total = step(total, load(flat, at + 2 * stride + lane))
                    totals[lane] = step(total, load(flat, at + 3 * stride + lane))
            for k in range(4 * fours * together, length, together):
                for lane in range(min(together, length - k) * columns):
                    totals[lane] = step(totals[lane], load(flat, start + k * inner + lane))
            for other in range(1, together):
                for column in range(columns):
                    totals[column] = merge(totals[column], totals[unsigned(other * columns + column)])
            for column in range(columns):
                store(out, row * inner + left + column, divided(totals[column], divisor))

    return jit_independent(variant(across, step))
