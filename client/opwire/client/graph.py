"""Graphs: many ops built on the client and run in one request."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Never, TypeVar

from opwire.client.arguments import Arguments, adopt, kind_of, sparse_parts, to_node, type_alone
from opwire.client.handles import Handle, OwnedRefs
from opwire.client.methods import OpMethods
from opwire.client.nodes import Node
from opwire.errors import invalid
from opwire.ops import Op
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.wire.body import Verbatim

if TYPE_CHECKING:
    from opwire.client.calls import Call

Values = TypeVar("Values")

# Literals stay among a node's arguments, where they take the dtype of its other inputs.
_WRITTEN_IN_PLACE = frozenset({bool, int, float, complex, str, type(None), list, tuple, range, dict, Literal})


class Graph(OpMethods[Node, Node, Node, tuple[Node, ...], Never, Never], Generic[Values]):
    """Has the client's op methods, which here return nodes. Arrays are read when it runs, not copied before."""

    def __init__(
        self, run: Callable[[Callable[[], "Call"]], Values], post: Callable[..., "Call"], owned: OwnedRefs
    ) -> None:
        self._run, self._post, self._owned = run, post, owned
        self._names = (f"v{number}" for number in itertools.count())
        self._inputs: dict[str, Any] = {}
        self._nodes: list[tuple[dict[str, Any], list[str]]] = []
        """Each node as it is sent, with the names of the inputs and nodes that it uses."""
        self._adopted: dict[tuple[Any, str | None], tuple[Any, str, Any, Any]] = {}
        """Each value that has been used, held so that nothing else gets its id, and what makes a node of it. Nodes
        themselves would make a cycle, and keep a dropped graph's handles alive until the next collection."""

    def input(self, value: Any) -> Node:
        """A node for an array, a sparse value or a handle, so that Python's operators can start from it."""
        node = self._adopt(value, "value")
        return node if type(node) is Node else self._new_input(type_alone(node, "value"))

    def run(self, *outputs: Any, keep: Iterable[Any] = (), device: str = "auto") -> Values:
        """Runs what these nodes need. Returns a tuple: the values of `outputs`, then handles for `keep`."""
        if isinstance(keep, bool):
            raise TypeError("keep takes the nodes to keep, as in graph.run(keep=[node])")
        return self._run(
            lambda: self.prepare(_spread(outputs), _spread([keep] if isinstance(keep, Node) else keep), device, tuple)
        )

    def prepare(
        self, outputs: Sequence[Any], keep: Sequence[Any], device: str, finish: Callable[[list[Any]], Any]
    ) -> "Call":
        fetched, kept = list(map(self.input, outputs)), list(map(self.input, keep))
        # A kept sparse tensor's shape is fetched too, for its handle to show.
        output_paths = [path for node in fetched for path in node.paths] + [
            n.paths[2] for n in kept if n.kind == "sparse"
        ]
        kept_paths = [path for node in kept for path in node.paths]

        needed, nodes = {path.partition(".")[0] for path in output_paths + kept_paths}, []
        for node, uses in reversed(self._nodes):
            if node["name"] in needed:
                needed.update(uses)
                nodes.append(node)
        request = {
            "inputs": {name: value for name, value in self._inputs.items() if name in needed},
            "nodes": Verbatim(nodes[::-1]),
            "outputs": Verbatim(output_paths),
            "keep": Verbatim(kept_paths),
        }

        def read(reply: dict[str, Any]) -> Any:
            values, residents = iter(reply["outputs"]), iter(reply["kept"])
            results: list[Any] = [
                SparseTensor(*itertools.islice(values, 3)) if node.kind == "sparse" else read_value(next(values))
                for node in fetched
            ]
            for node in kept:
                parts = list(itertools.islice(residents, len(node.paths)))
                results.append(Handle(self._owned, parts, next(values) if node.kind == "sparse" else None))
            return finish(results)

        return self._post(request, read, device=device, keeps=bool(kept))

    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any:
        if keep or device != "auto":
            raise TypeError("keep and device belong to graph.run(), not to a node")
        arguments = Arguments(op, given, grouped=grouped, adopt=self._adopt)
        uses: list[str] = []
        for name, operand in arguments.operands.items():
            if type(operand) is not Literal:
                arguments.operands[name] = self._link(operand, name, uses)
        name = next(self._names)
        self._nodes.append(({"name": name, "op": op.name, "args": arguments.to_tree()}, uses))

        if op.sparse_result and (
            parts := arguments.sparse_result_parts({o: {"from": f"{name}.{o}"} for o in op.outputs})
        ):
            return Node(self, "sparse", parts)
        nodes = [Node(self, spec.kind, [{"from": f"{name}.{o}"}]) for o, spec in op.outputs.items()]
        if nodes[0].kind == "csr":  # It has the first operand's dtype. Operators use faster ops if they know it.
            nodes[0].dtype = getattr(arguments.operands.get(next(iter(op.operands))), "dtype", None)
        return arguments.result(nodes)

    def _link(self, operand: Any, path: str, uses: list[str]) -> Any:
        """The operand with every array in it made a node, and the names that it uses added to `uses`."""
        if type(operand) is list:
            return [self._link(item, path, uses) for item in operand]
        if type(operand) is dict:
            return {key: self._link(part, path, uses) for key, part in operand.items()}
        if type(operand) is Literal or type(operand) is str:
            return operand
        node = operand if type(operand) is Node and operand.graph is self else self._adopt(operand, path)
        uses += node.sources
        return node

    def _adopt(self, value: Any, path: str, kind: str | None = None) -> Any:
        """The value as a node of the kind wanted. A value that is used many times is converted and sent once."""
        if type(value) is Node:
            if value.graph is not self:
                raise invalid(path, "is a node of another graph")
            if kind in (value.kind, None):
                return value
        elif type(value) in _WRITTEN_IN_PLACE:
            return adopt(value, path, kind)
        is_node = type(value) is Node
        key = tuple(value.paths) if is_node else id(value), kind
        if key not in self._adopted:
            node = value if is_node else self._new_input(adopt(value, path, kind))
            if (node.kind, kind) == ("csr", "sparse"):
                node = self.csr_sparse_matrix_to_sparse_tensor(node)
            elif (node.kind, kind) == ("sparse", "csr"):
                node = self.sparse_tensor_to_csr_sparse_matrix(node)
            self._adopted[key] = None if is_node else value, node.kind, node.links, node.dtype
        return Node(self, *self._adopted[key][1:])

    def _new_input(self, value: Any) -> Node:
        kind, links = kind_of(value) or "dense", []
        for part in sparse_parts(value) if kind == "sparse" else [to_node(value)]:
            self._inputs[name := next(self._names)] = part
            links.append({"from": name})
        return Node(self, kind, links, getattr(value, "dtype", None))


def _spread(values: Iterable[Any]) -> list[Any]:
    """A list of nodes, or an op's several outputs, counts as that many."""
    groups = (v if isinstance(v, list | tuple) and v and type(v[0]) is Node else [v] for v in values)
    return list(itertools.chain.from_iterable(groups))


def read_value(node: Any) -> Any:
    """A reply's tensor as it is, or its five CSR parts as a matrix."""
    return CSRMatrix(**node) if isinstance(node, dict) else node
