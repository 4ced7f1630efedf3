"""From a request's tree to an op's checked arguments: keys, then dtypes, then shapes."""

import copy
from typing import Any, Protocol

import numpy as np

from opwire.errors import invalid, quote, suggest
from opwire.schema.dtypes import settle
from opwire.schema.models import request_model, validate
from opwire.schema.op import Op
from opwire.schema.parameters import Csr, CsrArgument, Dense, DTypeAttr, Index, Sparse, SparseArgument, SparseList
from opwire.schema.shapes import read_sizes, require_shape
from opwire.values.literals import Literal
from opwire.values.long_lists import LongList
from opwire.values.sparse import CSR_PARTS, CSRMatrix, check_fits, csr_dimensions, implied_batch_pointers
from opwire.values.tensors import ALL, BY_NAME, INT32, Array, DType
from opwire.wire import json

_CSR_INDEX_PARTS = {name: Index() if name == "dense_shape" else Index((INT32,)) for name in CSR_PARTS[:-1]}


class Context(Protocol):
    """What binding needs from whoever runs the op."""

    def look_up(self, link: dict[str, Any], path: str) -> Any:
        """The value that a `ref` or a `from` stands for."""

    def host(self, value: Any) -> Array:
        """A tensor's elements, where NumPy can read them."""

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        """Memory for a converted input."""


def bind(op: Op, tree: dict[str, Any], context: Context) -> dict[str, Any]:
    """The keyword arguments of the op's kernel."""
    inputs = _read_inputs(op, tree, context)
    fields = inputs.fields
    arguments = {name: inputs.operand(name, spec) for name, spec in op.operands.items()}
    for name, attr in op.attrs.items():
        arguments[name] = BY_NAME[fields[name]] if type(attr) is DTypeAttr else fields[name]
    derived = op.rule(**arguments)
    return arguments | derived if derived else arguments


def _read_inputs(op: Op, tree: dict[str, Any], context: Context) -> "_Inputs":
    inputs = _Inputs(vars(validate(request_model(op), tree)), context)
    for name, spec in op.inputs.items():
        (inputs.add_list if name in op.list_inputs else inputs.add)(name, spec, tree[name])
    inputs.settle_dtypes()
    return inputs


def bind_alone(node: Any, path: str, context: Context) -> Any:
    """A tensor or a CSR matrix that is no op's input, so that a literal is typed on its own."""
    if isinstance(node, dict) and is_link(node):
        return context.look_up(node, path)
    spec = Csr() if _is_csr(node) else Dense(ALL)
    inputs = _Inputs({}, context)
    inputs.add(path, spec, node)
    inputs.settle_dtypes()
    return inputs.operand(path, spec)


def is_link(node: dict[str, Any]) -> bool:
    return "ref" in node or "from" in node


def _is_csr(node: Any) -> bool:
    return isinstance(node, CSRMatrix) or (isinstance(node, dict) and not node.keys().isdisjoint(CSR_PARTS))


class _Inputs:
    """A request's tensors by path, as they go from literals to arrays to operands."""

    __slots__ = ("context", "fields", "groups", "values")

    def __init__(self, fields: dict[str, Any], context: Context) -> None:
        self.fields = fields
        self.context = context
        self.values: dict[str, Any] = {}
        self.groups: dict[str, tuple[Dense, list[tuple[str, Any]]]] = {}

    def add(self, path: str, spec: Dense, node: Any) -> None:
        if type(node) is dict and is_link(node):
            node = self.context.look_up(node, path)
        if type(spec) is Csr:
            self._add_csr(path, spec, node)
            return
        if type(node) is not np.ndarray:
            if _is_csr(node):
                raise invalid(path, "is a CSR matrix, but must be a dense tensor")
            if type(node) is dict:
                node = json.read_tensor(node, path)
            elif not hasattr(node, "dtype"):
                node = json.JsonLiteral(node, path)
        if type(spec) is Index:
            self.values[path] = self._as_index(path, spec, node)
        else:
            self._join(path, spec, node)

    def add_list(self, name: str, spec: Dense, nodes: Any) -> None:
        if not isinstance(nodes, list | LongList) or not nodes:
            raise invalid(name, f"must be a list of one or more tensors, not {quote(nodes)}")
        if self.fields["N"] is None:
            self.fields["N"] = len(nodes)
        if len(nodes) != self.fields["N"]:
            raise invalid(
                name, f"has {len(nodes)} tensors, but N is {self.fields['N']}; the lists must be equally long"
            )
        for position, node in enumerate(nodes):
            self.add(f"{name}.{position}", spec, node)

    def _add_csr(self, path: str, spec: Dense, node: Any) -> None:
        if isinstance(node, CSRMatrix):
            self._join(path, spec, node)
            return
        if not _is_csr(node):
            raise invalid(path, f"must be a CSR matrix: an object of {', '.join(CSR_PARTS)}")
        for key in node:
            if key not in CSR_PARTS:
                raise invalid(path, f"has the unknown key {quote(key)}; {suggest(key, CSR_PARTS)}")
        for key in CSR_PARTS:
            if node.get(key) is not None:
                self.add(f"{path}.{key}", _CSR_INDEX_PARTS.get(key) or Dense(spec.dtypes, spec.attr), node[key])
            elif key != "batch_pointers":
                raise invalid(f"{path}.{key}", "is missing")

    def _join(self, path: str, spec: Dense, value: Any) -> None:
        self.values[path] = value
        self.groups.setdefault(spec.attr or path, (spec, []))[1].append((path, value))

    def _as_index(self, path: str, spec: Dense, value: Any) -> Any:
        named = self.fields.get(spec.attr or "")
        if isinstance(value, Literal):
            value = value.to_array(BY_NAME[named] if named else spec.dtypes[0])
        elif named and value.dtype != BY_NAME[named]:
            raise invalid(path, f"is {value.dtype}, but {spec.attr} is {named}; they must agree")
        if value.dtype in spec.dtypes:
            return value
        if value.dtype.kind not in "iu":
            raise invalid(path, f"must hold integers, not {value.dtype}")
        value = self.context.host(value)
        converted = self.context.empty(value.shape, spec.dtypes[0])
        check_fits(value, converted.dtype, path)
        np.copyto(converted, value, casting="unsafe")
        return converted

    def settle_dtypes(self) -> None:
        for spec, members in self.groups.values():
            dtype = settle(spec, members, self.fields.get(spec.attr or ""))
            for path, value in members:
                if isinstance(value, Literal):
                    self.values[path] = value.to_array(dtype)

    def operand(self, name: str, spec: Dense | Sparse) -> Any:
        if isinstance(spec, Dense):
            return self.values[name] if name in self.values else self._csr(name)
        if isinstance(spec, SparseList):
            return [self._sparse(spec, f".{position}") for position in range(self.fields["N"])]
        return self._sparse(spec, "")

    def _sparse(self, spec: Sparse, suffix: str) -> SparseArgument:
        indices_path, values_path, shape_path = (f"{name}{suffix}" for name in spec.names)
        indices, dense_shape = self.values[indices_path], self.context.host(self.values[shape_path])
        rank = len(read_sizes(dense_shape, shape_path))
        if indices.shape == (0,):
            indices = indices.reshape(0, rank)
        elif spec.loose and indices.ndim < 2:
            indices = indices.reshape(-1, 1)
        if indices.ndim != 2 or indices.shape[1] != rank:
            raise invalid(
                indices_path,
                f"must have the shape [entries, {rank}], since {shape_path} has {rank} dimensions, "
                f"not {list(indices.shape)}",
            )
        if rank == 0 and indices.shape[0] > 1:
            raise invalid(indices_path, f"has {indices.shape[0]} entries, but a tensor of rank 0 has room for one")
        values = self.values.get(values_path)
        if values is None:
            values = np.empty(0, bool)
        elif not (spec.loose and values.ndim == 0):
            require_shape(values, values_path, indices.shape[:1], f"one value for each row of {indices_path}")
        return SparseArgument(indices, values, dense_shape, indices_path)

    def _csr(self, path: str) -> CsrArgument:
        parts = {key: self.context.host(self.values[at]) for key in CSR_PARTS if (at := f"{path}.{key}") in self.values}
        batches, rows, _ = csr_dimensions(parts["dense_shape"], parts["row_pointers"], f"{path}.")
        count = parts["col_indices"].size
        if count >= 2**31:
            raise invalid(f"{path}.col_indices", f"has {count} entries; CSR holds fewer than 2**31")
        require_shape(parts["col_indices"], f"{path}.col_indices", (count,), "a flat list")
        require_shape(parts["values"], f"{path}.values", (count,), "one value for each of col_indices")
        if "batch_pointers" not in parts:
            # Pointers that wrap here are refused with the rest, as they no longer match the row pointers.
            parts["batch_pointers"] = implied_batch_pointers(parts["row_pointers"], rows).astype(INT32)
        require_shape(parts["batch_pointers"], f"{path}.batch_pointers", (batches + 1,), "one more than the matrices")
        return CsrArgument(parts, path)


def typed_example(op: Op) -> dict[str, Any]:
    """The op's example request, with arrays in place of its literals."""
    tree = copy.deepcopy(op.example_request)
    inputs = _read_inputs(op, tree, _Local())
    for path, array in inputs.values.items():
        name, _, part = path.partition(".")
        if part:
            tree[name][int(part) if part.isdecimal() else part] = array
        else:
            tree[name] = array
    return tree


class _Local:
    def look_up(self, link: dict[str, Any], path: str) -> Any:
        raise invalid(path, "refers to a value on a server")

    def host(self, value: Any) -> Array:
        return np.asarray(value)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return np.empty(shape, dtype)
