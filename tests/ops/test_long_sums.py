"""Every sum stays within 1e-5 of the exact one, relative to the sum of magnitudes, whatever the number of threads."""

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse

import opwire
from harness.servers import Server
from opwire import CSRMatrix, SparseTensor

BOUND = 1e-5
SIDE = 300_000
ROW_LENGTHS = {
    "one long row": [SIDE],
    "long rows among short ones": [3, 100_000, 0, 1, 70_001, 5, 100_000],
    "rows of every length": range(700),
}
"""The other rows of the `SIDE` by `SIDE` matrix are empty."""

every_spread = pytest.mark.parametrize("lengths", ROW_LENGTHS.values(), ids=ROW_LENGTHS)
single_precision = pytest.mark.parametrize("dtype", ["float32", "complex64"])
half_precision = pytest.mark.parametrize("dtype", ["float16", "bfloat16"])


def terms(count, dtype):
    """A one, and then terms so small that adding each to it in float32 changes nothing."""
    values = np.where(np.arange(count) == 0, 1, 0.99 * 2.0**-24)
    return (values * (1 + 1j) if dtype == "complex64" else values).astype(dtype)


def matrix_of(lengths, dtype):
    rows = np.repeat(np.arange(len(lengths)), lengths)
    columns = np.concatenate([np.arange(length) for length in lengths])
    values = np.concatenate([terms(length, dtype) for length in lengths])
    return scipy.sparse.csr_array((values, (rows, columns)), (SIDE, SIDE))


def double(array):
    return array.astype("complex128")


def assert_within_bound(got, exact):
    """No terms here cancel, so a sum's magnitude is the sum of theirs."""
    rounding = float(ml_dtypes.finfo(got.dtype).eps) / 2
    np.testing.assert_allclose(double(got), exact, rtol=BOUND + rounding)


@pytest.mark.parametrize("axis", [0, 1])
def test_four_million_tenths_add_up(client, axis):
    count = 4_000_000
    indices = np.zeros((count, 2), "int64")
    indices[:, axis] = np.arange(count)
    sums = client.sparse_reduce_sum(SparseTensor(indices, np.full(count, 0.1, "float32"), [count, count]), [axis])
    assert sums[0] == pytest.approx(400_000, rel=BOUND)
    assert not sums[1:].any()


@every_spread
@single_precision
@pytest.mark.parametrize("axis", [0, 1])
def test_sparse_reduce_sum(client, lengths, dtype, axis):
    matrix = matrix_of(lengths, dtype)
    got = client.sparse_reduce_sum(SparseTensor.from_scipy(matrix if axis else matrix.T.tocsr()), [axis])
    assert_within_bound(got, double(matrix).sum(1))


@every_spread
def test_softmax_rows_add_up_to_one(client, lengths):
    matrix = matrix_of(lengths, "float32")
    matrix.data = np.log(matrix.data)
    starts = matrix.indptr[np.flatnonzero(lengths)]
    for got in client.sparse_softmax(matrix), client.sparse_matrix_softmax(matrix):
        assert_within_bound(np.add.reduceat(got.values, starts, dtype="float64"), 1)


def coo_product(client, matrix, dense):
    return client.sparse_tensor_dense_mat_mul(SparseTensor.from_scipy(matrix), dense)


def unsorted_coo_product(client, matrix, dense):
    sparse = SparseTensor.from_scipy(matrix)
    order = np.argsort(sparse.indices[:, 1], kind="stable")
    by_column = SparseTensor(sparse.indices[order], sparse.values[order], sparse.dense_shape)
    return client.sparse_tensor_dense_mat_mul(by_column, dense)


def adjoint_coo_product(client, matrix, dense):
    return client.sparse_tensor_dense_mat_mul(SparseTensor.from_scipy(matrix.conj().T.tocsr()), dense, adjoint_a=True)


def csr_product(client, matrix, dense):
    return client.sparse_matrix_mat_mul(CSRMatrix.from_scipy(matrix), dense)


def adjoint_csr_product(client, matrix, dense):
    return client.sparse_matrix_mat_mul(CSRMatrix.from_scipy(matrix.conj().T.tocsr()), dense, adjoint_a=True)


def sparse_sparse_product(client, matrix, dense):
    operands = CSRMatrix.from_scipy(matrix), CSRMatrix.from_scipy(scipy.sparse.csr_array(dense))
    return client.sparse_matrix_sparse_mat_mul(*operands).to_scipy().toarray()


every_sparse_product = pytest.mark.parametrize(
    "product",
    [coo_product, unsorted_coo_product, adjoint_coo_product, csr_product, adjoint_csr_product, sparse_sparse_product],
)


@every_sparse_product
@pytest.mark.parametrize(("dtype", "columns"), [("float32", 1), ("float32", 5), ("float32", 8), ("complex64", 1)])
def test_sparse_products(client, product, dtype, columns):
    dense = np.tile(2 ** np.arange(columns), (SIDE, 1)).astype(dtype)
    for lengths in ROW_LENGTHS.values():
        matrix = matrix_of(lengths, dtype)
        assert_within_bound(product(client, matrix, dense), double(matrix) @ double(dense))


@every_sparse_product
def test_complex_products_whose_parts_are_sums_of_two_small_terms(client, product):
    matrix, dense = matrix_of(range(700), "complex64"), np.full((SIDE, 1), 1 - 1j, "complex64")
    dense[0] /= 2
    assert_within_bound(product(client, matrix, dense), double(matrix) @ double(dense))


def test_a_batch_of_transposed_products_keeps_its_sums_apart(client):
    matrices = [matrix_of(lengths, "float32") for lengths in ROW_LENGTHS.values()]
    dense = np.stack([np.full((SIDE, 2), 2**number, "float32") for number in range(len(matrices))])
    batch = CSRMatrix.stack([matrix.T.tocsr() for matrix in matrices])
    exact = [double(matrix) @ double(factor) for matrix, factor in zip(matrices, dense, strict=True)]
    assert_within_bound(client.sparse_matrix_mat_mul(batch, dense, transpose_a=True), exact)


@single_precision
@pytest.mark.parametrize("depth", [129, 700, 4096, 50_000])
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (20, 1), (1, 20), (20, 20)])
def test_dense_products(client, dtype, depth, rows, columns):
    x, y = np.tile(terms(depth, dtype), (2, rows, 1)), np.ones((2, depth, columns), dtype)
    exact = double(x) @ double(y)
    assert_within_bound(client.batch_mat_mul_v2(x, y), exact)
    assert_within_bound(client.batch_mat_mul_v2(x, y[0]), exact)
    assert_within_bound(client.batch_mat_mul_v2(x.conj().mT, y.mT, adj_x=True, adj_y=True), exact)


@single_precision
def test_dense_sums(client, dtype):
    x = np.tile(terms(SIDE, dtype), (3, 1))
    assert_within_bound(client.sum(x, [1]), double(x).sum(1))
    assert_within_bound(client.sum(x.T, [0]), double(x).sum(1))


@half_precision
def test_half_floats_are_rounded_once(client, dtype):
    count = 2_000_000
    row, ones = np.full(count, 0.01, dtype), np.ones((count, 1), dtype)
    sparse = SparseTensor(np.stack([np.zeros(count, "int64"), np.arange(count)], 1), row, [count, count])
    exact = double(row).sum()
    assert_within_bound(client.sum(row, [0]), exact)
    assert_within_bound(client.batch_mat_mul_v2(row[None], ones), exact)
    assert_within_bound(client.sparse_reduce_sum(sparse, [1])[0], exact)
    assert_within_bound(client.sparse_tensor_dense_mat_mul(sparse, ones)[0], exact)


@pytest.fixture(scope="module")
def one_thread():
    with Server(threads=1) as running, opwire.Client(running.url, retries=0) as connected:
        yield connected


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, "float32")


@every_sparse_product
@pytest.mark.parametrize("columns", [1, 8])
def test_threads_do_not_change_a_sparse_product(client, one_thread, product, columns):
    matrix, dense = matrix_of(range(1500), "float32")[:1500, :1500], normal(1500, columns)
    matrix.data = normal(matrix.nnz)
    np.testing.assert_array_equal(product(client, matrix, dense), product(one_thread, matrix, dense))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3, 100_000), (100_000, 3)),
        ((301, 1000), (1000, 301)),
        ((5, 100), (100, 30_001)),
        ((30_001, 100), (100, 1)),
        ((3, 301, 500), (3, 500, 301)),
        ((99, 1, 9000), (99, 9000, 1)),
    ],
)
def test_threads_do_not_change_a_dense_product(client, one_thread, left, right):
    x, y = normal(*left), normal(*right)
    np.testing.assert_array_equal(client.batch_mat_mul_v2(x, y), one_thread.batch_mat_mul_v2(x, y))


@pytest.mark.parametrize("axis", [0, 1])
def test_threads_do_not_change_a_reduction(client, one_thread, axis):
    matrix = matrix_of(range(1500), "float32")
    matrix.data = normal(matrix.nnz)
    sparse, dense = SparseTensor.from_scipy(matrix[:1500, :1500]), normal(3, SIDE)
    np.testing.assert_array_equal(client.sum(dense, [axis]), one_thread.sum(dense, [axis]))
    np.testing.assert_array_equal(
        client.sparse_reduce_sum(sparse, [axis]), one_thread.sparse_reduce_sum(sparse, [axis])
    )
