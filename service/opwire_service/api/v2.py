"""The Open Inference Protocol: each op as a model, for tritonclient and other KServe v2 clients."""

from typing import Any

from fastapi import FastAPI, Request, Response

import opwire
from opwire.errors import MalformedRequestError, NotFoundError, quote
from opwire.ops import CATALOGUE, Op, find
from opwire_service.api import openapi
from opwire_service.api.context import Handler, RequestContext
from opwire_service.api.inference_format import InferenceCodec, InferenceRequest
from opwire_service.api.inference_metadata import describe_tensors
from opwire_service.api.pages import check_ready
from opwire_service.api.pipeline import Pipeline


def add_routes(app: FastAPI, pipeline: Pipeline) -> dict[str, Handler]:
    """Returns the handlers of the routes that run ops, by path."""

    async def handle_inference(context: RequestContext) -> Response:
        op = _model(context.path)
        context.op = op.name
        announced = context.headers.get("inference-header-content-length", "0")
        if not (announced.isdecimal() and len(announced) < 20):
            raise MalformedRequestError(f"Inference-Header-Content-Length = {quote(announced)} is not a length")
        reply_encoding = context.headers.get("accept-encoding", "")
        codec = InferenceCodec(op, int(announced) or None, reply_encoding, pipeline.json_limits, pipeline.runtime.cache)
        return await pipeline.answer(context, codec)

    async def infer(request: Request) -> Response:
        """Runs an op. Attrs are the request's `parameters`."""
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
        """Whether the op exists and the server is ready."""
        return {"name": _model(request.scope["path"]).name} | await server_ready()

    async def model_metadata(request: Request) -> dict[str, Any]:
        """An op's inputs and outputs. The protocol has room for one datatype and rank each, so those are examples."""
        op = _model(request.scope["path"])
        inputs = describe_tensors(op.inputs, op.example_request)
        outputs = describe_tensors(op.outputs, op.example_reply)
        return {"name": op.name, "versions": ["1"], "platform": "opwire", "inputs": inputs, "outputs": outputs}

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
        """Every op."""
        return [{"name": name, "version": "1", "state": "READY", "reason": ""} for name in CATALOGUE]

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
    return {f"/v2/models/{name}/infer": handle_inference for name in CATALOGUE}


def _model(path: str) -> Op:
    model, *rest = path.split("/")[3:]
    op = find(model)
    if rest[:1] == ["versions"] and (version := rest[1]) != "1":
        raise NotFoundError(f"{op.name} has no version {quote(version)}; its only version is 1")
    return op
