"""Kernels that join, repeat and pad. Each op's `infer` has worked out the regions."""

from opwire.ops import joining as ops
from opwire.schema.regions import Region
from opwire.values.tensors import Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel

_LEAST_FILLED_AROUND = 1 << 15
"""Below this many elements, filling all of a result is quicker than filling each border."""


@kernel(ops.ConcatV2, instant=True)
@kernel(ops.Pack, instant=True)
def join(device: Device, values: list[Tensor], regions: list[Region], shape: Shape) -> Tensor:
    if len(values) == 1:
        return values[0].reshape(shape)
    out = device.empty(shape, values[0].dtype)
    for value, region in zip(values, regions, strict=True):
        device.insert(out, region, value)
    return out


@kernel(ops.Tile, instant=True)
def tile(device: Device, input: Tensor, region: Region, shape: Shape) -> Tensor:
    return device.extract(input, region, shape)


@kernel(ops.Pad, instant=True)
def pad(device: Device, input: Tensor, interior: Region, borders: list[Region], shape: Shape) -> Tensor:
    return pad_v2(device, input, device.fill((), input.dtype, 0), interior, borders, shape)


@kernel(ops.PadV2, instant=True)
def pad_v2(
    device: Device, input: Tensor, constant_values: Tensor, interior: Region, borders: list[Region], shape: Shape
) -> Tensor:
    if input.shape == shape:
        return input
    out = device.empty(shape, input.dtype)
    for border in borders if out.size >= _LEAST_FILLED_AROUND else [Region((out.size,), 0, (1,))]:
        device.insert(out, border, constant_values)
    device.insert(out, interior, input)
    return out
