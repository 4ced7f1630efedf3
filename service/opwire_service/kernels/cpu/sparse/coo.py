"""Kernels for sparse tensors in coordinate form."""

import bisect
import math
from typing import Any

import numpy as np

from opwire.ops import Op
from opwire.ops import coo as ops
from opwire.ops.elementwise import AddV2, Maximum, Minimum, Mul
from opwire.values.tensors import BOOL, INT64, Array, Shape, count_bytes, part_dtype
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu import segments
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import (
    conjugated,
    scatter_into,
    scattered,
    take_rows,
    true_indices,
)
from opwire_service.kernels.cpu.sparse import coordinates, sparse_product
from opwire_service.kernels.cpu.sparse.concatenation import concatenate
from opwire_service.kernels.cpu.sparse.coordinates import Entries, in_order, offsets
from opwire_service.kernels.cpu.sparse.merging import IN_BOTH, Part, Union, negative_zero, union_of_indices
from opwire_service.kernels.cpu.storage import bits, unsigned, width
from opwire_service.kernels.cpu.transposing import matrix_transposed
from opwire_service.kernels.layout import row_major_strides
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


def _combine(work: Workspace, a: Entries, b: Entries, op: Op, missing: Any) -> tuple[Array, Array, Union]:
    """`op` wherever either side has an entry, with `missing` for a side that has none."""
    a_indices, a_values, _ = in_order(work, a)
    b_indices, b_values, _ = in_order(work, b)
    union = union_of_indices(work, a_indices, b_indices)
    indices, values, others = union.gather((a_indices, a_values), (b_indices, b_values), missing)
    apply(work, op, values, others, out=values)
    return indices, values, union


@CPU.implements(ops.SparseSparseMinimum)
def sparse_sparse_minimum(work: Workspace, a: Entries, b: Entries) -> tuple[Array, Array]:
    return _combine(work, a, b, Minimum, 0)[:2]


@CPU.implements(ops.SparseSparseMaximum)
def sparse_sparse_maximum(work: Workspace, a: Entries, b: Entries) -> tuple[Array, Array]:
    return _combine(work, a, b, Maximum, 0)[:2]


@CPU.implements(ops.SparseAdd)
def sparse_add(work: Workspace, a: Entries, b: Entries, thresh: Array) -> tuple[Array, ...]:
    indices, sums, union = _combine(work, a, b, AddV2, negative_zero(a.values.dtype))
    threshold = thresh.item() if sums.dtype.kind in "iu" else thresh.astype(part_dtype(sums.dtype))
    if not threshold > 0:
        return indices, sums, a.dense_shape
    if isinstance(threshold, float) and math.isfinite(threshold):
        threshold = math.ceil(threshold)  # Integers compare exactly only with an integer.
    keep = work.empty(sums.shape, BOOL)

    def choose(part: Part) -> None:
        entries = slice(part.start, part.start + part.sides.size)
        magnitudes = np.absolute(sums[entries], work.empty(part.sides.shape, part_dtype(sums.dtype)))
        if magnitudes.dtype.kind == "i":  # The lowest integer's magnitude fits only when read as unsigned.
            magnitudes = bits(magnitudes)
        is_dropped = np.less(magnitudes, threshold, work.empty(part.sides.shape, BOOL))
        is_dropped &= np.equal(part.sides, IN_BOTH, keep[entries])
        np.logical_not(is_dropped, keep[entries])

    work.each(choose, union.parts)
    return *_select(work, keep, indices, sums), a.dense_shape


def _select(work: Workspace, keep: Array, indices: Array, values: Array) -> tuple[Array, Array]:
    kept = true_indices(work, keep)
    return take_rows(work, indices, kept), take_rows(work, values, kept)


@CPU.implements(ops.SparseReorder)
def sparse_reorder(work: Workspace, input: Entries) -> tuple[Array, Array]:
    return in_order(work, input, may_repeat=True)[:2]


@CPU.implements(ops.SparseReshape)
def sparse_reshape(work: Workspace, input: Entries, shape: Shape) -> tuple[Array, Array]:
    sizes, strides = np.array(shape, INT64), np.array(row_major_strides(input.shape), INT64)
    if shape == input.shape:
        return input.indices, sizes
    out = work.empty((len(input.indices), len(shape)), INT64)
    arrays = input.indices.reshape(-1), width(strides.size), strides, out.reshape(-1), width(sizes.size), sizes
    if out.size:
        work.split(
            lambda part: _reindex(*arrays, part.start, part.stop), len(out), input.indices.nbytes + 2 * out.nbytes
        )
    return out, sizes


@jit
def _reindex(
    old: Array, old_axes: Any, strides: Array, new: Array, axes: Any, sizes: Array, start: int, stop: int
) -> None:
    old_rank, rank = len(old_axes), len(axes)
    for entry in range(start, stop):
        rest = unsigned(0)
        for axis in range(old_rank):
            rest += unsigned(old[unsigned(entry * old_rank + axis)] * strides[axis])
        for axis in range(rank - 1, 0, -1):
            rest, new[unsigned(entry * rank + axis)] = divmod(rest, unsigned(sizes[axis]))
        new[unsigned(entry * rank)] = rest


@CPU.implements(ops.SparseToDense)
def sparse_to_dense(work: Workspace, sparse: Entries, default_value: Array, validate_indices: bool) -> Array:
    is_strict = sparse.survey.is_sorted and not sparse.survey.has_adjacent_repeats
    if validate_indices and not is_strict:
        entry = coordinates.first_out_of_order(work, sparse.indices)
        before, index = sparse.indices[entry - 1 : entry + 1].tolist()
        raise (
            faults.repeated(sparse.path, index, entry - 1, entry)
            if index == before
            else faults.out_of_order(sparse.path, entry, index)
        )
    work.require_room(count_bytes(sparse.shape, default_value.dtype, "the result"))
    positions = offsets(work, sparse.indices, row_major_strides(sparse.shape))
    return scattered(work, sparse.shape, default_value, positions, sparse.values, are_rising=is_strict)


@CPU.implements(ops.SparseTensorDenseMatMul)
def sparse_tensor_dense_mat_mul(
    work: Workspace, a: Entries, b: Array, adjoint_a: bool, adjoint_b: bool, shape: Shape
) -> Array:
    values, dense = widened(work, a.values), widened(work, b)
    values = conjugated(work, values) if adjoint_a else values
    dense = matrix_transposed(work, conjugated(work, dense)) if adjoint_b else dense
    product = sparse_product.by_entries(
        work, a.indices, values, dense, shape, transpose=adjoint_a, is_sorted=a.survey.is_sorted
    )
    return cast(work, product, b.dtype)


def _reduce(work: Workspace, reduce: Any, input: Entries, axes: list[int], shape: Shape) -> Array:
    work.require_room(count_bytes(shape, input.values.dtype, "the result"))
    reduced = set(axes)
    kept = [axis for axis in range(len(input.shape)) if axis not in reduced]
    if len(kept) == 1:
        positions = input.indices[:, kept[0]]
    else:
        sizes = [1 if axis in reduced else size for axis, size in enumerate(input.shape)]
        positions = offsets(work, input.indices, row_major_strides(sizes))
    out: Array = reduce(work, positions, input.values, math.prod(shape))
    return out.reshape(shape)


@CPU.implements(ops.SparseReduceSum)
def sparse_reduce_sum(
    work: Workspace, input: Entries, reduction_axes: list[int], keep_dims: bool, shape: Shape
) -> Array:
    return _reduce(work, segments.segment_sum, input, reduction_axes, shape)


@CPU.implements(ops.SparseReduceMax)
def sparse_reduce_max(
    work: Workspace, input: Entries, reduction_axes: list[int], keep_dims: bool, shape: Shape
) -> Array:
    return _reduce(work, segments.segment_max, input, reduction_axes, shape)


@CPU.implements(ops.SparseSlice)
def sparse_slice(work: Workspace, input: Entries, start: Array, shape: Shape) -> tuple[Array, ...]:
    indices, values, _ = in_order(work, input)
    if shape:  # The entries are sorted, so a binary search narrows them down along the first axis.
        first, last = (bisect.bisect_left(indices[:, 0], int(start[0]) + extent, key=int) for extent in (0, shape[0]))
        indices, values = indices[first:last], values[first:last]
    keep, sizes, axes = work.empty(values.shape, BOOL), np.array(shape, INT64), width(len(shape))
    flat = indices.reshape(-1)
    work.split(lambda part: _inside(flat, axes, start, sizes, part.start, part.stop, keep), keep.size, indices.nbytes)
    indices, values = _select(work, keep, indices, values)
    if start.any():
        coordinates.shift_into(work, indices, indices, -start)
    return indices, values, sizes


@jit
def _inside(flat: Array, axes: Any, corner: Array, sizes: Array, start: int, stop: int, keep: Array) -> None:
    rank = len(axes)
    for entry in range(start, stop):
        inside = True
        for axis in range(rank):
            inside &= unsigned(flat[unsigned(entry * rank + axis)] - corner[axis]) < unsigned(sizes[axis])
        keep[unsigned(entry)] = inside


@CPU.implements(ops.SparseConcat)
def sparse_concat(work: Workspace, inputs: list[Entries], concat_dim: int, shape: Shape) -> tuple[Array, ...]:
    return *concatenate(work, inputs, concat_dim), np.array(shape, INT64)


@CPU.implements(ops.SparseSoftmax)
def sparse_softmax(work: Workspace, logits: Entries) -> Array:
    indices, values, order = in_order(work, logits)
    groups = work.empty(values.shape, INT64)
    flat, axes, group = indices.reshape(-1), width(len(logits.shape)), 0
    for start, stop in in_chunks(work, 0, groups.size, indices.nbytes + groups.nbytes):
        group = _number_groups(flat, axes, start, stop, group, groups)
    result = segments.softmax(work, groups, values, group + 1)
    if order is None:
        return result
    out = work.empty(result.shape, result.dtype)
    scatter_into(work, out, order, result, are_distinct=True)
    return out


@jit
def _number_groups(flat: Array, axes: Any, start: int, stop: int, group: int, groups: Array) -> int:
    """Numbers the runs of entries that differ only in the last axis, going on from `group`. Returns the last number."""
    rank = len(axes)
    for entry in range(start, stop):
        differs = False
        for axis in range(rank - 1):
            differs |= flat[unsigned(entry * rank + axis)] != flat[unsigned(max(entry - 1, 0) * rank + axis)]
        group += differs
        groups[entry] = group
    return group


@CPU.implements(ops.SparseDenseCwiseMul)
def sparse_dense_cwise_mul(work: Workspace, sparse: Entries, dense: Array) -> Array:
    values = sparse.values
    if dense.size == 1:
        return apply(work, Mul, values, dense.reshape(()))
    strides = [0] * (len(sparse.shape) - dense.ndim) + row_major_strides(dense.shape)
    out = take_rows(work, dense.reshape(-1), offsets(work, sparse.indices, strides))
    return apply(work, Mul, values, out, out=out)
