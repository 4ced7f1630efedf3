"""What each op computes, written for clarity alone. Arguments go by their wire names."""

import collections
import math

import ml_dtypes
import numpy as np
import scipy.sparse

from opwire import CSRMatrix
from opwire.values.tensors import HALVES, part_dtype


def expected(name, arguments):
    """The outputs, in order."""
    with np.errstate(all="ignore"):
        result = REFERENCES[name](**arguments)
    return [
        r if isinstance(r, CSRMatrix) else np.asarray(r) for r in (result if isinstance(result, tuple) else [result])
    ]


def wide(array):
    """Floats in double precision; integers stay, and wrap."""
    return array if array.dtype.kind in "biu" else array.astype(complex if array.dtype.kind == "c" else float)


def clip_by_value(t, clip_value_min, clip_value_max):
    if t.dtype.kind == "c":
        parts = [clip_by_value(part(t), part(clip_value_min), part(clip_value_max)) for part in (np.real, np.imag)]
        return np.stack(parts, -1).view(t.dtype).reshape(t.shape)
    capped = np.where(clip_value_max < t, clip_value_max, t)
    return np.where(capped < clip_value_min, clip_value_min, capped)


def cast(x, DstT, Truncate=False):
    x = x.real if np.dtype(DstT).kind != "c" else x
    if Truncate:
        mantissa, exponent = np.frexp(x)
        scale = 2.0 ** (ml_dtypes.finfo(np.dtype(DstT)).nmant + 1)
        x = np.ldexp(np.trunc(mantissa * scale) / scale, exponent)
    return (x.astype("float32") if x.dtype in HALVES or np.dtype(DstT) in HALVES else x).astype(DstT)


def gather(params, indices, axis, batch_dims=0):
    if not batch_dims:
        return params.take(indices, axis)
    return np.stack(
        [gather(p, i, axis % params.ndim - 1, batch_dims - 1) for p, i in zip(params, indices, strict=True)]
    )


def total(input, reduction_indices, keep_dims=False):
    return wide(input).sum(tuple(reduction_indices), keepdims=keep_dims).astype(input.dtype)


def arg_max(input, dimension, output_type="int64"):
    return (
        np.where(input != input, -np.inf, wide(input)).argmax(dimension).astype(output_type)
        if input.dtype.kind not in "biu"
        else input.argmax(dimension).astype(output_type)
    )


def flip(matrix, transpose=False, adjoint=False):
    return matrix.conj().T if adjoint else matrix.T if transpose else matrix


def batch_mat_mul(x, y, adj_x=False, adj_y=False):
    return ((wide(x).conj().mT if adj_x else wide(x)) @ (wide(y).conj().mT if adj_y else wide(y))).astype(x.dtype)


def entries(indices, values):
    return dict(zip(map(tuple, indices.tolist()), values, strict=True))


def arrays(entries, rank, dtype):
    keys = sorted(entries)
    return np.array(keys, np.int64).reshape(len(keys), rank), np.array([entries[key] for key in keys], dtype)


def extremum(pick):
    def reference(a_indices, a_values, a_shape, b_indices, b_values, b_shape):
        a, b, zero = entries(a_indices, a_values), entries(b_indices, b_values), a_values.dtype.type(0)
        indices, x = arrays({key: a.get(key, zero) for key in a | b}, len(a_shape), a_values.dtype)
        return indices, pick(x, arrays({key: b.get(key, zero) for key in a | b}, len(a_shape), a_values.dtype)[1])

    return reference


def sparse_add(a_indices, a_values, a_shape, b_indices, b_values, b_shape, thresh):
    a, b = entries(a_indices, a_values), entries(b_indices, b_values)
    sums = a | b
    for key in a.keys() & b.keys():
        sums[key] = a[key] + b[key]
        if abs(sums[key].item() if a_values.dtype.kind == "i" else sums[key]) < thresh:
            del sums[key]
    return *arrays(sums, len(a_shape), a_values.dtype), a_shape


def reorder(input_indices, input_values, input_shape):
    order = sorted(range(len(input_values)), key=input_indices.tolist().__getitem__)
    return input_indices[order], input_values[order]


def sparse_reshape(input_indices, input_shape, new_shape):
    shape = np.empty(input_shape, bool).reshape(new_shape).shape
    if not len(input_indices):
        return np.zeros((0, len(shape)), np.int64), np.array(shape)
    return np.stack(np.unravel_index(np.ravel_multi_index(input_indices.T, input_shape), shape), 1), np.array(shape)


def to_dense(sparse_indices, output_shape, sparse_values, default_value, validate_indices=True):
    dense = np.full(output_shape, default_value)
    dense[tuple(sparse_indices.T)] = sparse_values
    return dense


def sparse_dense_mat_mul(a_indices, a_values, a_shape, b, adjoint_a=False, adjoint_b=False):
    rows, columns = a_indices.T[::-1] if adjoint_a else a_indices.T
    dense = flip(wide(b), adjoint=adjoint_b)
    product = np.zeros((a_shape[int(adjoint_a)], dense.shape[1]), dense.dtype)
    np.add.at(product, rows, flip(wide(a_values), adjoint=adjoint_a)[:, None] * dense[columns])
    return product.astype(b.dtype)


def sparse_reduction(ufunc):
    def reference(input_indices, input_values, input_shape, reduction_axes, keep_dims=False):
        stays = np.ones(len(input_shape), bool)
        stays[reduction_axes] = False
        out, places = (
            np.zeros(np.where(stays, input_shape, 1), wide(input_values).dtype),
            tuple((input_indices * stays).T),
        )
        if ufunc is np.maximum:
            out[places] = input_values
        ufunc.at(out, places, wide(input_values))
        return (out if keep_dims else out.reshape(input_shape[stays])).astype(input_values.dtype)

    return reference


def sparse_slice(indices, values, shape, start, size):
    size = np.clip(shape - start, 0, size)
    inside = ((indices >= start) & (indices - start < size)).all(axis=1)
    return *reorder(indices[inside] - start, values[inside], size), size


def concat(indices, values, shapes, concat_dim):
    step, shape = np.eye(len(shapes[0]), dtype=int)[concat_dim], shapes[0].copy()
    *offsets, shape[concat_dim] = np.cumsum([0, *(each[concat_dim] for each in shapes)])
    shifted = [each + offset * step for each, offset in zip(indices, offsets, strict=True)]
    return *reorder(np.concatenate(shifted), np.concatenate(values), shape), shape


def softmax(sp_indices, sp_values, sp_shape):
    powers, totals, groups = (
        np.exp(wide(sp_values)),
        collections.Counter(),
        list(map(tuple, sp_indices[:, :-1].tolist())),
    )
    for group, power in zip(groups, powers.tolist(), strict=True):
        totals[group] += power
    return (powers / [totals[group] for group in groups]).astype(sp_values.dtype)


def coordinates(matrix):
    """Indices and values in row-major order, and the shape."""
    lengths = np.diff(matrix.row_pointers.reshape(-1, matrix.shape[-2] + 1))
    batches, rows = (np.repeat(grid, lengths.reshape(-1)) for grid in np.indices(lengths.shape))
    indices = np.stack([batches, rows, matrix.col_indices][-len(matrix.shape) :], 1)
    return *reorder(indices, matrix.values, None), matrix.dense_shape


def to_csr(indices, values, dense_shape):
    indices, values = reorder(indices, values, dense_shape)
    lengths = np.zeros((*dense_shape[:-2], dense_shape[-2] + 1), int)
    np.add.at(lengths, (*indices.T[:-2], indices[:, -2] + 1), 1)
    return CSRMatrix(dense_shape, None, lengths.cumsum(-1).reshape(-1), indices[:, -1], values)


def components(csr_sparse_matrix, index):
    matrix = to_csr(*coordinates(csr_sparse_matrix)).to_scipy(int(index))
    return matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data


def transpose(input, conjugate=False):
    indices, values, shape = coordinates(input)
    axes = [1, 0] if len(shape) == 2 else [0, 2, 1]
    return to_csr(indices[:, axes], values.conj() if conjugate else values, shape[axes])


def matrices(batch, transpose, adjoint):
    return [flip(batch.to_scipy(n), transpose, adjoint) for n in range(math.prod(batch.shape[:-2]))]


def mat_mul(a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False, **output):
    pairs = zip(matrices(a, transpose_a, adjoint_a), b if b.ndim == 3 else [b], strict=True)
    product = np.stack([x @ flip(y, transpose_b, adjoint_b) for x, y in pairs])
    product = product.conj() if output.get("conjugate_output") else product
    return (product.mT if output.get("transpose_output") else product)[... if b.ndim == 3 else 0]


def sparse_mat_mul(a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False):
    def pattern(matrix):
        return scipy.sparse.coo_array((np.ones(matrix.nnz), matrix.tocoo().coords), matrix.shape)

    xs, ys, products = matrices(a, transpose_a, adjoint_a), matrices(b, transpose_b, adjoint_b), []
    for n in range(max(len(xs), len(ys))):
        x, y = xs[n % len(xs)], ys[n % len(ys)]
        stored = (pattern(x) @ pattern(y)).tocoo()  # SciPy drops the sums that cancel; these cannot.
        values = (x @ y).tocsr()[stored.coords] if stored.nnz else np.zeros(0, a.dtype)
        products.append(to_csr(np.stack(stored.coords, 1), values, stored.shape))
    return CSRMatrix.stack(products) if len(a.shape) == 3 else products[0]


def matrix_add(a, b, alpha, beta):
    (a_indices, a_values, shape), (b_indices, b_values, _) = coordinates(a), coordinates(b)
    return to_csr(*sparse_add(a_indices, alpha * a_values, shape, b_indices, beta * b_values, shape, 0))


def matrix_mul(a, b):
    indices, values, shape = coordinates(a)
    return to_csr(indices, values * (b[indices[:, 0], 0, 0] if b.ndim else b), shape)


def matrix_softmax(logits):
    indices, values, shape = coordinates(logits)
    return to_csr(indices, softmax(indices, values, shape), shape)


def binary(ufunc):
    return lambda x, y: ufunc(x, y)


REFERENCES = {
    "ClipByValue": clip_by_value,
    "LogicalNot": lambda x: ~x,
    "LogicalAnd": binary(np.logical_and),
    "LogicalOr": binary(np.logical_or),
    "Equal": binary(np.equal),
    "NotEqual": binary(np.not_equal),
    "Less": binary(np.less),
    "LessEqual": binary(np.less_equal),
    "Greater": binary(np.greater),
    "GreaterEqual": binary(np.greater_equal),
    "Minimum": binary(np.minimum),
    "Maximum": binary(np.maximum),
    "AddV2": binary(np.add),
    "Sub": binary(np.subtract),
    "Mul": binary(np.multiply),
    "RealDiv": binary(np.divide),
    "DivNoNan": lambda x, y: np.where(y == 0, x.dtype.type(0), x / y),
    "SelectV2": lambda condition, t, e: np.where(condition, t, e),
    "Neg": lambda x: np.negative(x),
    "Abs": lambda x: np.abs(x),
    "IsFinite": lambda x: np.isfinite(x),
    "Rsqrt": lambda x: (1 / np.sqrt(wide(x))).astype(x.dtype),
    "Cast": cast,
    "InvertPermutation": lambda x: np.argsort(x).astype(x.dtype),
    "GatherV2": gather,
    "Transpose": lambda x, perm: x.transpose(perm),
    "Reshape": lambda tensor, shape: tensor.reshape(shape),
    "Where": lambda input: np.argwhere(input != 0),
    "Sum": total,
    "ArgMax": arg_max,
    "BatchMatMulV2": batch_mat_mul,
    "SparseSparseMinimum": extremum(np.minimum),
    "SparseSparseMaximum": extremum(np.maximum),
    "SparseAdd": sparse_add,
    "SparseReorder": reorder,
    "SparseReshape": sparse_reshape,
    "SparseToDense": to_dense,
    "SparseTensorDenseMatMul": sparse_dense_mat_mul,
    "SparseReduceSum": sparse_reduction(np.add),
    "SparseReduceMax": sparse_reduction(np.maximum),
    "SparseSlice": sparse_slice,
    "SparseConcat": concat,
    "SparseSoftmax": softmax,
    "SparseDenseCwiseMul": lambda sp_indices, sp_values, sp_shape, dense: (
        sp_values * np.broadcast_to(dense, sp_shape)[tuple(sp_indices.T)]
    ),
    "CSRSparseMatrixComponents": components,
    "SparseTensorToCSRSparseMatrix": to_csr,
    "DenseToCSRSparseMatrix": lambda dense_input, indices: to_csr(
        indices, dense_input[tuple(indices.T)], dense_input.shape
    ),
    "CSRSparseMatrixToDense": lambda sparse_input: to_dense(
        *(coordinates(sparse_input)[n] for n in (0, 2, 1)), sparse_input.dtype.type(0)
    ),
    "CSRSparseMatrixToSparseTensor": lambda sparse_matrix: coordinates(sparse_matrix),
    "SparseMatrixNNZ": lambda sparse_matrix: np.diff(sparse_matrix.batch_pointers).reshape(sparse_matrix.shape[:-2]),
    "SparseMatrixTranspose": transpose,
    "SparseMatrixMatMul": mat_mul,
    "SparseMatrixSparseMatMul": sparse_mat_mul,
    "SparseMatrixAdd": matrix_add,
    "SparseMatrixMul": matrix_mul,
    "SparseMatrixSoftmax": matrix_softmax,
}

# These round more than once, or call exp, so the last digits depend on the library.
_ROUNDED = {"Rsqrt", "SparseSoftmax", "SparseMatrixSoftmax"}
_ROUNDED_IF_COMPLEX = {"RealDiv", "DivNoNan"}
# Only where values are moved or picked is the sign of a zero settled.
_SIGNED_ZEROS = {
    "ClipByValue",
    "SelectV2",
    "GatherV2",
    "Transpose",
    "SparseReorder",
    "CSRSparseMatrixComponents",
    "AddV2",
}


def assert_same(name, got, wanted):
    """Compares dtypes, shapes, order and values."""
    got = list(got) if isinstance(got, tuple | list) else [got]
    assert len(got) == len(wanted)
    for mine, theirs in zip(got, wanted, strict=True):
        if isinstance(theirs, CSRMatrix):
            assert_same(name, list(mine.parts().values()), list(theirs.parts().values()))
            continue
        assert (mine.dtype, mine.shape) == (theirs.dtype, theirs.shape)
        if mine.dtype.kind in "biu":
            np.testing.assert_array_equal(mine, theirs)
            continue
        limits = ml_dtypes.finfo(part_dtype(mine.dtype))
        if name in _ROUNDED or (name in _ROUNDED_IF_COMPLEX and mine.dtype.kind == "c"):
            # A long softmax's sum may be rounded at every term, in the reference too.
            tolerance = max(4 * float(limits.eps), 1e-11)
            np.testing.assert_allclose(wide(mine), wide(theirs), tolerance, float(limits.smallest_subnormal))
            continue
        mine, theirs = (wide(array).reshape(-1).view(float) for array in (mine, theirs))
        np.testing.assert_array_equal(mine, theirs)
        if name in _SIGNED_ZEROS:
            np.testing.assert_array_equal(np.signbit(mine[mine == 0]), np.signbit(theirs[theirs == 0]))
