"""A graph as a model: its placeholders are the inputs, and its constants are stored with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.client.graph.placeholders import Placeholder
from opwire.client.graph.steps import live_steps
from opwire.errors import invalid, quote
from opwire.functions import file
from opwire.functions.graphs import check_node_count, require_identifier
from opwire.schema.specs import is_known
from opwire.values.tensors import NAMES


def save(builder: GraphBuilder, placeholders: Iterable[Placeholder], outputs: Mapping[str, Node], folder: Path) -> Path:
    for name in outputs:
        require_identifier(name, "outputs")
    output_paths = _by_name([(name, node.paths) for name, node in outputs.items()], "outputs")
    steps, used = live_steps(builder.root.steps, list(output_paths.values()))
    check_node_count(len(steps))
    input_paths = _by_name([(p.name, p.paths) for p in placeholders if not used.isdisjoint(p.paths)], "placeholder")
    constants = {name: value for name, value in builder.constants.items() if name in used}
    if any(map(_is_ref, constants.values())):
        raise invalid("outputs", "depend on a handle, whose value is on a server; build the graph with handle.get()")
    program = {
        "inputs": {name: _port(builder, name, path) for name, path in input_paths.items()},
        "nodes": [step.to_wire() for step in steps],
        "outputs": {name: _port(builder, name, path) for name, path in output_paths.items()},
    }
    return file.write(folder, constants, program)


def _by_name(values: Sequence[tuple[str, Sequence[str]]], argument: str) -> dict[str, str]:
    """A sparse tensor `x` is its parts `x`, `x_1` and `x_2`, as in a SavedModel."""
    named: dict[str, str] = {}
    for name, path in _parts(values):
        if name in named:
            raise invalid(argument, f"has the name {quote(name)}, which a part of a sparse tensor takes")
        named[name] = path
    return named


def _parts(values: Sequence[tuple[str, Sequence[str]]]) -> Iterator[tuple[str, str]]:
    for name, paths in values:
        yield from ((f"{name}_{position}" if position else name, path) for position, path in enumerate(paths))


def _is_ref(value: Any) -> bool:
    return type(value) is dict and ("ref" in value or any(map(_is_ref, value.values())))


def _port(builder: GraphBuilder, name: str, path: str) -> dict[str, Any]:
    if (spec := builder.specs[path]) is None:
        raise invalid(name, "depends on an op that refuses its arguments; run the graph to see which")
    shape = None if spec.known_shape is None else [size if is_known(size) else None for size in spec.shape]
    return {"path": path, "dtype": NAMES[spec.dtype], "shape": shape, "kind": spec.kind}
