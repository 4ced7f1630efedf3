"""Kernels that fill a tensor by a pattern."""

from typing import Any

from opwire.ops import filling as ops
from opwire.ops.elementwise import Equal, GreaterEqual, LessEqual, LogicalAnd, SelectV2
from opwire.schema.regions import Region
from opwire.values.tensors import INT64, DType, Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.Fill, instant=True)
def fill(device: Device, value: Tensor, region: Region, shape: Shape) -> Tensor:
    return device.extract(value, region, shape)


@kernel(ops.Range, instant=True)
def range_of(device: Device, start: Any, delta: Any, shape: Shape, dtype: DType) -> Tensor:
    return device.arange(shape[0], dtype, start, delta)


@kernel(ops.OneHot)
def one_hot(device: Device, indices: Tensor, on_value: Tensor, off_value: Tensor, axis: int, shape: Shape) -> Tensor:
    if 0 in shape:
        return device.empty(shape, on_value.dtype)
    classes = device.arange(shape[axis], INT64, 0, 1).reshape((-1,) + (1,) * (indices.ndim - axis))
    labels = device.cast(indices, INT64).reshape((*shape[:axis], 1, *shape[axis + 1 :]))
    return device.map(SelectV2, device.map(Equal, labels, classes), on_value, off_value)


@kernel(ops.MatrixBandPart)
def matrix_band_part(device: Device, input: Tensor, num_lower: int, num_upper: int) -> Tensor:
    if not input.size:
        return input
    rows, columns = input.shape[-2:]
    column = device.arange(columns, INT64, 0, 1)
    first, last = (device.arange(rows, INT64, start, 1).reshape((rows, 1)) for start in (-num_lower, num_upper))
    in_band = device.map(LogicalAnd, device.map(GreaterEqual, column, first), device.map(LessEqual, column, last))
    return device.map(SelectV2, in_band, input, device.fill((), input.dtype, 0))
