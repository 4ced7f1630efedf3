"""A Function: an immutable graph of ops, with named inputs and outputs."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeAlias, TypeVar

from opwire.schema.op import Op
from opwire.values.literals import Literal
from opwire.values.strings import StringTensor
from opwire.values.tensors import Array

Source: TypeAlias = str | Literal | Array | StringTensor
"""Where a node's input comes from: a path (`input`, `node.output` or `node.output.0`), a literal or a constant."""


@dataclass(eq=False, slots=True)
class OpNode:
    name: str
    op: Op
    inputs: Mapping[str, Source]
    """By their paths in a request: `x`, `values.0` in a list, or `a.values` in a CSR matrix."""
    attrs: Mapping[str, Any]
    """Those of the declaration, the lengths of lists, and the type attrs that were given."""
    outputs: Sequence[str] = field(init=False)

    def __post_init__(self) -> None:
        self.outputs = [f"{self.name}.{path}" for path in self.op.output_paths(self.attrs)]


@dataclass(frozen=True, eq=False)
class WhileNode:
    """Replaces its inputs by `body` of them for as long as `cond` of them is true, and outputs what they are then."""

    name: str
    inputs: Mapping[str, Source]
    cond: "Function"
    body: "Function"

    @cached_property
    def outputs(self) -> Sequence[str]:
        return _listed_outputs(self.name, self.body)


@dataclass(frozen=True, eq=False)
class IfNode:
    """Runs one branch, as its first input, `cond`, says, on its other inputs."""

    name: str
    inputs: Mapping[str, Source]
    then_branch: "Function"
    else_branch: "Function"

    @cached_property
    def outputs(self) -> Sequence[str]:
        return _listed_outputs(self.name, self.then_branch)


Node: TypeAlias = OpNode | WhileNode | IfNode


@dataclass(frozen=True, eq=False)
class Function:
    """Each node uses only inputs and earlier nodes. Functions compare by identity, which is how plans are found."""

    inputs: Sequence[str]
    nodes: Sequence[Node]
    outputs: Sequence[str]
    checks: Sequence[str] = ()
    """Paths that are computed whether or not anything uses them, since computing them can fail the call."""

    @cached_property
    def size(self) -> int:
        """The number of its own and its nodes' inputs and outputs, with those of the functions inside it."""
        inner = (function.size for node in self.nodes for function in _functions_in(node))
        own = (len(node.inputs) + len(node.outputs) for node in self.nodes)
        return len(self.inputs) + len(self.outputs) + sum(own) + sum(inner)

    @cached_property
    def constant_elements(self) -> int:
        """Those of its literals, constants and attrs, with those of the functions inside it."""
        sources = (source for node in self.nodes for source in node.inputs.values() if not isinstance(source, str))
        attrs = (value for node in self.nodes if isinstance(node, OpNode) for value in node.attrs.values())
        inner = (function.constant_elements for node in self.nodes for function in _functions_in(node))
        lengths = (len(value) for value in attrs if isinstance(value, tuple | str))
        return sum(map(_element_count, sources)) + sum(lengths) + sum(inner)

    @cached_property
    def first_users(self) -> dict[str, str]:
        """For each path that the outputs depend on, the name of the first node to take it, or "" if none does."""
        users = {path: node.name for node in reversed(self.live_nodes) for path in _links(node)}
        return dict.fromkeys(self.outputs, "") | users

    @cached_property
    def live_nodes(self) -> list[Node]:
        """The nodes that the outputs and the checks depend on, in order."""
        return drop_dead_nodes(self.nodes, [*self.outputs, *self.checks], _links)


class _HasOutputs(Protocol):
    @property
    def outputs(self) -> Sequence[Hashable]: ...


AnyNode = TypeVar("AnyNode", bound=_HasOutputs)


def drop_dead_nodes(
    nodes: Sequence[AnyNode], outputs: Iterable[Hashable], uses: Callable[[AnyNode], Iterable[Hashable]]
) -> list[AnyNode]:
    """The nodes that the outputs depend on, in order. `uses` gives the names of the values that a node takes."""
    needed, live = set(outputs), []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.outputs):
            live.append(node)
            needed.update(uses(node))
    return live[::-1]


def _element_count(source: Literal | Array | StringTensor) -> int:
    """A string counts as one for each of its bytes."""
    return source.size + (source.data.size if isinstance(source, StringTensor) else 0)


def _listed_outputs(name: str, function: Function) -> list[str]:
    return [f"{name}.output.{position}" for position in range(len(function.outputs))]


def _links(node: Node) -> list[str]:
    return [source for source in node.inputs.values() if isinstance(source, str)]


def _functions_in(node: Node) -> tuple[Function, ...]:
    if isinstance(node, OpNode):
        return ()
    return (node.cond, node.body) if isinstance(node, WhileNode) else (node.then_branch, node.else_branch)
