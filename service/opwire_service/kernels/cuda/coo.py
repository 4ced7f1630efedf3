"""Sparse tensors: checking their indices, and their union by search and scan."""

from collections.abc import Callable
from typing import Any

from opwire.ops import coo as ops
from opwire.values.tensors import INT64, DType
from opwire_service.kernels import faults, scalars
from opwire_service.kernels.cuda import ordering
from opwire_service.kernels.cuda.launching import Launcher
from opwire_service.kernels.cuda.toolkit import (
    compare,
    cuda,
    device_function,
    kernel,
    kernel_factory,
    loader,
    search,
    storer,
)
from opwire_service.kernels.device_array import DeviceArray
from opwire_service.kernels.registry import GPU
from opwire_service.kernels.unchecked import UncheckedSparse

Entries = tuple[DeviceArray, DeviceArray]
"""Indices that are in range and strictly rising, and their values."""


def check(work: Launcher, sparse: UncheckedSparse, indices: DeviceArray, values: DeviceArray) -> Entries:
    def examine() -> tuple[Any, ...]:
        slots, (count, rank) = work.fault_slots(2), indices.shape
        work.launch(_check_indices, count, indices, count, rank, work.upload_integers(sparse.shape), slots)
        outside, out_of_order = work.read_faults(slots)
        if outside is not None:
            raise faults.index_outside(
                sparse.path, outside, work.device.read_elements(indices, outside * rank, rank).tolist(), sparse.shape
            )
        if out_of_order is None:
            return sparse.shape, None, None
        ordered, order = ordering.sort(work, indices)
        if repeat := ordering.first_repeat(work, ordered, order):
            raise faults.repeated(
                sparse.path, work.device.read_elements(indices, repeat[1] * rank, rank).tolist(), *repeat
            )
        return sparse.shape, ordered, order

    shape, ordered, order = work.remember(sparse.indices, "checked on the GPU", examine)
    if shape != sparse.shape:  # The same indices, with another shape than they were checked against.
        _, ordered, order = examine()
    return (indices, values) if order is None else (ordered, work.take_rows(values, order))


@kernel
def _check_indices(indices: Any, count: int, rank: int, shape: Any, slots: Any) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        for axis in range(rank):
            if not 0 <= indices[i * rank + axis] < shape[axis]:
                cuda.atomic.min(slots, 0, i)
        if i > 0 and compare(indices, i - 1, indices, i, rank) >= 0:
            slots[1] = 0


def _union(work: Launcher, scalar: Callable[[Any, Any], Any], a: Entries, b: Entries) -> Entries:
    """An entry's place is its own position plus the entries of the other side before it, less those that are shared."""
    (a_count, rank), b_count, dtype = a[0].shape, b[0].shape[0], a[1].dtype
    places, only_in_b = work.empty((b_count,), INT64), work.empty((b_count + 1,), INT64)
    work.launch(_locate, b_count + 1, a[0], a_count, b[0], b_count, rank, places, only_in_b)
    ordering.scan(work, only_in_b)
    count = a_count + int(work.device.read_elements(only_in_b, b_count)[0])
    out = work.empty((count, rank), INT64), work.empty((count,), dtype)
    work.launch(_place(scalar, dtype), a_count + b_count, *a, a_count, *b, b_count, rank, places, only_in_b, *out)
    return out


@kernel
def _locate(a: Any, a_count: int, b: Any, b_count: int, rank: int, places: Any, only_in_b: Any) -> None:
    for j in range(cuda.grid(1), b_count + 1, cuda.gridsize(1)):
        only_in_b[j] = 0
        if j < b_count:
            places[j] = place = search(a, 0, a_count, b, j, rank, False)
            only_in_b[j] = place == a_count or compare(a, place, b, j, rank) != 0


@kernel_factory
def _place(scalar: Callable[[Any, Any], Any], dtype: DType) -> Callable[..., None]:
    combine, load, store = device_function(scalar), loader(dtype), storer(dtype)

    def place(
        a: Any,
        a_values: Any,
        a_count: int,
        b: Any,
        b_values: Any,
        b_count: int,
        rank: int,
        places: Any,
        extra: Any,
        indices: Any,
        values: Any,
    ) -> None:
        zero = load(store(0))
        for i in range(cuda.grid(1), a_count + b_count, cuda.gridsize(1)):
            if i < a_count:
                j = search(b, 0, b_count, a, i, rank, False)
                other = load(b_values[j]) if j < b_count and compare(a, i, b, j, rank) == 0 else zero
                values[i + extra[j]] = store(combine(load(a_values[i]), other))
                for axis in range(rank):
                    indices[(i + extra[j]) * rank + axis] = a[i * rank + axis]
            elif extra[i - a_count + 1] > extra[i - a_count]:
                j = i - a_count
                values[places[j] + extra[j]] = store(combine(zero, load(b_values[j])))
                for axis in range(rank):
                    indices[(places[j] + extra[j]) * rank + axis] = b[j * rank + axis]

    return place


@GPU.implements(ops.SparseSparseMinimum)
def sparse_sparse_minimum(work: Launcher, a: Entries, b: Entries) -> Entries:
    return _union(work, scalars.minimum, a, b)


@GPU.implements(ops.SparseSparseMaximum)
def sparse_sparse_maximum(work: Launcher, a: Entries, b: Entries) -> Entries:
    return _union(work, scalars.maximum, a, b)
