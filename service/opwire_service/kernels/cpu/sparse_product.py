"""The one sparse-by-dense product. It goes by rows where a matrix has row pointers, and otherwise entry by entry."""

import bisect
import itertools
from typing import Any

from opwire.values.tensors import Array, Shape
from opwire_service.kernels.compiler import jit_sums
from opwire_service.kernels.cpu.elementwise import ADD
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.rows import row_parts
from opwire_service.kernels.cpu.storage import bits, signed, unsigned, width
from opwire_service.kernels.cpu.vectors import add_scaled, prefetch
from opwire_service.kernels.workspace import Workspace

_AHEAD = 16
_COMMON_WIDTHS = (8, 16, 32, 64)


def _cost(values: Array, dense: Array) -> int:
    return values.size * (32 + int(dense.shape[-1]) * dense.itemsize)


def by_rows(work: Workspace, starts: Array, columns: Array, values: Array, dense: Array, shape: Shape) -> Array:
    """For a batch of CSR matrices, given by its `row_starts`, and a batch of as many dense ones."""
    out = work.empty(shape, dense.dtype)
    if out.size:
        sizes, row = (shape[-2], dense.shape[-2]), width(shape[-1], *_COMMON_WIDTHS)
        arrays = starts, columns, values, dense.reshape(-1), out.reshape(-1)
        parts = row_parts(work, starts, _cost(values, dense) + out.nbytes)
        work.each(lambda rows: _multiply_rows(*arrays, sizes, row, rows.start, rows.stop), parts)
    return out


@jit_sums
def _multiply_rows(
    starts: Array,
    columns: Array,
    values: Array,
    dense: Array,
    out: Array,
    sizes: tuple[int, int],
    unit: Any,
    first: int,
    last: int,
) -> None:
    size, (rows, depth) = len(unit), sizes
    for row in range(first, last):
        matrix = dense[(row // rows * depth * size if row >= rows else 0) :]
        begin, end = signed(starts[unsigned(row)]), signed(starts[unsigned(row + 1)])
        if size == 1:  # One column's sum stays in a register.
            total = out.dtype.type(0)
            for k in range(begin, end):
                total += values[unsigned(k)] * matrix[unsigned(columns[unsigned(k)])]
            out[unsigned(row)] = total
            continue
        for column in range(size):
            out[unsigned(row * size + column)] = 0
        later = columns[(_AHEAD if end + _AHEAD <= columns.size else 0) :]
        for k in range(begin, end):
            prefetch(matrix, later[unsigned(k)] * size)
            add_scaled(out, row, values[unsigned(k)], matrix, columns[unsigned(k)], unit)


def by_entries(
    work: Workspace, pairs: Array, values: Array, dense: Array, shape: Shape, *, flip: bool, is_sorted: bool
) -> Array:
    """For entries at the (row, column) `pairs`, or at their transposes with `flip`. Batches are stacked."""
    out = filled(work, shape, dense.dtype, 0)
    if not (out.size and values.size):
        return out
    parts = work.parts(values.size, _cost(values, dense))
    if is_sorted and not flip:
        # Parts that end where rows do never write to one place.
        cuts = [_row_start(pairs, part.start) for part in parts]
        shares = [(*ends, out) for ends in itertools.pairwise([*cuts, values.size])]
    else:
        # Each thread needs an output of its own, which pays only if that is small beside the work.
        count = min(len(parts), work.threads, max(1, values.size * shape[-1] // (2 * out.size)))
        outs = [out, *(filled(work, shape, out.dtype, 0) for _ in range(count - 1))]
        shares = [(values.size * n // count, values.size * (n + 1) // count, outs[n]) for n in range(count)]

    def flat(array: Array) -> Array:
        return (bits(array) if array.dtype.kind == "i" else array).reshape(-1)

    arrays, row = (pairs.reshape(-1), flat(values), flat(dense)), width(shape[-1], *_COMMON_WIDTHS)
    work.each(lambda share: _multiply_entries(*arrays, flat(share[2]), int(flip), row, share[0], share[1]), shares)
    for _, _, partial in shares:
        if partial is not out:
            ADD.fill(work, (out, partial), out)
    return out


def _row_start(pairs: Array, entry: int) -> int:
    return bisect.bisect_left(pairs[:, 0], pairs[entry, 0]) if entry else 0


@jit_sums
def _multiply_entries(
    pairs: Array, values: Array, dense: Array, out: Array, flip: int, unit: Any, start: int, stop: int
) -> None:
    for k in range(start, stop):
        row, column = pairs[unsigned(2 * k + flip)], pairs[unsigned(2 * k + 1 - flip)]
        add_scaled(out, row, values[unsigned(k)], dense, column, unit)
