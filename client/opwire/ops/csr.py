"""Ops on CSR matrices and batches of them."""

import math
from typing import Annotated, Any, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.parameters import Csr, Dense, Int32, Int64, Sparse, StaticInt32
from opwire.schema.registry import op
from opwire.schema.results import Result, result, sparse_result
from opwire.schema.shapes import differ, product_shape, read_scalar, require_rank, require_shape
from opwire.schema.specs import SparseSpec, Spec, is_known, unknown
from opwire.values.tensors import CSR_VALUES, FLOAT32, FLOAT64, Shape

# TensorFlow calls the type attr `type` in some of these ops and `T` in the others.
TypedMatrix: TypeAlias = Annotated[Spec, Csr(attr="type")]
Matrix: TypeAlias = Annotated[Spec, Csr()]
RealMatrix: TypeAlias = Annotated[Spec, Csr((FLOAT32, FLOAT64), attr="type")]
Values: TypeAlias = Annotated[Spec, Dense(CSR_VALUES)]
TypedValues: TypeAlias = Annotated[Spec, Dense(CSR_VALUES, attr="type")]

_ENTRIES = ("indices", "values", "dense_shape")
_SORTED = "Indices out of order give the result for the sorted input; a repeated index is an error."
_CPU_TOO = "TensorFlow has this op only for the GPU."


def _example(shape: list[int], row_pointers: list[int], columns: list[int], values: list[float]) -> dict[str, Any]:
    return {"dense_shape": shape, "row_pointers": row_pointers, "col_indices": columns, "values": values}


_DENSE = [[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]]
_MATRIX = _example([2, 3], [0, 2, 3], [0, 2, 1], [1.0, 2.0, 3.0])
_COORDINATES = {"indices": [[0, 0], [0, 2], [1, 1]], "values": [1.0, 2.0, 3.0], "dense_shape": [2, 3]}


@op(
    {"row_ptrs": Int32, "col_inds": Int32, "values": TypedValues},
    example=(
        {"csr_sparse_matrix": _example([2, 2, 3], [0, 1, 1, 0, 1, 2], [2, 0, 1], [7.0, 8.0, 9.0]), "index": 1},
        {"row_ptrs": [0, 1, 2], "col_inds": [0, 1], "values": [8.0, 9.0]},
    ),
)
def CSRSparseMatrixComponents(csr_sparse_matrix: TypedMatrix, index: StaticInt32) -> Result:
    """The row pointers, columns and values of the matrix at `index` in a batch.

    A rank-2 matrix is a batch of one. The row pointers start at 0. Stored zeros, -0.0 and NaN come back unchanged.
    """
    position, batches = read_scalar(index, "index"), math.prod(csr_sparse_matrix.shape[:-2])
    if is_known(position, batches) and not 0 <= position < batches:
        raise invalid("index", f"= {position} is not in [0, {batches}), the matrices of the batch")
    entries = unknown()
    return result((csr_sparse_matrix.shape[-2] + 1,), (entries,), (entries,), index=position)


def _require_csr_shape(shape: Shape, path: str) -> None:
    if len(shape) not in (2, 3) or any(is_known(size) and size >= 2**31 for size in shape):
        raise invalid(path, f"has the dimensions {quote(list(shape))}; a CSR matrix has 2 or 3, each below 2**31")


@op({"sparse_matrix": Matrix}, example=(_COORDINATES, {"sparse_matrix": _MATRIX}), differences=(_SORTED,))
def SparseTensorToCSRSparseMatrix(sparse: Annotated[SparseSpec, Sparse(CSR_VALUES, *_ENTRIES)]) -> Result:
    """A sparse tensor of rank 2 or 3 as a CSR matrix, or a batch of them."""
    _require_csr_shape(sparse.shape, "dense_shape")
    return result(sparse.shape)


@op(
    {"sparse_output": Matrix},
    example=({"dense_input": _DENSE, "indices": _COORDINATES["indices"]}, {"sparse_output": _MATRIX}),
    differences=(_SORTED,),
)
def DenseToCSRSparseMatrix(dense_input: Values, indices: Int64) -> Result:
    """A CSR matrix, or a batch, of the elements of `dense_input` at `indices`, such as Where gives."""
    _require_csr_shape(dense_input.shape, "dense_input")
    if differ(indices.shape, (0,)) and differ(indices.shape[1:], (dense_input.ndim,)):
        raise invalid("indices", f"must have the shape [entries, {dense_input.ndim}], not {list(indices.shape)}")
    return result(dense_input.shape)


@op({"dense_output": TypedValues}, example=({"sparse_input": _MATRIX}, {"dense_output": _DENSE}))
def CSRSparseMatrixToDense(sparse_input: TypedMatrix) -> Result:
    """A dense tensor, with zeros for the missing entries."""
    return result(sparse_input.shape)


@op(Sparse(CSR_VALUES, *_ENTRIES, attr="type"), example=({"sparse_matrix": _MATRIX}, _COORDINATES))
def CSRSparseMatrixToSparseTensor(sparse_matrix: TypedMatrix) -> Result:
    """The same entries as a sparse tensor, in row-major order."""
    return sparse_result(sparse_matrix.shape)


@op({"nnz": Int32}, example=({"sparse_matrix": _MATRIX}, {"nnz": 3}))
def SparseMatrixNNZ(sparse_matrix: Annotated[Spec, Csr(attr=None)]) -> Result:
    """The number of stored entries: a scalar for a matrix, and one for each matrix of a batch."""
    return result(sparse_matrix.shape[:-2])


@op(
    {"output": TypedMatrix},
    example=({"input": _MATRIX}, {"output": _example([3, 2], [0, 1, 2, 3], [0, 1, 0], [1.0, 3.0, 2.0])}),
)
def SparseMatrixTranspose(input: TypedMatrix, conjugate: bool = False) -> Result:
    """Each matrix transposed, and conjugated if asked."""
    return result(_transposed(input.shape))


def _transposed(shape: Shape) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2])


def _flipped(operand: str, transpose: bool, adjoint: bool) -> bool:
    if transpose and adjoint:
        raise invalid(f"adjoint_{operand}", f"and transpose_{operand} cannot both be true")
    return transpose or adjoint


@op(
    {"output": Values},
    example=({"a": _MATRIX, "b": [[1], [10], [100]]}, {"output": [[201.0], [30.0]]}),
    differences=("Operands of mixed rank are an error; TensorFlow can abort.",),
)
def SparseMatrixMatMul(
    a: Matrix,
    b: Values,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    transpose_output: bool = False,
    conjugate_output: bool = False,
) -> Result:
    """The dense product of a CSR matrix and a dense one, or of two batches of one size."""
    require_rank(b.shape, "b", len(a.shape), len(a.shape))
    if differ(a.shape[:-2], b.shape[:-2]):
        raise invalid("b", f"is a batch of {b.shape[0]}, but a is a batch of {a.shape[0]}")
    flip_a, flip_b = _flipped("a", transpose_a, adjoint_a), _flipped("b", transpose_b, adjoint_b)
    shape = a.shape[:-2] + product_shape(a.shape, flip_a, b.shape, flip_b, "b")
    output = _transposed(shape) if transpose_output else shape
    return result(output, shape=shape, transpose_a=flip_a, transpose_b=flip_b)


@op(
    {"c": TypedMatrix},
    example=({"a": _MATRIX, "b": _MATRIX, "transpose_b": True}, {"c": _example([2, 2], [0, 1, 2], [0, 1], [5.0, 9.0])}),
    differences=("Operands of mixed rank are an error; TensorFlow can abort.",),
)
def SparseMatrixSparseMatMul(
    a: TypedMatrix,
    b: TypedMatrix,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
) -> Result:
    """The CSR product of two CSR matrices, or of two batches.

    A batch of one broadcasts. Sums that cancel stay stored.
    """
    require_rank(b.shape, "b", len(a.shape), len(a.shape))
    if a.shape[:-2] != b.shape[:-2] and 1 not in (a.shape[0], b.shape[0]):
        raise invalid("b", f"is a batch of {b.shape[0]}, but a is a batch of {a.shape[0]}, and neither is of 1")
    flip_a, flip_b = _flipped("a", transpose_a, adjoint_a), _flipped("b", transpose_b, adjoint_b)
    shape = (b if a.shape[:-2] == (1,) else a).shape[:-2] + product_shape(a.shape, flip_a, b.shape, flip_b, "b")
    return result(shape, transpose_a=flip_a, transpose_b=flip_b)


@op(
    {"c": Matrix},
    example=(
        {"a": _MATRIX, "b": _example([2, 3], [0, 1, 1], [1], [4.0]), "alpha": 1, "beta": 10},
        {"c": _example([2, 3], [0, 3, 4], [0, 1, 2, 1], [1.0, 40.0, 2.0, 3.0])},
    ),
    differences=(_CPU_TOO,),
)
def SparseMatrixAdd(a: Matrix, b: Matrix, alpha: Values, beta: Values) -> Result:
    """`alpha * a + beta * b`, with an entry wherever either has one."""
    if differ(a.shape, b.shape):
        raise invalid("b", f"has the shape {list(b.shape)}, but must have a's, {list(a.shape)}")
    require_shape(alpha, "alpha", (), "a single number")
    require_shape(beta, "beta", (), "a single number")
    return result(a.shape)


@op(
    {"output": Matrix},
    example=({"a": _MATRIX, "b": 2}, {"output": _MATRIX | {"values": [2.0, 4.0, 6.0]}}),
    differences=(_CPU_TOO,),
)
def SparseMatrixMul(a: Matrix, b: Values) -> Result:
    """The stored entries times a scalar or, in a batch, times a `[batches, 1, 1]` tensor."""
    if b.shape != () and (len(a.shape) == 2 or differ(b.shape, (a.shape[0], 1, 1))):
        wanted = "a scalar" if len(a.shape) == 2 else f"a scalar or have the shape [{a.shape[0]}, 1, 1]"
        raise invalid("b", f"has the shape {list(b.shape)}, but must be {wanted}")
    return result(a.shape)


@op(
    {"softmax": RealMatrix},
    example=({"logits": _MATRIX | {"values": [3.0, 3.0, 9.0]}}, {"softmax": _MATRIX | {"values": [0.5, 0.5, 1.0]}}),
    differences=(_CPU_TOO,),
)
def SparseMatrixSoftmax(logits: RealMatrix) -> Result:
    """The softmax of each row's stored entries."""
    return result(logits.shape)
