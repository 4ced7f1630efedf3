"""A graph's nodes in the wire's form, read into a Function."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field, SkipValidation, with_config
from typing_extensions import TypedDict

from opwire.errors import InvalidArgumentError, OpwireError, blaming, invalid, quote, suggest
from opwire.functions.arguments import Argument, Link, read_arguments, read_tensor
from opwire.functions.function import Function, IfNode, Node, OpNode, Source, WhileNode
from opwire.ops import find
from opwire.schema.models import Strict, validate
from opwire.values.literals import Literal
from opwire.values.long_lists import LISTS
from opwire.values.strings import StringTensor

MAX_NODES = 10_000
"""In all, with those inside While and If."""
MAX_DEPTH = 16
_MAX_VALUES = 20 * MAX_NODES
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")

Paths = Annotated[list[str], Field(fail_fast=True, max_length=3 * MAX_NODES)]


@with_config(extra="forbid", strict=True)
class GraphNode(TypedDict):
    """One op. `args` is as in a single call, but a value may be `{"from": "input"}` or `{"from": "node.output"}`.

    The op may also be While, with the args `input`, `cond` and `body`, or If, with `cond`, `input`, `then_branch` and
    `else_branch`. Their functions are objects of `inputs` (a list of names), `nodes` and `outputs`.
    """

    name: str
    op: str
    args: dict[str, Any]


Nodes = Annotated[list[GraphNode], Field(fail_fast=True)]


class _InnerFunction(Strict):
    inputs: Paths
    nodes: Nodes = []
    outputs: Paths


class _WhileArguments(Strict):
    input: SkipValidation[list[Any]]
    cond: _InnerFunction
    body: _InnerFunction


class _IfArguments(Strict):
    cond: Any
    input: SkipValidation[list[Any]] = []
    then_branch: _InnerFunction
    else_branch: _InnerFunction


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise invalid("nodes", f"has {count:,} nodes; a graph may have {MAX_NODES:,}")


class Scope:
    """The names of one function, as its nodes are read in turn.

    `lift` makes an input of the function out of an argument that cannot be part of it, such as a ref.
    """

    def __init__(self, lift: Callable[[Argument], str], outer: "Scope | None" = None) -> None:
        self._lift = lift
        self._root: Scope = outer._root if outer else self
        self._depth: int = outer._depth + 1 if outer else 0
        self._names: set[str] = set()
        self._paths: dict[str, str] = {}
        """What a link may name, and the path in the Function that it stands for."""
        self._node_count = self._value_count = 0

    def add_input(self, name: str, path: str | None = None) -> None:
        require_identifier(name, "inputs")
        if name in self._names:
            raise invalid("inputs", f"has the name {name} twice")
        self._names.add(name)
        self._paths[name] = path or name

    def resolve(self, source: str, path: str) -> str:
        if source not in self._paths:
            advice = suggest(source, self._paths)
            raise invalid(path, f"refers to {quote(source)}, which is no input or output of an earlier node; {advice}")
        return self._paths[source]

    def resolve_all(self, sources: list[str], key: str) -> list[str]:
        return [self.resolve(source, f"{key}[{position}]") for position, source in enumerate(sources)]

    def read_nodes(self, nodes: list[GraphNode]) -> list[Node]:
        self._root._node_count += len(nodes)
        check_node_count(self._root._node_count)
        return list(map(self._read_node, nodes))

    def _read_node(self, written: GraphNode) -> Node:
        name = written["name"]
        require_identifier(name, "nodes")
        try:  # `blaming` would add a tenth to the time.
            if name in self._names:
                raise InvalidArgumentError(f"the name {name} is taken by an input or an earlier node", argument="nodes")
            node = self._read_by_op(name, written["op"], written["args"])
            self._root._value_count += len(node.inputs) + len(node.outputs)
            if self._root._value_count > _MAX_VALUES:
                raise invalid("nodes", f"have more than {_MAX_VALUES:,} inputs and outputs in all, which is the limit")
        except OpwireError as error:
            error.blame_node(name)
            raise
        self._names.add(name)
        self._paths.update(zip(node.outputs, node.outputs, strict=True))
        return node

    def _read_by_op(self, name: str, op_name: str, args: dict[str, Any]) -> Node:
        if op_name == "While":
            return self._read_while(name, args)
        if op_name == "If":
            return self._read_if(name, args)
        op = find(op_name)
        arguments, attrs = read_arguments(op, args)
        return OpNode(name, op, self._sources(arguments), attrs)

    def _sources(self, arguments: Mapping[str, Argument]) -> dict[str, Source]:
        return {path: self._source(argument) for path, argument in arguments.items()}

    def _source(self, argument: Argument) -> Source:
        if isinstance(argument, Link):
            return self.resolve(argument.source, argument.path)
        return argument if isinstance(argument, Literal | np.ndarray | StringTensor) else self._lift(argument)

    def _read_while(self, name: str, args: dict[str, Any]) -> WhileNode:
        given = validate(_WhileArguments, args)
        inputs = self._read_inputs(given.input)
        cond = self._read_function(given.cond, "cond", len(inputs), 1)
        return WhileNode(name, inputs, cond, self._read_function(given.body, "body", len(inputs), len(inputs)))

    def _read_if(self, name: str, args: dict[str, Any]) -> IfNode:
        given = validate(_IfArguments, args)
        inputs, output_count = self._read_inputs(given.input), len(given.then_branch.outputs)
        return IfNode(
            name,
            {"cond": self._source(read_tensor(given.cond, "cond"))} | inputs,
            self._read_function(given.then_branch, "then_branch", len(inputs), output_count),
            self._read_function(given.else_branch, "else_branch", len(inputs), output_count),
        )

    def _read_inputs(self, nodes: Any) -> dict[str, Source]:
        if type(nodes) not in LISTS or len(nodes) > 3 * MAX_NODES:
            raise invalid("input", f"must be a list of at most {3 * MAX_NODES:,} tensors, not {quote(nodes)}")
        return self._sources({f"input.{n}": read_tensor(node, f"input.{n}") for n, node in enumerate(nodes)})

    def _read_function(self, written: _InnerFunction, key: str, input_count: int, output_count: int) -> Function:
        if self._depth == MAX_DEPTH:
            raise invalid(key, f"is nested too deeply; While and If may nest {MAX_DEPTH} deep")
        for side, paths, count in (("inputs", written.inputs, input_count), ("outputs", written.outputs, output_count)):
            if len(paths) != count:
                raise invalid(f"{key}.{side}", f"lists {len(paths)}, but must list {count}")
        scope = Scope(_refuse_to_lift, self)
        with blaming(key):
            for name in written.inputs:
                scope.add_input(name)
            return Function(
                written.inputs, scope.read_nodes(written.nodes), scope.resolve_all(written.outputs, "outputs")
            )


def _refuse_to_lift(argument: Argument) -> str:
    raise InvalidArgumentError("inside While or If, a ref or a binary tensor must be passed in through `input`")


def require_identifier(name: str, key: str) -> None:
    if not _IDENTIFIER.fullmatch(name):
        raise invalid(key, f"has the name {quote(name)}; use up to 128 letters, digits and _, with no digit first")
