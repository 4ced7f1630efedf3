"""A value that a graph will compute."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from opwire.client.arrays.interface import ArrayFunction, RemoteArray
from opwire.client.graph.steps import Scope, links_to
from opwire.schema.specs import NotKnownError, is_known
from opwire.values.tensors import Array, DType

if TYPE_CHECKING:
    from opwire.client.graph.builder import GraphBuilder


class Node(RemoteArray["Node"]):
    """A value that a graph will compute. It acts as a NumPy array whose operators and functions add nodes."""

    __slots__ = ("builder", "kind", "paths", "scope")

    def __init__(self, builder: "GraphBuilder", scope: Scope, kind: str, paths: Sequence[str]) -> None:
        self.builder, self.scope, self.kind = builder, scope, kind
        self.paths = paths
        """Its path in its scope; for a sparse tensor, those of its indices, values and shape."""

    @property
    def links(self) -> list[dict[str, str]]:
        return links_to(self.paths)

    @property
    def values_path(self) -> str:
        """The path of the part that has the node's dtype."""
        return self.paths[1 if self.kind == "sparse" else 0]

    @property
    def dtype(self) -> DType | None:
        """None only if it depends on a bare ref, or on an op that refuses its arguments."""
        spec = self.builder.specs[self.values_path]
        return spec.dtype if spec else None

    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """Has None for each size that shows only at run time, and is None if the rank does too."""
        if (spec := self.builder.specs[self.paths[-1]]) is None:
            return None
        try:
            sizes = spec.value.reshape(-1).tolist() if self.kind == "sparse" else spec.shape
        except NotKnownError:
            return None
        return tuple(size if is_known(size) else None for size in sizes)

    @property
    def ndim(self) -> int | None:
        return None if (shape := self.shape) is None else len(shape)

    def _apply(self, function: ArrayFunction, /, *args: Any, **options: Any) -> "Node":
        from opwire.client.arrays.dispatch import add_function  # Which is built on this class.

        node: Node = add_function(self.builder, function, args, options)
        return node

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        # SciPy leaves `matrix @ node` to the node only if NumPy takes that for an object, and not for an array.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("scipy.sparse."):
            return np.empty((), object)
        raise TypeError("a node has no value until its graph runs; np.stack makes one node of several")

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a node has no value until its graph runs; combine masks with & and |, "
            "and choose with np.where or graph.cond"
        )

    def __repr__(self) -> str:
        shape = "..." if self.shape is None else ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"<Node {self.kind} {'?' if self.dtype is None else self.dtype}[{shape}] {', '.join(self.paths)}>"


def all_paths(nodes: Sequence[Node]) -> list[str]:
    return [path for node in nodes for path in node.paths]
