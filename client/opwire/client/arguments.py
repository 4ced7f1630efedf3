"""A caller's arguments to one op, on their way to the wire."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opwire.client.attrs import attr_to_wire
from opwire.client.operands import (
    KIND_NAMES,
    Remote,
    dtype_of,
    is_binary_literal,
    kind_of,
    to_operand,
    to_wire,
    wire_parts,
)
from opwire.client.outputs import pack_outputs
from opwire.errors import invalid, quote
from opwire.ops import Op
from opwire.schema.dtypes import InputType, input_dtypes, type_of
from opwire.schema.parameters import Dense, Sparse
from opwire.values.literals import Literal
from opwire.values.tensors import DType, dtype_named
from opwire.wire.body import Verbatim

_JSON_SCALARS = frozenset({bool, int, float})

Convert = Callable[[Any, str, str | None], Any]
"""Takes a value, its path and the kind that is wanted, as `to_operand` does."""


class Arguments:
    """`grouped` arguments are those of a typed method, where a sparse tensor is one; the others go by wire names."""

    __slots__ = ("_convert", "_has_binary_literal", "_needs_conversion", "attrs", "grouped", "op", "operands")

    def __init__(self, op: Op, given: Mapping[str, Any], *, grouped: bool, convert: Convert = to_operand) -> None:
        self.op, self.grouped, self._convert = op, grouped, convert
        self._has_binary_literal = self._needs_conversion = False
        self.operands: dict[str, Any] = {}
        self.attrs: dict[str, Any] = {}
        parameters = self._parameters
        for name, value in given.items():
            parameter = parameters.get(name)
            if parameter is None:
                self.attrs[name] = attr_to_wire(op, name, value)
            elif not parameter.count:
                self.operands[name] = self._operand(value, name, parameter.kind)
            elif isinstance(value, list | tuple):
                self.operands[name] = [self._operand(v, f"{name}.{n}", parameter.kind) for n, v in enumerate(value)]
            else:
                raise invalid(name, f"must be a list, not {quote(value)}")
        if self._has_binary_literal:
            self._type_binary_literals()

    @property
    def _parameters(self) -> Mapping[str, Dense | Sparse]:
        return self.op.operands if self.grouped else self.op.inputs

    @property
    def results(self) -> Mapping[str, Dense | Sparse]:
        return self.op.results if self.grouped else self.op.outputs

    def _operand(self, value: Any, path: str, wanted: str) -> Any:
        if type(value) in _JSON_SCALARS and wanted == "dense":
            return value
        operand = self._convert(value, path, wanted)
        if type(operand) is np.ndarray and wanted == "dense":
            return operand
        self._has_binary_literal |= is_binary_literal(operand)
        kind = kind_of(operand)
        if kind == wanted or (kind is None and wanted != "sparse"):
            return operand
        if {kind, wanted} == {"sparse", "csr"}:
            self._needs_conversion = True
            return operand
        raise invalid(path, f"is {KIND_NAMES.get(kind or '', 'a dict')}, but must be {_advice(operand, wanted)}")

    def _type_binary_literals(self) -> None:
        """Makes arrays of them, in the dtypes that the server would give them."""
        types = {path: _input_type(operand) for path, operand in self._operands_by_path()}
        known = {path: given for path, given in types.items() if given is not None}
        dtypes = input_dtypes(self.op, known, self._type_attrs())
        # A bare ref's dtype is known only to the server, and it decides that of the literals beside it.
        undecided = {self.op.input_at(path).attr for path in types.keys() - known.keys()} - {None}

        def typed(operand: Any) -> Any:
            if not is_binary_literal(operand):
                return operand
            can_wait = self.op.input_at(operand.path).attr in undecided and complex not in operand.kinds
            return operand if can_wait else operand.to_array(dtypes[operand.path])

        for name, value in self.operands.items():
            self.operands[name] = list(map(typed, value)) if type(value) is list else typed(value)

    def _operands_by_path(self) -> Iterator[tuple[str, Any]]:
        """A sparse tensor stands under the name of its values, since it has their dtype."""
        for name, value in self.operands.items():
            parameter = self._parameters[name]
            wire_name = parameter.values if isinstance(parameter, Sparse) else name
            if wire_name and parameter.count:
                yield from ((f"{wire_name}.{position}", item) for position, item in enumerate(value))
            elif wire_name:
                yield wire_name, value

    def _type_attrs(self) -> dict[str, DType | list[DType]]:
        """Those that the caller gave."""
        given: dict[str, DType | list[DType]] = {}
        for name, parameter in self.op.inputs.items():
            if not parameter.attr or (value := self.attrs.get(parameter.attr)) is None:
                continue
            if not parameter.is_mixed_list:
                given[parameter.attr] = dtype_named(value, parameter.attr)
            elif type(value) is list and len(value) == len(self.operands.get(name, value)):
                given[parameter.attr] = [dtype_named(item, parameter.attr) for item in value]
        return given

    def need_a_graph(self, keep: bool) -> bool:
        """Only a graph can convert between a CSR matrix and a sparse tensor, or return or keep a part of an input."""
        return self._needs_conversion or any(
            isinstance(result, Sparse) and (keep or isinstance(self.operands.get(result.rest), Remote))
            for result in self.results.values()
        )

    def to_tree(self, wrap_literal: Callable[[Any], Any] | None = None) -> dict[str, Any]:
        tree, parameters = dict(self.attrs), self._parameters
        for name, value in self.operands.items():
            parameter = parameters[name]
            if type(value) in _JSON_SCALARS or type(value) is np.ndarray:
                tree[name] = value
            elif isinstance(parameter, Sparse):
                tree |= _sparse_to_wire(parameter, value)
            elif parameter.count:
                tree[name] = list(map(to_wire, value))
            else:
                tree[name] = wrap_literal(to_wire(value)) if wrap_literal and type(value) is Literal else to_wire(value)
        return tree

    def to_request(self) -> dict[str, Any]:
        """The tree, with its literals marked so that the encoder does not search them for arrays."""
        return self.to_tree(Verbatim)

    def pack(
        self, outputs: Mapping[str, Any], single: Callable[[Any], Any], sparse: Callable[[Sparse, Sequence[Any]], Any]
    ) -> Any:
        """What the call returns. `sparse` makes a value of its three parts, and `single` of any other output."""
        results: dict[str, Any] = {}
        for name, result in self.results.items():
            if isinstance(result, Sparse):
                parts = result.assemble(outputs, wire_parts(self.operands[result.rest]) if result.rest else ())
                items = [sparse(result, item) for item in (zip(*parts, strict=True) if result.count else [parts])]
                results[name] = items if result.count else items[0]
            else:
                results[name] = list(map(single, outputs[name])) if result.count else single(outputs[name])
        return pack_outputs(self.op, results)


def _input_type(operand: Any) -> InputType | None:
    if type(operand) in _JSON_SCALARS:
        return frozenset({type(operand)})
    return type_of(operand) if type(operand) is Literal else dtype_of(operand)


def _sparse_to_wire(parameter: Sparse, value: Any) -> dict[str, Any]:
    if parameter.count:
        items = list(map(wire_parts, value))
        parts: Sequence[Any] = [[item[position] for item in items] for position in range(3)]
    else:
        parts = wire_parts(value)
    return {name: part for name, part in zip(parameter.names, parts, strict=True) if name}


def _advice(operand: Any, wanted: str) -> str:
    if wanted != "dense":
        remedy = f"{'CSRMatrix' if wanted == 'csr' else 'SparseTensor'}.from_dense"
    else:
        remedy = "the ops SparseToDense and CSRSparseMatrixToDense" if isinstance(operand, Remote) else ".to_dense()"
    return f"{KIND_NAMES[wanted]}; see {remedy}"
