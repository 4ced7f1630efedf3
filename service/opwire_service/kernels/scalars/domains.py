"""Checks for the integers on which an op is not defined."""

from opwire.errors import invalid
from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import element_path
from opwire_service.kernels.device import Device, Tensor


def _refuse(device: Device, y: Tensor, comparison_with_zero: Op, complaint: str) -> None:
    is_bad = device.map(comparison_with_zero, y, device.fill((), y.dtype, 0))
    if (first := device.first_outside(is_bad, 1)) is not None:
        raise invalid(element_path("y", first, y.shape), f"= {device.read(y, first)}, but {complaint}")


def refuse_zero_divisor(device: Device, y: Tensor) -> None:
    _refuse(device, y, ops.Equal, "integers cannot be divided by zero")


def refuse_negative_exponent(device: Device, y: Tensor) -> None:
    _refuse(device, y, ops.Less, "integers cannot be raised to a negative power; cast them to a float dtype")
