"""Errors as replies."""

import http

import orjson
from starlette.responses import Response

from opwire.errors import OpwireError

_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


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
