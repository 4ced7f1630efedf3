"""Kernels that write slices into a tensor."""

import math

from opwire.ops import scatters as ops
from opwire.values.tensors import Shape
from opwire_service.kernels.device import Combiner, Device, Tensor
from opwire_service.kernels.ops.indexing import check_indices, checked_positions
from opwire_service.kernels.registry import kernel


def _scatter_nd(
    device: Device, combiner: Combiner, base: Tensor, indices: Tensor, updates: Tensor, policy: str, shape: Shape
) -> Tensor:
    if not indices.size:
        return base if base.ndim else device.fill(shape, base.dtype, 0)
    depth = indices.shape[-1]
    sizes, count = shape[:depth], indices.size // depth
    rows, size = math.prod(sizes), math.prod(shape[depth:])
    if depth == 1:
        positions = indices
        if policy != "IGNORE":
            check_indices(device, indices, rows, "indices")
    elif policy != "IGNORE":
        positions = checked_positions(device, indices, sizes, "indices")
    else:
        positions = device.ravel_indices(indices.reshape((count, depth)), sizes)
    base = base.reshape((rows, size)) if base.ndim else base
    out = device.scatter(combiner, base, positions.reshape((1, count)), updates.reshape((count, size)), rows)
    return out.reshape(shape)


@kernel(ops.ScatterNd)
def scatter_nd(device: Device, indices: Tensor, updates: Tensor, bad_indices_policy: str, shape: Shape) -> Tensor:
    return _scatter_nd(device, "sum", device.fill((), updates.dtype, 0), indices, updates, bad_indices_policy, shape)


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
