"""The edges of the segment, scatter, ragged and sparse feature ops that random inputs miss."""

import re

import numpy as np
import pytest

import opwire
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings

MANY = 1_000_000
ENTRIES = {"indices": [[0, 1], [2, 0], [0, 1]], "values": [1, 2, 3]}


def padded(*tensors, types=("ROW_SPLITS",)):
    partition = {"row_partition_tensors": list(tensors), "row_partition_types": list(types)}
    return {"shape": -1, "values": [7, 8, 9], "default_value": 0} | partition


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("SegmentSum", {"data": [1, 2, 3], "segment_ids": [0, 5, 1]}, "segment_ids[2] = 1 is less than the 5"),
        ("SegmentSum", {"data": [1, 2], "segment_ids": [-2, -1]}, "segment_ids[0] = -2 must be 0 or more"),
        (
            "SparseSegmentSumWithNumSegments",
            {"data": [1], "indices": [0, 0], "segment_ids": [1, 2], "num_segments": 2},
            "segment_ids[1] = 2 is not in [0, 2)",
        ),
        (
            "UnsortedSegmentSum",
            {"data": [[1, 2]], "segment_ids": [[-1, 0]], "num_segments": 0},
            "segment_ids[0, 1] = 0 is not in [0, 0)",
        ),
        ("DenseBincount", {"input": [[0, -1]], "size": 2, "weights": []}, "input[0, 1] = -1 must be 0 or more"),
        ("ScatterNd", {"indices": [[0, 2]], "updates": [1], "shape": [2, 2]}, "indices[0, 1] = 2 is not in [0, 2)"),
        ("RaggedRange", {"starts": 0, "limits": 3, "deltas": [1, 0]}, "deltas[1] must not be 0"),
        ("RaggedRange", {"starts": 0, "limits": [1, np.nan], "deltas": 1}, "limits[1] = nan"),
        ("RaggedRange", {"starts": -(2**63), "limits": 2**63 - 1, "deltas": 1}, "that int64 can count"),
        ("RaggedRange", {"starts": 0, "limits": [2**30] * 2, "deltas": 1, "Tsplits": "int32"}, "limits[1]"),
        ("RaggedTensorToTensor", padded([0, 1, 2]), "covers 2 values, but there are 3"),
        ("RaggedTensorToTensor", padded([0, 2], [0, 3], types=["ROW_SPLITS"] * 2), "has 2 splits"),
        ("RaggedTensorToTensor", padded(2, [0, 0, 2], types=["FIRST_DIM_SIZE", "VALUE_ROWIDS"]), "[2] = 2 is not in"),
        ("SparseFillEmptyRows", ENTRIES | {"dense_shape": [3, 2], "default_value": 0}, "repeats indices[0]"),
        ("SparseSplit", ENTRIES | {"shape": [3, 2], "split_dim": 0, "num_split": 2}, "repeats indices[0]"),
        (
            "SparseDenseCwiseDiv",
            {"sp_indices": [[1]], "sp_values": [4], "sp_shape": [2], "dense": [1, 0]},
            "dense[1] = 0 cannot divide sp_values[0]",
        ),
    ],
)
def test_an_error_names_the_position(client, name, arguments, message):
    with pytest.raises(opwire.InvalidArgumentError, match=re.escape(message)):
        client.call(name, **arguments)


def test_a_descent_is_found_where_two_threads_meet(client):
    ids = np.tile(np.arange(MANY // 2), 2)
    with pytest.raises(opwire.InvalidArgumentError, match=rf"segment_ids\[{MANY // 2}\] = 0 is less"):
        client.segment_sum(np.ones(MANY, "float32"), ids)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("SegmentSum", {"data": [1], "segment_ids": [2**63 - 1]}),
        ("UnsortedSegmentMax", {"data": [1], "segment_ids": [0], "num_segments": 2**50}),
        ("DenseBincount", {"input": [1], "size": 2**50, "weights": []}),
        ("ScatterNd", {"indices": [[0]], "updates": [1], "shape": [2**50]}),
        ("RaggedRange", {"starts": 0, "limits": 2**50, "deltas": 1}),
        ("RaggedTensorToTensor", padded([0, 3]) | {"shape": [2**40, 2**40]}),
        ("SparseFillEmptyRows", {"indices": [[0]], "values": [1], "dense_shape": [2**50], "default_value": 0}),
    ],
)
def test_a_vast_result_is_refused(client, name, arguments):
    with pytest.raises(opwire.TooLargeError):
        client.call(name, **arguments)


@pytest.mark.parametrize("indices", [[[-1], [1], [2]], [[0, -1], [1, 0], [0, 1]]])
def test_bad_indices_can_be_ignored(client, indices):
    shape = [2, 1][: len(indices[0])]
    assert client.scatter_nd(indices, [5, 6, 7], shape, bad_indices_policy="IGNORE").ravel().tolist() == [0, 6]


def test_a_mean_of_integers_does_not_wrap(client):
    assert client.segment_mean(np.int8([100, 100, -3, -4]), [0, 0, 1, 1]).tolist() == [100, -3]


def test_a_batch_with_no_features_is_filled(client):
    indices, values, *_ = client.call("SparseFillEmptyRows", indices=[], values=[], dense_shape=[2, 0], default_value=9)
    assert (indices.tolist(), values.tolist()) == ([[0, 0], [1, 0]], [9, 9])


@pytest.mark.parametrize("width", [1, 16])
@pytest.mark.parametrize("rows", [2, MANY])
def test_long_sums_do_not_drift(client, width, rows):
    terms, ids = np.full((MANY // 4, width), 0.1, "float32"), np.ones(MANY // 4, "int64")
    exact = terms[:, 0].sum(dtype="float64")
    for sums in [
        client.segment_sum(terms, ids),
        client.sparse_segment_sum(terms[:2], ids, ids),
        client.unsorted_segment_sum(terms, ids, rows),
        client.tensor_scatter_add(np.zeros((rows, width), "float32"), ids[:, None], terms),
    ]:
        np.testing.assert_allclose(sums[:2], [[0] * width, [exact] * width], rtol=1e-5)


@pytest.mark.parametrize("rows", [50, 100_000])
def test_sums_do_not_depend_on_the_threads(rows):
    rng = np.random.default_rng(0)
    terms, ids = rng.standard_normal((200_000, 16), "float32"), (rows * rng.random(200_000) ** 6).astype("int64")

    def sums(threads):
        work = Runtime(Settings(threads=threads)).workspace()
        splits = work.row_splits(np.sort(ids), rows, "ids")
        return work.scatter("sum", np.float32(0), ids[None], terms, rows), work.segment_reduce("sum", terms, splits)

    np.testing.assert_array_equal(sums(1), sums(3))


def test_a_lookup_can_be_weighted():
    table, work = np.arange(24, dtype="float32").reshape(3, 8), Runtime(Settings()).workspace()
    sums = work.segment_reduce("sum", table, np.array([0, 2, 2, 3]), np.array([2, 0, 1]), np.float32([0.5, 3, -1]))
    np.testing.assert_array_equal(sums, [0.5 * table[2] + 3 * table[0], np.zeros(8), -table[1]])
