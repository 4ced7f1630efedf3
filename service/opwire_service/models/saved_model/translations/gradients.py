"""What TensorFlow's gradients of our ops are made of. `y` is the op's result, and `dy` the gradient by that."""

from typing import Any

from opwire_service.models.saved_model.nodes import UnsupportedError
from opwire_service.models.saved_model.symbols import Tensor
from opwire_service.models.saved_model.translations.registry import Ops, formula


@formula("ReluGrad")
def _relu(ops: Ops, dy: Tensor, x: Tensor) -> Any:
    return ops.Mul(dy, ops.cast(ops.Greater(x, 0), dy.dtype))


@formula("Relu6Grad")
def _relu6(ops: Ops, dy: Tensor, x: Tensor) -> Any:
    return ops.Mul(dy, ops.cast(ops.LogicalAnd(ops.Greater(x, 0), ops.Less(x, 6)), dy.dtype))


@formula("LeakyReluGrad")
def _leaky_relu(ops: Ops, dy: Tensor, x: Tensor) -> Any:
    return ops.SelectV2(ops.Greater(x, 0), dy, ops.Mul(dy, ops.node.typed_attr("alpha", 0.2)))


@formula("EluGrad")
def _elu(ops: Ops, dy: Tensor, y: Tensor) -> Any:
    return ops.SelectV2(ops.Less(y, 0), ops.Mul(ops.AddV2(y, 1), dy), dy)


@formula("SoftplusGrad")
def _softplus(ops: Ops, dy: Tensor, x: Tensor) -> Any:
    return ops.Mul(dy, ops.Sigmoid(x))


@formula("SigmoidGrad")
def _sigmoid(ops: Ops, y: Tensor, dy: Tensor) -> Any:
    return ops.Mul(ops.Mul(dy, _real(y)), ops.Sub(1, y))


@formula("TanhGrad")
def _tanh(ops: Ops, y: Tensor, dy: Tensor) -> Any:
    return ops.Mul(dy, ops.Sub(1, ops.Square(_real(y))))


@formula("SqrtGrad")
def _sqrt(ops: Ops, y: Tensor, dy: Tensor) -> Any:
    return ops.RealDiv(ops.Mul(dy, 0.5), _real(y))


@formula("RsqrtGrad")
def _rsqrt(ops: Ops, y: Tensor, dy: Tensor) -> Any:
    return ops.Mul(ops.Mul(ops.Mul(dy, -0.5), _real(y)), ops.Square(y))


@formula("ReciprocalGrad", "InvGrad")
def _reciprocal(ops: Ops, y: Tensor, dy: Tensor) -> Any:
    return ops.Mul(ops.Neg(dy), ops.Square(_real(y)))


@formula("BiasAddGrad")
def _bias_add(ops: Ops, dy: Tensor) -> Any:
    rank = ops.Rank(dy)
    if ops.node.typed_attr("data_format", "NHWC") == "NHWC":
        return ops.Sum(dy, ops.Range(0, ops.Sub(rank, 1), 1))
    return ops.Sum(dy, ops.ConcatV2([(0,), ops.Range(2, rank, 1)], 0))


@formula("ConcatOffset")
def _concat_offset(ops: Ops, axis: Tensor, first: Tensor, *others: Tensor) -> list[Tensor]:
    """Where each of some tensors starts in their concatenation, from their shapes."""
    rank = ops.Size(first)
    mask = ops.cast(ops.Equal(ops.Range(0, rank, 1), ops.FloorMod(axis, rank)), first.dtype)
    offsets = [ops.ZerosLike(first)]
    for shape in (first, *others)[:-1]:
        offsets.append(ops.AddV2(offsets[-1], ops.Mul(shape, mask)))
    return offsets


def _real(y: Tensor) -> Tensor:
    """A complex gradient would need its conjugate."""
    if y.dtype.kind == "c":
        raise UnsupportedError(f"is of {y.dtype}, which is not supported")
    return y
