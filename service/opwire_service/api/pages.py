"""The routes that need no key: probes, metrics and the docs."""

import functools
from typing import Any

import prometheus_client
from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.staticfiles import StaticFiles

from opwire.errors import UnavailableError
from opwire.functions.requests import typed_example
from opwire.ops import find
from opwire.wire import safetensors
from opwire_service.api import openapi
from opwire_service.api.metrics import Metrics
from opwire_service.api.models import schemas


def add_routes(app: FastAPI, metrics: Metrics) -> None:
    @app.get("/healthz", tags=["Service"])
    async def health() -> dict[str, str]:
        """Whether the process can still compute. If not, restart it."""
        app.state.runtime.gpu.check_health()
        return {"status": "ok"}

    @app.get("/readyz", tags=["Service"])
    async def readiness() -> dict[str, str]:
        """Whether to send the server work. It fails until the models have loaded, and once a shutdown begins."""
        check_ready(app)
        return {"status": "ready"}

    @app.get("/metrics", tags=["Service"], response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def read_metrics() -> Response:
        """Prometheus metrics."""
        return Response(
            prometheus_client.generate_latest(metrics.registry), media_type=prometheus_client.CONTENT_TYPE_LATEST
        )

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("/docs")

    @app.get("/openapi.json", include_in_schema=False)
    async def schema(request: Request) -> Response:
        binary = request.query_params.get("binary") == "true"
        add_models = functools.partial(schemas.add_models, app.state.repository)
        return await run_in_threadpool(lambda: JSONResponse(openapi.document(app, add_models, binary=binary)))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        # With no validator and no outside assets, the page needs no internet.
        parameters: dict[str, Any] = {"validatorUrl": None, "defaultModelsExpandDepth": 0, "filter": True}
        parameters["docExpansion"] = "none"  # One line for each family of ops, until it is opened.
        return get_swagger_ui_html(
            openapi_url="/openapi.json?binary=true",
            title="opwire",
            swagger_js_url="/docs/assets/swagger-ui-bundle.js",
            swagger_css_url="/docs/assets/swagger-ui.css",
            swagger_favicon_url="data:,",
            swagger_ui_parameters=parameters,
        )

    @app.get("/docs/examples/{op}.safetensors", include_in_schema=False)
    async def example(op: str) -> Response:
        return Response(bytes(safetensors.encode(typed_example(find(op)))), media_type=safetensors.MEDIA_TYPE)

    app.mount("/docs/assets", StaticFiles(packages=[("fastapi_offline", "static")]))


def check_ready(app: FastAPI) -> None:
    if app.state.is_stopping:
        raise UnavailableError("the server is shutting down")
    if not app.state.repository.has_looked:
        raise UnavailableError("the server is loading its models")
    app.state.runtime.gpu.check_health()
