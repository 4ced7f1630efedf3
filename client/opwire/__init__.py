"""The Python client of opwire, which runs TensorFlow's raw ops over HTTP."""

import importlib
from typing import TYPE_CHECKING, Any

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
    from opwire.client.graph.graph import Graph
    from opwire.client.graph.nodes import Node
    from opwire.client.handles import Handle
else:
    # The server and the command line use this package too, and need not wait for the client to be imported.
    _MODULES = {
        "AsyncClient": "clients",
        "Client": "clients",
        "Graph": "graph.graph",
        "Handle": "handles",
        "Node": "graph.nodes",
    }

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'opwire' has no attribute {name!r}")
        return getattr(importlib.import_module(f"opwire.client.{_MODULES[name]}"), name)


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
