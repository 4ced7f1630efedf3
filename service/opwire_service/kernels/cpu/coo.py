"""Kernels for sparse tensors in coordinate form."""

from opwire.ops import coo as ops
from opwire.tensors import Array
from opwire_service.kernels.cpu.coordinates import Entries, in_order
from opwire_service.kernels.cpu.elementwise import MINIMUM
from opwire_service.kernels.cpu.mapping import Elementwise
from opwire_service.kernels.cpu.merging import Union, union_of_indices
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


def _combine(
    work: Workspace, a: Entries, b: Entries, rule: Elementwise, missing: complex
) -> tuple[Array, Array, Union]:
    a_indices, a_values, _ = in_order(work, a)
    b_indices, b_values, _ = in_order(work, b)
    union = union_of_indices(work, a_indices, b_indices)
    values, others = union.spread(a_values, b_values, missing)
    rule.fill(work, (values, others), values)
    return union.indices(a_indices, b_indices), values, union


@CPU.implements(ops.SparseSparseMinimum)
def sparse_sparse_minimum(work: Workspace, a: Entries, b: Entries) -> tuple[Array, Array]:
    return _combine(work, a, b, MINIMUM, 0)[:2]
