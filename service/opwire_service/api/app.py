"""The FastAPI application."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

import opwire
from opwire.errors import MalformedRequestError
from opwire_service.api import pages, v1, v2
from opwire_service.api.access import Gate
from opwire_service.api.front import Front, problem
from opwire_service.api.metrics import Metrics
from opwire_service.api.pipeline import Pipeline
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings

_EXPOSED_HEADERS = ["Server-Timing", "Opwire-Device", "X-Request-Id", "Retry-After", "Inference-Header-Content-Length"]


def create_app(settings: Settings, keys: Sequence[str] = ()) -> FastAPI:
    gate = Gate(settings, keys)
    runtime = Runtime(settings)
    metrics = Metrics(runtime)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        tidying = asyncio.create_task(runtime.keep_tidy())
        yield
        tidying.cancel()
        runtime.close()

    app = FastAPI(
        title="opwire",
        version=opwire.__version__,
        description="TensorFlow's raw ops over HTTP, without TensorFlow.",
        openapi_url=None,  # `pages` serves the document and the docs.
        lifespan=lifespan,
        exception_handlers={HTTPException: _no_such_route},
        # FastAPI's own telemetry would export paths and exception messages, which can hold refs and tensor values.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.runtime, app.state.is_stopping = runtime, False
    pipeline = Pipeline(runtime, settings)
    shortcuts = v1.add_routes(app, pipeline) | v2.add_routes(app, pipeline)
    pages.add_routes(app, metrics)

    app.add_middleware(
        Front, shortcuts=shortcuts, gate=gate, metrics=metrics, store=runtime.store, access_log=settings.access_log
    )
    if settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allowed_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=_EXPOSED_HEADERS,
        )
    return app


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    if error.status_code != 405:
        raise v1.not_found(path)
    allowed = dict(error.headers or {})
    return problem(
        MalformedRequestError(f"this path takes {allowed.get('Allow', 'GET')} only", status=405), path, allowed
    )
