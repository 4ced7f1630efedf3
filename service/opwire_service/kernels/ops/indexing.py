"""Kernels that pick, rearrange or locate elements."""

import math

from opwire.ops import indexing as ops
from opwire.ops.elementwise import NotEqual
from opwire.values.tensors import BOOL, Shape, element_path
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


@kernel(ops.Transpose)
def transpose(device: Device, x: Tensor, perm: list[int]) -> Tensor:
    return device.transpose(x, perm)


@kernel(ops.Reshape, instant=True)
def reshape(device: Device, tensor: Tensor, shape: Shape) -> Tensor:
    return tensor.reshape(shape)


@kernel(ops.Where)
def where(device: Device, input: Tensor) -> Tensor:
    return device.compact(
        input if input.dtype == BOOL else device.map(NotEqual, input, device.fill((), input.dtype, 0))
    )
