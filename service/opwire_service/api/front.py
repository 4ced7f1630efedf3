"""What every request passes through: its id, the gate, errors as replies, metrics and the log."""

import http
import time

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opwire.errors import InternalError, OpwireError
from opwire_service.api.access import Gate
from opwire_service.api.metrics import Metrics
from opwire_service.api.pipeline import Endpoint
from opwire_service.api.visit import Visit
from opwire_service.logs import log
from opwire_service.runtime.cancellation import AbandonedError
from opwire_service.runtime.store import Store

_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Front:
    """`shortcuts` are the endpoints of the ops' routes, by path. FastAPI's search of its routes and of an endpoint's
    dependencies takes longer than a small op, so those are called from here."""

    def __init__(
        self, app: ASGIApp, shortcuts: dict[str, Endpoint], gate: Gate, metrics: Metrics, store: Store, access_log: bool
    ) -> None:
        self._shortcuts = shortcuts
        self._app, self._gate, self._metrics, self._store, self._access_log = app, gate, metrics, store, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        visit = Visit(scope)
        status, code, failure = 0, None, None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", visit.id.encode())]
            await send(message)

        try:
            self._gate.check(scope["path"], visit.headers)
            if refs := visit.headers.get("opwire-free"):
                self._store.free(map(str.strip, refs.split(",")))
            endpoint = self._shortcuts.get(scope["path"]) if scope["method"] == "POST" else None
            responder = await endpoint(Request(scope, receive)) if endpoint else self._app
            await responder(scope, receive, send_with_id)
        except (AbandonedError, ConnectionResetError):
            code = "ABANDONED"
        except OpwireError as error:
            code, failure = error.code, problem(error, scope["path"])
        except Exception:
            log.exception("request failed", extra={"fields": {"request_id": visit.id, "op": visit.op}})
            bug = InternalError(f"this is a bug in opwire; the server logged it under the request id {visit.id}")
            code, failure = bug.code, problem(bug, scope["path"])
        finally:
            if visit.is_gone:  # No one will learn these refs.
                self._store.remove(visit.kept)
            visit.close()
        if failure and not status:
            await failure(scope, receive, send_with_id)

        seconds = time.perf_counter() - visit.started
        self._metrics.record(visit, seconds, code)
        if self._access_log and (visit.op or code):
            # Neither the path nor an error's detail: they can hold refs and tensor values.
            fields = {"request_id": visit.id, "op": visit.op, "device": visit.device, "status": status, "code": code}
            sizes = {"ms": round(1000 * seconds, 3), "bytes_in": visit.bytes_in, "bytes_out": visit.bytes_out}
            log.info("request", extra={"fields": fields | sizes})


def problem(error: OpwireError, path: str, headers: dict[str, str] | None = None) -> Response:
    headers = _HEADERS_BY_STATUS.get(error.status, {}) | (headers or {})
    if path.startswith("/v2"):
        return Response(orjson.dumps({"error": str(error)}), error.status, headers, "application/json")
    content = {
        "type": "about:blank",
        "title": http.HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        "detail": error.detail,
    } | {key: value for key, value in (("argument", error.argument), ("node", error.node)) if value is not None}
    return Response(orjson.dumps(content), error.status, headers, "application/problem+json")
