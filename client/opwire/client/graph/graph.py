"""The graph that users see."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Literal, Protocol

from numpy.typing import DTypeLike
from typing_extensions import TypeVar

from opwire.client.graph import control_flow, saving
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node, all_paths
from opwire.client.graph.placeholders import Placeholder
from opwire.client.graph.programs import GraphRequest, Program, flatten
from opwire.client.methods import GraphMethods
from opwire.errors import invalid, quote, suggest
from opwire.ops import Op, find

Values = TypeVar("Values", default=tuple[Any, ...])
"""What `run` returns: a tuple, or for an async client an awaitable of one."""

_MAX_PROGRAMS = 16


class GraphClient(Protocol):
    def _find_op(self, name: str) -> Op: ...
    def _run_graph(self, prepare: Callable[[], GraphRequest], fed: Iterable[Any], device: str) -> Any: ...


class Graph(GraphMethods, Generic[Values]):
    """Has the client's op methods, which here return nodes. Arrays are read when it runs, not copied before."""

    def __init__(self, client: GraphClient | None = None) -> None:
        """Without a client it can be built and saved but not run; `client.graph()` makes one that can."""
        self._client = client
        self._builder = GraphBuilder()
        self._placeholders: dict[str, Placeholder] = {}
        self._programs: dict[tuple[Any, ...], Program] = {}
        """Steps are only ever added, so a program stays true."""

    def input(self, value: Any) -> Node:
        """A node for an array, a sparse value or a handle, so that Python's operators can start from it."""
        return self._builder.to_node(value, "value")

    def placeholder(
        self,
        name: str,
        dtype: DTypeLike,
        shape: Sequence[int | None] | None = None,
        *,
        sparse: bool | Literal["csr"] = False,
    ) -> Node:
        """A node whose value is given to each run, as `feed={name: value}`. None stands for any size, or any shape."""
        if name in self._placeholders:
            raise invalid("name", f"= {quote(name)} is taken by another placeholder")
        self._placeholders[name] = placeholder = Placeholder(self._builder, name, dtype, shape, sparse)
        return Node(self._builder, self._builder.root, placeholder.kind, placeholder.paths)

    def while_loop(self, cond: Callable[..., Any], body: Callable[..., Any], initial: Any) -> Any:
        """Replaces the values by `body(*values)` for as long as `cond(*values)` is true, on the server.

        `initial` is a tuple of values, or one value; the result has the same form. The functions are called now, on
        nodes, and perhaps more than once.
        """
        return control_flow.while_loop(self._builder, cond, body, initial)

    def cond(self, pred: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
        """What one of the functions returns: a value or a tuple. Both are called now, but the server runs only one."""
        if not (callable(if_true) and callable(if_false)):
            raise TypeError("cond takes two functions, as in graph.cond(x < 0, lambda: -x, lambda: x)")
        return control_flow.cond(self._builder, pred, if_true, if_false)

    def run(
        self, *outputs: Any, keep: Iterable[Any] = (), feed: Mapping[str, Any] | None = None, device: str = "auto"
    ) -> Values:
        """Runs what these nodes need. Returns a tuple: the values of `outputs`, then handles for `keep`."""
        if self._client is None:
            raise RuntimeError("this graph has no client, so it cannot run; make it with client.graph()")
        if isinstance(keep, bool):
            raise TypeError("keep takes the nodes to keep, as in graph.run(keep=[node])")
        if any(isinstance(output, Mapping) and "ref" not in output for output in outputs):
            raise TypeError("run takes nodes by position, and the placeholders' values as feed={name: value}")
        fed, kept = feed or {}, [keep] if isinstance(keep, Node) else keep
        values: Values = self._client._run_graph(lambda: self._request(outputs, kept, fed), fed.values(), device)
        return values

    def save(self, folder: str | os.PathLike[str], outputs: Mapping[str, Any]) -> Path:
        """Writes what these named outputs need as a model, whole or not at all, and returns the file's path.

        The placeholders are its inputs. Its constants go inside. A model that the folder has already is replaced.
        """
        if not isinstance(outputs, Mapping) or not outputs:
            raise TypeError('outputs takes nodes by name, as in graph.save(folder, outputs={"y": node})')
        nodes = {name: self._builder.to_node(value, name) for name, value in outputs.items()}
        return saving.save(
            self._builder,
            self._placeholders.values(),
            dict(zip(nodes, self._results(nodes.values(), "outputs"), strict=True)),
            Path(folder),
        )

    def _request(self, outputs: Iterable[Any], keep: Iterable[Any], feed: Mapping[str, Any]) -> GraphRequest:
        fetched, kept = self._results(outputs, "outputs"), self._results(keep, "keep")
        fed: dict[str, Any] = {}
        replaced: dict[str, str] = {}
        for name, value in feed.items():
            if name not in self._placeholders:
                advice = suggest(str(name), self._placeholders)
                raise invalid("feed", f"has {quote(name)}, which is no placeholder's name; {advice}")
            inputs, converted = self._placeholders[name].fill(value)
            fed |= inputs
            replaced |= converted

        program = self._program(fetched, kept, replaced)
        for name, placeholder in self._placeholders.items():
            if name not in feed and not program.used_paths.isdisjoint(placeholder.paths):
                raise invalid(name, f"is a placeholder that these outputs need; pass feed={{{name!r}: ...}}")
        return GraphRequest(program, {k: v for k, v in fed.items() if k in program.used_paths}, fetched, kept)

    def _results(self, values: Iterable[Any], path: str) -> list[Node]:
        nodes = [self._builder.to_node(value, path) for value in flatten(values)]
        if any(node.scope is not self._builder.root for node in nodes):
            raise invalid(path, "has a node that was made inside a loop or a branch; return it from there")
        return nodes

    def _program(self, fetched: list[Node], kept: list[Node], replaced: dict[str, str]) -> Program:
        key = tuple(all_paths(fetched)), tuple((node.kind, *node.paths) for node in kept), *replaced
        if (program := self._programs.get(key)) is None:
            if len(self._programs) >= _MAX_PROGRAMS:
                self._programs.clear()
            program = self._programs[key] = Program(self._builder, fetched, kept, replaced)
        return program

    def _find_op(self, name: str) -> Op:
        return self._client._find_op(name) if self._client else find(name)

    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any:
        if keep or device != "auto":
            raise TypeError("keep and device belong to graph.run(), not to a node")
        return self._builder.add_op(op, given, grouped=grouped)
