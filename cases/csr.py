import math
from functools import partial

import numpy as np
import scipy.sparse
from hypothesis import assume

from cases.case import case
from cases.comparison import IDENTICAL
from cases.coo import SOFTMAX, WORK, in_order
from cases.coo_references import flip, reorder, softmax, sparse_add, to_dense
from cases.products import flipped
from cases.samples import Workload, matrix, normal, triple
from cases.targets import SPARSE
from opwire import CSRMatrix

GPU_ONLY = {"tensorflow": "TensorFlow has this op only on the GPU."}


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


def matrix_inputs(pick, op, *, special=True):
    name = next(iter(op.inputs))
    return {name: pick.csr(pick.csr_shape(), pick.dtype(op, name), special=special)}


def components_inputs(pick, op):
    (batch,) = matrix_inputs(pick, op).values()
    return {"csr_sparse_matrix": batch, "index": np.int32(pick.integer(0, math.prod(batch.shape[:-2]) - 1))}


def components(csr_sparse_matrix, index):
    matrix = to_csr(*coordinates(csr_sparse_matrix)).to_scipy(int(index))
    return matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data


def components_workloads(given):
    yield Workload({"csr_sparse_matrix": CSRMatrix.stack([given.a, given.b]), "index": np.int32(1)}, None)


case("CSRSparseMatrixComponents", components_inputs, components, components_workloads, [SPARSE], IDENTICAL)


def to_csr_inputs(pick, op):
    return pick.sparse(op.operands["sparse"].names, pick.csr_shape(), pick.dtype(op, "values"))


def to_csr_workloads(given):
    indices, values, shape = triple("", given.a).values()
    yield Workload({"indices": indices, "values": values, "dense_shape": shape}, given.a.tocoo().tocsr)


case("SparseTensorToCSRSparseMatrix", to_csr_inputs, to_csr, to_csr_workloads, [SPARSE], for_tensorflow=in_order)


def from_dense_inputs(pick, op):
    shape = pick.csr_shape()
    return {"dense_input": pick.values(shape, pick.dtype(op, "dense_input")), "indices": pick.indices(shape)}


def from_dense(dense_input, indices):
    indices = indices.reshape(-1, dense_input.ndim)
    return to_csr(indices, dense_input[tuple(indices.T)], dense_input.shape)


def from_dense_workloads(given):
    dense, indices = given.compact.toarray(), triple("", given.compact)["indices"]
    yield Workload({"dense_input": dense, "indices": indices}, partial(scipy.sparse.csr_array, dense))


case(
    "DenseToCSRSparseMatrix",
    from_dense_inputs,
    from_dense,
    from_dense_workloads,
    [SPARSE],
    indices=["indices"],
    for_tensorflow=in_order,
)


def densified(sparse_input):
    indices, values, shape = coordinates(sparse_input)
    return to_dense(indices, shape, values, values.dtype.type(0))


case(
    "CSRSparseMatrixToDense",
    matrix_inputs,
    densified,
    lambda given: [Workload({"sparse_input": CSRMatrix.from_scipy(given.compact)}, given.compact.toarray)],
    [SPARSE],
)
case(
    "CSRSparseMatrixToSparseTensor",
    matrix_inputs,
    lambda sparse_matrix: coordinates(sparse_matrix),
    lambda given: [Workload({"sparse_matrix": given.csr}, given.a.tocoo)],
    [SPARSE],
)
case(
    "SparseMatrixNNZ",
    matrix_inputs,
    lambda sparse_matrix: np.diff(sparse_matrix.batch_pointers).reshape(sparse_matrix.shape[:-2]),
    lambda given: [Workload({"sparse_matrix": given.csr}, None)],
    [SPARSE],
)


def transpose(input, conjugate=False):
    indices, values, shape = coordinates(input)
    axes = [1, 0] if len(shape) == 2 else [0, 2, 1]
    return to_csr(indices[:, axes], values.conj() if conjugate else values, shape[axes])


case(
    "SparseMatrixTranspose",
    lambda pick, op: matrix_inputs(pick, op) | {"conjugate": pick.flag()},
    transpose,
    lambda given: [Workload({"input": given.csr}, given.a.T.tocsr)],
    WORK,
)


def product_inputs(pick, op, *, is_dense):
    dtype, batch = pick.dtype(op, "a"), pick.batch()
    flips = {name: pick.choice(["", "transpose", "adjoint"]) for name in "ab"}
    rows, depth, columns = (pick.choice([20_000, 90_000]) if pick.size else pick.length() for _ in "mkn")
    columns = pick.length(7) if is_dense else columns
    batches = [batch, batch] if is_dense or not batch else [pick.choice([batch, (1,)]) for _ in "ab"]
    a = pick.csr(flipped((*batches[0], rows, depth), flips["a"]), dtype, special=False)
    b = (pick.values if is_dense else pick.csr)(
        flipped((*batches[1], depth, columns), flips["b"]), dtype, special=False
    )
    more = {name: pick.flag() for name in ("transpose_output", "conjugate_output") if is_dense}
    return {"a": a, "b": b} | {f"{flip}_{name}": True for name, flip in flips.items() if flip} | more


def not_empty(pick, arguments):
    """TensorFlow's products can abort on an empty dimension."""
    assume(all(arguments["a"].shape) and all(arguments["b"].shape))
    return arguments


def matrices(batch, transpose, adjoint):
    return [flip(batch.to_scipy(n), transpose, adjoint) for n in range(math.prod(batch.shape[:-2]))]


def mat_mul(a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False, **output):
    pairs = zip(matrices(a, transpose_a, adjoint_a), b if b.ndim == 3 else [b], strict=True)
    product = np.stack([x @ flip(y, transpose_b, adjoint_b) for x, y in pairs])
    product = product.conj() if output.get("conjugate_output") else product
    return (product.mT if output.get("transpose_output") else product)[... if b.ndim == 3 else 0]


def mat_mul_workloads(given):
    a, column, columns = given.a, normal(given.sparse_side, 1), normal(given.sparse_side, 16)
    yield Workload({"a": given.csr, "b": column}, lambda: a @ column, "1 column")
    yield Workload({"a": given.csr, "b": columns}, lambda: a @ columns, "16 columns")
    yield Workload({"a": given.csr, "b": column, "transpose_a": True}, lambda: a.T @ column, "transposed")


case(
    "SparseMatrixMatMul",
    partial(product_inputs, is_dense=True),
    mat_mul,
    mat_mul_workloads,
    WORK,
    for_tensorflow=not_empty,
)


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


def sparse_mat_mul_workloads(given):
    thin = matrix(given.pattern, max(given.entries // 4, 8), given.entries)
    yield Workload(dict.fromkeys("ab", CSRMatrix.from_scipy(thin)), lambda: (thin @ thin).sort_indices())


case(
    "SparseMatrixSparseMatMul",
    partial(product_inputs, is_dense=False),
    sparse_mat_mul,
    sparse_mat_mul_workloads,
    WORK,
    for_tensorflow=not_empty,
)


def add_inputs(pick, op):
    shape, dtype = pick.csr_shape(), pick.dtype(op, "a")
    matrices = {name: pick.csr(shape, dtype, special=False) for name in "ab"}
    return matrices | {name: pick.values((), dtype, special=False) for name in ("alpha", "beta")}


def matrix_add(a, b, alpha, beta):
    (a_indices, a_values, shape), (b_indices, b_values, _) = coordinates(a), coordinates(b)
    return to_csr(*sparse_add(a_indices, alpha * a_values, shape, b_indices, beta * b_values, shape, 0))


def add_workloads(given):
    a, b, factors = given.a, given.b, {"alpha": np.float32(2), "beta": np.float32(3)}
    yield Workload({"a": given.csr, "b": CSRMatrix.from_scipy(b)} | factors, lambda: 2 * a + 3 * b)


case("SparseMatrixAdd", add_inputs, matrix_add, add_workloads, WORK, exempt=GPU_ONLY)


def mul_inputs(pick, op):
    (a,) = matrix_inputs(pick, op, special=False).values()
    return {"a": a, "b": pick.values((a.shape[0], 1, 1) if a.shape[2:] and pick.flag() else (), a.dtype, special=False)}


def matrix_mul(a, b):
    indices, values, shape = coordinates(a)
    return to_csr(indices, values * (b[indices[:, 0], 0, 0] if b.ndim else b), shape)


case(
    "SparseMatrixMul",
    mul_inputs,
    matrix_mul,
    lambda given: [Workload({"a": given.csr, "b": np.float32(2)}, lambda: given.a * 2)],
    [SPARSE],
    exempt=GPU_ONLY,
)


def matrix_softmax(logits):
    indices, values, shape = coordinates(logits)
    return to_csr(indices, softmax(indices, values, shape), shape)


case(
    "SparseMatrixSoftmax",
    partial(matrix_inputs, special=False),
    matrix_softmax,
    lambda given: [Workload({"logits": given.csr}, None)],
    WORK,
    SOFTMAX,
    exempt=GPU_ONLY,
)
