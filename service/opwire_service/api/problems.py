"""Errors as replies."""

import http

import orjson
from starlette.responses import Response

from opwire.errors import OpwireError

_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def problem(error: OpwireError, path: str, headers: dict[str, str] | None = None) -> Response:
    headers = _HEADERS_BY_STATUS.get(error.status, {}) | (headers or {})
    is_tensorflow_serving = path.startswith("/v1/models/") and not path.endswith(":call")
    if is_tensorflow_serving or path.startswith("/v2"):
        status = 400 if is_tensorflow_serving and error.status == 422 else error.status
        return Response(orjson.dumps({"error": str(error)}), status, headers, "application/json")
    content = {
        "type": "about:blank",
        "title": http.HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        "detail": error.detail,
    } | {key: value for key, value in (("argument", error.argument), ("node", error.node)) if value is not None}
    return Response(orjson.dumps(content), error.status, headers, "application/problem+json")
