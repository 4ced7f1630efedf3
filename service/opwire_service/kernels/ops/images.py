"""Convolutions and pools."""

import math

from opwire.ops import images as ops
from opwire.schema.regions import Region
from opwire.schema.windows import Window
from opwire.values.tensors import Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.Conv2D)
@kernel(ops.DepthwiseConv2dNative)
def convolve(device: Device, input: Tensor, filter: Tensor, window: Window, shape: Shape) -> Tensor:
    if not input.size or not math.prod(shape):
        return device.fill(shape, input.dtype, 0)
    channels, filters = input.shape[3], shape[3]
    filter = filter.reshape((*filter.shape[:2], -1, filters))
    if filter.shape[2] > 1 or channels == 1:
        return device.convolve(input, filter, window)
    # Each channel of the result comes from one channel of the input, which is repeated as often as it is used.
    repeated = Region((input.size, filters // channels), 0, (1, 0))
    return device.pool("sum", device.extract(input, repeated, (*input.shape[:3], filters)), window, filter)


@kernel(ops.MaxPool)
def max_pool(device: Device, input: Tensor, window: Window, images: Shape, shape: Shape) -> Tensor:
    if not math.prod(shape):
        return device.empty(shape, input.dtype)
    return device.pool("max", input.reshape(images), window).reshape(shape)


@kernel(ops.AvgPool)
def avg_pool(device: Device, value: Tensor, window: Window, shape: Shape) -> Tensor:
    return device.pool("mean", value, window) if math.prod(shape) else device.empty(shape, value.dtype)
