"""Kernels that give elements another shape. Shape, Size, Rank and BroadcastGradientArgs need only their `infer`."""

from opwire.ops import shapes as ops
from opwire.schema.regions import Region
from opwire.values.tensors import Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.Reshape, instant=True)
def reshape(device: Device, tensor: Tensor, shape: Shape) -> Tensor:
    return tensor.reshape(shape)


@kernel(ops.ExpandDims, instant=True)
@kernel(ops.Squeeze, instant=True)
def change_rank(device: Device, input: Tensor, shape: Shape) -> Tensor:
    return input.reshape(shape)


@kernel(ops.Transpose, instant=True)
def transpose(device: Device, x: Tensor, region: Region, shape: Shape) -> Tensor:
    return device.extract(x, region, shape)


@kernel(ops.BroadcastTo, instant=True)
def broadcast_to(device: Device, input: Tensor, region: Region, shape: Shape) -> Tensor:
    return device.extract(input, region, shape)
