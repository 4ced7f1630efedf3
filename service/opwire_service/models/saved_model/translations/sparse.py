"""Sparse and ragged ops that are a few of ours each."""

from typing import Any

from opwire.values.tensors import INT64
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.builder import FunctionBuilder, typed
from opwire_service.models.saved_model.nodes import TfNode
from opwire_service.models.saved_model.symbols import Symbol, Tensor
from opwire_service.models.saved_model.translations.registry import Ops, Outputs, formula, translates


@formula("SparseReduceSumSparse", "SparseReduceMaxSparse")
def _reduce(ops: Ops, indices: Tensor, values: Tensor, shape: Tensor, axes: Tensor) -> dict[str, Tensor]:
    """Sorts the entries by the axes that are kept, and reduces each run of equal indices."""
    rank, axes = ops.Size(shape), ops.Reshape(axes, (-1, 1))
    ops.check(ops.LogicalAnd(ops.GreaterEqual(axes, ops.Neg(rank)), ops.Less(axes, rank)), "an axis is out of range")
    is_reduced = ops.Any(ops.Equal(ops.FloorMod(axes, rank), ops.Range(0, rank, 1)), 0)
    shape = ops.SelectV2(is_reduced, 1, shape)
    indices, values = ops.SparseReorder(ops.SelectV2(is_reduced, 0, indices), values, shape)
    previous = ops.part(ops.PadV2(indices, ((1, 0), (0, 0)), -1), 0, -1)
    starts_run = ops.Any(ops.NotEqual(indices, previous), 1)
    runs = ops.Sub(ops.Cumsum(ops.cast(starts_run, INT64), 0), 1)
    values = (ops.SegmentSum if ops.node.proto.op == "SparseReduceSumSparse" else ops.SegmentMax)(values, runs)
    indices = ops.GatherNd(indices, ops.Where(starts_run))
    if not ops.node.typed_attr("keep_dims", False):
        kept = ops.Reshape(ops.Where(ops.LogicalNot(is_reduced)), (-1,))
        indices, shape = ops.GatherV2(indices, kept, 1), ops.take(shape, kept)
    return {"output_indices": indices, "output_values": values, "output_shape": shape}


@formula("SparseBincount")
def _sparse_bincount(ops: Ops, indices: Tensor, values: Tensor, shape: Tensor, size: Tensor, weights: Tensor) -> Any:
    """A row of counts for each row of a matrix, and one for the whole of a vector."""
    rows = ops.Sum(ops.GatherV2(indices, ops.Range(0, ops.Sub(ops.Size(shape), 1), 1), 1), 1)
    return _count_in_rows(ops, ops.part(shape, 0, -1), rows, values, size, weights)


@formula("RaggedBincount")
def _ragged_bincount(ops: Ops, splits: Tensor, values: Tensor, size: Tensor, weights: Tensor) -> Any:
    count = ops.Sub(ops.size_along(splits, 0), 1)
    # An entry's row is the number of rows that end at or before it.
    ends = ops.DenseBincount(ops.part(splits, 1), ops.size_along(values, 0), ())
    return _count_in_rows(ops, ops.Pack([count]), ops.Cumsum(ends, 0), values, size, weights)


def _count_in_rows(ops: Ops, batch_shape: Tensor, rows: Tensor, values: Tensor, size: Tensor, weights: Tensor) -> Any:
    values, size = ops.cast(values, INT64), ops.cast(ops.Reshape(size, ()), INT64)
    ops.check(ops.GreaterEqual(values, 0), "the values to be counted must not be negative")
    total = ops.Mul(ops.Prod(batch_shape, 0), size)
    bins = ops.SelectV2(ops.Less(values, size), ops.AddV2(ops.Mul(rows, size), values), total)
    counts = ops.DenseBincount(bins, total, weights, binary_output=ops.node.attr("binary_output", False))
    return ops.Reshape(counts, ops.ConcatV2([batch_shape, ops.Pack([size])], 0))


@translates("RaggedGather")
def _ragged_gather(builder: FunctionBuilder, node: TfNode) -> Outputs:
    ops, tensors = Ops(builder, node), node.tensors()
    index_rank = node.typed_attr("OUTPUT_RAGGED_RANK", 0) - (len(tensors) - 2) + 1
    if len(tensors) < 3 or not 0 <= index_rank <= 8:
        raise ModelError(f"{node} has ragged ranks that do not fit its inputs")
    *levels, values, indices = tensors
    dtype = levels[0].dtype
    nested: list[Symbol] = []
    for axis in range(1, index_rank):  # The indices' own axes become rows of equal length.
        count = ops.Prod(ops.part(ops.shape(indices), 0, axis), 0)
        nested.append(ops.cast(ops.Mul(ops.Range(0, ops.AddV2(count, 1), 1), ops.size_along(indices, axis)), dtype))
    chosen = ops.Reshape(indices, (-1,))
    for splits in levels:
        starts, stops = ops.take(ops.part(splits, 0, -1), chosen), ops.take(ops.part(splits, 1), chosen)
        new_splits, chosen = ops.RaggedRange(starts, stops, typed(1, dtype), Tsplits=dtype.name)
        nested.append(new_splits)
    # One index takes one row, which has no splits of its own.
    return {"output_nested_splits": nested[index_rank == 0 :], "output_dense_values": [ops.take(values, chosen)]}
