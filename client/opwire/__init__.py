"""The Python client of opwire, which runs TensorFlow's raw ops over HTTP."""

from opwire.client import AsyncClient, Client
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
from opwire.graph import Graph
from opwire.handles import Handle
from opwire.nodes import Node
from opwire.sparse import CSRMatrix, SparseTensor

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
