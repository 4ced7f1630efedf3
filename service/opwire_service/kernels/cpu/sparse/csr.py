"""Kernels for CSR matrices."""

from typing import Any

import numpy as np

from opwire.ops import csr as ops
from opwire.ops.elementwise import AddV2, Mul
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, INT64, Array, Shape
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu import segments
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import conjugated, take_rows
from opwire_service.kernels.cpu.sparse import coordinates, rows, sparse_product, sparse_sparse_product
from opwire_service.kernels.cpu.sparse.coordinates import Entries, in_order
from opwire_service.kernels.cpu.sparse.csr_transposing import transposed
from opwire_service.kernels.cpu.sparse.merging import negative_zero, union_of_rows
from opwire_service.kernels.cpu.sparse.rows import Span, entries_in, row_starts, spans
from opwire_service.kernels.cpu.storage import element_width, signed, unsigned, words
from opwire_service.kernels.cpu.transposing import matrix_transposed
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.unchecked import UncheckedSparse
from opwire_service.kernels.workspace import Workspace


def _with_values(matrix: CSRMatrix, values: Array) -> CSRMatrix:
    return CSRMatrix(matrix.dense_shape, matrix.batch_pointers, matrix.row_pointers, matrix.col_indices, values)


def _conjugate_if(work: Workspace, matrix: CSRMatrix, wanted: bool) -> CSRMatrix:
    return _with_values(matrix, conjugated(work, matrix.values)) if wanted else matrix


@CPU.implements(ops.CSRSparseMatrixComponents, instant=True)
def csr_sparse_matrix_components(work: Workspace, csr_sparse_matrix: CSRMatrix, index: int) -> tuple[Array, ...]:
    matrix, stride = csr_sparse_matrix, csr_sparse_matrix.shape[-2] + 1
    entries = slice(*matrix.batch_pointers[index : index + 2].tolist())
    return (
        matrix.row_pointers[index * stride : (index + 1) * stride],
        matrix.col_indices[entries],
        matrix.values[entries],
    )


@CPU.implements(ops.SparseTensorToCSRSparseMatrix)
def sparse_tensor_to_csr_sparse_matrix(work: Workspace, sparse: Entries) -> CSRMatrix:
    return rows.from_coordinates(work, sparse.shape, *in_order(work, sparse)[:2])


@CPU.implements(ops.DenseToCSRSparseMatrix)
def dense_to_csr_sparse_matrix(work: Workspace, dense_input: Array, indices: Array) -> CSRMatrix:
    shape = dense_input.shape
    indices = indices if indices.ndim == 2 else indices.reshape(0, len(shape))
    pattern = coordinates.check(work, UncheckedSparse(indices, np.empty(0), np.array(shape, INT64), "indices"))
    indices, _, _ = in_order(work, pattern)
    matrix = rows.from_coordinates(work, shape, indices, work.empty((len(indices),), dense_input.dtype))
    starts = row_starts(work, matrix)
    arguments = starts, matrix.col_indices, words(dense_input), shape[-1], element_width(dense_input)
    work.each(lambda span: _read_entries(*arguments, span, words(matrix.values)), spans(work, starts, 64))
    return matrix


@jit
def _read_entries(starts: Array, columns: Array, dense: Array, length: int, unit: Any, span: Span, out: Array) -> None:
    size = len(unit)
    for row in range(span.first_row, span.last_row):
        for k in entries_in(starts, row, span):
            for word in range(size):
                out[unsigned(k * size + word)] = dense[unsigned((row * length + columns[unsigned(k)]) * size + word)]


@CPU.implements(ops.CSRSparseMatrixToDense)
def csr_sparse_matrix_to_dense(work: Workspace, sparse_input: CSRMatrix) -> Array:
    matrix, out = sparse_input, work.empty(sparse_input.shape, sparse_input.dtype)
    if out.size:
        arrays = row_starts(work, matrix), matrix.col_indices, words(matrix.values), words(out)
        layout = out.shape[-1], element_width(out)
        work.split(lambda part: _write_dense(*arrays, *layout, part.start, part.stop), out.size, 2 * out.nbytes)
    return out


@jit
def _write_dense(
    starts: Array, columns: Array, values: Array, out: Array, length: int, unit: Any, start: int, stop: int
) -> None:
    """Writes the elements from `start` to `stop` of a flat dense array, whose rows have `length` elements."""
    size = len(unit)
    for row in range(start // length, (stop - 1) // length + 1):
        low, high = max(start - row * length, 0), min(stop - row * length, length)
        begin, end = signed(starts[row]), signed(starts[row + 1])
        if high - low < length:
            own = columns[begin:end]
            begin, end = begin + signed(np.searchsorted(own, low)), begin + signed(np.searchsorted(own, high))
        line = out[row * length * size :]
        for i in range(low * size, high * size):
            line[unsigned(i)] = 0
        for k in range(begin, end):
            for word in range(size):
                line[unsigned(columns[unsigned(k)] * size + word)] = values[unsigned(k * size + word)]


@CPU.implements(ops.CSRSparseMatrixToSparseTensor)
def csr_sparse_matrix_to_sparse_tensor(work: Workspace, sparse_matrix: CSRMatrix) -> tuple[Array, ...]:
    matrix, shape = sparse_matrix, sparse_matrix.shape
    indices = rows.to_coordinates(work, row_starts(work, matrix), matrix.col_indices, shape[1] if shape[2:] else None)
    return indices, matrix.values, matrix.dense_shape


@CPU.implements(ops.SparseMatrixNNZ)
def sparse_matrix_nnz(work: Workspace, sparse_matrix: CSRMatrix) -> Array:
    pointers, out = sparse_matrix.batch_pointers, work.empty(sparse_matrix.shape[:-2], INT32)
    ends, counts = pointers[1:], out.reshape(-1)
    work.split(lambda part: np.subtract(ends[part], pointers[part], counts[part]), out.size, 2 * out.nbytes)
    return out


@CPU.implements(ops.SparseMatrixTranspose)
def sparse_matrix_transpose(work: Workspace, input: CSRMatrix, conjugate: bool) -> CSRMatrix:
    return transposed(work, _conjugate_if(work, input, conjugate))


@CPU.implements(ops.SparseMatrixMatMul)
def sparse_matrix_mat_mul(
    work: Workspace,
    a: CSRMatrix,
    b: Array,
    transpose_a: bool,
    transpose_b: bool,
    adjoint_a: bool,
    adjoint_b: bool,
    transpose_output: bool,
    conjugate_output: bool,
    shape: Shape,
) -> Array:
    values = conjugated(work, a.values) if adjoint_a else a.values
    dense = conjugated(work, b) if adjoint_b else b
    dense = matrix_transposed(work, dense) if transpose_b else dense
    multiply = sparse_product.by_columns if transpose_a else sparse_product.by_rows
    out = multiply(work, row_starts(work, a), a.col_indices, values, dense, shape)
    out = conjugated(work, out) if conjugate_output else out
    return matrix_transposed(work, out) if transpose_output else out


@CPU.implements(ops.SparseMatrixSparseMatMul)
def sparse_matrix_sparse_mat_mul(
    work: Workspace,
    a: CSRMatrix,
    b: CSRMatrix,
    transpose_a: bool,
    transpose_b: bool,
    adjoint_a: bool,
    adjoint_b: bool,
    shape: Shape,
) -> CSRMatrix:
    a, b = _conjugate_if(work, a, adjoint_a), _conjugate_if(work, b, adjoint_b)
    return sparse_sparse_product.multiply(work, a, b, transpose_a, transpose_b, shape)


def _scaled(work: Workspace, values: Array, factor: Array) -> Array:
    return apply(work, Mul, values, factor)


@CPU.implements(ops.SparseMatrixAdd)
def sparse_matrix_add(work: Workspace, a: CSRMatrix, b: CSRMatrix, alpha: Array, beta: Array) -> CSRMatrix:
    union, lengths = union_of_rows(work, row_starts(work, a), a.col_indices, row_starts(work, b), b.col_indices)
    starts = rows.starts_from_lengths(work, lengths)
    # Scaling comes first: an infinite factor times a missing entry's zero would be NaN.
    sides = (a.col_indices, _scaled(work, a.values, alpha)), (b.col_indices, _scaled(work, b.values, beta))
    columns, sums, others = union.gather(*sides, negative_zero(a.dtype))
    apply(work, AddV2, sums, others, out=sums)
    return rows.from_starts(work, a.shape, starts, columns, sums)


@CPU.implements(ops.SparseMatrixMul)
def sparse_matrix_mul(work: Workspace, a: CSRMatrix, b: Array) -> CSRMatrix:
    factors = take_rows(work, b.reshape(-1), rows.row_numbers(work, a.batch_pointers)) if b.ndim else b
    return _with_values(a, _scaled(work, a.values, factors))


@CPU.implements(ops.SparseMatrixSoftmax)
def sparse_matrix_softmax(work: Workspace, logits: CSRMatrix) -> CSRMatrix:
    starts = row_starts(work, logits)
    return _with_values(logits, segments.softmax(work, rows.row_numbers(work, starts), logits.values, starts.size - 1))
