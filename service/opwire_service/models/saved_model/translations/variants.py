"""Older and narrower forms of our ops."""

from typing import Any

from opwire.errors import quote
from opwire.ops import find
from opwire.values.tensors import INT32
from opwire_service.models.saved_model.builder import FunctionBuilder, typed
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError
from opwire_service.models.saved_model.symbols import Tensor, Unusable
from opwire_service.models.saved_model.translations.registry import Ops, Outputs, as_op, formula, translates

_CHANNELS_FIRST = {"NCHW": (-1, 1, 1), "NCDHW": (-1, 1, 1, 1)}
_STATISTICS = ("batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3")


@formula("ShapeN", "VariableShape")
def _shapes(ops: Ops, *tensors: Tensor) -> list[Tensor]:
    return [ops.Shape(tensor, out_type=ops.node.attr("out_type", "int32")) for tensor in tensors]


@formula("ResourceGather", "Gather")
def _gather(ops: Ops, params: Tensor, indices: Tensor) -> Any:
    batch_dims = ops.node.typed_attr("batch_dims", 0)
    if batch_dims < 0:
        raise UnsupportedError(f"has batch_dims = {batch_dims}; only 0 or more is supported")
    return ops.GatherV2(params, indices, batch_dims, batch_dims=batch_dims)


@translates("ResourceGatherNd")
def _gather_nd(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return as_op(builder, node, find("GatherNd"), without=["dtype"])


@formula("Concat")
def _concat(ops: Ops, axis: Tensor, *values: Tensor) -> Any:
    return ops.ConcatV2(list(values), axis)


@formula("TopK")
def _top_k(ops: Ops, input: Tensor) -> dict[str, Tensor]:
    k = typed(ops.node.typed_attr("k", 0), INT32)
    values, indices = ops.TopKV2(input, k, sorted=ops.node.attr("sorted", True))
    return {"values": values, "indices": indices}


@formula("Bincount")
def _bincount(ops: Ops, ids: Tensor, size: Tensor, weights: Tensor) -> Any:
    return ops.DenseBincount(ops.Reshape(ids, (-1,)), size, ops.Reshape(weights, (-1,)))


@translates("BatchMatMul", "BatchMatMulV3")
def _batch_mat_mul(builder: FunctionBuilder, node: TfNode) -> Outputs:
    if dtype := node.typed_attr("Tout", ""):  # The third version's inputs may be narrower than its result.
        node.inputs = [Ops(builder, node).cast(tensor, dtype) for tensor in node.tensors()]
    return as_op(builder, node, find("BatchMatMulV2"), without=["Ta", "Tb", "Tout"])


@translates("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _batch_norm(builder: FunctionBuilder, node: TfNode) -> Outputs:
    """`(x - mean) * (scale / sqrt(variance + epsilon)) + offset`, of which the planner folds the middle factor."""
    ops, data_format = Ops(builder, node), node.typed_attr("data_format", "NHWC")
    if data_format not in ("NHWC", "NDHWC", *_CHANNELS_FIRST):
        raise UnsupportedError(f"has data_format = {quote(data_format)}, which is not supported")
    node.tensors()
    x, scale, offset, mean, variance = map(node.tensor, range(5))
    wide = ops.cast(x, scale.dtype)
    if node.typed_attr("is_training", True):  # Keras 2's LayerNormalization takes the batch's own statistics.
        rank = len(data_format)
        axes = tuple(axis for axis in range(rank) if data_format[axis] != "C")
        kept_mean = ops.Mean(wide, axes, keep_dims=True)
        mean, variance = ops.Reshape(kept_mean, (-1,)), ops.Mean(ops.SquaredDifference(wide, kept_mean), axes)
    factor = ops.Mul(scale, ops.Rsqrt(ops.AddV2(variance, node.typed_attr("epsilon", 1e-4))))
    if data_format in _CHANNELS_FIRST:
        mean, factor, offset = (ops.Reshape(tensor, _CHANNELS_FIRST[data_format]) for tensor in (mean, factor, offset))
    y = ops.AddV2(ops.Mul(ops.Sub(wide, mean), factor), offset)
    statistics = Unusable(f"{node} has its statistics used, which only training needs")
    return {"y": [ops.cast(y, x.dtype)], **{name: [statistics] for name in _STATISTICS}}
