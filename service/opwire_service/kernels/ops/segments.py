"""Kernels that reduce segments, and that count."""

import math
from functools import cache, partial
from typing import Any

import ml_dtypes
import numpy as np

from opwire.ops import segments as ops
from opwire.ops.elementwise import Greater
from opwire.values.tensors import DType, Shape, element_path
from opwire_service.kernels import faults
from opwire_service.kernels.device import Combiner, Device, Reduction, Tensor
from opwire_service.kernels.ops.indexing import check_indices
from opwire_service.kernels.registry import kernel


def _reduce_sorted(
    device: Device,
    reduction: Reduction,
    data: Tensor,
    segment_ids: Tensor,
    indices: Tensor | None = None,
    count: int | None = None,
) -> Tensor:
    if indices is not None:
        check_indices(device, indices, data.shape[0], "indices")
    if count is None:
        count = max(device.read(segment_ids, segment_ids.size - 1) + 1, 0) if segment_ids.size else 0
    splits, element = device.row_splits(segment_ids, count, "segment_ids"), data.shape[1:]
    rows = data.reshape((data.shape[0], math.prod(element)))
    return device.segment_reduce(reduction, rows, splits, indices).reshape((count, *element))


def segment(device: Device, data: Tensor, segment_ids: Tensor, *, reduction: Reduction) -> Tensor:
    return _reduce_sorted(device, reduction, data, segment_ids)


def sparse_segment(
    device: Device,
    data: Tensor,
    indices: Tensor,
    segment_ids: Tensor,
    num_segments: Any = None,
    *,
    reduction: Reduction,
) -> Tensor:
    count = None if num_segments is None else num_segments.item()
    return _reduce_sorted(device, reduction, data, segment_ids, indices, count)


kernel(ops.SegmentSum)(partial(segment, reduction="sum"))
kernel(ops.SegmentMean)(partial(segment, reduction="mean"))
kernel(ops.SegmentMax)(partial(segment, reduction="max"))
kernel(ops.SegmentMin)(partial(segment, reduction="min"))
kernel(ops.SparseSegmentSum)(partial(sparse_segment, reduction="sum"))
kernel(ops.SparseSegmentMean)(partial(sparse_segment, reduction="mean"))
kernel(ops.SparseSegmentSqrtN)(partial(sparse_segment, reduction="sqrtn"))
kernel(ops.SparseSegmentSumWithNumSegments)(partial(sparse_segment, reduction="sum"))
kernel(ops.SparseSegmentMeanWithNumSegments)(partial(sparse_segment, reduction="mean"))
kernel(ops.SparseSegmentSqrtNWithNumSegments)(partial(sparse_segment, reduction="sqrtn"))


def _reduce_unsorted(device: Device, combiner: Combiner, start: Any, data: Tensor, ids: Tensor, shape: Shape) -> Tensor:
    def check() -> None:
        """Negative ids are allowed."""
        highest = device.fill((), ids.dtype, min(shape[0] - 1, np.iinfo(ids.dtype).max))
        if (past := device.compact(device.map(Greater, ids, highest).reshape((ids.size,)))).size:
            first = device.read(past, 0)
            raise faults.out_of_range(element_path("segment_ids", first, ids.shape), device.read(ids, first), shape[0])

    updates = data.reshape((ids.size, math.prod(shape[1:])))
    return device.scatter(combiner, start, ids.reshape((1, ids.size)), updates, shape[0], check).reshape(shape)


@cache
def _limits(dtype: DType) -> Any:
    finfo: Any = ml_dtypes.finfo
    return np.iinfo(dtype) if dtype.kind in "iu" else finfo(dtype)


@kernel(ops.UnsortedSegmentSum)
def unsorted_segment_sum(device: Device, data: Tensor, segment_ids: Tensor, shape: Shape) -> Tensor:
    return _reduce_unsorted(device, "sum", 0, data, segment_ids, shape)


@kernel(ops.UnsortedSegmentMax)
def unsorted_segment_max(device: Device, data: Tensor, segment_ids: Tensor, shape: Shape) -> Tensor:
    return _reduce_unsorted(device, "max", _limits(data.dtype).min, data, segment_ids, shape)


@kernel(ops.UnsortedSegmentMin)
def unsorted_segment_min(device: Device, data: Tensor, segment_ids: Tensor, shape: Shape) -> Tensor:
    return _reduce_unsorted(device, "min", _limits(data.dtype).max, data, segment_ids, shape)


@kernel(ops.DenseBincount)
def dense_bincount(device: Device, input: Tensor, weights: Tensor, binary_output: bool, shape: Shape) -> Tensor:
    def check() -> None:
        if (first := device.first_outside(input, 2**63)) is not None:
            raise faults.negative(element_path("input", first, input.shape), device.read(input, first))

    is_weighted = weights.size and not binary_output
    updates = weights.reshape((weights.size, 1)) if is_weighted else device.fill((1, 1), weights.dtype, 1)
    numbers = input if input.ndim == 2 else input.reshape((1, input.size))
    return device.scatter("replace" if binary_output else "sum", 0, numbers, updates, shape[-1], check).reshape(shape)
