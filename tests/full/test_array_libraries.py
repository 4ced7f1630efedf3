"""The client with the real PyTorch, TensorFlow, pydata/sparse and pandas."""

import numpy as np
import pandas as pd
import pytest
import sparse
import tensorflow as tf
import torch

import opwire

DENSE = np.array([[0, -2, 0], [3, 0, -1]], "float32")


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (torch.tensor(DENSE, requires_grad=True) * 1, "float32"),
        (torch.tensor(DENSE.T, dtype=torch.bfloat16).T, "bfloat16"),
        (torch.tensor(DENSE + 0j).conj(), "complex64"),
        (list(torch.tensor(DENSE)), "float32"),
        (tf.constant(DENSE, tf.bfloat16), "bfloat16"),
        (tf.Variable(DENSE), "float32"),
        (pd.DataFrame(DENSE), "float32"),
        (pd.DataFrame(DENSE).astype({0: "Int64", 1: "int8"}), "float64"),
    ],
)
def test_dense(client, value, dtype):
    result = client.add_v2(value, 1)
    assert result.dtype == dtype and result.tolist() == (DENSE + 1).tolist()


@pytest.mark.parametrize(
    "value",
    [
        torch.tensor(DENSE).to_sparse().requires_grad_(),
        torch.tensor(DENSE).to_sparse_csr(),
        torch.tensor(DENSE).to_sparse_csc(),
        torch.sparse_coo_tensor([[1, 0, 1, 1], [0, 1, 2, 0]], [1.0, -2.0, -1.0, 2.0], (2, 3)),
        tf.sparse.from_dense(DENSE),
        sparse.COO.from_numpy(DENSE),
        sparse.GCXS.from_numpy(DENSE),
    ],
)
def test_sparse(client, value):
    np.testing.assert_array_equal(client.sparse_reorder(value).to_dense(), DENSE)
    np.testing.assert_array_equal(client.csr_sparse_matrix_to_dense(value), DENSE)
    np.testing.assert_array_equal(client.put(value), DENSE)


def test_a_batch_of_torch_csr_matrices_and_a_series(client):
    batch = np.stack([DENSE, DENSE[::-1]])
    np.testing.assert_array_equal(client.csr_sparse_matrix_to_dense(torch.tensor(batch).to_sparse_csr()), batch)
    assert client.invert_permutation(pd.Series([1, 2, 0], index=[9, 8, 7])).tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (pd.Series([1, None], dtype="Int64"), "missing values"),
        (pd.array([1, None]), "missing values"),
        (pd.Categorical([1, None]), "missing values"),
        (pd.DataFrame({"a": [2**53 + 1], "b": [0.5]}), "would be rounded"),
        (pd.DataFrame({"a": [1], "name": ["x"]}), "not numeric"),
        (sparse.COO.from_numpy(DENSE, fill_value=3), "fill value"),
        (torch.ones(2, 2).to_sparse(1), "hybrid"),
        (torch.ones(1, dtype=torch.float8_e5m2), "opwire lacks"),
    ],
)
def test_what_would_change_silently_is_refused(client, value, message):
    with pytest.raises(opwire.InvalidArgumentError, match=message):
        client.put(value)
