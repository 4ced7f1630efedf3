"""Kernels that cut a tensor. Each op's `infer` has worked out the regions."""

from opwire.ops import slicing as ops
from opwire.schema.regions import Region
from opwire.values.tensors import Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.Slice, instant=True)
@kernel(ops.StridedSlice, instant=True)
def slice_of(device: Device, input: Tensor, region: Region, shape: Shape) -> Tensor:
    return device.extract(input, region, shape)


@kernel(ops.StridedSliceGrad, instant=True)
def strided_slice_grad(device: Device, dy: Tensor, region: Region, shape: Shape) -> Tensor:
    out = device.fill(shape, dy.dtype, 0)
    device.insert(out, region, dy)
    return out


@kernel(ops.ReverseV2, instant=True)
def reverse_v2(device: Device, tensor: Tensor, region: Region, shape: Shape) -> Tensor:
    return device.extract(tensor, region, shape)


@kernel(ops.Split, instant=True)
@kernel(ops.SplitV, instant=True)
def split(device: Device, value: Tensor, regions: list[Region]) -> list[Tensor]:
    return [device.extract(value, region, region.shape) for region in regions]


@kernel(ops.Unpack, instant=True)
def unpack(device: Device, value: Tensor, regions: list[Region], shape: Shape) -> list[Tensor]:
    return [device.extract(value, region, shape) for region in regions]
