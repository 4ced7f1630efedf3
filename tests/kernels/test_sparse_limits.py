"""The sparse kernels can be stopped, keep their scratch on the budget, and grow no faster than their input."""

import tracemalloc

import numpy as np
import pytest

from opwire.errors import InvalidArgumentError, TimedOutError
from opwire.ops import find
from opwire.values.sparse import CSRMatrix
from opwire_service.kernels.cpu.sparse import coo, csr, sparse_sparse_product
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import Task
from opwire_service.settings import Settings
from tests.kernels.sparse_workspace import Work, entries

COUNT = 2_000_000


@pytest.fixture(scope="module")
def runtime():
    made = Runtime(Settings(memory_bytes="1GiB", threads=1))
    yield made
    made.close()


def full(rows, columns):
    return CSRMatrix.from_dense(np.ones((rows, columns), "float32"))


def test_a_deadline_stops_the_square_of_a_full_matrix_on_one_thread(runtime):
    """Its 16 billion products would take many seconds."""
    small, large = full(2, 2), full(2500, 2500)
    sparse_sparse_product.multiply(runtime.workspace(), small, small, False, False, small.shape)
    with pytest.raises(TimedOutError):
        work = runtime.workspace(Task(Cancellation(0.3)))
        sparse_sparse_product.multiply(work, large, large, False, False, large.shape)


def test_a_single_row_of_a_sparse_product_has_checkpoints(monkeypatch):
    monkeypatch.setattr(sparse_sparse_product, "PRODUCTS_A_CALL", 1000)
    sparse_sparse_product.multiply(work := Work(), full(1, 300), full(300, 300), False, False, (1, 300))
    assert work.checkpoints > 100


def repeats_times_dense(work, row, transpose):
    a = entries(Work(), np.zeros((row.nnz, 2)), row.values, (1, 1))
    coo.sparse_tensor_dense_mat_mul(work, a, np.ones((1, 16), "float32"), transpose, False, (1, 16))


ON_ONE_LONG_ROW = {
    "transpose": lambda work, row: csr.sparse_matrix_transpose(work, row, False),
    "to coordinates": csr.csr_sparse_matrix_to_sparse_tensor,
    "to dense": csr.csr_sparse_matrix_to_dense,
    "repeated index times dense": lambda work, row: repeats_times_dense(work, row, False),
    "its transpose": lambda work, row: repeats_times_dense(work, row, True),
    "as many empty rows": lambda work, row: csr.sparse_tensor_to_csr_sparse_matrix(
        work, entries(work, [[7, 0]], row.values[:1], (row.nnz, 1))
    ),
}


@pytest.mark.parametrize("name", ON_ONE_LONG_ROW)
def test_one_long_row_has_checkpoints(name):
    ON_ONE_LONG_ROW[name](work := Work(part_cost=4000), full(1, 100_000))
    # A transpose has some hundreds in its passes over the new rows alone.
    assert work.checkpoints > (2000 if name == "transpose" else 50)


def test_reordering_grows_in_proportion_to_the_rank():
    def allocated(rank):
        indices = np.random.default_rng(0).integers(2**40, size=(20, rank))
        coo.sparse_reorder(work := Work(), entries(work, indices, np.ones(20), [2**40] * rank))
        return work.allocated

    assert allocated(1000) < 15 * allocated(100)


def repeated_index(count):
    sparse = {"sp_indices": np.zeros((count, 2), "int64"), "sp_values": np.ones(count, "float32"), "sp_shape": [1, 1]}
    return "SparseSoftmax", sparse, "repeats"


def matrix(batches, columns, width=1, **more):
    """A batch of single rows, the last of which has all the entries."""
    pointers = np.zeros(2 * batches, "int32")
    pointers[-1] = columns.size
    parts = {"dense_shape": [batches, 1, width], "row_pointers": pointers, "col_indices": columns}
    return parts | {"values": np.ones(columns.size, "float32")} | more


def repeated_column(count):
    return "SparseMatrixNNZ", {"sparse_matrix": matrix(1, np.zeros(count, "int32"))}, "repeats"


def column_out_of_range(count):
    return "SparseMatrixNNZ", {"sparse_matrix": matrix(1, np.arange(count, dtype="int32"), count - 1)}, "is not in"


def column_beyond_int32(count):
    columns = np.arange(count) + 2**31 - count + 1
    return "SparseMatrixNNZ", {"sparse_matrix": matrix(1, columns)}, rf"\[{count - 1}\] = 2147483648 does not fit"


def wrong_batch_pointer(count):
    batch = matrix(count, np.zeros(1, "int32"), batch_pointers=np.zeros(count + 1, "int32"))
    return "SparseMatrixNNZ", {"sparse_matrix": batch}, rf"batch_pointers\[{count}\] = 0 must be 1"


def implied_batch_pointers(count):
    return "SparseMatrixNNZ", {"sparse_matrix": matrix(count, np.zeros(1, "int32"))}, None


def product_with_a_wide_matrix(count):
    wide = matrix(1, np.arange(count, dtype="int32") * 1000, 2**31 - 1)
    return "SparseMatrixSparseMatMul", {"a": matrix(1, np.zeros(1, "int32")), "b": wide}, None


def sum_with_a_threshold(count):
    count *= 2
    parts = {"indices": np.arange(count)[:, None], "values": np.ones(count, "float32"), "shape": [count]}
    sides = {f"{side}_{name}": part for side in "ab" for name, part in parts.items()}
    return "SparseAdd", sides | {"thresh": np.array(1, "float32")}, None


@pytest.mark.parametrize(
    "case",
    [
        repeated_index,
        repeated_column,
        column_out_of_range,
        column_beyond_int32,
        wrong_batch_pointer,
        implied_batch_pointers,
        product_with_a_wide_matrix,
        sum_with_a_threshold,
    ],
)
def test_no_large_temporary_escapes_the_budget(runtime, case):
    """tracemalloc sees NumPy's own arrays, but not the budget's large blocks, which are mapped."""

    def call(name, request, complaint):
        if complaint is None:
            runtime.call(find(name), request)
            return
        with pytest.raises(InvalidArgumentError, match=complaint):
            runtime.call(find(name), request)

    call(*case(COUNT))  # Compiles.
    arguments = case(COUNT)
    tracemalloc.start()
    try:
        call(*arguments)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 0.75 * COUNT
