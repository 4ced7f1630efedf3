"""Matrix products."""

from opwire.ops import products as ops
from opwire.values.tensors import Shape
from opwire_service.kernels.device import Device, Tensor
from opwire_service.kernels.layout import is_small_product
from opwire_service.kernels.registry import kernel


@kernel(ops.MatMul, instant=is_small_product)
def mat_mul(device: Device, a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool, shape: Shape) -> Tensor:
    return device.matmul(a, b, transpose_a, transpose_b, shape)


@kernel(ops.BatchMatMulV2, instant=is_small_product)
def batch_mat_mul_v2(device: Device, x: Tensor, y: Tensor, adj_x: bool, adj_y: bool, shape: Shape) -> Tensor:
    return device.matmul(x, y, adj_x, adj_y, shape, conjugate=True)
