"""Values and messages that are worth spelling out."""

import re

import numba
import numpy as np
import pytest

import opwire
from opwire import CSRMatrix, SparseTensor
from opwire.values.tensors import BFLOAT16, FLOAT16
from opwire_service.kernels import halves

NAN, INF, VAST = float("nan"), float("inf"), 2**62


def refused(message, error=opwire.InvalidArgumentError):
    return pytest.raises(error, match=re.escape(message))


def test_clip_follows_tensorflow_where_numpy_differs(client):
    assert client.clip_by_value([5.0, -5.0], NAN, 1).tolist() == [1, -5]
    assert client.clip_by_value([2], 3, 0).tolist() == [3]
    assert np.signbit(client.clip_by_value(np.float32(-0.0), 0, 1))
    assert client.clip_by_value(np.float32(1e-42), -1, 1) == np.float32(1e-42)
    assert client.clip_by_value(np.array([2**64 - 1], "uint64"), 0, 2**64 - 2).tolist() == [2**64 - 2]
    with refused("use Minimum and Maximum"):
        client.clip_by_value([1.0, 2.0], [0.0], 1.0)


@pytest.mark.parametrize("size", [6, 1_000_000])
def test_a_bad_permutation_names_its_first_fault(client, size):
    x = np.arange(size)
    x[[3, size - 1]] = 1, -4
    with refused("x[3] = 1 repeats x[1]"):
        client.invert_permutation(x)
    x[2] = size
    with refused(f"x[2] = {size} is not in [0, {size})"):
        client.invert_permutation(x)


def test_indices_take_any_integers_that_fit(client):
    dtypes = [client.invert_permutation(np.array([1, 0], dtype)).dtype for dtype in ("int32", "uint8", "uint64")]
    assert dtypes == ["int32", "int64", "int64"]
    assert client.call("InvertPermutation", x=[1, 0], T="int32").dtype == "int32"
    with refused("x[1] = 18446744073709551615 does not fit int64"):
        client.invert_permutation(np.array([0, 2**64 - 1], "uint64"))
    with refused("x is int64, but T is int32"):
        client.call("InvertPermutation", x=np.array([0]), T="int32")


def test_a_repeated_sparse_index_names_both_entries(client):
    a = SparseTensor([[2, 0], [0, 1], [2, 0]], [1, 2, 3], [3, 3])
    with refused("b_indices[2] = [2, 0] repeats b_indices[0]"):
        client.sparse_sparse_minimum(SparseTensor([], np.zeros(0, int), [3, 3]), a)
    with refused("col_indices[2] = 1 repeats csr_sparse_matrix.col_indices[0]"):
        client.csr_sparse_matrix_components(CSRMatrix([1, 3], None, [0, 3], [1, 0, 1], np.ones(3)), 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"row_pointers": [1, 1, 2]}, "row_pointers[0] = 1 must be 0"),
        ({"row_pointers": [0, 2, 1]}, "row_pointers[2] = 1 is not in [2, 2]"),
        ({"row_pointers": [0, 1, 1]}, "cover 1 entries, but col_indices has 2"),
        ({"row_pointers": [0, 2]}, "must have the shape [3]"),
        ({"batch_pointers": [0, 1]}, "batch_pointers[1] = 1 must be 2"),
        ({"col_indices": [0, 2**32]}, "does not fit int32"),
        ({"dense_shape": [2, 2**31]}, "dense_shape[1] = 2147483648 is not in [0, 2**31)"),
        ({"values": [1.0]}, "one value for each of col_indices"),
        ({"value": [1.0]}, "did you mean 'values'"),
    ],
)
def test_a_broken_csr_matrix(client, change, message):
    matrix = {"dense_shape": [2, 2], "row_pointers": [0, 1, 2], "col_indices": [0, 1], "values": [1.0, 2.0]}
    with refused(message):
        client.csr_sparse_matrix_components(matrix | change, 0)


def test_sparse_cost_does_not_follow_the_shape(client):
    a = SparseTensor([[VAST - 1, 0], [0, VAST - 1]], [-1.0, NAN], [VAST, VAST])
    smallest = client.sparse_sparse_minimum(a, SparseTensor([[5, 5]], [3.0], a.shape))
    assert smallest.indices.tolist() == [[0, VAST - 1], [5, 5], [VAST - 1, 0]]
    np.testing.assert_array_equal(smallest.values, [NAN, 0, -1])
    assert client.sparse_reduce_sum(SparseTensor(a.indices, [1, 2], a.shape), [0, 1]) == 3
    wide = CSRMatrix([2, 2**31 - 1], None, [0, 2, 3], [5, 2**31 - 2, 5], [1.0, 2.0, 3.0])
    assert client.sparse_matrix_sparse_mat_mul(wide, wide, transpose_b=True).to_dense().tolist() == [[5, 3], [3, 9]]
    assert client.sparse_matrix_sparse_mat_mul(CSRMatrix.from_dense([[1.0, 1.0]]), wide).col_indices.tolist() == [
        5,
        2**31 - 2,
    ]


@pytest.mark.parametrize(
    "call",
    [
        lambda c: c.add_v2(np.zeros((1, 10**6)), np.zeros((10**6, 1))),
        lambda c: c.sparse_to_dense(SparseTensor([[0, 0]], [1], [VAST, VAST]), 0),
        lambda c: c.sparse_reduce_max(SparseTensor([[0, 0]], [1], [VAST, VAST]), [0]),
        lambda c: c.gather_v2(np.zeros((1, 10**6)), np.zeros(10**6, int), 0),
        lambda c: c.sum(np.zeros((10**12, 0)), [1]),
        lambda c: c.sparse_tensor_to_csr_sparse_matrix(SparseTensor([], np.zeros(0), [2**30, 2**30, 1])),
        lambda c: c.sparse_matrix_sparse_mat_mul(
            *map(CSRMatrix.from_dense, (np.ones((10**6, 1)), np.ones((1, 10**6))))
        ),
    ],
)
def test_a_result_that_can_never_fit_is_refused(client, call):
    with pytest.raises(opwire.TooLargeError):
        call(client)


def test_empty_tensors_with_long_axes_take_no_time(client):
    empty = np.zeros((10**15, 0), "float32")
    assert client.sum(empty, [0]).shape == (0,)
    assert client.transpose(empty, [1, 0]).shape == (0, 10**15)
    assert client.add_v2(empty, np.zeros((1, 0), "float32")).shape == empty.shape
    assert client.batch_mat_mul_v2(empty, empty, adj_x=True).shape == (0, 0)
    assert client.gather_v2(empty, np.zeros(0, int), 1).shape == empty.shape
    assert client.where(empty).shape == (0, 2)


def test_long_sums_keep_their_precision(client):
    assert client.sum(np.ones(5000, BFLOAT16), [0]) == np.array(5000, BFLOAT16)
    assert client.sum(np.r_[2.0**24, np.ones(1000)].astype("float32").repeat(2).reshape(-1, 2), [0])[0] == 2**24 + 1000
    ones = SparseTensor(np.zeros((5000, 1), int), np.ones(5000, "float16"), [1])
    assert client.sparse_reduce_sum(ones, [0]) == 5000


@pytest.mark.parametrize(
    ("source", "target", "fits", "does_not"),
    [
        ("float32", "int32", [-(2.0**31), 2.0**31 - 128], [2.0**31, -(2.0**31) - 256, NAN]),
        ("float64", "int32", [-(2.0**31) - 0.9, 2.0**31 - 0.1], [2.0**31, -(2.0**31) - 1]),
        ("float64", "uint64", [-0.9, 2.0**64 - 2048], [-1, 2.0**64, INF]),
        ("float16", "int8", [-128.5, 127.5], [128, -129]),
    ],
)
def test_the_limits_of_a_cast_to_integers(client, source, target, fits, does_not):
    assert client.cast(np.array(fits, source), target).tolist() == [int(value) for value in fits]
    for value in does_not:
        with refused(f"x[1] = {np.array(value, source)[()]} cannot be cast to {target}"):
            client.cast(np.array([0, value], source), target)


def test_sparse_adds_threshold(client):
    a, b = (
        SparseTensor([[0], [1], [2], [3]], [1.0, 1.0, 0.1, NAN], [4]),
        SparseTensor([[0], [1], [3]], [-0.5, -0.75, 1], [4]),
    )
    assert client.sparse_add(a, b, 0.5).indices.tolist() == [[0], [2], [3]]
    whole = SparseTensor([[0], [1]], [1, 2**61 + 1], [2])
    assert client.sparse_add(whole, whole, 2.5).values.tolist() == [2**62 + 2]


def test_sparse_to_dense_forms(client):
    arguments = {"output_shape": [3], "sparse_values": 7, "default_value": 0}
    assert client.call("SparseToDense", sparse_indices=1, **arguments).tolist() == [0, 7, 0]
    assert client.call("SparseToDense", sparse_indices=[0, 2], **arguments).tolist() == [7, 0, 7]
    with refused("sparse_indices[1] = [0] is out of order"):
        client.call("SparseToDense", sparse_indices=[2, 0], **arguments)


def test_shapes_that_do_not_broadcast(client):
    assert not client.equal([1, 2], [1, 2, 3], incompatible_shape_error=False)
    assert client.not_equal([1, 2], [1, 2, 3], incompatible_shape_error=False)
    with refused("y has the shape [3], which does not broadcast with x's [2]"):
        client.equal([1, 2], [1, 2, 3])


@pytest.mark.parametrize("columns", [2, 5, 8, 16, 33])
def test_sparse_products_of_every_kind_of_width(client, columns):
    rng = np.random.default_rng(columns)
    a, b = rng.integers(-2, 3, (40, 30)).astype("float32"), rng.integers(-9, 9, (30, columns)).astype("float32")
    np.testing.assert_array_equal(client.sparse_matrix_mat_mul(CSRMatrix.from_dense(a), b), a @ b)
    np.testing.assert_array_equal(client.sparse_tensor_dense_mat_mul(SparseTensor.from_dense(a), b), a @ b)


def test_a_sparse_product_with_long_rows(client):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(0, 3, shape) * (rng.random(shape) < 0.3) * 1.0 for shape in ((6, 9), (9, 9000)))
    product = client.sparse_matrix_sparse_mat_mul(CSRMatrix.from_dense(a), CSRMatrix.from_dense(b))
    np.testing.assert_array_equal(product.col_indices, CSRMatrix.from_dense(a @ b).col_indices)
    np.testing.assert_array_equal(product.to_dense(), a @ b)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_short_row_broadcast_over_many(client, dtype):
    x, row = np.arange(90_003).reshape(-1, 3).astype("int8").astype(dtype), np.array([1, 2, 3], dtype)
    np.testing.assert_array_equal(client.sub(row, x), row - x)


@pytest.mark.parametrize(
    ("dtype", "widen", "narrow"),
    [(FLOAT16, halves.widen_float16, halves.narrow_float16), (BFLOAT16, halves.widen_bfloat16, halves.narrow_bfloat16)],
)
def test_half_conversions_on_every_value_and_beside_every_tie(dtype, widen, narrow):
    bits = np.arange(1 << 16, dtype="uint16")
    with np.errstate(all="ignore"):
        wide = bits.view(dtype).astype("float32")
        np.testing.assert_array_equal(numba.vectorize(["float32(uint16)"])(widen)(bits), wide)
        ties = wide[:-1] / 2 + wide[1:] / 2
        values = np.concatenate(
            [wide, ties, np.nextafter(ties, INF), np.nextafter(ties, -INF), np.float32([65520, 3e38])]
        )
        narrowed = numba.vectorize(["uint16(float32)"])(narrow)(values).view(dtype)
        np.testing.assert_array_equal(narrowed.astype("float32"), values.astype(dtype).astype("float32"))
