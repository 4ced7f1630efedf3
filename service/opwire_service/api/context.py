"""What is known of one request while it is served."""

import random
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence

from starlette.responses import Response
from starlette.types import Receive, Scope

from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.memory import Account

CANCELLATION_KEY = "opwire.cancellation"
"""Where in the ASGI scope a connection puts the token that it cancels if the caller hangs up."""
_CONTEXT_KEY = "opwire.context"
_SAFE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


class RequestContext:
    __slots__ = (
        "account",
        "bytes_in",
        "bytes_out",
        "cancellation",
        "device",
        "headers",
        "id",
        "kept_refs",
        "model",
        "op",
        "path",
        "query",
        "receive",
        "status",
    )

    def __init__(self, scope: Scope, receive: Receive, headers: Mapping[str, str]) -> None:
        self.path: str = scope["path"]
        self.query: bytes = scope["query_string"]
        self.receive, self.headers = receive, headers
        self.cancellation: Cancellation = scope.get(CANCELLATION_KEY) or Cancellation()
        given = headers.get("x-request-id")
        self.id = given.encode() if given and _SAFE_ID.fullmatch(given) else b"%016x" % random.getrandbits(64)
        self.op = ""
        """The label in metrics and logs: an op or another route of ours, never the caller's text."""
        self.model = ""
        """Likewise: a name from the models' folder."""
        self.device = "cpu"
        self.bytes_in = self.bytes_out = 0
        self.status = 0
        """0 until the reply has begun."""
        self.account: Account | None = None
        self.kept_refs: Sequence[str] = ()

    def attach_to(self, scope: Scope) -> None:
        scope[_CONTEXT_KEY] = self

    @staticmethod
    def of(scope: Scope) -> "RequestContext":
        context: RequestContext = scope[_CONTEXT_KEY]
        return context


Handler = Callable[[RequestContext], Awaitable[Response]]
