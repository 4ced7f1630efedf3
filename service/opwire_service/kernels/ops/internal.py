"""Kernels of the ops that have no route."""

from opwire.errors import InvalidArgumentError
from opwire.ops import internal as ops
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.Identity, instant=True)
@kernel(ops.EnsureShape, instant=True)
def identity(device: Device, input: Tensor) -> Tensor:
    return input


@kernel(ops.CsrMatrix)
def csr_matrix(device: Device, value: Tensor) -> Tensor:
    return value


@kernel(ops.Assert, instant=True)
def check(device: Device, condition: Tensor, message: str) -> Tensor:
    if not device.read(condition, 0):
        raise InvalidArgumentError(f"the model's check failed: {message}" if message else "the model's check failed")
    return condition
