"""TensorFlow's nodes as our ops: those that we have by the same name, and older or model-only forms of them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwire.ops import CATALOGUE, Op, find, internal
from opwire.values.tensors import BOOL, BY_NAME, INT32
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.builder import FunctionBuilder, scalar
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError
from opwire_service.models.saved_model.symbols import Strings, Symbol, Tensor, Unusable, Variable, constant

Outputs: TypeAlias = Sequence[Symbol] | dict[str, list[Symbol]]
"""A node's outputs by name, or those of a node whose outputs all have one name."""
Translation: TypeAlias = Callable[[FunctionBuilder, TfNode], Outputs]

# Where the order of an op's inputs on the wire is not that of TensorFlow's definition.
_INPUT_ORDERS = {"SparseToDense": ("sparse_indices", "output_shape", "sparse_values", "default_value")}
_MAX_MESSAGE = 500

_TRANSLATIONS: dict[str, Translation] = {}


def _translates(*names: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        _TRANSLATIONS.update(dict.fromkeys(names, translation))
        return translation

    return register


def find_translation(name: str) -> Translation | None:
    if name in CATALOGUE:
        return lambda builder, node: as_op(builder, node, CATALOGUE[name])
    return _TRANSLATIONS.get(name)


def input_order(op: Op) -> Sequence[str]:
    return _INPUT_ORDERS.get(op.name, list(op.inputs))


def as_op(builder: FunctionBuilder, node: TfNode, op: Op, without: Sequence[str] = ()) -> Outputs:
    """The node with its own inputs and attrs, but for the attrs in `without`."""
    tensors, inputs = node.tensors(), dict[str, Tensor | list[Tensor]]()
    position = 0
    for name in input_order(op):
        if count := op.inputs[name].count:
            given = node.attr(count, [])
            length = len(given) if isinstance(given, list) else node.typed_attr(count, 0)
            inputs[name], position = tensors[position : position + length], position + length
        else:
            inputs[name], position = node.tensor(position), position + 1
    if position != len(tensors):
        raise ModelError(f"{node} has {len(tensors)} inputs, but its op takes {position}")
    # Names that start with _ are notes for TensorFlow's runtime.
    ignored = {*op.implied_attrs, *without}
    attrs = {name: node.attr(name) for name in node.proto.attr if name not in ignored and not name.startswith("_")}
    outputs: dict[str, list[Symbol]] = {name: [] for name in op.outputs}
    for output in builder.add_op(node.name, op, inputs, attrs):
        outputs[output.path.split(".")[1]].append(output)
    return outputs


@_translates("Identity", "IdentityN", "StopGradient", "PreventGradient", "Snapshot", "PlaceholderWithDefault")
def _identity(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return node.inputs


@_translates("NoOp", "DisableCopyOnRead")
def _nothing(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return []


@_translates("Placeholder")
def _placeholder(builder: FunctionBuilder, node: TfNode) -> Outputs:
    raise UnsupportedError("is not among the signature's inputs")


@_translates("Assert")
def _assert(builder: FunctionBuilder, node: TfNode) -> Outputs:
    """Its message is the constant text among its data. The other data may be the caller's, and is not computed."""
    texts = [item for symbol in node.inputs[1:] if isinstance(symbol, Strings) for item in symbol.items]
    message = b" ".join(texts).decode(errors="replace")[:_MAX_MESSAGE]
    del node.inputs[1:]
    builder.checks.append(builder.apply(node.name, internal.Assert, node.tensor(0), message=message).path)
    return []


@_translates("EnsureShape")
def _ensure_shape(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return as_op(builder, node, internal.EnsureShape)


@_translates("ReadVariableOp")
def _read_variable(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return [node.tensor(0)]


@_translates("VarIsInitializedOp", "IsVariableInitialized")
def _is_initialized(builder: FunctionBuilder, node: TfNode) -> Outputs:
    variable = node.input(0)
    return [scalar(variable.value is not None, BOOL) if isinstance(variable, Variable) else variable]


@_translates("VariableShape")
def _variable_shape(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return as_op(builder, node, find("Shape"))


@_translates("ResourceGather", "Gather")
def _gather(builder: FunctionBuilder, node: TfNode) -> Outputs:
    batch_dims = node.typed_attr("batch_dims", 0)
    if batch_dims < 0:
        raise UnsupportedError(f"has batch_dims = {batch_dims}; only 0 or more is supported")
    node.tensors()
    axis = constant(np.array(batch_dims, np.int64))
    return [builder.apply(node.name, find("GatherV2"), node.tensor(0), node.tensor(1), axis, batch_dims=batch_dims)]


@_translates("ResourceGatherNd")
def _gather_nd(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return as_op(builder, node, find("GatherNd"), without=["dtype"])


@_translates("ShapeN")
def _shapes(builder: FunctionBuilder, node: TfNode) -> Outputs:
    out_type = node.attr("out_type", "int32")
    return [builder.apply(node.name, find("Shape"), tensor, out_type=out_type) for tensor in node.tensors()]


@_translates("BatchMatMul", "BatchMatMulV3")
def _batch_mat_mul(builder: FunctionBuilder, node: TfNode) -> Outputs:
    if dtype := node.typed_attr("Tout", ""):  # The third version's inputs may be narrower than its result.
        node.inputs = [_cast(builder, node, tensor, dtype) for tensor in node.tensors()]
    return as_op(builder, node, find("BatchMatMulV2"), without=["Ta", "Tb", "Tout"])


@_translates("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def _batch_norm(builder: FunctionBuilder, node: TfNode) -> Outputs:
    """`(x - mean) * (scale / sqrt(variance + epsilon)) + offset`, of which the planner folds the middle factor."""
    if node.attr("is_training", True):
        raise UnsupportedError("has is_training = true; only inference is supported")
    node.tensors()
    x, scale, offset, mean, variance = map(node.tensor, range(5))

    def apply(name: str, *inputs: Tensor) -> Tensor:
        return builder.apply(node.name, find(name), *inputs)

    epsilon = scalar(node.typed_attr("epsilon", 1e-4), variance.dtype)
    factor = apply("Mul", scale, apply("Rsqrt", apply("AddV2", variance, epsilon)))
    if (data_format := node.typed_attr("data_format", "NHWC")).startswith("NC"):
        shape = constant(np.array([-1] + [1] * (len(data_format) - 2), INT32))
        mean, factor, offset = (apply("Reshape", tensor, shape) for tensor in (mean, factor, offset))
    wide = _cast(builder, node, x, scale.dtype.name)
    y = apply("AddV2", apply("Mul", apply("Sub", wide, mean), factor), offset)
    statistics = Unusable(f"{node} has its statistics used, which only training needs")
    others = ("batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3")
    return {"y": [_cast(builder, node, y, x.dtype.name)], **{name: [statistics] for name in others}}


def _cast(builder: FunctionBuilder, node: TfNode, tensor: Tensor, dtype: Any) -> Tensor:
    return tensor if tensor.dtype == BY_NAME.get(dtype) else builder.apply(node.name, find("Cast"), tensor, DstT=dtype)
