"""The FastAPI application."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

import opwire
from opwire.errors import MalformedRequestError
from opwire_service.api import pages, v1, v2
from opwire_service.api.access import AccessPolicy
from opwire_service.api.context import Handler
from opwire_service.api.metrics import Metrics
from opwire_service.api.middleware import RequestMiddleware
from opwire_service.api.models import routes as model_routes
from opwire_service.api.pipeline import Pipeline
from opwire_service.api.problems import problem
from opwire_service.models.watcher import Watcher
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings

_EXPOSED_HEADERS = [
    "Server-Timing",
    "Opwire-Device",
    "Opwire-Model-Version",
    "X-Request-Id",
    "Retry-After",
    "Inference-Header-Content-Length",
]


@dataclass(frozen=True)
class Application:
    """An ASGI application: FastAPI inside our middleware, so that hot routes need not pass through FastAPI's."""

    api: FastAPI
    runtime: Runtime
    handle: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.handle(scope, receive, send)


def create_app(settings: Settings, keys: Sequence[str] = ()) -> Application:
    access = AccessPolicy(settings, keys)
    runtime = Runtime(settings)
    watcher = Watcher(settings.models, runtime)
    metrics = Metrics(runtime, watcher.repository)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        tidying = asyncio.create_task(runtime.keep_tidy())
        watcher.start()
        yield
        await watcher.stop()
        tidying.cancel()
        runtime.close()

    app = FastAPI(
        title="opwire",
        version=opwire.__version__,
        description="TensorFlow's raw ops and SavedModels over HTTP, without TensorFlow.",
        openapi_url=None,  # `pages` serves the document and the docs.
        lifespan=lifespan,
        exception_handlers={HTTPException: _no_such_route, Exception: _leave_to_middleware},
        # FastAPI's own telemetry would export paths and exception messages, which can hold refs and tensor values.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.runtime, app.state.repository, app.state.is_stopping = runtime, watcher.repository, False
    pipeline = Pipeline(runtime, settings)
    op_routes = v1.add_routes(app, pipeline)
    find_model_route = model_routes.add_routes(app, pipeline, watcher.repository)
    find_inference_route = v2.add_routes(app, pipeline, watcher.repository)
    pages.add_routes(app, metrics)

    def find_hot_route(path: str) -> Handler | None:
        return op_routes.get(path) or find_model_route(path) or find_inference_route(path)

    handle: ASGIApp = RequestMiddleware(app, find_hot_route, access, metrics, runtime.store, settings.access_log).handle
    if settings.allowed_origins:
        handle = CORSMiddleware(
            handle,
            allow_origins=settings.allowed_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=_EXPOSED_HEADERS,
        )
    return Application(app, runtime, handle)


async def _leave_to_middleware(request: Request, error: Exception) -> Response:
    raise error


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    if error.status_code != 405 and not v1.is_op_path(path):
        raise v1.not_found(path)
    allowed = dict(error.headers or {"Allow": "POST"})
    return problem(
        MalformedRequestError(f"this path takes {allowed.get('Allow', 'GET')} only", status=405), path, allowed
    )
