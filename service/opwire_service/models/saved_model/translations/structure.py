"""Nodes that compute nothing: they pass a value on, check it, or read a variable."""

import itertools

from opwire.ops import internal
from opwire.values.tensors import BOOL
from opwire_service.models.saved_model.builder import FunctionBuilder, typed
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError
from opwire_service.models.saved_model.strings import constant_strings
from opwire_service.models.saved_model.symbols import Tensor, Variable
from opwire_service.models.saved_model.translations.registry import Ops, Outputs, as_op, formula, translates

_MAX_MESSAGE = 500
_MAX_MESSAGE_PARTS = 20


@translates("Identity", "IdentityN", "StopGradient", "PreventGradient", "Snapshot", "PlaceholderWithDefault", "Print")
def _identity(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return node.inputs


@translates("NoOp", "DisableCopyOnRead", "PrintV2")
def _nothing(builder: FunctionBuilder, node: TfNode) -> Outputs:
    """Nothing is printed, since it would put callers' data in the server's log."""
    return []


@translates("Placeholder")
def _placeholder(builder: FunctionBuilder, node: TfNode) -> Outputs:
    raise UnsupportedError("is not among the signature's inputs")


@translates("Assert")
def _assert(builder: FunctionBuilder, node: TfNode) -> Outputs:
    """Its message is the constant text among its data. The other data may be the caller's, and is not computed."""
    tensors = filter(None, map(constant_strings, node.inputs[1:]))
    texts = (tensor.item(position)[:_MAX_MESSAGE] for tensor in tensors for position in range(tensor.size))
    message = b" ".join(itertools.islice(texts, _MAX_MESSAGE_PARTS)).decode(errors="replace")[:_MAX_MESSAGE]
    del node.inputs[1:]
    (done,) = builder.add_op(node.name, internal.Assert, {"condition": node.tensor(0)}, {"message": message})
    builder.checks.append(done.path)
    return []


@translates("EnsureShape")
def _ensure_shape(builder: FunctionBuilder, node: TfNode) -> Outputs:
    return as_op(builder, node, internal.EnsureShape)


@formula("CheckNumerics", "CheckNumericsV2")
def _check_numerics(ops: Ops, tensor: Tensor) -> Tensor:
    message = ops.node.typed_attr("message", "").encode(errors="replace").decode()[:_MAX_MESSAGE]
    ops.check(ops.IsFinite(tensor), f"{message}: a tensor has NaN or an infinity")
    return tensor


@formula("ReadVariableOp")
def _read_variable(ops: Ops, value: Tensor) -> Tensor:
    return value


@translates("VarIsInitializedOp", "IsVariableInitialized")
def _is_initialized(builder: FunctionBuilder, node: TfNode) -> Outputs:
    variable = node.input(0)
    return [typed(variable.value is not None, BOOL) if isinstance(variable, Variable) else variable]
