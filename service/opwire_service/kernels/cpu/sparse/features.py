"""Kernels that fill, split and scale sparse tensors, and add them to dense ones."""

import itertools
from typing import Any

import numpy as np

from opwire.errors import invalid
from opwire.ops import sparse_features as ops
from opwire.ops.elementwise import RealDiv
from opwire.values.tensors import BOOL, INT64, Array, element_path
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import filled, scatter_into, take_rows
from opwire_service.kernels.cpu.patterns import arange
from opwire_service.kernels.cpu.scattering import scatter
from opwire_service.kernels.cpu.segments import divide_toward_zero
from opwire_service.kernels.cpu.sparse.coordinates import Entries, in_order, offsets
from opwire_service.kernels.cpu.storage import bits, unsigned, width
from opwire_service.kernels.layout import row_major_strides
from opwire_service.kernels.numba_internals import unlikely
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


@CPU.implements(ops.SparseFillEmptyRows)
def sparse_fill_empty_rows(work: Workspace, input: Entries, default_value: Array) -> tuple[Array, ...]:
    indices, values, order = in_order(work, input)
    flat, axes = indices.reshape(-1), width(len(input.shape))
    is_empty = filled(work, input.shape[:1], BOOL, True)
    parts = work.parts(values.size, 3 * indices.nbytes)
    new_rows = work.each(lambda part: _mark_rows(flat, axes, part.start, part.stop, is_empty), parts)
    rows_before = list(itertools.accumulate(new_rows, initial=0))
    if added := is_empty.size - rows_before[-1]:
        source, count = (flat, bits(values), bits(default_value.reshape(1)), axes, is_empty.size), values.size + added
        places = work.empty(values.shape, INT64)
        indices, values = work.empty((count, len(axes)), INT64), work.empty((count,), values.dtype)
        arrays = *source, indices.reshape(-1), bits(values), places
        work.each(lambda n: _insert_rows(*arrays, parts[n].start, parts[n].stop, rows_before[n]), range(len(parts)))
    else:
        places = arange(work, values.size, INT64, 0, 1)
    if order is not None:
        places, in_sorted_order = work.empty(places.shape, INT64), places
        scatter_into(work, places, order, in_sorted_order, are_distinct=True)
    return indices, values, is_empty, places


@jit
def _mark_rows(flat: Array, axes: Any, start: int, stop: int, is_empty: Array) -> int:
    """Returns how many rows have their first entry among these."""
    rank, count = len(axes), 0
    before = flat[(start - 1) * rank] if start else -1
    for entry in range(start, stop):
        row = flat[unsigned(entry * rank)]
        is_empty[unsigned(row)] = False
        count, before = count + (row != before), row
    return count


@jit_independent
def _insert_rows(
    flat: Array,
    values: Array,
    default: Array,
    axes: Any,
    rows: int,
    out: Array,
    out_values: Array,
    places: Array,
    start: int,
    stop: int,
    rows_before: int,
) -> None:
    """Copies these entries, each after the empty rows that come just before it. The last is also followed by some."""
    rank = len(axes)
    done = flat[(start - 1) * rank] + 1 if start else 0
    place = start + done - rows_before
    for entry in range(start, stop + (stop == places.size)):
        row = flat[unsigned(entry * rank)] if entry < stop else rows
        while unlikely(done < row):
            for axis in range(rank):
                out[unsigned(place * rank + axis)] = 0 if axis else done
            out_values[unsigned(place)] = default[0]
            done, place = done + 1, place + 1
        if entry < stop:
            for axis in range(rank):
                out[unsigned(place * rank + axis)] = flat[unsigned(entry * rank + axis)]
            out_values[unsigned(place)], places[unsigned(entry)] = values[unsigned(entry)], place
            done, place = row + 1, place + 1


@CPU.implements(ops.SparseSplit)
def sparse_split(work: Workspace, input: Entries, axis: int, shapes: list[Array]) -> tuple[list[Array], ...]:
    """A counting sort by piece: each part of the entries counts its own for each piece, and then moves them."""
    indices, values, _ = in_order(work, input)
    source = indices.reshape(-1), width(len(input.shape)), axis, *divmod(input.shape[axis], len(shapes))
    parts = work.parts(values.size, 3 * indices.nbytes)
    # The padding keeps the counts of different threads out of one cache line.
    counts = filled(work, (len(parts), len(shapes) + 16), INT64, 0)
    work.each(lambda n: _count_pieces(*source, parts[n].start, parts[n].stop, counts[n]), range(len(parts)))
    _counts_to_places(counts, len(shapes))
    out, order = work.empty(indices.shape, INT64), work.empty(values.shape, INT64)
    targets = out.reshape(-1), order
    work.each(lambda n: _move_pieces(*source, parts[n].start, parts[n].stop, counts[n], *targets), range(len(parts)))
    moved = take_rows(work, values, order) if axis else values
    ends = counts[-1, : len(shapes)].tolist()  # The last part has moved on to the end of each piece.
    pieces = list(itertools.starmap(slice, itertools.pairwise([0, *ends])))
    return [out[piece] for piece in pieces], [moved[piece] for piece in pieces], shapes


@jit
def _locate(index: int, short: int, long_pieces: int) -> tuple[int, int]:
    """The piece that an index falls in, and the index within it. The first pieces are longer than `short` by 1."""
    past = index - long_pieces * (short + 1)
    index, size, first = (index, short + 1, 0) if past < 0 else (past, short, long_pieces)
    piece = np.int64(unsigned(index) // unsigned(size))
    return first + piece, index - piece * size  # type: ignore[return-value]


@jit
def _count_pieces(
    flat: Array, axes: Any, axis: int, short: int, long_pieces: int, start: int, stop: int, counts: Array
) -> None:
    for entry in range(start, stop):
        counts[unsigned(_locate(flat[unsigned(entry * len(axes) + axis)], short, long_pieces)[0])] += 1


@jit
def _counts_to_places(counts: Array, pieces: int) -> None:
    place = 0
    for piece in range(pieces):
        for part in range(len(counts)):
            counts[part, piece], place = place, place + counts[part, piece]


@jit
def _move_pieces(
    flat: Array,
    axes: Any,
    axis: int,
    short: int,
    long_pieces: int,
    start: int,
    stop: int,
    places: Array,
    out: Array,
    order: Array,
) -> None:
    rank = len(axes)
    for entry in range(start, stop):
        piece, within = _locate(flat[unsigned(entry * rank + axis)], short, long_pieces)
        place = places[unsigned(piece)]
        places[unsigned(piece)], order[unsigned(place)] = place + 1, entry
        for other in range(rank):
            out[unsigned(place * rank + other)] = flat[unsigned(entry * rank + other)]
        out[unsigned(place * rank + axis)] = within


@CPU.implements(ops.SparseDenseCwiseDiv)
def sparse_dense_cwise_div(work: Workspace, sparse: Entries, dense: Array) -> Array:
    strides = [0] * (len(sparse.shape) - dense.ndim) + row_major_strides(dense.shape)
    positions = offsets(work, sparse.indices, strides)
    out = take_rows(work, dense.reshape(-1), positions)
    if (is_zero := np.equal(out, 0, out=work.empty(out.shape, BOOL))).any():
        entry = int(is_zero.argmax())
        path = element_path("dense", positions.item(entry), dense.shape)
        raise invalid(path, f"= 0 cannot divide sp_values[{entry}]")
    if dense.dtype.kind in "iu":
        return divide_toward_zero(work, sparse.values, out, out)
    return apply(work, RealDiv, sparse.values, out, out=out)


@CPU.implements(ops.SparseTensorDenseAdd)
def sparse_tensor_dense_add(work: Workspace, a: Entries, b: Array) -> Array:
    positions = offsets(work, a.indices, row_major_strides(b.shape))
    return scatter(work, "sum", b.reshape(-1, 1), positions[None], a.values[:, None], b.size).reshape(b.shape)
