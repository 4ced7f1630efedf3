"""What the two clients share: every operation, as one request and a way to read its reply."""

import functools
import os
import secrets
import ssl
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import httpx
import numpy as np

from opwire.client.arguments import Arguments, Remote, adopt, kind_of, to_node, type_alone
from opwire.client.calls import Call
from opwire.client.graph import Graph, read_value
from opwire.client.handles import Handle, OwnedRefs
from opwire.client.methods import OpMethods
from opwire.client.nodes import add_operator
from opwire.errors import invalid, quote
from opwire.ops import Op
from opwire.transport.destination import Destination
from opwire.transport.sockets import Transport
from opwire.values.sparse import SparseTensor
from opwire.wire import safetensors
from opwire.wire.body import Verbatim

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_TIMEOUT = httpx.Timeout(300, connect=5)
_FREE_SECONDS = 5
_FREE_BATCH = 10_000  # Refs in one request: under half of the 1 MB to which proxies often limit a body.
_DEVICES = ("auto", "cpu", "gpu")

Dense = TypeVar("Dense")
Sparse = TypeVar("Sparse")
Csr = TypeVar("Csr")
Several = TypeVar("Several")
Kept = TypeVar("Kept")
SeveralKept = TypeVar("SeveralKept")
Values = TypeVar("Values")
HttpClient = TypeVar("HttpClient", httpx.Client, httpx.AsyncClient)
HttpTransport = TypeVar("HttpTransport", httpx.BaseTransport, httpx.AsyncBaseTransport)
Refs = str | Sequence[str]


class Session(
    OpMethods[Dense, Sparse, Csr, Several, Kept, SeveralKept],
    Generic[Dense, Sparse, Csr, Several, Kept, SeveralKept, Values, HttpClient, HttpTransport],
):
    _stock_transport: Callable[..., HttpTransport]
    _stock_client: type[HttpClient]

    def __init__(
        self,
        url: str | httpx.URL | None = None,
        *,
        api_key: str | None = None,
        timeout: float | httpx.Timeout | None = DEFAULT_TIMEOUT,
        retries: int = 5,
        affinity: str | None = None,
        verify: ssl.SSLContext | bool = True,
        http_client: HttpClient | None = None,
        transport: HttpTransport | None = None,
    ) -> None:
        """Connects on first use.

        Args:
            url: `http://`, `https://` or `unix:/path/to/socket`. Default: OPWIRE_URL, or http://127.0.0.1:8000.
            api_key: Default: OPWIRE_API_KEY.
            timeout: The seconds for which the server may stay silent, or None for no limit.
            retries: How often to try again, where that is safe.
            affinity: Clients that give the same value reach the same replica, so they can share refs.
            verify: Whom to trust over https. Default: the system's authorities.
            http_client: Your own httpx client, for proxies, hooks and the like. It is not closed with this one.
            transport: Your own httpx transport. It is not closed with this client.
        """
        if http_client and not isinstance(http_client, self._stock_client):
            raise TypeError(f"the http_client of {type(self).__name__} must be an httpx.{self._stock_client.__name__}")
        base_url = str(http_client.base_url) if http_client else ""
        self.url = str(url or base_url or os.environ.get("OPWIRE_URL") or DEFAULT_URL).rstrip("/")
        self.affinity = affinity or secrets.token_hex(8)
        self._retries = retries
        self._closed = False
        self._owned = OwnedRefs(self)

        # httpx's default of 5 s is too short for large tensors, so only a timeout that its owner chose is taken over.
        if http_client and timeout is DEFAULT_TIMEOUT and http_client.timeout != httpx.Timeout(5):
            timeout = http_client.timeout
        key, headers = api_key or os.environ.get("OPWIRE_API_KEY"), http_client.headers if http_client else {}
        self._destination = Destination(self.url, key, self.affinity, headers, httpx.Timeout(timeout))

        self._http_client: HttpClient | None = http_client
        self._owns_transport = transport is None
        if transport is None and self._destination.is_tls and not http_client:
            # Given True, httpx would trust certifi's authorities instead of the system's.
            transport = self._stock_transport(verify=ssl.create_default_context() if verify is True else verify)
        self._transport: HttpTransport = transport or Transport(self._destination.address)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.url}>"

    def _run(self, prepare: Callable[[], Call]) -> Any:
        """Carries out a call, or returns an awaitable that does."""
        raise NotImplementedError

    def _run_converting(self, prepare: Callable[[], Call], values: Iterable[Any]) -> Any:
        """`_run`, for a call that may take a while to convert these values."""
        return self._run(prepare)

    def _free(self, refs: Sequence[str]) -> Any:
        """Carries out `_free_calls`, or returns an awaitable that does."""
        raise NotImplementedError

    def _free_dropped_soon(self) -> None:
        """Frees the values of dropped handles; called from a background thread."""
        raise NotImplementedError

    def put(self, value: Any, *, device: str = "auto") -> Kept:
        """Stores a dense tensor, a sparse tensor or a CSR matrix on the server, for use as any argument."""

        def prepare() -> Call:
            adopted = type_alone(adopt(value, "value"), "value")
            if kind_of(adopted) == "sparse" or isinstance(adopted, Remote):
                return self._keep_through_graph(adopted, device)
            tree = {"value": to_node(adopted)}
            return self._call(
                "POST", "/v1/tensors", tree, lambda r: Handle(self._owned, [r]), device=device, keeps=True
            )

        handle: Kept = self._run_converting(prepare, [value])
        return handle

    def attach(self, ref: Refs) -> Kept:
        """A handle of this client's own to the value behind a detached ref. The ref stays valid until it is freed."""
        handle: Kept = self._run(lambda: self._keep_through_graph(_Detached(ref), "auto"))
        return handle

    def get(self, value: Handle | Refs) -> Any:
        """Fetches a resident value, by handle or by ref."""
        remote = value if isinstance(value, Handle) else _Detached(value)

        def prepare() -> Call:
            if remote.kind == "sparse":
                return self.graph().prepare([remote], [], "auto", lambda results: results[0])
            path = f"/v1/tensors/{remote.links[0]['ref']}"
            return self._call("GET", path, None, lambda reply: read_value(reply["value"]))

        return self._run(prepare)

    def free(self, *values: Handle | Refs) -> Any:
        """Frees resident values now, by handle or by ref. One that is gone already is passed over."""
        links = (link for v in values for link in (v if isinstance(v, Handle) else _Detached(v)).links)
        return self._free([link["ref"] for link in links])

    def send(self, path: str, tree: dict[str, Any], *, device: str = "auto") -> Any:
        """Posts a request that is in the wire's own form, with arrays for tensors, and returns the reply likewise."""
        keeps = bool(tree.get("keep")) or "keep=" in path or path.endswith("v1/tensors")
        return self._run(lambda: self._call("POST", path, tree, lambda reply: reply, device=device, keeps=keeps))

    def graph(self) -> Graph[Values]:
        """An empty graph: the same op methods, returning nodes, for many ops in one request."""
        return Graph(self._run, functools.partial(self._call, "POST", "/v1/graph"), self._owned)

    def _keep_through_graph(self, value: Any, device: str) -> Call:
        return self.graph().prepare([], [value], device, lambda results: results[0])

    def _run_operator(self, ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
        """Computes an operator on handles as a graph whose one result is kept."""

        def prepare() -> Call:
            graph = self.graph()
            return graph.prepare([], [add_operator(graph, ufunc, operands)], "auto", lambda results: results[0])

        return self._run_converting(prepare, operands)

    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any:
        def prepare() -> Call:
            arguments = Arguments(op, given, grouped=grouped)
            return (self._as_graph if arguments.need_a_graph(keep) else self._as_single_call)(arguments, keep, device)

        return self._run_converting(prepare, given.values())

    def _as_single_call(self, arguments: Arguments, keep: bool, device: str) -> Call:
        op = arguments.op

        def finish(reply: dict[str, Any]) -> Any:
            if op.sparse_result and (parts := arguments.sparse_result_parts(reply)):
                named = zip(op.sparse_result.names, parts, strict=True)
                return SparseTensor(*(part if name else part.copy() for name, part in named))
            outputs = [reply[name] for name in op.outputs]
            return arguments.result([Handle(self._owned, [out]) if keep else read_value(out) for out in outputs])

        path = f"/v1/ops/{op.name}?keep=true" if keep else f"/v1/ops/{op.name}"
        return self._call("POST", path, arguments.to_message(), finish, device=device, keeps=keep)

    def _as_graph(self, arguments: Arguments, keep: bool, device: str) -> Call:
        graph, given = self.graph(), arguments.operands | arguments.attrs
        nodes = graph._invoke(arguments.op, given, grouped=arguments.grouped, keep=False, device="auto")
        wanted = list(nodes) if isinstance(nodes, tuple) else [nodes]
        return graph.prepare([] if keep else wanted, wanted if keep else [], device, arguments.result)

    def _free_calls(self, refs: Sequence[str]) -> Iterator[Callable[[], Call]]:
        for start in range(0, len(refs), _FREE_BATCH):
            yield functools.partial(self._free_call, refs[start : start + _FREE_BATCH])

    def _free_call(self, refs: Sequence[str]) -> Call:
        """Gives up early, so that a dead server does not hold up `close` or the program's exit."""
        call = self._call("POST", "/v1/tensors/free", {"refs": Verbatim(refs)}, lambda _: None)
        call.request.extensions["timeout"] = httpx.Timeout(_FREE_SECONDS).as_dict()
        call.retries, call.longest_retry_after = min(call.retries, 1), _FREE_SECONDS
        return call

    def _call(
        self,
        method: str,
        path: str,
        tree: dict[str, Any] | None,
        finish: Callable[[dict[str, Any]], Any],
        *,
        device: str = "auto",
        keeps: bool = False,
    ) -> Call:
        if self._closed:
            raise RuntimeError("this client is closed")
        if device not in _DEVICES:
            raise invalid("device", f"= {quote(device)} must be one of: {', '.join(_DEVICES)}")
        if device != "auto":
            path += f"{'&' if '?' in path else '?'}device={device}"
        request = self._destination.request(method, path, None if tree is None else safetensors.encode(tree))
        return Call(request, finish, keeps, self._retries, self._owned)


class _Detached(Remote):
    """A value known only by its ref, or by the three refs of a sparse tensor."""

    def __init__(self, ref: Refs) -> None:
        refs = [ref] if isinstance(ref, str) else ref
        if not isinstance(refs, Sequence) or len(refs) not in (1, 3) or not all(map(_is_ref, refs)):
            raise invalid("ref", f"= {quote(ref)} is neither a ref nor the three refs of a sparse tensor")
        self.kind, self.dtype = "sparse" if len(refs) == 3 else "dense", None
        self.links = [{"ref": part} for part in refs]


def _is_ref(text: Any) -> bool:
    return isinstance(text, str) and text.isascii() and text.replace("-", "").isalnum()
