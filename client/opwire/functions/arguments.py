"""One op's arguments in the wire's form, read into tensors by path and attrs by name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from opwire.errors import invalid, quote, suggest
from opwire.schema.op import Op, list_length
from opwire.schema.parameters import Csr, Dense
from opwire.values.literals import Literal
from opwire.values.long_lists import LISTS
from opwire.values.sparse import CSR_PARTS
from opwire.values.strings import StringTensor, is_base64
from opwire.values.tensors import Array
from opwire.wire import json

MAX_LIST_LENGTH = 1 << 16


@dataclass(frozen=True, slots=True)
class Ref:
    """A resident value. `path` is where the request names it."""

    ref: str
    path: str


@dataclass(slots=True)
class Link:
    """A graph's input, or an output of one of its nodes."""

    source: str
    path: str


@dataclass(frozen=True, slots=True)
class BodyTensor:
    """Stands for a tensor of a binary body, so that what is read from one request can serve the next."""

    name: str


@dataclass(frozen=True, slots=True)
class Shared:
    """A value that outlives the request, such as a saved graph's constant, and so may not be overwritten."""

    value: Any


Argument: TypeAlias = Array | StringTensor | Literal | Ref | Link | BodyTensor


def read_arguments(op: Op, tree: dict[str, Any]) -> tuple[dict[str, Argument], dict[str, Any]]:
    """The inputs by path, and the attrs."""
    from opwire.schema.models import request_model, validate  # A client that builds no graph needs no pydantic.

    fields = vars(validate(request_model(op), tree))
    attrs = {name: attr.from_json(fields[name]) for name, attr in op.attrs.items()}
    for name, attr in op.implied_attrs.items():
        if fields[name] is not None:
            attrs[name] = attr.from_json(fields[name])

    inputs: dict[str, Argument] = {}
    for name, parameter in op.inputs.items():
        if parameter.count:
            inputs.update(_read_list(tree[name], name, parameter, attrs))
        elif isinstance(parameter, Csr):
            inputs.update(read_csr(tree[name], name))
        else:
            inputs[name] = read_tensor(tree[name], name)
    for output in op.outputs.values():
        if output.count and not 0 <= list_length(attrs[output.count]) <= MAX_LIST_LENGTH:
            raise invalid(output.count, f"= {quote(attrs[output.count])} is not in [0, {MAX_LIST_LENGTH:,}]")
    return inputs, attrs


def read_tensor(node: Any, path: str) -> Argument:
    if isinstance(node, np.ndarray | BodyTensor | StringTensor):
        return node
    if type(node) is not dict or is_base64(node):
        return json.JsonLiteral(node, path)
    if "ref" in node or "from" in node:
        return _read_link(node, path)
    if is_csr(node):
        raise invalid(path, "is a CSR matrix, but must be a dense tensor")
    if "bytes" in node or "ends" in node:
        raise invalid(path, f"needs the tensors {path}.bytes (U8, flat) and {path}.ends (I64) to be a string tensor")
    tensor: Array | StringTensor = json.read_tensor(node, path)
    return tensor


def is_csr(node: Any) -> bool:
    return type(node) is dict and not node.keys().isdisjoint(CSR_PARTS)


def read_csr(node: Any, path: str) -> dict[str, Argument]:
    """The matrix under its own path if it is given by a link, and otherwise its parts under theirs."""
    if type(node) is dict and ("ref" in node or "from" in node):
        return {path: _read_link(node, path)}
    if not is_csr(node):
        raise invalid(path, f"must be a CSR matrix: an object of {', '.join(CSR_PARTS)}")
    for key in node:
        if key not in CSR_PARTS:
            raise invalid(path, f"has the unknown key {quote(key)}; {suggest(key, CSR_PARTS)}")
    for key in CSR_PARTS:
        if node.get(key) is None and key != "batch_pointers":
            raise invalid(f"{path}.{key}", "is missing")
    return {f"{path}.{key}": read_tensor(node[key], f"{path}.{key}") for key in CSR_PARTS if node.get(key) is not None}


def _read_link(node: dict[str, Any], path: str) -> Ref | Link:
    if len(node) != 1 or type(name := next(iter(node.values()))) is not str:
        raise invalid(path, 'must be {"ref": "..."} or, in a graph, {"from": "..."}, with no other key')
    return Ref(name, path) if "ref" in node else Link(name, path)


def _read_list(nodes: Any, name: str, parameter: Dense, attrs: dict[str, Any]) -> Iterator[tuple[str, Argument]]:
    """Adds the list's length to `attrs`, unless it is there."""
    assert parameter.count
    if type(nodes) not in LISTS or not (nodes or parameter.is_mixed_list or parameter.may_be_empty):
        raise invalid(name, f"must be a list of one or more tensors, not {quote(nodes)}")
    if len(nodes) > MAX_LIST_LENGTH:
        raise invalid(name, f"has {len(nodes):,} tensors; a list may have {MAX_LIST_LENGTH:,}")
    # None in a list of dtypes leaves that tensor's dtype to the tensor.
    length = list_length(
        attrs.setdefault(parameter.count, (None,) * len(nodes) if parameter.is_mixed_list else len(nodes))
    )
    if len(nodes) != length:
        raise invalid(
            name, f"has {len(nodes)} tensors, but {parameter.count} is for {length}; the lists must be equally long"
        )
    for position, node in enumerate(nodes):
        yield f"{name}.{position}", read_tensor(node, f"{name}.{position}")
