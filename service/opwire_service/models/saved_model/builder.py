"""A Function under construction."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from opwire.errors import InvalidArgumentError
from opwire.functions.arguments import BodyTensor, read_arguments
from opwire.functions.function import Function, Node, OpNode, Source
from opwire.ops import Op, internal
from opwire.schema.dtypes import InputType, input_dtypes, output_dtypes
from opwire.schema.inference import infer
from opwire.schema.specs import Spec
from opwire.values.tensors import Array, DType
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.symbols import Computed, Constant, Tensor, Unusable, constant

Evaluate: TypeAlias = Callable[[Function], list[Any]]
"""Runs a Function that has no inputs."""
Operand: TypeAlias = Tensor | float | tuple[Any, ...]
"""A number, or a tuple of integers, gets the dtype that its op calls for."""
Operands: TypeAlias = Operand | list[Any]
"""One operand, or a list of them for an input that is a list."""

MAX_DEPTH = 32
"""Of loops and branches inside each other."""


class FunctionBuilder:
    def __init__(self, budget: Budget, depth: int = 0) -> None:
        self.checks: list[str] = []
        """Values that are computed though nothing uses them, since computing them can fail the call."""
        self.effects: list[Unusable] = []
        """What would have to happen, whatever is done with the results, and cannot."""
        self._budget, self._depth = budget, depth
        self._inputs: list[str] = []
        self._nodes: list[Node] = []
        self._uses_of_name: Counter[str] = Counter()

    def nested(self) -> "FunctionBuilder":
        """For a loop's body or a branch. Its effects are this function's too."""
        if self._depth == MAX_DEPTH:
            raise ModelError(f"the model's loops and branches nest more than {MAX_DEPTH} deep")
        inner = FunctionBuilder(self._budget, self._depth + 1)
        inner.effects = self.effects
        return inner

    def add_input(self, dtype: DType) -> Computed:
        self._budget.grow_graph(1)
        self._inputs.append(f"#{len(self._inputs)}")
        return Computed(self._inputs[-1], dtype)

    def unique_name(self, name: str) -> str:
        """A library function's nodes are added once for each call of it."""
        name = name[-200:].replace("#", "_").replace(".", "_")
        self._uses_of_name[name] += 1
        return name if self._uses_of_name[name] == 1 else f"{name}#{self._uses_of_name[name]}"

    def add_node(self, node: Node, dtypes: Sequence[DType]) -> list[Computed]:
        self._budget.grow_graph(1 + len(node.inputs) + len(dtypes))
        self._nodes.append(node)
        return [Computed(path, dtype) for path, dtype in zip(node.outputs, dtypes, strict=True)]

    def add_op(self, name: str, op: Op, inputs: Mapping[str, Operands], attrs: Mapping[str, Any]) -> list[Computed]:
        """`attrs` are in their JSON form."""
        operands, values, dtypes, outputs = check_op(op, inputs, attrs)
        sources = {path: source(_as_tensor(operand, dtypes[path])) for path, operand in operands.items()}
        return self.add_node(OpNode(self.unique_name(name), op, sources, values), list(outputs.values()))

    def finish(self, outputs: Sequence[Tensor]) -> Function:
        paths = [self._computed(output).path for output in outputs]
        self._budget.grow_graph(len(self._nodes) // 16)  # A model's initializers each get a copy of the list.
        return Function(tuple(self._inputs), tuple(self._nodes), paths, tuple(self.checks))

    def _computed(self, tensor: Tensor) -> Computed:
        if isinstance(tensor, Computed):
            return tensor
        return self.add_op("constant", internal.Identity, {"input": tensor}, {})[0]


def check_op(
    op: Op, inputs: Mapping[str, Operands], attrs: Mapping[str, Any]
) -> tuple[dict[str, Operand], dict[str, Any], dict[str, DType], dict[str, DType]]:
    """Checks attrs and dtypes as a request's are. Gives the operands, the attrs, and the dtypes in and out."""
    operands: dict[str, Operand] = {}
    tree = dict(attrs)
    for key, given in inputs.items():
        if isinstance(given, list):
            operands |= {f"{key}.{position}": item for position, item in enumerate(given)}
            tree[key] = [BodyTensor(key)] * len(given)
        else:
            operands[key], tree[key] = given, {"from": key}
    paths, values = read_arguments(op, tree)
    operands = {path: operands[path] for path in paths}
    dtypes = input_dtypes(op, {path: _type_of(operand) for path, operand in operands.items()}, values)
    outputs = output_dtypes(op, dtypes, values)
    try:
        infer(op, {path: Spec(dtype, kind=op.input_at(path).kind) for path, dtype in dtypes.items()}, values, outputs)
    except InvalidArgumentError as error:
        if error.argument in op.attrs:  # The attr is refused whatever the inputs' shapes are.
            raise
    return operands, values, dtypes, outputs


def source(tensor: Tensor) -> Source:
    return tensor.path if isinstance(tensor, Computed) else tensor.array


def typed(value: float | tuple[Any, ...], dtype: DType) -> Constant:
    with np.errstate(all="ignore"):
        array: Array = np.array(value).astype(dtype)
    return constant(array)


def _as_tensor(operand: Operand, dtype: DType) -> Tensor:
    return operand if isinstance(operand, Computed | Constant) else typed(operand, dtype)


def _type_of(operand: Operand) -> InputType:
    if isinstance(operand, Computed | Constant):
        return operand.dtype
    return frozenset({int if isinstance(operand, tuple) else type(operand)})
