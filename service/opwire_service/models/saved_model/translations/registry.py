"""How a translation is declared, and what it writes with."""

import contextlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from opwire.errors import InvalidArgumentError, quote
from opwire.ops import CATALOGUE, Op, find, internal
from opwire.values.tensors import INT64, DType
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.builder import FunctionBuilder, Operands, check_op
from opwire_service.models.saved_model.nodes import TfNode, UnsupportedError, UnusableInputError
from opwire_service.models.saved_model.symbols import Computed, Constant, Symbol, Tensor

Outputs: TypeAlias = Sequence[Symbol] | dict[str, list[Symbol]]
"""A node's outputs by name, or those of a node whose outputs all have one name."""
Translation: TypeAlias = Callable[[FunctionBuilder, TfNode], Outputs]
Formula = TypeVar("Formula", bound=Callable[..., Tensor | Mapping[str, Symbol] | Sequence[Tensor]])

TRANSLATIONS: dict[str, Translation] = {}

# Where the order of an op's inputs on the wire is not that of TensorFlow's definition.
_INPUT_ORDERS = {"SparseToDense": ("sparse_indices", "output_shape", "sparse_values", "default_value")}


class Ops:
    """Adds the ops that one node is written out as: `ops.Mul(x, 2)`. One that has several outputs gives a list."""

    def __init__(self, builder: FunctionBuilder, node: TfNode) -> None:
        self.builder, self.node = builder, node

    def __getattr__(self, name: str) -> Callable[..., Any]:
        op = find(name)

        def add(*inputs: Operands, **attrs: Any) -> Any:
            outputs = self.builder.add_op(self.node.name, op, dict(zip(input_order(op), inputs, strict=True)), attrs)
            is_single = len(op.outputs) == 1 and not any(output.count for output in op.outputs.values())
            return outputs[0] if is_single else outputs

        return add

    def cast(self, x: Tensor, dtype: DType | str) -> Tensor:
        return x if x.dtype.name == str(dtype) else self.Cast(x, DstT=str(dtype))

    def shape(self, x: Tensor) -> Any:
        return self.Shape(x, out_type=INT64.name)

    def part(self, x: Tensor, start: int, stop: int | None = None) -> Any:
        """`x[start:stop]`"""
        return self.StridedSlice(x, (start,), (stop or 0,), (1,), end_mask=int(stop is None))

    def size_along(self, x: Tensor, axis: int) -> Any:
        return self.StridedSlice(self.shape(x), (axis,), (axis + 1,), (1,), shrink_axis_mask=1)

    def take(self, x: Tensor, indices: Operands) -> Any:
        return self.GatherV2(x, indices, 0)

    def check(self, condition: Tensor, message: str) -> None:
        """Fails the call unless all of `condition` is true."""
        inputs = {"condition": self.All(self.Reshape(condition, (-1,)), 0)}
        (done,) = self.builder.add_op(self.node.name, internal.Assert, inputs, {"message": message})
        self.builder.checks.append(done.path)

    def constant(self, x: Tensor, name: str) -> list[int]:
        """The few integers of an input that has to be known as the model is loaded."""
        if not isinstance(x, Constant) or x.dtype.kind != "i" or x.array.size > 8:
            raise UnsupportedError(f"is supported only where its {name} is a constant of a few integers")
        return list(map(int, x.array.flat))


def translates(*names: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(names, translation))
        return translation

    return register


def formula(*names: str) -> Callable[[Formula], Formula]:
    """Declares a translation that takes `Ops` and the node's tensors, and gives one output, a list, or them by name."""

    def register(function: Formula) -> Formula:
        signature = inspect.signature(function)

        @translates(*names)
        def translate(builder: FunctionBuilder, node: TfNode) -> Outputs:
            try:
                signature.bind(None, *node.inputs)
            except TypeError:
                raise ModelError(f"{node} has {len(node.inputs)} inputs, which is not what its op takes") from None
            result = function(Ops(builder, node), *node.tensors())
            if isinstance(result, Mapping):
                return {name: [output] for name, output in result.items()}
            return [result] if isinstance(result, Computed | Constant) else result

        return function

    return register


def find_translation(name: str) -> Translation | None:
    if name in CATALOGUE:
        return lambda builder, node: as_op(builder, node, CATALOGUE[name])
    return TRANSLATIONS.get(name)


def input_order(op: Op) -> Sequence[str]:
    return _INPUT_ORDERS.get(op.name, list(op.inputs))


def as_op(builder: FunctionBuilder, node: TfNode, op: Op, without: Sequence[str] = ()) -> Outputs:
    """The node with its own inputs and attrs, but for the attrs in `without`."""
    # Names that start with _ are notes for TensorFlow's runtime.
    ignored = {*op.implied_attrs, *without}
    attrs = {name: node.attr(name) for name in node.proto.attr if name not in ignored and not name.startswith("_")}
    try:
        tensors = node.tensors()
    except UnusableInputError:
        _check_attrs_alone(node, op, attrs)
        raise
    return outputs_by_name(op, builder.add_op(node.name, op, _by_name(node, op, tensors), attrs))


def outputs_by_name(op: Op, outputs: Sequence[Computed]) -> Outputs:
    groups: dict[str, list[Symbol]] = {name: [] for name in op.outputs}
    for output in outputs:
        groups[output.path.split(".")[1]].append(output)
    return groups


def _check_attrs_alone(node: TfNode, op: Op, attrs: Mapping[str, Any]) -> None:
    """So that a problem with one node does not hide that of the next."""
    try:
        check_op(op, _by_name(node, op, [0] * len(node.inputs)), attrs)
    except InvalidArgumentError as error:
        if error.argument not in op.inputs:
            raise


def _by_name(node: TfNode, op: Op, operands: Sequence[Operands]) -> dict[str, Operands]:
    inputs: dict[str, Operands] = {}
    position = 0
    with contextlib.suppress(IndexError):
        for name in input_order(op):
            if count := op.inputs[name].count:
                length = _list_length(node, count)
                inputs[name], position = list(operands[position : position + length]), position + length
            else:
                inputs[name], position = operands[position], position + 1
    if position != len(operands) or len(inputs) != len(op.inputs):
        raise ModelError(f"{node} has {len(operands)} inputs, which is not what its op takes")
    return inputs


def _list_length(node: TfNode, attr: str) -> int:
    """The attr is the length, or has a dtype for each item."""
    value = node.attr(attr, [])
    if isinstance(value, list):
        return len(value)
    if type(value) is not int or value < 0:
        raise ModelError(f"{node} has {attr} = {quote(value)}, which is no list's length")
    return value
