"""Ops that pick, place or rearrange elements."""

from typing import Any

from opwire.values.tensors import BOOL, INT32, INT64
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.builder import typed
from opwire_service.models.saved_model.nodes import UnsupportedError
from opwire_service.models.saved_model.symbols import Tensor
from opwire_service.models.saved_model.translations.registry import Ops, formula


@formula("DynamicPartition")
def _partition(ops: Ops, data: Tensor, partitions: Tensor) -> list[Tensor]:
    count = ops.node.typed_attr("num_partitions", 0)
    is_valid = ops.LogicalAnd(ops.GreaterEqual(partitions, 0), ops.Less(partitions, count))
    ops.check(is_valid, f"a partition is not in [0, {count})")
    flat, rows = ops.Reshape(partitions, (-1,)), _rows(ops, data, partitions)
    return [ops.take(rows, ops.Reshape(ops.Where(ops.Equal(flat, number)), (-1,))) for number in range(count)]


@formula("DynamicStitch", "ParallelDynamicStitch")
def _stitch(ops: Ops, *inputs: Tensor) -> Any:
    """The first half of the inputs say where the rows of the second half go. Of two for one place, the later wins."""
    count = len(inputs) // 2
    if not count or len(inputs) % 2:
        raise ModelError(f"{ops.node} does not have indices for each of its tensors")
    pairs = list(zip(inputs[:count], inputs[count:], strict=True))
    places = ops.ConcatV2([ops.Reshape(indices, (-1, 1)) for indices, _ in pairs], 0)
    rows = ops.ConcatV2([_rows(ops, data, indices) for indices, data in pairs], 0)
    length = ops.cast(ops.AddV2(ops.Maximum(ops.Max(places, (0, 1)), -1), 1), INT64)
    shape = ops.ConcatV2([ops.Reshape(length, (1,)), ops.part(ops.shape(rows), 1)], 0)
    return ops.TensorScatterUpdate(ops.Fill(shape, typed(0, rows.dtype)), places, rows)


def _rows(ops: Ops, data: Tensor, indices: Tensor) -> Any:
    """`data`, with the first axes, which are those of `indices`, made one."""
    rest = ops.Slice(ops.shape(data), ops.Reshape(ops.Rank(indices), (1,)), typed((-1,), INT32))
    return ops.Reshape(data, ops.ConcatV2([ops.Reshape(ops.Size(indices, out_type="int64"), (1,)), rest], 0))


@formula("TensorListFromTensor")
def _list_of_rows(ops: Ops, tensor: Tensor, element_shape: Tensor) -> Tensor:
    """What `for row in tensor` becomes. No op that changes a list is supported, so the tensor can stand for it."""
    return tensor


@formula("TensorListGetItem")
def _row(ops: Ops, rows: Tensor, index: Tensor, element_shape: Tensor) -> Any:
    return ops.take(rows, index)


@formula("TensorScatterSub")
def _scatter_subtract(ops: Ops, tensor: Tensor, indices: Tensor, updates: Tensor) -> Any:
    return ops.TensorScatterAdd(tensor, indices, ops.Neg(updates))


@formula("UniqueWithCounts")
def _unique_with_counts(ops: Ops, x: Tensor) -> dict[str, Tensor]:
    y, positions = ops.Unique(x, out_idx=ops.node.attr("out_idx", "int32"))
    count = ops.UnsortedSegmentSum(ops.OnesLike(positions), positions, ops.Size(y))
    return {"y": y, "idx": positions, "count": count}


@formula("LowerBound", "UpperBound")
def _search_sorted(ops: Ops, sorted_rows: Tensor, values: Tensor) -> Any:
    """Sorts each row together with its values, from the largest. Ties keep their order, which decides the side."""
    is_upper = ops.node.proto.op == "UpperBound"
    parts = [(values, 0), (sorted_rows, 1)] if is_upper else [(sorted_rows, 1), (values, 0)]
    merged = ops.ConcatV2([tensor for tensor, _ in parts], 1)
    is_bound = ops.ConcatV2([ops.Fill(ops.shape(tensor), flag) for tensor, flag in parts], 1)
    width = ops.cast(ops.size_along(merged, 1), INT32)
    _, order = ops.TopKV2(merged, width)
    _, ranks = ops.TopKV2(ops.Neg(order), width)
    later = ops.Cumsum(ops.GatherV2(is_bound, order, 1, batch_dims=1), 1, reverse=True)
    bounds = ops.size_along(sorted_rows, 1)
    start = (0, 0) if is_upper else ops.Pack([0, bounds])
    counts = ops.GatherV2(later, ops.Slice(ranks, start, ops.shape(values)), 1, batch_dims=1)
    counts = ops.SelectV2(ops.Equal(values, values), counts, bounds if is_upper else 0)  # NaN has no rank.
    return ops.cast(counts, ops.node.typed_attr("out_type", "int32"))


@formula("MatrixDiagV3", "MatrixDiagV2")
def _matrix_of_diagonal(ops: Ops, diagonal: Tensor, k: Tensor, rows: Tensor, columns: Tensor, padding: Tensor) -> Any:
    _require_main_diagonal(ops, k)
    if ops.constant(rows, "num_rows") + ops.constant(columns, "num_cols") != [-1, -1]:
        raise UnsupportedError("is supported only without num_rows and num_cols")
    size = ops.size_along(diagonal, -1)
    return ops.SelectV2(_is_diagonal(ops, ops.Pack([size, size])), ops.ExpandDims(diagonal, -1), padding)


@formula("MatrixDiagPartV3", "MatrixDiagPartV2")
def _diagonal_of_matrix(ops: Ops, matrix: Tensor, k: Tensor, padding: Tensor) -> Any:
    _require_main_diagonal(ops, k)
    shape, columns = ops.shape(matrix), ops.size_along(matrix, -1)
    rows = ops.size_along(matrix, -2)
    flat = ops.Reshape(matrix, ops.ConcatV2([ops.part(shape, 0, -2), ops.Pack([ops.Mul(rows, columns)])], 0))
    return ops.GatherV2(flat, ops.Mul(ops.Range(0, ops.Minimum(rows, columns), 1), ops.AddV2(columns, 1)), -1)


def _require_main_diagonal(ops: Ops, k: Tensor) -> None:
    if any(ops.constant(k, "k")):
        raise UnsupportedError("is supported only for the main diagonal")


def _is_diagonal(ops: Ops, shape: Tensor) -> Any:
    return ops.MatrixBandPart(ops.Fill(shape, typed(True, BOOL)), 0, 0)


@formula("SpaceToBatchND")
def _space_to_batch(ops: Ops, x: Tensor, block_shape: Tensor, paddings: Tensor) -> Any:
    """With BatchToSpaceND, this is how TensorFlow dilates a convolution."""
    blocks = _blocks(ops, block_shape)
    count, rest = len(blocks), ops.part(ops.shape(x), len(blocks) + 1)
    x = ops.Reshape(x, ops.ConcatV2([ops.part(ops.shape(x), 0, count + 1), ops.Prod(rest, 0, keep_dims=True)], 0))
    x = ops.Pad(x, ops.Pad(paddings, ((1, 1), (0, 0))))
    batch, *sizes, depth = ops.Unpack(ops.shape(x), num=count + 2)
    sizes = [ops.FloorDiv(size, block) for size, block in zip(sizes, blocks, strict=True)]
    x = ops.Reshape(x, ops.Pack([batch, *(n for pair in zip(sizes, blocks, strict=True) for n in pair), depth]))
    x = ops.Transpose(x, (*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2)))
    return ops.Reshape(x, ops.ConcatV2([ops.Pack([ops.Mul(batch, ops.Prod(tuple(blocks), 0)), *sizes]), rest], 0))


@formula("BatchToSpaceND")
def _batch_to_space(ops: Ops, x: Tensor, block_shape: Tensor, crops: Tensor) -> Any:
    blocks = _blocks(ops, block_shape)
    count, rest = len(blocks), ops.part(ops.shape(x), len(blocks) + 1)
    batch, *sizes = ops.Unpack(ops.part(ops.shape(x), 0, count + 1), num=count + 1)
    batch, depth = ops.FloorDiv(batch, ops.Prod(tuple(blocks), 0)), ops.Prod(rest, 0)
    x = ops.Reshape(x, ops.Pack([*blocks, batch, *sizes, depth]))
    x = ops.Transpose(x, (count, *(n for axis in range(count) for n in (count + 1 + axis, axis)), 2 * count + 1))
    shape = ops.Pack([batch, *(ops.Mul(size, block) for size, block in zip(sizes, blocks, strict=True)), depth])
    before, after = ops.Unpack(ops.Pad(ops.cast(crops, INT64), ((1, 1), (0, 0))), num=2, axis=1)
    x = ops.Slice(ops.Reshape(x, shape), before, ops.Sub(shape, ops.AddV2(before, after)))
    return ops.Reshape(x, ops.ConcatV2([ops.part(ops.shape(x), 0, -1), rest], 0))


def _blocks(ops: Ops, block_shape: Tensor) -> list[int]:
    blocks = ops.constant(block_shape, "block_shape")
    if min(blocks, default=0) < 1:
        raise UnsupportedError(f"has the block_shape {blocks}, which is not of positive sizes")
    return blocks
