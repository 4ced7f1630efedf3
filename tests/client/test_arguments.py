"""What a call takes as an argument, and what it gives back."""

import numpy as np
import pytest
import scipy.sparse

import opwire
from opwire import CSRMatrix, SparseTensor

BASE = np.arange(-150_000, 150_000, dtype="float32").reshape(30, 100, 100)
DENSE = np.array([[0, -2.0, 0], [3, 0, -1]])


@pytest.mark.parametrize("rows", [2, 30])
@pytest.mark.parametrize(
    "layout",
    [
        lambda a: a.T,
        lambda a: a[::-1, ::3, 1:],
        lambda a: np.resize(a, (70, 512)).T,
        lambda a: a.astype(">f4"),
        lambda a: a.astype(">c16").T,
        lambda a: np.broadcast_to(a[0, 0], a.shape),
        lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1),
        lambda a: a[0, 0, 0, ...],
        lambda a: a[:0],
    ],
)
def test_any_layout_gives_a_result_of_the_callers_own(client, layout, rows):
    t = layout(BASE[:rows])
    before = t.copy()
    result = client.clip_by_value(t, -149_990, 9)
    np.testing.assert_array_equal(result, t.real.clip(-149_990, 9), strict=False)
    np.testing.assert_array_equal(t, before)
    assert result.shape == t.shape and result.flags.writeable and result.flags.aligned
    client.clip_by_value(t, 0, 0)
    np.testing.assert_array_equal(result, t.real.clip(-149_990, 9))


def test_a_memory_mapped_array(client, tmp_path):
    np.save(tmp_path / "t.npy", BASE)
    np.testing.assert_array_equal(client.abs(np.load(tmp_path / "t.npy", mmap_mode="r")), abs(BASE))


def test_python_numbers_take_the_dtype_of_the_arrays(client):
    assert client.clip_by_value(np.int8([5]), 0, 1).dtype == "int8"
    assert client.mul(np.complex64([2]), 1j).tolist() == [2j]
    assert client.add_v2(np.float32(1), list(range(5000))).dtype == "float32"
    assert client.add_v2(client.put(np.float16(1)), [0.5] * 5000).dtype == "float16"
    assert client.reshape([np.float32(1), np.float32(2)], (np.int64(2), -1)).dtype == "float32"
    with pytest.raises(ValueError, match=r"y\[5000\] = 1.5"):
        client.add_v2(np.int32(1), [0] * 5000 + [1.5])


def test_a_long_list_is_not_held_to_the_json_limit(client):
    assert client.invert_permutation(range(2_500_000))[-1] == 2_499_999


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.ma.masked_array([1, 2], [0, 1]), "masked array"),
        ([np.ma.masked_array([1, 2], [0, 1])], "masked array"),
        (np.array([1], "M8[s]"), "has the dtype datetime64"),
        (object(), "cannot be read as a dense tensor"),
        (SparseTensor.from_dense(DENSE), "must be a dense tensor"),
        (None, "null"),
    ],
)
def test_what_is_no_tensor_is_refused(client, value, message):
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        client.abs(value)


def test_dlpack_and_array_protocols(client):
    class Packed:
        __dlpack__, __dlpack_device__ = DENSE.__dlpack__, DENSE.__dlpack_device__

    class Arrayed:
        def __array__(self, dtype=None, copy=None):
            return DENSE

    assert client.abs(Packed()).tolist() == client.abs(Arrayed()).tolist() == abs(DENSE).tolist()


@pytest.mark.parametrize(
    "form",
    [
        SparseTensor.from_dense,
        CSRMatrix.from_dense,
        scipy.sparse.csr_matrix,
        *(getattr(scipy.sparse, f"{name}_array") for name in ("coo", "csr", "csc", "lil", "dok", "dia", "bsr")),
    ],
)
def test_any_sparse_form_serves_as_either_kind(client, form):
    np.testing.assert_array_equal(client.sparse_sparse_minimum(form(DENSE), form(-DENSE)).to_dense(), -abs(DENSE))
    np.testing.assert_array_equal(client.sparse_matrix_transpose(form(DENSE)).to_scipy().toarray(), DENSE.T)


def test_scipys_repeats_are_summed_on_a_copy_and_zeros_stay(client):
    repeated = scipy.sparse.csr_array(([1.0, 0.0, 2.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    for matrix in (repeated, repeated.tocoo(), repeated.tocsc()):
        parts = client.csr_sparse_matrix_components(matrix, 0)
        assert (parts.col_inds.tolist(), parts.values.tolist(), matrix.nnz) == ([0, 2], [0, 3], 3)
    assert repeated.indices.tolist() == [2, 0, 2]


@pytest.mark.parametrize("way", ["fetched", "kept", "in a graph"])
def test_sparse_tensors_among_several_results(client, way):
    dense, graph = np.array([[0, 2, 3], [0, 0, 0]]), client.graph()
    given, options = opwire.SparseTensor.from_dense(dense), {"keep": True} if way == "kept" else {}
    caller = graph if way == "in a graph" else client
    filled = caller.sparse_fill_empty_rows(given, 9, **options)
    results = [filled.output, *caller.sparse_split(1, given, 2, **options), filled.empty_row_indicator]
    *sparse, empty = graph.run(*results)
    assert [value.to_dense().tolist() for value in sparse] == [[[0, 2, 3], [9, 0, 0]], [[0, 2], [0, 0]], [[3], [0]]]
    assert empty.tolist() == [False, True]


def test_a_sparse_result_gets_the_parts_that_the_op_leaves_out(client):
    sparse = SparseTensor.from_dense(DENSE)
    scaled = client.sparse_dense_cwise_mul(sparse, 2)
    np.testing.assert_array_equal(scaled.to_dense(), 2 * DENSE)
    assert not np.shares_memory(scaled.indices, sparse.indices)
    np.testing.assert_array_equal(client.sparse_reshape(sparse, [-1]).to_dense(), DENSE.ravel())
    np.testing.assert_array_equal(client.sparse_concat([sparse, sparse], 0).to_dense(), np.vstack([DENSE] * 2))


def test_sparse_types_convert_and_show_themselves():
    batch = CSRMatrix.stack([scipy.sparse.coo_array(DENSE), CSRMatrix.from_dense(0 * DENSE)])
    np.testing.assert_array_equal(batch.to_dense(), [DENSE, 0 * DENSE])
    np.testing.assert_array_equal(CSRMatrix.from_dense(batch.to_dense()).to_scipy(0).toarray(), DENSE)
    np.testing.assert_array_equal(SparseTensor.from_dense(DENSE).to_scipy().toarray(), DENSE)
    assert repr(batch) == "<CSRMatrix float64[2, 2, 3] with 3 stored entries>"
    for spoiled, message in [
        (lambda: SparseTensor([[1], [1]], [1, 2], [2]).to_dense(), "repeats"),
        (lambda: SparseTensor([[-1]], [1], [2]).to_dense(), "outside"),
        (lambda: SparseTensor([[0.5]], [1], [2]), "must hold integers"),
        (lambda: CSRMatrix([1, 2], None, [0, 1], [2**32], [1.0]), "does not fit int32"),
        (lambda: CSRMatrix([1, 2], None, [0, 1], [7], [1.0]).to_scipy(), "must be < 2"),
        (lambda: SparseTensor.from_dense(np.ma.masked_array([1, 2], [0, 1])), "masked array"),
        (lambda: CSRMatrix.stack([DENSE]), "not a SciPy sparse matrix"),
        (batch.to_scipy, "one matrix of the batch"),
    ]:
        with pytest.raises(ValueError, match=message):
            spoiled()
