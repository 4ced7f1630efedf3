"""Element-wise ops that are more than a scalar function. Those that are just one are in `kernels/scalars`."""

from opwire.ops import elementwise as ops
from opwire.ops.activations import BiasAdd
from opwire.ops.math import AddN, Bucketize
from opwire.values.tensors import Array, DType
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.registry import kernel


@kernel(ops.Cast, instant=True)
def cast(device: Device, x: Tensor, DstT: DType, Truncate: bool) -> Tensor:
    return device.cast(x, DstT, truncate=Truncate)


@kernel(ops.Add, instant=True)
def add(device: Device, x: Tensor, y: Tensor) -> Tensor:
    return device.map(ops.AddV2, x, y)


@kernel(AddN, instant=True)
def add_n(device: Device, inputs: list[Tensor]) -> Tensor:
    return device.map(AddN, *inputs)


def _followed_by(x: Tensor, axes: int) -> Tensor:
    """With more axes of size 1 at the end, so that it broadcasts along an earlier axis."""
    return x.reshape(x.shape + (1,) * axes)


@kernel(BiasAdd, instant=True)
def bias_add(device: Device, value: Tensor, bias: Tensor, data_format: str) -> Tensor:
    return device.map(ops.AddV2, value, bias if data_format == "NHWC" else _followed_by(bias, value.ndim - 2))


@kernel(ops.Select, instant=True)
def select(device: Device, condition: Tensor, t: Tensor, e: Tensor) -> Tensor:
    return device.map(ops.SelectV2, _followed_by(condition, t.ndim - condition.ndim), t, e)


@kernel(Bucketize, instant=True)
def bucketize(device: Device, input: Tensor, edges: Array) -> Tensor:
    return device.search(edges, device.cast(input, edges.dtype))
