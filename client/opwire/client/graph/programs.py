"""A graph in the wire's form, for one choice of outputs. Making it takes no client."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node, all_paths
from opwire.client.graph.steps import Step, live_steps
from opwire.wire import safetensors
from opwire.wire.body import Body


class Program:
    """All of a graph's request but the values of its placeholders. The same program always has the same text."""

    def __init__(
        self, builder: GraphBuilder, fetched: Sequence[Node], kept: Sequence[Node], replaced: Mapping[str, str]
    ) -> None:
        """`replaced` maps paths to the ones to use instead."""
        steps = [_replace_paths(step, replaced) for step in builder.root.steps] if replaced else builder.root.steps
        # A kept sparse tensor's shape is fetched too, for its handle to show.
        shapes = [node.paths[2] for node in kept if node.kind == "sparse"]
        outputs = [replaced.get(path, path) for path in all_paths(fetched) + shapes]
        keep = [replaced.get(path, path) for path in all_paths(kept)]
        self.names = builder.names
        live, self.used_paths = live_steps(steps, [*outputs, *keep])
        self.constants = {name: value for name, value in builder.constants.items() if name in self.used_paths}
        self.text = safetensors.to_json({"nodes": [step.to_wire() for step in live], "outputs": outputs, "keep": keep})


class GraphRequest(NamedTuple):
    """The reply's outputs are the parts of each of `fetched`, then the shape of each sparse tensor in `kept`."""

    program: Program
    fed: dict[str, Any]
    fetched: Sequence[Node]
    kept: Sequence[Node]

    def encode(self) -> Body:
        return safetensors.encode({"inputs": self.program.constants | self.fed}, self.program.text)


def flatten(values: Iterable[Any]) -> Iterator[Any]:
    """A list of nodes, or an op's several outputs, counts as that many values."""
    for value in values:
        yield from flatten(value) if _holds_nodes(value) else [value]


def _holds_nodes(value: Any) -> bool:
    return isinstance(value, list | tuple) and (not value or type(value[0]) is Node or _holds_nodes(value[0]))


def _replace_paths(step: Step, replaced: Mapping[str, str]) -> Step:
    def relink(tree: Any) -> Any:
        if type(tree) is list:
            return list(map(relink, tree))
        if type(tree) is not dict:
            return tree
        return {key: replaced.get(part, part) if key == "from" else relink(part) for key, part in tree.items()}

    if replaced.keys().isdisjoint(step.uses):
        return step
    return dataclasses.replace(step, args=relink(step.args), uses=[replaced.get(path, path) for path in step.uses])
