"""The structure of a TensorFlow graph: which nodes some results need, and in what order."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from opwire.errors import quote
from opwire_service.models.model import ModelError


def node_of(reference: str) -> str:
    """An input is `node`, `node:0` in the main graph, `node:output:0` in a function, or `^node` for order alone."""
    return reference.removeprefix("^").partition(":")[0]


def canonical(reference: str) -> str:
    return reference if ":" in reference or reference.startswith("^") else f"{reference}:0"


def needed_nodes(nodes: Mapping[str, Any], wanted: Iterable[str], fed: Collection[str]) -> Iterator[Any]:
    """The nodes that `wanted` depend on, each after its inputs. Nothing is needed for a tensor that is `fed`."""
    is_done: dict[str, bool] = {}
    path: list[tuple[Any, Iterator[str]]] = [(None, iter(wanted))]
    while path:
        node, inputs = path[-1]
        reference = next(inputs, None)
        if reference is None:
            path.pop()
            if node is not None:
                is_done[node.name] = True
                yield node
            continue
        name = node_of(reference)
        if is_done.get(name) or canonical(reference) in fed or (reference[:1] == "^" and f"{name}:0" in fed):
            continue
        if name in is_done:
            raise ModelError(f"the graph has a cycle through the node {quote(name)}")
        if name not in nodes:
            raise ModelError(f"the graph refers to the node {quote(name)}, which it does not have")
        is_done[name] = False
        path.append((nodes[name], iter(inputs_of(nodes[name]))))


def inputs_of(node: Any) -> list[str]:
    """A TensorFlow 1 loop is a cycle. Cut there, it is refused for its ops, which says more."""
    return [] if node.op in ("NextIteration", "RefNextIteration") else list(node.input)
