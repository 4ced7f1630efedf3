"""Dense reductions, running sums and softmaxes."""

import math
from functools import partial

from opwire.ops import Op
from opwire.ops import reductions as ops
from opwire.ops.elementwise import RealDiv, Sub
from opwire.ops.math import Exp, Log
from opwire.values.tensors import FLOAT32, FLOATS, HALVES, DType, Shape
from opwire_service.kernels.device import Device, Extremum, Fold, Tensor
from opwire_service.kernels.layout import around_axis, reduction_passes
from opwire_service.kernels.precision import accumulator, identity
from opwire_service.kernels.registry import kernel

FOLDS: dict[Op, Fold] = {
    ops.Sum: "sum",
    ops.Prod: "product",
    ops.Max: "max",
    ops.Min: "min",
    ops.Any: "max",
    ops.All: "min",
}


def reduce(
    device: Device, input: Tensor, reduction_indices: list[int], shape: Shape, *, fold: Fold, divisor: int | None = None
) -> Tensor:
    dtype = input.dtype
    if not input.size:
        return device.fill(shape, dtype, identity(fold, dtype))
    if passes := reduction_passes(input.shape, tuple(reduction_indices)):
        for sizes in passes[:-1]:
            input = device.reduce(fold, input.reshape(sizes), accumulator(fold, dtype, is_divided=divisor is not None))
        input = device.reduce(fold, input.reshape(passes[-1]), dtype, divisor)
    return input.reshape(shape)


for _op, _fold in FOLDS.items():
    kernel(_op)(partial(reduce, fold=_fold))


@kernel(ops.Mean)
def mean(device: Device, input: Tensor, reduction_indices: list[int], shape: Shape) -> Tensor:
    if not input.size:
        return device.fill(shape, input.dtype, math.nan if input.dtype in FLOATS else 0)
    return reduce(device, input, reduction_indices, shape, fold="sum", divisor=input.size // math.prod(shape))


@kernel(ops.L2Loss)
def l2_loss(device: Device, t: Tensor) -> Tensor:
    if not t.size:
        return device.fill((), t.dtype, 0)
    return device.reduce("sum_of_squares", t.reshape((1, t.size, 1)), t.dtype, 2).reshape(())


def arg_reduce(
    device: Device, input: Tensor, dimension: int, shape: Shape, dtype: DType, *, extremum: Extremum
) -> Tensor:
    if not input.size:
        return device.empty(shape, dtype)
    positions = device.arg_reduce(extremum, input.reshape(around_axis(input.shape, dimension)))
    return device.cast(positions.reshape(shape), dtype)


kernel(ops.ArgMax)(partial(arg_reduce, extremum="max"))
kernel(ops.ArgMin)(partial(arg_reduce, extremum="min"))


@kernel(ops.Cumsum)
def cumsum(device: Device, x: Tensor, axis: int, exclusive: bool, reverse: bool) -> Tensor:
    if not x.size:
        return x
    return device.scan(x.reshape(around_axis(x.shape, axis)), exclusive=exclusive, reverse=reverse).reshape(x.shape)


def softmax(device: Device, logits: Tensor, *, is_log: bool) -> Tensor:
    if not logits.size:
        return logits
    dtype = FLOAT32 if logits.dtype in HALVES else logits.dtype
    rows = device.cast(logits, dtype).reshape(around_axis(logits.shape, logits.ndim - 1))
    shifted = device.map(Sub, rows, device.reduce("max", rows, dtype))
    powers = device.map(Exp, shifted)
    totals = device.reduce("sum", powers, dtype)
    out = device.map(Sub, shifted, device.map(Log, totals)) if is_log else device.map(RealDiv, powers, totals)
    return device.cast(out, logits.dtype).reshape(logits.shape)


kernel(ops.Softmax)(partial(softmax, is_log=False))
kernel(ops.LogSoftmax)(partial(softmax, is_log=True))
