"""What the two clients share. They differ only in how they carry out a Call: blocking, or awaited."""

import os
import secrets
import ssl
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias, TypeVar

import httpx

from opwire.client.api import Api
from opwire.client.arrays.dispatch import DESCRIPTIONS, add_function
from opwire.client.arrays.interface import ArrayFunction
from opwire.client.calls import Call
from opwire.client.graph.builder import GraphBuilder
from opwire.client.graph.programs import GraphRequest
from opwire.client.handles import BareRef, Handle
from opwire.client.methods import OpMethods
from opwire.client.ownership import OwnedRefs
from opwire.client.server_ops import ServerOps
from opwire.ops import Op
from opwire.transport.destination import Destination
from opwire.transport.httpx_sender import HttpxSender
from opwire.transport.sockets import SocketSender

if TYPE_CHECKING:
    from opwire.client.graph.graph import Graph

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_TIMEOUT = httpx.Timeout(300, connect=5)

Kept = TypeVar("Kept")
"""A handle, or an awaitable of one."""
Values = TypeVar("Values")
"""A tuple of a graph's results, or an awaitable of one."""
Refs: TypeAlias = str | Sequence[str]


class BaseClient(OpMethods, Generic[Kept, Values]):
    _httpx_client_class: ClassVar[type]
    _httpx_transport_class: ClassVar[type]

    def __init__(
        self,
        url: str | httpx.URL | None = None,
        *,
        api_key: str | None = None,
        timeout: float | httpx.Timeout | None = DEFAULT_TIMEOUT,
        retries: int = 5,
        affinity: str | None = None,
        verify: ssl.SSLContext | bool = True,
        http_client: httpx.Client | httpx.AsyncClient | None = None,
        transport: httpx.BaseTransport | httpx.AsyncBaseTransport | None = None,
    ) -> None:
        """Connects on first use.

        Args:
            url: `http://`, `https://` or `unix:/path/to/socket`. Default: OPWIRE_URL, or http://127.0.0.1:8000.
            api_key: Default: OPWIRE_API_KEY.
            timeout: The seconds for which the server may stay silent, and may compute. None sets no limit.
            retries: How often to try again, where that is safe.
            affinity: Clients that give the same value reach the same replica, so they can share refs.
            verify: Whom to trust over https. Default: the system's authorities.
            http_client: Your own httpx client, for proxies, hooks and the like. It is not closed with this one.
            transport: Your own httpx transport. It is not closed with this client.
        """
        if http_client and not isinstance(http_client, wanted := self._httpx_client_class):
            raise TypeError(f"the http_client of {type(self).__name__} must be an httpx.{wanted.__name__}")
        base_url = str(http_client.base_url) if http_client else ""
        self.url = str(url or base_url or os.environ.get("OPWIRE_URL") or DEFAULT_URL).rstrip("/")
        self.affinity = affinity or secrets.token_hex(8)
        self._closed = False
        self._owned = OwnedRefs(self)
        self._ops = ServerOps()

        # httpx's default of 5 s is too short for large tensors, so only a timeout that its owner chose is taken over.
        if http_client and timeout is DEFAULT_TIMEOUT and http_client.timeout != httpx.Timeout(5):
            timeout = http_client.timeout
        self._api = Api(self.url, httpx.Timeout(timeout), retries, self._owned)
        key, headers = api_key or os.environ.get("OPWIRE_API_KEY"), http_client.headers if http_client else {}
        destination = Destination(self.url, key, self.affinity, headers)
        self._sender = self._choose_sender(destination, http_client or transport, verify)

    def _choose_sender(
        self, destination: Destination, carrier: object, verify: ssl.SSLContext | bool
    ) -> SocketSender | HttpxSender:
        if carrier is not None:
            return HttpxSender(destination, carrier, is_ours=False)
        if not destination.is_tls:
            return SocketSender(destination)
        # Given True, httpx would trust certifi's authorities instead of the system's.
        transport = self._httpx_transport_class(verify=ssl.create_default_context() if verify is True else verify)
        return HttpxSender(destination, transport, is_ours=True)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.url}>"

    def _run(self, prepare: Callable[[], Call], values: Iterable[Any] = ()) -> Any:
        """Carries out a call, or returns an awaitable that does. `prepare` may take a while to convert `values`."""
        raise NotImplementedError

    def _free(self, refs: Sequence[str]) -> Any:
        """Frees these refs, or returns an awaitable that does."""
        raise NotImplementedError

    def _free_dropped_soon(self) -> None:
        """Frees the values of dropped handles; called from a background thread."""
        raise NotImplementedError

    def put(self, value: Any, *, device: str = "auto") -> Kept:
        """Stores a dense tensor, a sparse tensor or a CSR matrix on the server, for use as any argument."""
        handle: Kept = self._run(lambda: self._api.put(value, device), [value])
        return handle

    def attach(self, ref: Refs) -> Kept:
        """A handle of this client's own to the value behind a detached ref. The ref stays valid until it is freed."""
        handle: Kept = self._run(lambda: self._api.put(BareRef(ref), "auto"))
        return handle

    def get(self, value: Handle | Refs) -> Any:
        """Fetches a resident value, by handle or by ref."""
        resident = _resident(value)
        return self._run(lambda: self._api.get(resident))

    def free(self, *values: Handle | Refs) -> Any:
        """Frees resident values now, by handle or by ref. One that is gone already is passed over."""
        return self._free([link["ref"] for value in values for link in _resident(value).links])

    def list_ops(self) -> Any:
        """The server's ops, with its plug-ins', as `GET /v1/ops` describes them. `call` knows them afterwards."""
        return self._run(lambda: self._api.list_ops(self._ops.learn))

    def list_models(self) -> Any:
        """The server's models and their signatures, as `GET /v1/models` describes them."""
        return self._run(lambda: self._api.list_models(lambda models: models))

    def send(self, path: str, tree: dict[str, Any], *, device: str = "auto") -> Any:
        """Posts a request that is in the wire's own form, with arrays for tensors, and returns the reply likewise."""
        return self._run(lambda: self._api.send(path, tree, device))

    def graph(self) -> "Graph[Values]":
        """An empty graph: the same op methods, returning nodes, for many ops in one request."""
        from opwire.client.graph.graph import Graph  # It needs pydantic, which is slow to import.

        return Graph(self)

    def _invoke(self, op: Op, given: dict[str, Any], *, grouped: bool, keep: bool, device: str) -> Any:
        return self._run(lambda: self._api.op(op, given, grouped, keep, device), given.values())

    def _run_array_function(self, function: ArrayFunction, args: Sequence[Any], options: dict[str, Any]) -> Any:
        def build() -> Any:
            return add_function(GraphBuilder(), function, args, options)

        return build() if function in DESCRIPTIONS else self._run(lambda: self._api.keep(build()), args)

    def _run_graph(self, prepare: Callable[[], GraphRequest], fed: Iterable[Any], device: str) -> Any:
        return self._run(lambda: self._api.graph(prepare(), device), fed)


def _resident(value: Handle | Refs) -> Handle | BareRef:
    return value if isinstance(value, Handle) else BareRef(value)
