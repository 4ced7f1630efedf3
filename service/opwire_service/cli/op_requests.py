"""The request for one op, in the wire's form, from the values on the command line."""

import itertools
from typing import Any

from opwire.client.operands import to_wire
from opwire.errors import InvalidArgumentError, invalid, suggest
from opwire.functions.arguments import BodyTensor, read_arguments
from opwire.ops import Op
from opwire.schema.dtypes import InputType, input_dtypes, output_dtypes, type_of
from opwire.schema.inference import infer
from opwire.schema.parameters import Dense, Index, Sparse
from opwire.schema.specs import Spec, unknown
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array, DType
from opwire_service.cli.files import Table, Untyped
from opwire_service.cli.values import as_tensor, in_kind, is_line, may_be_matrix


def op_request(op: Op, given: dict[str, Any]) -> dict[str, Any]:
    """A table of one row or column is a vector, unless it is to broadcast with a matrix or the op refuses a vector."""
    lines = [name for name, value in given.items() if any(map(is_line, value if type(value) is tuple else [value]))]
    broadcasts = op.family == "elementwise" or op.name == "SparseDenseCwiseMul"
    is_sparse = any(operand.kind != "dense" for operand in op.operands.values())
    if not lines or (broadcasts and (is_sparse or any(map(may_be_matrix, given.values())))):
        return _Request(op, given, lines).tree()

    faults = []
    for count in range(len(lines) + 1):
        for matrices in itertools.combinations(lines, count):
            request = _Request(op, given, list(matrices))
            if (fault := request.fault()) is None:
                return request.tree()
            faults.append((fault.argument, request))
    # The server words the error. If matrices only move it to another argument, that one is the real fault.
    (first_blamed, as_vectors), (last_blamed, as_matrices) = faults[0], faults[-1]
    return (as_vectors if first_blamed == last_blamed else as_matrices).tree()


class _Request:
    """`matrices` are the arguments to take as matrices even if they are a single row or column."""

    def __init__(self, op: Op, given: dict[str, Any], matrices: list[str]) -> None:
        self._op = op
        self._tensors: dict[str, Any] = {}
        """By path. Each is an array, a literal, or an array of numbers from text."""
        self._outline: dict[str, Any] = {}
        """The request, with a stand-in for each tensor."""
        for name, value in given.items():
            if parameter := op.inputs.get(name) or op.operands.get(name):
                self._add_input(name, parameter, value, name in matrices)
            else:
                self._add_attr(name, value)
        arguments, self._attrs = read_arguments(op, self._outline)
        self._refs = [path for path in arguments if path not in self._tensors]
        types = {path: _type_of(self._tensors.get(path)) for path in arguments}
        self._dtypes = input_dtypes(op, types, self._attrs)

    def _add_attr(self, name: str, value: Any) -> None:
        op = self._op
        if name not in op.attrs and name not in op.implied_attrs:
            advice = suggest(name, [*op.operands, *op.inputs, *op.attrs])
            raise invalid(name, f"is not an argument of {op.name}; {advice}")
        if isinstance(value, Table | Untyped | SparseTensor | tuple):
            raise invalid(name, "must be given as a JSON literal")
        self._outline[name] = value

    def _add_input(self, name: str, parameter: Dense | Sparse, value: Any, is_matrix: bool) -> None:
        items = value if isinstance(value, tuple) or (parameter.count and isinstance(value, list)) else [value]
        if len(items) != 1 and not parameter.count:
            raise invalid(name, "takes one file, not several")
        if not items:
            raise invalid(name, "must be a list of one or more tensors")
        for position, item in enumerate(items):
            suffix = f".{position}" if parameter.count else ""
            path = name + suffix
            item = in_kind(as_tensor(item, path, is_matrix or parameter.kind != "dense"), path, parameter.kind)
            parts = (
                zip(parameter.names, _parts(item).values(), strict=True)
                if isinstance(parameter, Sparse)
                else [(name, item)]
            )
            for key, part in parts:
                if key and parameter.count:
                    self._outline.setdefault(key, []).append(self._stand_in(part, key + suffix))
                elif key:
                    self._outline[key] = self._stand_in(part, key)

    def _stand_in(self, value: Any, path: str) -> Any:
        if isinstance(value.value if isinstance(value, Untyped) else value, CSRMatrix):
            value = _parts(value)
        if isinstance(value, dict):
            return value if "ref" in value else {key: self._stand_in(v, f"{path}.{key}") for key, v in value.items()}
        self._tensors[path] = value
        return BodyTensor(path)

    def fault(self) -> InvalidArgumentError | None:
        """What the op's `infer` refuses. A ref's shape is not known here, so it is taken for a matrix."""
        op, dtypes = self._op, self._dtypes
        specs = {path: Spec(dtypes[path], (unknown(), unknown()), kind=op.input_at(path).kind) for path in self._refs}
        try:
            for path, tensor in self._tensors.items():
                shape = tensor.value.shape if isinstance(tensor, Untyped) else tensor.shape
                is_static = op.input_at(path).static
                specs[path] = Spec.of(self._array(path)) if is_static else Spec(dtypes[path], shape)
            infer(op, specs, self._attrs, output_dtypes(op, dtypes, self._attrs))
        except InvalidArgumentError as error:
            return error
        return None

    def tree(self) -> dict[str, Any]:
        ref_attrs = {self._op.input_at(path).attr for path in self._refs} - {None}

        def fill(node: Any) -> Any:
            if isinstance(node, BodyTensor):
                tensor = self._tensors[node.name]
                # Only the server knows the dtype that a literal shares with a ref.
                is_open = isinstance(tensor, Literal) and self._op.input_at(node.name).attr in ref_attrs
                return to_wire(tensor) if is_open else self._array(node.name)
            if isinstance(node, dict):
                return {key: fill(child) for key, child in node.items()}
            return list(map(fill, node)) if isinstance(node, list) else node

        return {name: fill(node) for name, node in self._outline.items()}

    def _array(self, path: str) -> Any:
        """Numbers from text get the dtype that the server would give the same literal."""
        tensor, parameter, dtype = self._tensors[path], self._op.input_at(path), self._dtypes[path]
        if isinstance(parameter, Index) and parameter.attr:
            dtype = self._attrs.get(parameter.attr, dtype)
        if isinstance(tensor, Untyped):
            return _converted(tensor.value, path, dtype)
        array: Array = tensor.to_array(dtype) if isinstance(tensor, Literal) else tensor
        return array


def _parts(value: Any) -> dict[str, Any]:
    """Of a sparse tensor or a CSR matrix."""
    if isinstance(value, Untyped):
        return _parts(value.value) | {"values": Untyped(value.value.values)}
    if isinstance(value, CSRMatrix):
        return value.parts()
    return {"indices": value.indices, "values": value.values, "dense_shape": value.dense_shape}


def _type_of(tensor: Any) -> InputType:
    """None stands for a ref, which says nothing about the dtype here."""
    if isinstance(tensor, Untyped):
        return frozenset({type(tensor.value.dtype.type(1).item())})
    return frozenset() if tensor is None else type_of(tensor)


def _converted(numbers: Array, path: str, dtype: DType) -> Any:
    """As literals, so that none changes silently. Matrix Market writes bools as 0 and 1, which suit any dtype."""
    if numbers.dtype in (dtype, bool) or not numbers.size:
        return numbers.astype(dtype, copy=False)
    return Literal(numbers.tolist(), path).to_array(dtype)
