"""Ops on CSR matrices and batches of them."""

from typing import Annotated, Any, TypeAlias

from opwire.errors import invalid
from opwire.ops.declaration import Derived, op
from opwire.ops.parameters import Csr, Dense, Int32
from opwire.ops.shape_rules import read_scalar
from opwire.sparse import CSRMatrix
from opwire.tensors import CSR_VALUES, Array

# TensorFlow calls the type attr `type` in some of these ops and `T` in the others.
TypedMatrix: TypeAlias = Annotated[CSRMatrix, Csr(attr="type")]
Values: TypeAlias = Annotated[Array, Dense(CSR_VALUES)]


def _example(shape: list[int], row_pointers: list[int], columns: list[int], values: list[float]) -> dict[str, Any]:
    return {"dense_shape": shape, "row_pointers": row_pointers, "col_indices": columns, "values": values}


@op(
    {"row_ptrs": Int32, "col_inds": Int32, "values": Values},
    example=(
        {"csr_sparse_matrix": _example([2, 2, 3], [0, 1, 1, 0, 1, 2], [2, 0, 1], [7.0, 8.0, 9.0]), "index": 1},
        {"row_ptrs": [0, 1, 2], "col_inds": [0, 1], "values": [8.0, 9.0]},
    ),
)
def CSRSparseMatrixComponents(csr_sparse_matrix: TypedMatrix, index: Int32) -> Derived:
    """The row pointers, columns and values of the matrix at `index` in a batch.

    A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
    """
    position, batches = read_scalar(index, "index"), csr_sparse_matrix.batch_pointers.size - 1
    if not 0 <= position < batches:
        raise invalid("index", f"= {position} is not in [0, {batches}), the matrices of the batch")
    return {"index": position}
