"""A caller's arguments to one op, on their way to the wire."""

import functools
from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opwire.errors import invalid, quote
from opwire.interop.conversions import to_value
from opwire.ops import Op, find
from opwire.schema import dtypes
from opwire.schema.dtypes import shared_dtype, type_of
from opwire.schema.parameters import Dense, Index, Sparse
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import DType
from opwire.wire.body import Verbatim

KIND_NAMES = {"dense": "a dense tensor", "sparse": "a sparse tensor", "csr": "a CSR matrix"}
_LONG_LITERAL = 256

Adopt = Callable[[Any, str, str | None], Any]


class Remote:
    """A value on the server's side: a handle, or a node of a graph."""

    __slots__ = ()
    kind: str
    dtype: DType | None
    links: Sequence[dict[str, str]]
    """What stands for it in a request: one link, or three for a sparse tensor."""


def adopt(value: Any, path: str, kind: str | None = None) -> Any:
    """The value as an array, a literal, a sparse type, a remote value, or an object in the wire's own form."""
    if isinstance(value, Remote | Literal):
        return value
    if type(value) is dict:
        return {
            key: adopt(part, f"{path}.{key}") if key not in ("ref", "dtype") else part for key, part in value.items()
        }
    return to_value(value, path, kind)


def kind_of(value: Any) -> str | None:
    """None for an object in the wire's form, which only the server reads."""
    if isinstance(value, Remote):
        return value.kind
    if isinstance(value, SparseTensor):
        return "sparse"
    if isinstance(value, CSRMatrix):
        return "csr"
    return None if type(value) is dict else "dense"


def to_node(value: Any) -> Any:
    """An adopted value, other than a sparse tensor, as part of a request's tree."""
    if isinstance(value, Remote):
        return value.links[0]
    if type(value) is Literal:
        return np.array(value.items, object).reshape(value.shape).tolist() if value.shape else value.items[0]
    return {key: to_node(part) for key, part in value.items()} if type(value) is dict else value


def type_alone(value: Any, path: str) -> Any:
    """A literal typed by its own content, or any other value as it is."""
    return dtypes.type_alone(value) if type(value) is Literal else value


class Arguments:
    """`grouped` arguments are those of a typed method, where a sparse tensor is one; the others go by wire names."""

    __slots__ = ("attrs", "grouped", "op", "operands", "specs")

    def __init__(self, op: Op, given: Mapping[str, Any], *, grouped: bool, adopt: Adopt = adopt) -> None:
        self.op = op
        self.grouped = grouped
        self.specs: Mapping[str, Dense | Sparse] = op.operands if grouped else op.inputs
        self.operands: dict[str, Any] = {}
        self.attrs: dict[str, Any] = {}
        for name, value in given.items():
            spec = self.specs.get(name)
            if spec is None:
                self.attrs[name] = _attr(op, name, value)
            elif spec.count:
                if not isinstance(value, list | tuple):
                    raise invalid(name, f"must be a list, not {quote(value)}")
                self.operands[name] = [_operand(item, f"{name}.{i}", spec, adopt) for i, item in enumerate(value)]
            else:
                self.operands[name] = _operand(value, name, spec, adopt)
        for name, value in self.operands.items():
            if type(value) is Literal and (value.size > _LONG_LITERAL or complex in value.kinds):
                self.operands[name] = self._typed(name, value)

    def _typed(self, name: str, literal: Literal) -> Any:
        """A literal that JSON carries badly or not at all, typed here as the server would type it."""
        spec = self.specs[name]
        assert isinstance(spec, Dense)
        named = self.attrs.get(spec.attr or "")
        if isinstance(spec, Index):
            return literal.to_array(np.dtype(named) if named else spec.dtypes[0])
        members = [
            (path, value)
            for path, value in self.operands.items()
            if path == name or (spec.attr and getattr(self.specs[path], "attr", "T") == spec.attr)
        ]
        known = [(path, v) for path, v in members if type(v) is Literal or getattr(v, "dtype", None) is not None]
        if len(known) < len(members) and complex not in literal.kinds:
            return literal
        types = {path: type_of(v) if type(v) is Literal else v.dtype.newbyteorder("=") for path, v in known}
        return literal.to_array(shared_dtype(spec, types, np.dtype(named) if named else None))

    def need_a_graph(self, keep: bool) -> bool:
        """Only a graph can convert between a CSR matrix and a sparse tensor, or return or keep a part of an input."""
        group = self.op.sparse_result if self.grouped else None
        if group and (keep or isinstance(self.operands.get(group.rest), Remote)):
            return True
        return any(
            kind_of(item) not in (None, self.specs[name].kind)
            for name, value in self.operands.items()
            for item in (value if type(value) is list else (value,))
        )

    def to_tree(self) -> dict[str, Any]:
        tree = dict(self.attrs)
        for name, value in self.operands.items():
            spec = self.specs[name]
            if isinstance(spec, Dense):
                tree[name] = list(map(to_node, value)) if type(value) is list else to_node(value)
                continue
            is_list = type(value) is list
            parts = list(map(sparse_parts, value if is_list else [value]))
            for position, wire_name in enumerate(spec.names):
                if wire_name:
                    tree[wire_name] = [part[position] for part in parts] if is_list else parts[0][position]
        return tree

    def to_message(self) -> dict[str, Any]:
        """The tree, with its literals marked so that the encoder passes over them."""
        literals = {name for name, value in self.operands.items() if type(value) is Literal}
        return {name: Verbatim(node) if name in literals else node for name, node in self.to_tree().items()}

    def result(self, outputs: Sequence[Any]) -> Any:
        """One output as it is, and several as a named tuple."""
        return outputs[0] if len(outputs) == 1 else _outputs_type(self.op)(*outputs)

    def sparse_result_parts(self, outputs: Mapping[str, Any]) -> list[Any] | None:
        """The indices, values and shape of the result, if it is to be one sparse tensor."""
        group = self.op.sparse_result
        if group is None or not self.grouped:
            return None
        rest = sparse_parts(self.operands[group.rest]) if group.rest else ()
        return group.assemble(outputs, rest)


def sparse_parts(value: Any) -> Sequence[Any]:
    return value.links if isinstance(value, Remote) else (value.indices, value.values, value.dense_shape)


def _operand(value: Any, path: str, spec: Dense | Sparse, adopt: Adopt) -> Any:
    operand = adopt(value, path, spec.kind)
    kind = kind_of(operand)
    if kind == spec.kind or (kind is None and spec.kind != "sparse") or not {kind, spec.kind} & {"dense", None}:
        return operand
    if spec.kind != "dense":
        remedy = f"{'CSRMatrix' if spec.kind == 'csr' else 'SparseTensor'}.from_dense"
    else:
        remedy = "the ops SparseToDense and CSRSparseMatrixToDense" if isinstance(operand, Remote) else ".to_dense()"
    raise invalid(path, f"is {KIND_NAMES.get(kind or '', 'a dict')}, but must be {KIND_NAMES[spec.kind]}; see {remedy}")


def _attr(op: Op, name: str, value: Any) -> Any:
    if isinstance(group := op.operands.get(name), Sparse):
        raise invalid(name, f"is an argument of the method {op.method}; `call` takes {', '.join(group.on_wire())}")
    attr = op.attrs.get(name) or op.implied_attrs.get(name)
    if attr and attr.kind == "dtype" and not isinstance(value, str | None):
        try:
            return np.dtype(value).name
        except TypeError:
            raise invalid(name, f"= {quote(value)} is not a dtype") from None
    if isinstance(value, np.generic):
        return value.item()
    # An unknown key's value is beside the point: the server names the key.
    return value if isinstance(value, int | float | str | None) else quote(value)


@functools.cache
def _outputs_type(op: Op) -> Any:
    class Outputs(namedtuple(f"{op.name}Outputs", list(op.outputs))):  # type: ignore[misc]
        __slots__ = ()

        def __reduce__(self) -> Any:
            """pickle would look for the class in a module, and it is in none."""
            return _unpickle_outputs, (op.name, *self)

    Outputs.__name__ = Outputs.__qualname__ = f"{op.name}Outputs"
    return Outputs


def _unpickle_outputs(op_name: str, *outputs: Any) -> Any:
    return _outputs_type(find(op_name))(*outputs)
