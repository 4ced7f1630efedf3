import itertools

import numpy as np

from cases.case import case
from cases.comparison import IDENTICAL
from cases.samples import Workload, normal
from cases.targets import DENSE


def row_count(pick):
    return pick.size // 100 if pick.size else pick.length()


def range_inputs(pick, op):
    dtype, rows = pick.dtype(op, "starts"), row_count(pick)
    unit = 1 if dtype.kind == "i" else 0.3

    def bound(options):
        return np.asarray(unit * pick.rng.choice(options, pick.choice([(rows,), ()]))).astype(dtype)

    bounds = {"starts": bound(range(-9, 9)), "limits": bound(range(-30, 30)), "deltas": bound([1, 2, 7, -1, -3])}
    return bounds | {"Tsplits": pick.choice(["int64", "int32"])}


def ragged_range(starts, limits, deltas, Tsplits):
    starts, limits, deltas = np.broadcast_arrays(*np.atleast_1d(starts, limits, deltas))
    counts = np.ceil((limits - starts) / deltas).clip(0).astype(int)
    steps = np.repeat(deltas[:, None], counts.max(initial=0) + 1, 1)
    steps[:, 0] = starts
    values = steps.cumsum(1, starts.dtype)[np.arange(steps.shape[1]) < counts[:, None]]
    return np.r_[0, counts.cumsum()].astype(Tsplits), values


def range_workloads(given):
    limits = given.rng.integers(0, 20, given.count // 16, np.int32)
    yield Workload({"starts": np.int32(0), "limits": limits, "deltas": np.int32(1)}, None)


case("RaggedRange", range_inputs, ragged_range, range_workloads, [DENSE])


def ragged(pick, splits_dtype, dtype):
    """The splits of each ragged axis, and the values."""
    nested, rows = [], row_count(pick)
    for _ in range(pick.integer(1, 3)):
        nested.append(np.r_[0, pick.rng.integers(0, 5, rows).cumsum()].astype(splits_dtype))
        rows = int(nested[-1][-1])
    return nested, pick.values((rows, *pick.choice([(), (2,), (3, 2)])), dtype)


def coordinates(nested):
    """The index of each value, and the smallest shape that has room for every row."""
    indices = [(row,) for row in range(len(nested[0]) - 1)]
    for splits in nested:
        indices = [(*index, i) for index, length in zip(indices, np.diff(splits), strict=True) for i in range(length)]
    return indices, [len(nested[0]) - 1, *(int(np.diff(splits).max(initial=0)) for splits in nested)]


def to_sparse_inputs(pick, op):
    nested, values = ragged(pick, pick.dtype(op, "rt_nested_splits"), pick.dtype(op, "rt_dense_values"))
    return {"rt_nested_splits": nested, "rt_dense_values": values}


def to_sparse(rt_nested_splits, rt_dense_values):
    (outer, shape), element = coordinates(rt_nested_splits), rt_dense_values.shape[1:]
    indices = [index + within for index, within in itertools.product(outer, np.ndindex(element))]
    shape = np.array([*shape, *element], np.int64)
    return np.array(indices, np.int64).reshape(-1, shape.size), rt_dense_values.reshape(-1), shape


def short_rows(given):
    splits = np.r_[0, given.rng.integers(0, 21, given.count // 32).cumsum()]
    return splits, normal(splits[-1])


def to_sparse_workloads(given):
    splits, values = short_rows(given)
    yield Workload({"rt_nested_splits": [splits], "rt_dense_values": values}, None)


case(
    "RaggedTensorToSparse",
    to_sparse_inputs,
    to_sparse,
    to_sparse_workloads,
    [DENSE],
    IDENTICAL,
    indices=["rt_nested_splits"],
)


def to_tensor_inputs(pick, op):
    dtype = pick.dtype(op, "row_partition_tensors")
    nested, values = ragged(pick, dtype, pick.dtype(op, "values"))
    tensors, types = list(nested), ["ROW_SPLITS"] * len(nested)
    if pick.flag():
        ids = [np.repeat(np.arange(splits.size - 1, dtype=dtype), np.diff(splits)) for splits in nested]
        tensors, types = [np.array(nested[0].size - 1, dtype), *ids], ["FIRST_DIM_SIZE", *["VALUE_ROWIDS"] * len(ids)]
    sizes = [pick.choice([-1, size // 2, size + 1]) for size in coordinates(nested)[1]]
    sizes += [pick.choice([-1, size]) for size in values.shape[1:]]
    return {
        "shape": np.array(pick.choice([sizes, -1])),
        "values": values,
        "default_value": pick.values(pick.choice([(), values.shape[1:]]), values.dtype),
        "row_partition_tensors": tensors,
        "row_partition_types": types,
    }


def to_tensor(shape, values, default_value, row_partition_tensors, row_partition_types):
    nested = row_partition_tensors
    if row_partition_types[0] == "FIRST_DIM_SIZE":
        counts = [int(nested[0]), *map(len, nested[1:])]
        nested = [ids.searchsorted(np.arange(rows + 1)) for ids, rows in zip(nested[1:], counts, strict=False)]
    indices, bounds = coordinates(nested)
    out = np.empty(np.where(shape < 0, [*bounds, *values.shape[1:]], shape), values.dtype)
    out[...] = default_value
    for index, value in zip(indices, values, strict=True):
        if all(i < size for i, size in zip(index, out.shape, strict=False)):
            out[index] = value
    return out


def to_tensor_workloads(given):
    splits, values = short_rows(given)

    def padded():
        lengths = np.diff(splits)
        out = np.zeros((lengths.size, lengths.max()), values.dtype)
        out[np.arange(out.shape[1]) < lengths[:, None]] = values

    partition = {"row_partition_tensors": [splits], "row_partition_types": ["ROW_SPLITS"]}
    yield Workload({"shape": np.array(-1), "values": values, "default_value": np.float32(0)} | partition, padded)


case(
    "RaggedTensorToTensor",
    to_tensor_inputs,
    to_tensor,
    to_tensor_workloads,
    [DENSE],
    IDENTICAL,
    indices=["row_partition_tensors"],
    bad_indices=("-1", "lowest"),
    exempt={"tensorflow_refuses": "TensorFlow takes some partitions that do not fit the values."},
)
