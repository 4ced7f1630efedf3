"""A graph's inputs that get their values when it runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.client.graph.specs import part_specs
from opwire.client.operands import KIND_NAMES, dtype_of, kind_of, to_operand, wire_parts
from opwire.errors import invalid, quote
from opwire.functions.graphs import require_identifier
from opwire.schema.shapes import differ
from opwire.schema.specs import unknown
from opwire.values.literals import Literal
from opwire.values.tensors import CSR_VALUES, STRING, DType, Shape, dtype_named

_KINDS: dict[Any, str] = {False: "dense", True: "sparse", "csr": "csr"}


class Placeholder:
    def __init__(self, builder: GraphBuilder, name: str, dtype: Any, shape: Any, sparse: bool | str) -> None:
        require_identifier(name, "placeholder")
        if sparse not in (False, True, "csr"):
            raise invalid("sparse", f'= {quote(sparse)} must be False, True or "csr"')
        self.name, self.kind, self.dtype, self.shape = name, _KINDS[sparse], _read_dtype(dtype), _read_shape(shape)
        if self.kind == "csr" and self.dtype not in CSR_VALUES:
            raise invalid("dtype", f"is {self.dtype}, but a CSR matrix holds float32, float64 or complex values")
        self.paths = self._add_inputs(builder, self.kind, name)
        self._inputs = {self.kind: self.paths}
        """The names of the inputs that take each kind of value."""
        self._converted_paths: Sequence[str] = ()
        if self.kind != "dense":
            # A value of the other sparse kind is converted on the server, by a step that is otherwise dead.
            other = "csr" if self.kind == "sparse" else "sparse"
            self._inputs[other] = names = self._add_inputs(builder, other, f"{name}_{other}")
            self._converted_paths = builder.to_node(Node(builder, builder.root, other, names), name, self.kind).paths

    def _add_inputs(self, builder: GraphBuilder, kind: str, name: str) -> list[str]:
        names = []
        for position, spec in enumerate(part_specs(kind, self.dtype, self.shape)):
            names.append(builder.names.claim(f"{name}_{position}" if position else name))
            builder.specs[names[-1]] = spec
        return names

    def fill(self, value: Any) -> tuple[dict[str, Any], dict[str, str]]:
        """The inputs that carry the value and, if it has to be converted, the paths to use in place of `paths`."""
        operand = to_operand(value, self.name, self.kind)
        if type(operand) is Literal:
            operand = operand.to_array(self.dtype)
        kind = self._check(operand)
        inputs = dict(zip(self._inputs[kind], wire_parts(operand), strict=True))
        return inputs, {} if kind == self.kind else dict(zip(self.paths, self._converted_paths, strict=True))

    def _check(self, operand: Any) -> str:
        """Returns the operand's kind."""
        if isinstance(operand, Node):
            raise invalid(self.name, "is fed a node, which has no value; feed an array or a handle")
        kind = kind_of(operand) or ("dense" if self.kind == "dense" else "csr")
        if kind not in self._inputs:
            raise invalid(self.name, f"is fed {KIND_NAMES[kind]}, but the placeholder is {KIND_NAMES[self.kind]}")
        if (dtype := dtype_of(operand)) is None:  # An object in the wire's form, which only the server reads.
            return kind
        if dtype != self.dtype:
            raise invalid(self.name, f"is fed {dtype}, but the placeholder is {self.dtype}")
        if self.shape is not None and differ(operand.shape, self.shape):
            raise invalid(self.name, f"is fed the shape {list(operand.shape)}, but must have {list(self.shape)}")
        return kind


def _read_dtype(dtype: Any) -> DType:
    if dtype is STRING or dtype is str or dtype is bytes:
        return STRING
    try:
        return dtype_named(dtype if isinstance(dtype, str | None) else np.dtype(dtype).name, "dtype")
    except TypeError:
        raise invalid("dtype", f"= {quote(dtype)} is not a dtype") from None


def _read_shape(shape: Any) -> Shape | None:
    if shape is None:
        return None
    is_list = isinstance(shape, list | tuple) or np.ndim(shape) == 1
    if not is_list or not all(size is None or (isinstance(size, int | np.integer) and size >= -1) for size in shape):
        raise invalid("shape", f"= {quote(shape)} must list sizes, with None for any size")
    return tuple(unknown() if size in (None, -1) else int(size) for size in shape)
