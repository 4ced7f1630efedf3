"""Element-wise ops that are more than a scalar function. Those that are just one are in `kernels/scalars`."""

from opwire.ops import elementwise as ops
from opwire.values.tensors import DType
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.Cast, instant=True)
def cast(device: Device, x: Tensor, DstT: DType, Truncate: bool) -> Tensor:
    return device.cast(x, DstT, truncate=Truncate)
