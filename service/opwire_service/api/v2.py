"""The Open Inference Protocol, for tritonclient and other KServe v2 clients. Each op is a model there too."""

import re
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Request, Response

import opwire
from opwire.errors import MalformedRequestError, NotFoundError, UnavailableError, quote, suggest
from opwire.ops import CATALOGUE
from opwire_service.api import openapi
from opwire_service.api.context import Handler, RequestContext
from opwire_service.api.inference_format import InferenceCodec, InferenceRequest
from opwire_service.api.inference_targets import ModelTarget, OpTarget, Target
from opwire_service.api.models.lookup import find_version
from opwire_service.api.pages import check_ready
from opwire_service.api.pipeline import Pipeline
from opwire_service.models.repository import Repository, Status

_INFER_PATH = re.compile(r"/v2/models/[^/]+(/versions/[^/]+)?/infer")
_STATES = {"AVAILABLE": "READY", "LOADING": "LOADING", "FAILED": "UNAVAILABLE"}


def add_routes(app: FastAPI, pipeline: Pipeline, repository: Repository) -> Callable[[str], Handler | None]:
    """Returns a function that finds the handler of a path that runs an op or a model."""
    runtime = pipeline.runtime

    async def find_target(context: RequestContext) -> Target:
        name, version = _name_and_version(context.path)
        if op := CATALOGUE.get(name):
            if version not in (None, "1"):
                raise NotFoundError(f"{op.name} has no version {quote(version)}; its only version is 1")
            return OpTarget(op, runtime.cache)
        if name not in repository.statuses:
            kinds = "op or model" if repository.statuses else "op"
            raise NotFoundError(
                f"there is no {kinds} {quote(name)}; {suggest(name, [*CATALOGUE, *repository.statuses])}"
            )
        return ModelTarget(await find_version(repository, context, name, version), runtime.find_value)

    async def handle_inference(context: RequestContext) -> Response:
        target = await find_target(context)
        context.op, context.model = (target.name, "") if type(target) is OpTarget else ("model", target.name)
        announced = context.headers.get("inference-header-content-length", "0")
        if not (announced.isdecimal() and len(announced) < 20):
            raise MalformedRequestError(f"Inference-Header-Content-Length = {quote(announced)} is not a length")
        reply_encoding = context.headers.get("accept-encoding", "")
        codec = InferenceCodec(target, int(announced) or None, reply_encoding, pipeline.json_limits, runtime.cache)
        return await pipeline.answer(context, codec)

    async def infer(request: Request) -> Response:
        """Runs an op or a model. An op's attrs, or a model's `signature`, are the request's `parameters`."""
        return await handle_inference(RequestContext.of(request.scope))

    async def server_metadata() -> dict[str, Any]:
        """The server's name, version and extensions."""
        # Not model_repository, which promises loading and unloading as well as the index.
        extensions = ["binary_tensor_data", "model_configuration", "parameters"]
        return {"name": "opwire", "version": opwire.__version__, "extensions": extensions}

    async def server_live() -> dict[str, bool]:
        """As /healthz."""
        app.state.runtime.gpu.check_health()
        return {"live": True}

    async def server_ready() -> dict[str, bool]:
        """As /readyz."""
        check_ready(app)
        return {"ready": True}

    async def model_ready(request: Request) -> dict[str, Any]:
        """Whether the op exists or the model is loaded, and the server is ready."""
        name, _ = _name_and_version(request.scope["path"])
        if repository.is_loading(name):  # A probe is not kept waiting.
            raise UnavailableError(f"the model {quote(name)} is not loaded yet")
        return {"name": (await find_target(RequestContext.of(request.scope))).name} | await server_ready()

    async def model_metadata(request: Request) -> dict[str, Any]:
        """Inputs and outputs. The protocol has room for one datatype and rank each, so an op's are examples."""
        target = await find_target(RequestContext.of(request.scope))
        tensors = target.describe(dict(request.query_params))
        return {"name": target.name, "versions": [target.version], "platform": "opwire"} | tensors

    async def model_config(request: Request) -> dict[str, Any]:
        """The same, in the form of Triton's model configuration."""
        metadata = await model_metadata(request)
        config = {"name": metadata["name"], "platform": "opwire", "backend": "opwire", "max_batch_size": 0}
        return config | {
            side: [
                {"name": t["name"], "data_type": f"TYPE_{t['datatype']}", "dims": t["shape"]}
                for t in metadata[f"{side}s"]
            ]
            for side in ("input", "output")
        }

    async def repository_index() -> list[dict[str, str]]:
        """Every op, and every model in the folder."""
        ops = [{"name": name, "version": "1", "state": "READY", "reason": ""} for name in CATALOGUE]
        return ops + [_index_entry(name, status) for name, status in repository.statuses.items()]

    routes: list[tuple[str, str, Any]] = [
        ("POST", "/v2/models/{model}/infer", infer),
        ("GET", "/v2/models/{model}", model_metadata),
        ("GET", "/v2/models/{model}/ready", model_ready),
        ("GET", "/v2/models/{model}/config", model_config),
        ("POST", "/v2/repository/index", repository_index),
        ("GET", "/v2", server_metadata),
        ("GET", "/v2/health/live", server_live),
        ("GET", "/v2/health/ready", server_ready),
    ]
    for method, path, endpoint in routes:
        options = openapi.inference_route(path, InferenceRequest if endpoint is infer else None)
        app.add_api_route(path, endpoint, methods=[method], response_model=None, **options)
        if (versioned := path.replace("{model}", "{model}/versions/{version}")) != path:
            app.add_api_route(versioned, endpoint, methods=[method], response_model=None, include_in_schema=False)
    return lambda path: handle_inference if _INFER_PATH.fullmatch(path) else None


def _name_and_version(path: str) -> tuple[str, str | None]:
    name, *rest = path.split("/")[3:]
    return name, rest[1] if rest[:1] == ["versions"] else None


def _index_entry(name: str, status: Status) -> dict[str, str]:
    version = "" if status.number is None else str(status.number)
    return {"name": name, "version": version, "state": _STATES[status.state], "reason": status.error or ""}
