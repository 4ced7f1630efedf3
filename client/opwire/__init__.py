"""The Python client of opwire, which runs TensorFlow's raw ops over HTTP."""

from typing import TYPE_CHECKING, Any

from opwire.client.graph.graph import Graph
from opwire.client.graph.nodes import Node
from opwire.client.handles import Handle
from opwire.errors import (
    ConnectionFailedError,
    InternalError,
    InvalidArgumentError,
    MalformedRequestError,
    NotFoundError,
    OpwireError,
    PermissionDeniedError,
    TimedOutError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)
from opwire.values.sparse import CSRMatrix, SparseTensor

if TYPE_CHECKING:
    from opwire.client.clients import AsyncClient, Client
else:

    def __getattr__(name: str) -> Any:
        # The server and the command line use this package too, and httpx would add a third to their start.
        if name not in ("AsyncClient", "Client"):
            raise AttributeError(f"module 'opwire' has no attribute {name!r}")
        from opwire.client import clients

        return getattr(clients, name)


__version__ = "0.1.0"

__all__ = [
    "AsyncClient",
    "CSRMatrix",
    "Client",
    "ConnectionFailedError",
    "Graph",
    "Handle",
    "InternalError",
    "InvalidArgumentError",
    "MalformedRequestError",
    "Node",
    "NotFoundError",
    "OpwireError",
    "PermissionDeniedError",
    "SparseTensor",
    "TimedOutError",
    "TooLargeError",
    "UnauthenticatedError",
    "UnavailableError",
    "__version__",
]
