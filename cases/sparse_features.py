import itertools

import numpy as np
from hypothesis import assume

from cases.case import case
from cases.comparison import HALF_SUMS, IDENTICAL
from cases.samples import Workload, normal, triple
from cases.scatters import scatter_add
from cases.targets import IRREGULAR, SPARSE


def row_major_order(indices):
    return np.lexsort(indices.T[::-1])


def in_order(pick, arguments):
    """TensorFlow keeps the order that it is given."""
    order = row_major_order(arguments["indices"])
    return arguments | {"indices": arguments["indices"][order], "values": arguments["values"][order]}


def fill_inputs(pick, op):
    dtype = pick.dtype(op, "values")
    sparse = pick.sparse(op.operands["input"].names, pick.sparse_shape(), dtype)
    return sparse | {"default_value": pick.values((), dtype)}


def fill_empty_rows(indices, values, dense_shape, default_value):
    is_empty = np.bincount(indices[:, 0], minlength=dense_shape[0]) == 0
    added = np.zeros((is_empty.sum(), dense_shape.size), np.int64)
    added[:, 0] = np.flatnonzero(is_empty)
    all_indices, all_values = (
        np.concatenate([indices, added]),
        np.concatenate([values, np.full(len(added), default_value)]),
    )
    order = row_major_order(all_indices)
    return all_indices[order], all_values[order], is_empty, np.argsort(order)[: len(values)]


def fill_workloads(given):
    sparse = triple("", given.a)
    for note, stretch in [("", 1), ("half of the rows empty", 2)]:
        arguments = {"indices": sparse["indices"] * [stretch, 1], "dense_shape": sparse["shape"] * [stretch, 1]}
        yield Workload(arguments | {"values": sparse["values"], "default_value": np.float32(0)}, None, note)


case(
    "SparseFillEmptyRows",
    fill_inputs,
    fill_empty_rows,
    fill_workloads,
    [SPARSE, IRREGULAR],
    IDENTICAL,
    for_tensorflow=in_order,
)


def split_inputs(pick, op):
    shape = tuple(max(size, 1) for size in pick.sparse_shape(vast=True))
    axis = pick.integer(-len(shape), len(shape) - 1)
    sparse = pick.sparse(op.operands["input"].names, shape, pick.dtype(op, "values"))
    return sparse | {"split_dim": np.int64(axis), "num_split": pick.integer(1, min(shape[axis], 5))}


def split(split_dim, indices, values, shape, num_split):
    order, along = row_major_order(indices), np.arange(shape.size) == split_dim % shape.size
    indices, values, (short, rest) = indices[order], values[order], divmod(int(shape[split_dim]), num_split)
    pieces = []
    for start, stop in itertools.pairwise(short * piece + min(piece, rest) for piece in range(num_split + 1)):
        inside = (indices[:, split_dim] >= start) & (indices[:, split_dim] < stop)
        pieces.append((indices[inside] - start * along, values[inside], np.where(along, stop - start, shape)))
    return tuple(map(list, zip(*pieces, strict=True)))


def split_workloads(given):
    for axis, note in enumerate(["rows", "columns"]):
        yield Workload(triple("", given.a) | {"split_dim": np.int64(axis), "num_split": 3}, None, note)


def split_for_tensorflow(pick, arguments):
    """It counts the elements in int64."""
    assume(arguments["shape"].max() < 2**31)
    return in_order(pick, arguments)


case("SparseSplit", split_inputs, split, split_workloads, [SPARSE], IDENTICAL, for_tensorflow=split_for_tensorflow)


def div_inputs(pick, op):
    shape, dtype = pick.sparse_shape(), pick.dtype(op, "dense")
    is_integer = dtype.kind in "iu"
    dense = pick.values(pick.broadcastable(shape), dtype)
    sparse = pick.sparse(op.operands["sparse"].names, shape, dtype, special=not is_integer, may_repeat=True)
    return sparse | {"dense": np.where(dense == 0, dtype.type(3), dense)}


def cwise_div(sp_indices, sp_values, sp_shape, dense):
    divisors = np.broadcast_to(dense, sp_shape)[tuple(sp_indices.T)]
    return np.trunc(sp_values / divisors).astype(dense.dtype) if dense.dtype.kind in "iu" else sp_values / divisors


def div_for_tensorflow(pick, arguments):
    """It will not broadcast 1 to 0."""
    assume(arguments["sp_shape"].all())
    return arguments


case(
    "SparseDenseCwiseDiv",
    div_inputs,
    cwise_div,
    lambda given: [Workload(triple("sp_", given.a) | {"dense": normal(given.sparse_side, 1)}, None)],
    [SPARSE],
    for_tensorflow=div_for_tensorflow,
)


def add_inputs(pick, op):
    shape, dtype = pick.sparse_shape(), pick.dtype(op, "b")
    sparse = pick.sparse(op.operands["a"].names, shape, dtype, special=False, may_repeat=True)
    return sparse | {"b": pick.values(shape, dtype, special=False)}


case(
    "SparseTensorDenseAdd",
    add_inputs,
    lambda a_indices, a_values, a_shape, b: scatter_add(b, a_indices, a_values),
    lambda given: [Workload(triple("a_", given.compact) | {"b": normal(*given.compact.shape)}, None)],
    [SPARSE],
    tensorflow_tolerance=HALF_SUMS,
)
