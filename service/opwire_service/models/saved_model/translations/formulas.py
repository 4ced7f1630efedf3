"""Arithmetic, losses and metrics that are a few of our ops each."""

from typing import Any

from opwire.values.tensors import FLOAT64, INT32
from opwire_service.models.saved_model.builder import typed
from opwire_service.models.saved_model.symbols import Tensor
from opwire_service.models.saved_model.translations.registry import Ops, formula


@formula("Mod", "TruncateMod")
def _remainder(ops: Ops, x: Tensor, y: Tensor) -> Any:
    """As in C, it has the sign of `x`."""
    magnitude = ops.FloorMod(ops.Abs(x), ops.Abs(y))
    return ops.SelectV2(ops.Less(x, 0), ops.Neg(magnitude), magnitude)


@formula("Div")
def _divide(ops: Ops, x: Tensor, y: Tensor) -> Any:
    return _truncate_divide(ops, x, y) if x.dtype.kind in "iu" else ops.RealDiv(x, y)


@formula("TruncateDiv")
def _truncate_divide(ops: Ops, x: Tensor, y: Tensor) -> Any:
    if x.dtype.kind not in "iu":
        quotient = ops.RealDiv(x, y)
        return ops.SelectV2(ops.Less(quotient, 0), ops.Ceil(quotient), ops.Floor(quotient))
    floor = ops.FloorDiv(x, y)
    was_rounded_down = ops.LogicalAnd(ops.Less(floor, 0), ops.NotEqual(ops.FloorMod(x, y), 0))
    return ops.SelectV2(was_rounded_down, ops.AddV2(floor, 1), floor)


@formula("Inv")
def _inverse(ops: Ops, x: Tensor) -> Any:
    return ops.Reciprocal(x)


@formula("Rint")
def _rint(ops: Ops, x: Tensor) -> Any:
    return ops.Round(x)


@formula("Tan")
def _tan(ops: Ops, x: Tensor) -> Any:
    return ops.RealDiv(ops.Sin(x), ops.Cos(x))


@formula("Softsign")
def _softsign(ops: Ops, x: Tensor) -> Any:
    return ops.RealDiv(x, ops.AddV2(ops.Abs(x), 1))


@formula("MulNoNan")
def _multiply_no_nan(ops: Ops, x: Tensor, y: Tensor) -> Any:
    return ops.SelectV2(ops.Equal(y, 0), 0, ops.Mul(x, y))


@formula("Xlogy")
def _x_log_y(ops: Ops, x: Tensor, y: Tensor) -> Any:
    return _multiply_no_nan(ops, ops.Log(y), x)


@formula("Xlog1py")
def _x_log1p_y(ops: Ops, x: Tensor, y: Tensor) -> Any:
    return _multiply_no_nan(ops, ops.Log1p(y), x)


@formula("Xdivy")
def _x_div_y(ops: Ops, x: Tensor, y: Tensor) -> Any:
    return ops.SelectV2(ops.Equal(x, 0), 0, ops.RealDiv(x, y))


@formula("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(ops: Ops, logits: Tensor, labels: Tensor) -> dict[str, Tensor]:
    loss = ops.Neg(ops.Sum(ops.Mul(labels, ops.LogSoftmax(logits)), 1))
    return {"loss": loss, "backprop": ops.Sub(ops.Softmax(logits), labels)}


@formula("SparseSoftmaxCrossEntropyWithLogits")
def _sparse_cross_entropy(ops: Ops, logits: Tensor, labels: Tensor) -> dict[str, Tensor]:
    depth = ops.cast(ops.size_along(logits, 1), INT32)
    one_hot = ops.OneHot(labels, depth, typed(1, logits.dtype), 0)
    loss = ops.Neg(ops.GatherV2(ops.LogSoftmax(logits), labels, 1, batch_dims=1))
    return {"loss": loss, "backprop": ops.Sub(ops.Softmax(logits), one_hot)}


@formula("InTopKV2")
def _in_top_k(ops: Ops, predictions: Tensor, targets: Tensor, k: Tensor) -> Any:
    """False for a target that is out of range, and for a row that is not all finite."""
    last = ops.cast(ops.Sub(ops.size_along(predictions, 1), 1), targets.dtype)
    clipped = ops.ClipByValue(targets, 0, last)
    chosen = ops.GatherV2(predictions, ops.ExpandDims(clipped, 1), 1, batch_dims=1)
    better = ops.Sum(ops.cast(ops.Greater(predictions, chosen), k.dtype), 1)
    is_valid = ops.LogicalAnd(ops.Equal(clipped, targets), ops.All(ops.IsFinite(predictions), 1))
    return ops.LogicalAnd(is_valid, ops.Less(better, k))


@formula("HistogramFixedWidth")
def _histogram(ops: Ops, values: Tensor, value_range: Tensor, bins: Tensor) -> Any:
    """Values outside the range are counted in the first bin or the last."""
    low, high = ops.Unpack(value_range, num=2)
    ops.check(ops.Less(low, high), "a histogram's range must not be empty")
    count = ops.cast(bins, FLOAT64)
    step = ops.RealDiv(ops.cast(ops.Sub(high, low), FLOAT64), count)
    offsets = ops.Sub(ops.cast(ops.Maximum(ops.Reshape(values, (-1,)), low), FLOAT64), ops.cast(low, FLOAT64))
    positions = ops.cast(ops.Minimum(ops.RealDiv(offsets, step), ops.Sub(count, 1)), INT32)
    return ops.cast(ops.DenseBincount(positions, bins, ()), ops.node.typed_attr("dtype", "int32"))
