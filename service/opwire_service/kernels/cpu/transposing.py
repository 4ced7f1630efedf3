"""Transposes, for the CPU's own kernels."""

from collections.abc import Sequence

from opwire.schema.regions import Region
from opwire.values.tensors import Array
from opwire_service.kernels.cpu.strided import extract
from opwire_service.kernels.workspace import Workspace


def transposed(work: Workspace, x: Array, perm: Sequence[int]) -> Array:
    """Contiguous; a view of `x` if no element has to move."""
    region = Region.whole(x.shape).transpose(perm)
    return extract(work, x, region, region.shape)


def matrix_transposed(work: Workspace, x: Array) -> Array:
    return transposed(work, x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])
