"""The sparse kernels give the right answer wherever their work is cut, even within a row."""

import numpy as np
import pytest

from opwire.errors import InvalidArgumentError
from opwire.values.sparse import CSRMatrix
from opwire_service.kernels.cpu.sparse import coo, csr, csr_checks, sorting, sparse_sparse_product
from opwire_service.kernels.unchecked import UncheckedCsr
from tests.kernels.sparse_workspace import Work, entries, entries_of

SHAPES = [(40, 30), (1, 400), (400, 1), (3, 9, 20), (50, 1, 4), (0, 5), (2, 0, 3), (0, 2, 2), (4, 0)]
every_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


@pytest.fixture(params=[1, 200, 3000])
def work(request):
    return Work(part_cost=request.param)


def uneven(shape, seed=0):
    """Small whole numbers, so that sums are exact, in rows that are empty, thin or full."""
    rng = np.random.default_rng(seed)
    density = rng.choice([0, 0, 0.1, 1], (*shape[:-1], 1)) if shape[-2] > 1 else 0.7
    return (rng.integers(1, 9, shape) * (rng.random(shape) < density)).astype("float32")


def assert_matrix(got, dense):
    np.testing.assert_equal(vars(got), vars(CSRMatrix.from_dense(dense)))


def assert_entries(got, dense):
    np.testing.assert_equal(got[:2], (np.argwhere(dense), dense[dense != 0]))


@every_shape
def test_conversions(work, shape):
    dense = uneven(shape)
    matrix = CSRMatrix.from_dense(dense)
    assert_matrix(csr.sparse_tensor_to_csr_sparse_matrix(work, entries_of(work, dense)), dense)
    assert_matrix(csr.dense_to_csr_sparse_matrix(work, dense, np.argwhere(dense).copy()), dense)
    assert_matrix(csr.sparse_matrix_transpose(work, matrix, False), dense.swapaxes(-1, -2))
    assert_entries(csr.csr_sparse_matrix_to_sparse_tensor(work, matrix), dense)
    np.testing.assert_array_equal(csr.csr_sparse_matrix_to_dense(work, matrix), dense)


@every_shape
def test_merges(work, shape):
    a, b, one = uneven(shape), uneven(shape, 1), np.array(1, "float32")
    for other in a, b, 0 * b:
        assert_entries(coo.sparse_add(work, entries_of(work, a), entries_of(work, other), one), a + other)
        matrices = CSRMatrix.from_dense(a), CSRMatrix.from_dense(other)
        assert_matrix(csr.sparse_matrix_add(work, *matrices, one, one), a + other)


@every_shape
def test_concatenation(work, shape):
    parts = [uneven(shape), 0 * uneven(shape), uneven(shape, 1)]
    for axis in range(len(shape)):
        whole = np.concatenate(parts, axis)
        assert_entries(coo.sparse_concat(work, [entries_of(work, part) for part in parts], axis, whole.shape), whole)


@pytest.mark.parametrize("rank", [1, 2, 7])
def test_sorting_in_buckets_is_stable(work, monkeypatch, rank):
    monkeypatch.setattr(sorting, "MOST_KEYS_A_SORT", 50)
    indices = np.random.default_rng(0).choice([0, 5, 2**40, 2**62], (700, rank))
    order = np.lexsort(indices.T[::-1])
    got = coo.sparse_reorder(work, entries(work, indices, np.arange(700), [2**62 + 1] * rank))
    np.testing.assert_equal(got, (indices[order], order))


@pytest.mark.parametrize("products", [0, 7, 500])
@pytest.mark.parametrize("spread", [1, 1 << 20])
def test_the_sparse_product_resumes_within_a_row(work, monkeypatch, products, spread):
    monkeypatch.setattr(sparse_sparse_product, "PRODUCTS_A_CALL", products)
    a, b = uneven((3, 12, 30)), uneven((3, 30, 90), 1)
    thin = CSRMatrix.from_dense(b)
    wide = CSRMatrix((3, 30, 90 * spread), None, thin.row_pointers, thin.col_indices * spread, thin.values)
    got = sparse_sparse_product.multiply(work, CSRMatrix.from_dense(a), wide, False, False, (3, 12, 90 * spread))
    assert_matrix(CSRMatrix((3, 12, 90), None, got.row_pointers, got.col_indices // spread, got.values), a @ b)


@pytest.mark.parametrize("columns", [1, 16])
def test_dense_products_round_alike_however_they_are_cut(work, columns):
    a = uneven((30, 500))
    b = np.random.default_rng(0).random((500, columns), "float32")

    def products(work):
        by_entries = coo.sparse_tensor_dense_mat_mul(work, entries_of(work, a), b, False, False, (30, columns))
        return by_entries, csr.sparse_matrix_mat_mul(work, CSRMatrix.from_dense(a), b, *[False] * 6, (30, columns))

    np.testing.assert_equal(products(work), products(Work()))
    np.testing.assert_allclose(products(work), [a.astype("float64") @ b] * 2, rtol=1e-5)


def test_short_rows_times_a_vector(work):
    a = uneven((3, 300, 30))
    a[1, 100:250] = 0
    b = np.random.default_rng(0).random((3, 30, 1), "float32")
    got, uncut = (
        csr.sparse_matrix_mat_mul(each, CSRMatrix.from_dense(a), b, *[False] * 6, (3, 300, 1))
        for each in (work, Work())
    )
    np.testing.assert_array_equal(got, uncut)
    np.testing.assert_allclose(got, a.astype("float64") @ b, rtol=1e-5)


def test_softmax_groups_go_on_across_parts(work):
    logits = uneven((3, 9, 20))
    powers = np.exp(logits) * (logits != 0)
    expected = (powers / np.maximum(powers.sum(-1, keepdims=True), 1))[logits != 0]
    np.testing.assert_allclose(coo.sparse_softmax(work, entries_of(work, logits)), expected, rtol=1e-5)


def test_the_earliest_repeat_is_named(work):
    indices = np.array([[9], [1], [5], [9], [1], [5], [9]])
    with pytest.raises(InvalidArgumentError, match=r"indices\[3\] = \[9\] repeats indices\[0\]"):
        coo.sparse_slice(work, entries(work, indices, np.ones(7), [10]), np.array([0]), (10,))


@pytest.mark.parametrize("part", ["row_pointers", "col_indices", "batch_pointers"])
def test_the_first_bad_number_of_a_matrix_is_named(work, part):
    parts = vars(CSRMatrix.from_dense(np.ones((6, 3, 2))))
    for at in range(parts[part].size):
        damaged = parts[part].copy()
        damaged[at:] = -1
        with pytest.raises(InvalidArgumentError, match=rf"a\.{part}\[{at}\] = -1"):
            csr_checks.check(work, UncheckedCsr(parts | {part: damaged}, "a"))
