"""A graph's functions, indexed once however often they are called."""

from typing import Any

from opwire.errors import quote
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.graphs import canonical

MAX_CALL_DEPTH = 48


class LibraryFunction:
    def __init__(self, proto: Any) -> None:
        self.nodes = {node.name: node for node in proto.node_def}
        self.parameters = [canonical(parameter.name) for parameter in proto.signature.input_arg]
        self.result_names = [result.name for result in proto.signature.output_arg]
        self.wanted = [f"^{node}" for node in sorted(proto.control_ret.values())]
        """The nodes that run for their effects, and then the results."""
        self.wanted += [proto.ret.get(name, "") for name in self.result_names]


class Library:
    def __init__(self, proto: Any) -> None:
        self._protos = {function.signature.name: function for function in proto.function}
        self._functions: dict[str, LibraryFunction] = {}
        self._sizes: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._protos

    def __getitem__(self, name: str) -> LibraryFunction:
        if name not in self._protos:
            raise ModelError(f"the graph calls the function {quote(name)}, which it does not have")
        if name not in self._functions:
            self._functions[name] = LibraryFunction(self._protos[name])
        return self._functions[name]

    def inlined_size(self, name: str, depth: int) -> int:
        """In nodes and their inputs. A few functions that each call the next twice make billions."""
        if depth > MAX_CALL_DEPTH:
            raise ModelError(f"the function {quote(name)} calls itself, or calls nest more than {MAX_CALL_DEPTH} deep")
        if name not in self._sizes:
            nodes = self[name].nodes.values()
            callees = [callee for node in nodes for callee in _names_in(node) if callee in self]
            own = sum(1 + len(node.input) for node in nodes)
            self._sizes[name] = own + sum(self.inlined_size(callee, depth + 1) for callee in callees)
        return self._sizes[name]


def _names_in(node: Any) -> list[str]:
    """Those that may be of functions."""
    return [node.op, *(function.name for attr in node.attr.values() for function in (attr.func, *attr.list.func))]
