"""A Function under construction."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opwire.errors import InvalidArgumentError
from opwire.functions.arguments import BodyTensor, read_arguments
from opwire.functions.function import Function, Node, OpNode, Source
from opwire.ops import Op, internal
from opwire.schema.dtypes import input_dtypes, output_dtypes
from opwire.schema.inference import infer
from opwire.schema.specs import Spec
from opwire.values.tensors import DType
from opwire_service.models.saved_model.symbols import Computed, Tensor, Unusable, constant


class FunctionBuilder:
    def __init__(self) -> None:
        self.checks: list[str] = []
        """Values that are computed though nothing uses them, since computing them can fail the call."""
        self.effects: list[Unusable] = []
        """What would have to happen, whatever is done with the results, and cannot."""
        self._inputs: list[str] = []
        self._nodes: list[Node] = []
        self._uses_of_name: Counter[str] = Counter()

    def add_input(self, dtype: DType) -> Computed:
        self._inputs.append(f"#{len(self._inputs)}")
        return Computed(self._inputs[-1], dtype)

    def unique_name(self, name: str) -> str:
        """A library function's nodes are added once for each call of it."""
        name = name.replace("#", "_").replace(".", "_")
        self._uses_of_name[name] += 1
        return name if self._uses_of_name[name] == 1 else f"{name}#{self._uses_of_name[name]}"

    def add_node(self, node: Node, dtypes: Sequence[DType]) -> list[Computed]:
        self._nodes.append(node)
        return [Computed(path, dtype) for path, dtype in zip(node.outputs, dtypes, strict=True)]

    def add_op(
        self, name: str, op: Op, inputs: Mapping[str, Tensor | list[Tensor]], attrs: Mapping[str, Any]
    ) -> list[Computed]:
        """`attrs` are in their JSON form. They are checked as a request's are, and so are the inputs' dtypes."""
        tensors: dict[str, Tensor] = {}
        tree = dict(attrs)
        for key, given in inputs.items():
            if isinstance(given, list):
                tensors |= {f"{key}.{position}": item for position, item in enumerate(given)}
            else:
                tensors[key] = given
            tree[key] = [BodyTensor(key)] * len(given) if isinstance(given, list) else {"from": key}
        paths, values = read_arguments(op, tree)
        dtypes = input_dtypes(op, {path: tensors[path].dtype for path in paths}, values)
        outputs = output_dtypes(op, dtypes, values)
        _check_attrs(op, dtypes, values, outputs)
        node = OpNode(self.unique_name(name), op, {path: source(tensors[path]) for path in paths}, values)
        return self.add_node(node, list(outputs.values()))

    def apply(self, name: str, op: Op, *inputs: Tensor, **attrs: Any) -> Computed:
        """`add_op` for an op that has one output and no list."""
        return self.add_op(name, op, dict(zip(op.inputs, inputs, strict=True)), attrs)[0]

    def finish(self, outputs: Sequence[Tensor]) -> Function:
        paths = [
            (output if isinstance(output, Computed) else self.apply("constant", internal.Identity, output)).path
            for output in outputs
        ]
        return Function(tuple(self._inputs), tuple(self._nodes), paths, tuple(self.checks))


def source(tensor: Tensor) -> Source:
    return tensor.path if isinstance(tensor, Computed) else tensor.array


def scalar(value: float, dtype: DType) -> Tensor:
    return constant(np.array(value, dtype))


def _check_attrs(op: Op, inputs: Mapping[str, DType], attrs: Mapping[str, Any], outputs: Mapping[str, DType]) -> None:
    """Raises if `infer` refuses an attr whatever the inputs' shapes are."""
    try:
        infer(op, {path: Spec(dtype, kind=op.input_at(path).kind) for path, dtype in inputs.items()}, attrs, outputs)
    except InvalidArgumentError as error:
        if error.argument in op.attrs:
            raise
