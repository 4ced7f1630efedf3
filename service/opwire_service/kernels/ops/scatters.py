"""Kernels that write slices into a tensor."""

import math

from opwire.ops import scatters as ops
from opwire.values.tensors import Shape
from opwire_service.kernels.device import Combiner, Device, Tensor
from opwire_service.kernels.ops.indexing import checked_positions
from opwire_service.kernels.registry import kernel


def _scatter_nd(
    device: Device,
    combiner: Combiner,
    tensor: Tensor | None,
    indices: Tensor,
    updates: Tensor,
    policy: str,
    shape: Shape,
) -> Tensor:
    """With no `tensor`, into zeros."""
    if not indices.size:
        return device.fill(shape, updates.dtype, 0) if tensor is None else tensor
    depth = indices.shape[-1]
    sizes, count = shape[:depth], indices.size // depth
    rows, size = math.prod(sizes), math.prod(shape[depth:])
    positions = indices if depth == 1 else device.ravel_indices(indices.reshape((count, depth)), sizes)
    check = None if policy == "IGNORE" else lambda: checked_positions(device, indices, sizes, "indices")
    base = 0 if tensor is None else tensor.reshape((rows, size))
    out = device.scatter(combiner, base, positions.reshape((1, count)), updates.reshape((count, size)), rows, check)
    return out.reshape(shape)


@kernel(ops.ScatterNd)
def scatter_nd(device: Device, indices: Tensor, updates: Tensor, bad_indices_policy: str, shape: Shape) -> Tensor:
    return _scatter_nd(device, "sum", None, indices, updates, bad_indices_policy, shape)


@kernel(ops.TensorScatterAdd)
def tensor_scatter_add(
    device: Device, tensor: Tensor, indices: Tensor, updates: Tensor, bad_indices_policy: str
) -> Tensor:
    return _scatter_nd(device, "sum", tensor, indices, updates, bad_indices_policy, tensor.shape)


@kernel(ops.TensorScatterUpdate)
def tensor_scatter_update(
    device: Device, tensor: Tensor, indices: Tensor, updates: Tensor, bad_indices_policy: str
) -> Tensor:
    return _scatter_nd(device, "replace", tensor, indices, updates, bad_indices_policy, tensor.shape)
