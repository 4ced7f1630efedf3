"""What every request passes through: its id, the access policy, errors as replies, metrics and the log."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opwire.errors import InternalError, OpwireError
from opwire_service.api.access import AccessPolicy
from opwire_service.api.context import Handler, RequestContext
from opwire_service.api.metrics import Metrics
from opwire_service.api.problems import problem
from opwire_service.logs import log
from opwire_service.planner.cache import BoundedCache
from opwire_service.runtime.cancellation import AbandonedError
from opwire_service.runtime.store import Store

_HEADER_CACHE_BYTES = 1 << 20
_BYTES_PER_HEADER = 320


@dataclass
class RequestMiddleware:
    app: ASGIApp
    find_hot_route: Callable[[str], Handler | None]
    """The handlers of some POST routes, by path. FastAPI takes longer to find and call one than a small op takes."""
    access: AccessPolicy
    metrics: Metrics
    store: Store
    logs_requests: bool
    _accepted_headers: BoundedCache = field(default_factory=lambda: BoundedCache(_HEADER_CACHE_BYTES))
    """Decoded headers that have passed the access policy, by path and raw headers. Callers tend to repeat theirs."""

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        """An ASGI application."""
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, code = time.perf_counter(), None
        key = scope["path"], *scope["headers"]
        accepted = self._accepted_headers.get(key)
        context = RequestContext(scope, receive, accepted or _join_repeats(scope["headers"]))
        try:
            if not accepted:
                self.access.check(context.path, context.headers)
                nbytes = sum(_BYTES_PER_HEADER + 2 * (len(name) + len(value)) for name, value in scope["headers"])
                self._accepted_headers.put(key, context.headers, _BYTES_PER_HEADER + len(context.path) + nbytes)
            if refs := context.headers.get("opwire-free"):
                await self.store.free(map(str.strip, refs.split(",")))
            if scope["method"] == "POST" and (handler := self.find_hot_route(context.path)):
                response = await handler(context)
                context.status = response.status_code
                response.raw_headers.append((b"x-request-id", context.id))
                await response(scope, receive, send)
            else:
                context.attach_to(scope)
                await asyncio.sleep(0)  # Starlette needs a task, and a request gets one when it first waits.
                await self.app(scope, receive, _send_with_id(context, send))
        except (AbandonedError, ConnectionResetError):
            code, failure = "ABANDONED", None
            await self.store.free(context.kept_refs)  # No one will learn these refs.
        except Exception as error:
            reported = error if isinstance(error, OpwireError) else _log_bug(context)
            code, failure = reported.code, problem(reported, context.path)
            del reported  # Its traceback holds this frame, and the work's arrays.
        finally:
            if context.account:
                context.account.close()

        seconds = time.perf_counter() - started
        self.metrics.record(context, seconds, code)
        try:
            if code and failure and not context.status:
                await failure(scope, receive, _send_with_id(context, send))
        finally:
            if self.logs_requests and (context.op or code):
                _log_request(context, seconds, code)


def _join_repeats(raw_headers: list[tuple[bytes, bytes]]) -> dict[str, str]:
    """HTTP defines several headers of one name as one, with their values joined by commas."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in raw_headers:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        if headers.setdefault(name, value) != value:
            headers[name] += f",{value}"
    return headers


def _send_with_id(context: RequestContext, send: Send) -> Send:
    async def send_with_id(message: Message) -> None:
        if message["type"] == "http.response.start":
            context.status = message["status"]
            message["headers"] = [*message["headers"], (b"x-request-id", context.id)]
        await send(message)

    return send_with_id


def _log_bug(context: RequestContext) -> InternalError:
    request_id = context.id.decode()
    log.exception("request failed", extra={"fields": {"request_id": request_id, "op": context.op}})
    return InternalError(f"this is a bug in opwire; the server logged it under the request id {request_id}")


def _log_request(context: RequestContext, seconds: float, code: str | None) -> None:
    # Neither the path nor an error's detail: they can hold refs and tensor values.
    fields = {
        "request_id": context.id.decode(),
        "op": context.op,
        "device": context.device,
        "status": context.status,
        "code": code,
        "ms": round(1000 * seconds, 3),
        "bytes_in": context.bytes_in,
        "bytes_out": context.bytes_out,
    }
    log.info("request", extra={"fields": fields | ({"model": context.model} if context.model else {})})
