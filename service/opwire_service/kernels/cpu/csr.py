"""Kernels for CSR matrices."""

from opwire.ops import csr as ops
from opwire.sparse import CSRMatrix
from opwire.tensors import Array
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


@CPU.implements(ops.CSRSparseMatrixComponents)
def csr_sparse_matrix_components(work: Workspace, csr_sparse_matrix: CSRMatrix, index: int) -> tuple[Array, ...]:
    matrix, stride = csr_sparse_matrix, csr_sparse_matrix.shape[-2] + 1
    entries = slice(*matrix.batch_pointers[index : index + 2].tolist())
    return (
        matrix.row_pointers[index * stride : (index + 1) * stride],
        matrix.col_indices[entries],
        matrix.values[entries],
    )
