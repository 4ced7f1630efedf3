"""A graph under construction: its inputs, its steps, and the scope that new steps go to."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from opwire.client.arguments import Arguments
from opwire.client.graph.names import Names
from opwire.client.graph.nodes import Node
from opwire.client.graph.specs import Specs, specs_of
from opwire.client.graph.steps import Scope, Step
from opwire.client.methods import GraphMethods
from opwire.client.operands import is_binary_literal, kind_of, to_operand, type_alone, wire_parts
from opwire.errors import invalid
from opwire.functions.arguments import read_arguments
from opwire.ops import Op
from opwire.schema.op import paths_of
from opwire.schema.parameters import Sparse
from opwire.values.literals import Literal

# Literals stay among a step's arguments, where they take the dtype of its other inputs.
_LITERALS = frozenset({bool, int, float, complex, str, type(None), Literal})
_WRITTEN_IN_PLACE = _LITERALS | {list, tuple, range, dict}


class GraphBuilder(GraphMethods):
    """It holds no Node. That would be a cycle, and a dropped graph's handles would live until the next collection."""

    def __init__(self) -> None:
        self.names, self.specs = Names(), Specs()
        self.root = self.scope = Scope()
        self.constants: dict[str, Any] = {}
        """The arrays, literals, CSR matrices and refs that are sent as inputs, by name."""
        self.sizes: set[str] = set()
        """The paths of sizes, and of arithmetic on sizes alone, for which NumPy would have Python numbers."""
        self._converted: dict[tuple[Any, str | None], tuple[Any, Scope, str, Sequence[str]]] = {}
        """Each value that has been used, held so that nothing else gets its id, and the fields of its node."""

    @contextlib.contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        previous, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = previous

    def add_constant(self, operand: Any) -> Node:
        """Constants are inputs of the whole graph, wherever they are first used."""
        names, typed = [], type_alone(operand)
        sent = typed if is_binary_literal(operand) else operand
        for part, spec in zip(wire_parts(sent), specs_of(typed), strict=True):
            names.append(name := self.names.new())
            self.constants[name], self.specs[name] = part, spec
        if type(sent) is Literal:
            self.specs.untyped.add(name)
        return Node(self, self.root, kind_of(operand) or "dense", names)

    def add_op(self, op: Op, given: dict[str, Any], *, grouped: bool) -> Any:
        """Returns a node wherever a call would return a value."""
        arguments = Arguments(op, given, grouped=grouped, convert=self.to_operand)
        uses: list[str] = []
        for key, operand in arguments.operands.items():
            arguments.operands[key] = self._link(operand, key, uses)
        name, args = self.names.new(), arguments.to_tree()

        paths: list[str] = []
        nodes: dict[str, Any] = {}
        for key, output in op.outputs.items():
            if output.count:
                _, attrs = read_arguments(op, args)
                paths += (items := paths_of(f"{name}.{key}", output, attrs))
                nodes[key] = [Node(self, self.scope, output.kind, [path]) for path in items]
            else:
                paths.append(path := f"{name}.{key}")
                nodes[key] = Node(self, self.scope, output.kind, [path])
        self.scope.steps.append(step := Step(name, op.name, args, uses, paths))
        self.specs.defer(op, step)

        def sparse_node(_: Sparse, parts: Sequence[Any]) -> Node:
            """A part that comes from an argument is a link."""
            return Node(self, self.scope, "sparse", [p["from"] if type(p) is dict else p.paths[0] for p in parts])

        return arguments.pack(nodes, lambda node: node, sparse_node)

    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any:
        return self.add_op(op, given, grouped=grouped)

    def _link(self, operand: Any, path: str, uses: list[str]) -> Any:
        """The operand with every array and ref in it made a node of this scope, whose paths are added to `uses`."""
        if type(operand) in _LITERALS:
            return operand
        if type(operand) is list:
            return [self._link(item, path, uses) for item in operand]
        if type(operand) is dict and "ref" not in operand:
            return {key: self._link(part, path, uses) for key, part in operand.items()}
        node = self.bring_in(self.to_node(operand, path), path)
        uses += node.paths
        return node

    def to_node(self, value: Any, path: str, kind: str | None = None) -> Node:
        """`to_operand`, with a literal made an input too."""
        operand = self.to_operand(value, path, kind)
        return operand if type(operand) is Node else self.add_constant(operand)

    def to_operand(self, value: Any, path: str, kind: str | None = None) -> Any:
        """A literal, or a node of the kind wanted. A value that is used many times is converted and sent once."""
        is_node = type(value) is Node
        if is_node:
            if value.builder is not self:
                raise invalid(path, "is a node of another graph")
            if kind is None or kind == value.kind:
                return value
        elif type(value) in _WRITTEN_IN_PLACE:
            return to_operand(value, path, kind)
        key = tuple(value.paths) if is_node else id(value), None if kind == "dense" else kind
        if key not in self._converted:
            node = self._in_kind(value if is_node else self.add_constant(to_operand(value, path, kind)), kind)
            self._converted[key] = None if is_node else value, node.scope, node.kind, node.paths
        return Node(self, *self._converted[key][1:])

    def _in_kind(self, node: Node, kind: str | None) -> Node:
        if {node.kind, kind} != {"csr", "sparse"}:
            return node
        with self.inside(node.scope):  # So that a loop does not convert an outer value in every turn.
            if kind == "sparse":
                return self.csr_sparse_matrix_to_sparse_tensor(node)
            return self.sparse_tensor_to_csr_sparse_matrix(node)

    def bring_in(self, node: Node, path: str) -> Node:
        """The node as the current scope sees it. A function sees only its inputs, so an outer node becomes one."""
        if node.scope is self.scope:
            return node
        return Node(self, self.scope, node.kind, self._capture(node, self.scope, path))

    def _capture(self, node: Node, scope: Scope, path: str) -> Sequence[str]:
        if scope is node.scope:
            return node.paths
        if scope.outer is None:
            raise invalid(path, "was made inside a loop or a branch, and exists only there; return it from there")
        outer_paths = self._capture(node, scope.outer, path)
        for outer_path in outer_paths:
            if outer_path not in scope.captures:
                scope.captures[outer_path] = name = self.names.new()
                self.specs.copy(outer_path, name)
        return [scope.captures[outer_path] for outer_path in outer_paths]
