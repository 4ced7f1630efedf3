"""Kernels that pick or locate elements."""

import math

from opwire.ops import indexing as ops
from opwire.ops.elementwise import GreaterEqual, Maximum, NotEqual, SelectV2
from opwire.schema.regions import Region
from opwire.values.tensors import BOOL, INT64, Shape, element_path
from opwire_service.kernels import faults
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


def check_indices(device: Device, indices: Tensor, limit: int, path: str) -> None:
    if (first := device.first_outside(indices, limit)) is not None:
        raise faults.out_of_range(element_path(path, first, indices.shape), device.read(indices, first), limit)


@kernel(ops.GatherV2)
def gather_v2(device: Device, params: Tensor, indices: Tensor, axis: int, batch_dims: int, shape: Shape) -> Tensor:
    length = params.shape[axis]
    check_indices(device, indices, length, "indices")
    if not math.prod(shape):
        return device.empty(shape, params.dtype)
    batches, repeats = math.prod(params.shape[:batch_dims]), math.prod(params.shape[batch_dims:axis])
    return device.gather(params.reshape((batches, repeats, length, -1)), indices.reshape((batches, -1))).reshape(shape)


def checked_positions(device: Device, indices: Tensor, shape: Shape, path: str) -> Tensor:
    """The row-major position in `shape` of each row along the last axis of `indices`, flat."""
    positions = device.ravel_indices(_as_rows(indices), shape)
    if (row := device.first_outside(positions, math.prod(shape))) is not None:
        for at, limit in enumerate(shape, row * len(shape)):
            if not 0 <= (index := device.read(indices, at)) < limit:
                raise faults.out_of_range(element_path(path, at, indices.shape), index, limit)
    return positions


def _as_rows(indices: Tensor) -> Tensor:
    return indices.reshape((math.prod(indices.shape[:-1]), indices.shape[-1]))


@kernel(ops.GatherNd)
def gather_nd(device: Device, params: Tensor, indices: Tensor, bad_indices_policy: str, shape: Shape) -> Tensor:
    indexed = params.shape[: indices.shape[-1]]
    if not indexed:
        return device.extract(params, Region((math.prod(indices.shape[:-1]), params.size), 0, (0, 1)), shape)
    if bad_indices_policy != "IGNORE":
        positions = checked_positions(device, indices, indexed, "indices")
        return _take_slices(device, params, indexed, positions).reshape(shape)
    if not params.size:
        return device.fill(shape, params.dtype, 0)
    positions, first = device.ravel_indices(_as_rows(indices), indexed), device.fill((), INT64, 0)
    slices = _take_slices(device, params, indexed, device.map(Maximum, positions, first))
    is_inside = device.map(GreaterEqual, positions, first).reshape((positions.size, 1))
    return device.map(SelectV2, is_inside, slices, device.fill((), params.dtype, 0)).reshape(shape)


def _take_slices(device: Device, params: Tensor, indexed: Shape, positions: Tensor) -> Tensor:
    """One row for each position in the first axes, whose lengths are `indexed`."""
    size = math.prod(params.shape[len(indexed) :])
    taken = device.gather(params.reshape((1, 1, math.prod(indexed), size)), positions.reshape((1, positions.size)))
    return taken.reshape((positions.size, size))


@kernel(ops.Where)
def where(device: Device, input: Tensor) -> Tensor:
    return device.compact(
        input if input.dtype == BOOL else device.map(NotEqual, input, device.fill((), input.dtype, 0))
    )
