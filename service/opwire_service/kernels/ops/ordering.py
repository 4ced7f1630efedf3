"""Kernels that find the largest elements, and the distinct ones."""

from opwire.ops import ordering as ops
from opwire.values.tensors import DType, Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.TopKV2)
def top_k_v2(device: Device, input: Tensor, index_type: DType, shape: Shape) -> tuple[Tensor, Tensor]:
    if 0 in shape:
        return device.empty(shape, input.dtype), device.empty(shape, index_type)
    values, indices = device.top_k(input.reshape((-1, input.shape[-1])), shape[-1], index_type)
    return values.reshape(shape), indices.reshape(shape)


@kernel(ops.Unique)
def unique(device: Device, x: Tensor, out_idx: DType) -> tuple[Tensor, Tensor]:
    return device.unique(x, out_idx)
