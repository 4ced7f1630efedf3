"""Dense reductions."""

import math

from opwire.ops import reductions as ops
from opwire.values.tensors import COMPLEX128, FLOAT64, DType, Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.layout import reduction_passes
from opwire_service.kernels.registry import kernel


@kernel(ops.Sum)
def sum_over(device: Device, input: Tensor, reduction_indices: list[int], shape: Shape, dtype: DType) -> Tensor:
    if not input.size:
        return device.fill(shape, dtype, 0)
    between_passes = dtype if dtype.kind in "iu" else COMPLEX128 if dtype.kind == "c" else FLOAT64
    passes = reduction_passes(input.shape, reduction_indices)
    for number, sizes in enumerate(passes, 1):
        input = device.reduce_sum(input.reshape(sizes), dtype if number == len(passes) else between_passes)
    return input.reshape(shape)


@kernel(ops.ArgMax)
def arg_max(device: Device, input: Tensor, dimension: int, shape: Shape, dtype: DType) -> Tensor:
    if not input.size:
        return device.empty(shape, dtype)
    x = input.reshape((math.prod(input.shape[:dimension]), input.shape[dimension], -1))
    return device.cast(device.arg_max(x).reshape(shape), dtype)
