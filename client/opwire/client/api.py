"""The server's API as Calls: each operation's request, and how to read its reply. No I/O happens here."""

import functools
import itertools
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import httpx

from opwire.client.arguments import Arguments
from opwire.client.calls import Call
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.nodes import Node
from opwire.client.graph.programs import GraphRequest, Program, flatten
from opwire.client.handles import BareRef, Handle
from opwire.client.operands import Remote, from_wire, kind_of, to_operand, to_wire, type_alone
from opwire.client.outputs import pack_outputs
from opwire.client.ownership import OwnedRefs
from opwire.devices import check_device
from opwire.ops import Op
from opwire.schema.parameters import Sparse
from opwire.transport.messages import Request
from opwire.values.sparse import SparseTensor
from opwire.wire import safetensors
from opwire.wire.body import Body, Verbatim

_FREE_SECONDS = 5
_FREE_BATCH = 10_000  # Refs in one request: under half of the 1 MB to which proxies often limit a body.

Finish = Callable[[dict[str, Any]], Any]


class Api:
    def __init__(self, url: str, timeout: httpx.Timeout, retries: int, owned: OwnedRefs) -> None:
        self._url, self._timeout, self._retries, self._owned = url, timeout, retries, owned

    def op(self, op: Op, given: dict[str, Any], grouped: bool, keep: bool, device: str) -> Call:
        arguments = Arguments(op, given, grouped=grouped)
        if arguments.need_a_graph(keep):
            return self._op_as_graph(arguments, keep, device)

        def finish(reply: dict[str, Any]) -> Any:
            return arguments.pack(reply, self._handle if keep else from_wire, _sparse_tensor)

        path = f"/v1/ops/{op.name}?keep=true" if keep else f"/v1/ops/{op.name}"
        return self._call(path, safetensors.encode(arguments.to_request()), finish, device, keeps=keep)

    def _op_as_graph(self, arguments: Arguments, keep: bool, device: str) -> Call:
        builder, op = GraphBuilder(), arguments.op
        returned = builder.add_op(op, arguments.operands | arguments.attrs, grouped=arguments.grouped)
        if isinstance(returned, Node):
            return self._one_node(returned, keep, device)

        def finish(results: Iterator[Any]) -> Any:
            nodes = returned if len(arguments.results) > 1 else [returned]
            values = [[next(results) for _ in node] if type(node) is list else next(results) for node in nodes]
            return pack_outputs(op, dict(zip(arguments.results, values, strict=True)))

        return self._nodes(builder, list(flatten(returned)), keep, device, finish)

    def keep(self, result: Node | tuple[Node, ...]) -> Call:
        """Gives a handle for each node."""
        if isinstance(result, Node):
            return self._one_node(result, keep=True)
        return self._nodes(result[0].builder, list(result), True, "auto", tuple)

    def graph(self, request: GraphRequest, device: str) -> Call:
        call = self._graph(request, device, tuple)
        call.annotate = request.program.names.locate
        return call

    def put(self, value: Any, device: str) -> Call:
        operand = type_alone(to_operand(value, "value"))
        if kind_of(operand) == "sparse" or isinstance(operand, Remote):
            return self._one_node(GraphBuilder().to_node(operand, "value"), keep=True, device=device)
        body = safetensors.encode({"value": to_wire(operand)})
        return self._call("/v1/tensors", body, self._handle, device, keeps=True)

    def get(self, value: Handle | BareRef) -> Call:
        if value.kind == "sparse":
            return self._one_node(GraphBuilder().to_node(value, "value"), keep=False)
        return self._call(f"/v1/tensors/{value.links[0]['ref']}", None, lambda reply: from_wire(reply["value"]))

    def free(self, refs: Sequence[str]) -> Iterator[Callable[[], Call]]:
        for start in range(0, len(refs), _FREE_BATCH):
            yield functools.partial(self._free_batch, refs[start : start + _FREE_BATCH])

    def _free_batch(self, refs: Sequence[str]) -> Call:
        """Gives up early, so that a dead server does not hold up `close` or the program's exit."""
        call = self._call("/v1/tensors/free", safetensors.encode({"refs": Verbatim(refs)}), lambda _: None)
        call.request.timeout = httpx.Timeout(_FREE_SECONDS)
        call.retries, call.longest_retry_after = min(call.retries, 1), _FREE_SECONDS
        return call

    def list_ops(self, finish: Finish) -> Call:
        call = self._call("/v1/ops", None, finish)
        call.expects_json = True
        return call

    def list_models(self, finish: Callable[[list[dict[str, Any]]], Any]) -> Call:
        call = self._call("/v1/models", None, lambda reply: finish(reply["models"]))
        call.expects_json = True
        return call

    def model(
        self, name: str, signature: str, version: int | None, tree: dict[str, Any], keep: bool, device: str
    ) -> Call:
        def finish(reply: dict[str, Any]) -> dict[str, Any]:
            return {key: self._handle(value) if keep else from_wire(value) for key, value in reply.items()}

        path = _model_path(name, signature, version, keep)
        return self._call(path, safetensors.encode(tree), finish, device, keeps=keep)

    def send(self, path: str, tree: dict[str, Any], device: str) -> Call:
        keeps = bool(tree.get("keep")) or "keep=" in path or path.endswith("v1/tensors")
        return self._call(path, safetensors.encode(tree), lambda reply: reply, device, keeps=keeps)

    def _one_node(self, node: Node, keep: bool, device: str = "auto") -> Call:
        return self._nodes(node.builder, [node], keep, device, next)

    def _nodes(
        self, builder: GraphBuilder, nodes: list[Node], keep: bool, device: str, finish: Callable[[Iterator[Any]], Any]
    ) -> Call:
        fetched, kept = ([], nodes) if keep else (nodes, [])
        return self._graph(GraphRequest(Program(builder, fetched, kept, {}), {}, fetched, kept), device, finish)

    def _graph(self, request: GraphRequest, device: str, finish: Callable[[Iterator[Any]], Any]) -> Call:
        """`finish` gets the values of the fetched nodes, then handles for the kept ones."""

        def read(reply: dict[str, Any]) -> Any:
            values, residents = iter(reply["outputs"]), iter(reply["kept"])
            results: list[Any] = [
                SparseTensor(*itertools.islice(values, 3)) if node.kind == "sparse" else from_wire(next(values))
                for node in request.fetched
            ]
            for node in request.kept:
                parts = list(itertools.islice(residents, len(node.paths)))
                results.append(Handle(self._owned, parts, next(values) if node.kind == "sparse" else None))
            return finish(iter(results))

        return self._call("/v1/graph", request.encode(), read, device, keeps=bool(request.kept))

    def _handle(self, description: dict[str, Any]) -> Handle:
        return Handle(self._owned, [description])

    def _call(self, path: str, body: Body | None, finish: Finish, device: str = "auto", *, keeps: bool = False) -> Call:
        if device != "auto":
            path += f"{'&' if '?' in path else '?'}device={check_device(device)}"
        request = Request("POST" if body else "GET", path, body, self._timeout, {})
        return Call(self._url, request, finish, keeps, self._retries, self._owned)


@functools.lru_cache(64)
def _model_path(name: str, signature: str, version: int | None, keep: bool) -> str:
    versioned = "" if version is None else f"/versions/{int(version)}"
    query = urllib.parse.urlencode({"signature": signature} | ({"keep": "true"} if keep else {}))
    return f"/v1/models/{urllib.parse.quote(name, safe='')}{versioned}:call?{query}"


def _sparse_tensor(result: Sparse, parts: Sequence[Any]) -> SparseTensor:
    """A part that comes from an argument is copied, as every result is the caller's to change."""
    return SparseTensor(*(part if name else part.copy() for name, part in zip(result.names, parts, strict=True)))
