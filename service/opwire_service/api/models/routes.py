"""The routes under /v1/models: our own, and TensorFlow Serving's REST API."""

import functools
import re
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response

from opwire.errors import InvalidArgumentError
from opwire.wire import json
from opwire_service.api import openapi
from opwire_service.api.context import Handler, RequestContext
from opwire_service.api.formats import Route, TreeCodec, choose_codec
from opwire_service.api.models import serving_metadata
from opwire_service.api.models.call_format import CallCodec
from opwire_service.api.models.listing import describe_model
from opwire_service.api.models.lookup import find_version, version_number
from opwire_service.api.models.predict_format import PredictCodec
from opwire_service.api.pipeline import Pipeline
from opwire_service.api.queries import read_query
from opwire_service.models.model import DEFAULT_SIGNATURE, Model
from opwire_service.models.repository import Repository

_CALL_PATH = re.compile(
    r"/v1/models/(?P<name>[^/:]+)(/versions/(?P<version>[^/:]+))?"
    r"((/signatures/(?P<signature>.+))?:call|:(?P<method>predict|classify|regress))"
)
_ROUTE = Route("model", ("signature", "device", "keep", "flat"))


def add_routes(app: FastAPI, pipeline: Pipeline, repository: Repository) -> Callable[[str], Handler | None]:
    """Returns a function that finds the handler of a path that runs a model. `schemas` documents those paths."""
    runtime = pipeline.runtime

    def formats_for(query: bytes, content_type: str, accept: str) -> TreeCodec:
        return choose_codec(_ROUTE, query, content_type, accept, pipeline.json_limits, runtime.cache)

    def codec_for(path: re.Match[str], context: RequestContext, model: Model) -> CallCodec | PredictCodec:
        if path["method"] == "predict":  # TensorFlow Serving reads JSON, whatever the headers say.
            return PredictCodec(formats_for(b"", json.MEDIA_TYPE, ""), model, runtime.find_value)
        if path["method"]:
            raise InvalidArgumentError(f":{path['method']} is not supported; use :predict")
        options, headers = _read_options(context.query), context.headers
        formats = formats_for(context.query, headers.get("content-type", ""), headers.get("accept", ""))
        signature = model.signature(path["signature"] or options["signature"] or DEFAULT_SIGNATURE)
        return CallCodec(formats, signature, options["keep"], runtime.find_value)

    async def run(path: re.Match[str], context: RequestContext) -> Response:
        if (name := path["name"]) in repository.statuses:
            context.op, context.model = _ROUTE.label, name
        served = await find_version(repository, context, name, path["version"])
        response = await pipeline.answer(context, codec_for(path, context, served.model))
        response.raw_headers.append((b"opwire-model-version", b"%d" % served.number))
        return response

    def find_handler(path: str) -> Handler | None:
        match = _CALL_PATH.fullmatch(path)
        return functools.partial(run, match) if match else None

    @app.get("/v1/models", tags=["Models"])
    async def list_models() -> dict[str, list[dict[str, Any]]]:
        """Lists every model in the folder, with its signatures, or the reason that it cannot be loaded."""
        return {"models": [describe_model(name, status) for name, status in repository.statuses.items()]}

    @app.get("/v1/models/{name}", **openapi.serving_route())
    @app.get("/v1/models/{name}/versions/{version}", include_in_schema=False)
    async def get_model_status(request: Request, name: str) -> dict[str, Any]:
        """The state of each version that is served, is loading or has failed."""
        if ":" in request.scope["path"]:  # This route has taken a verb, such as :predict, for part of its path.
            raise HTTPException(405, headers={"Allow": "POST"})
        number = version_number(request.path_params.get("version"))
        return serving_metadata.model_status(name, repository.status(name), number)

    @app.get("/v1/models/{name}/metadata", **openapi.serving_route())
    @app.get("/v1/models/{name}/versions/{version}/metadata", include_in_schema=False)
    async def get_model_metadata(request: Request, name: str) -> dict[str, Any]:
        """The signatures that can run."""
        context, version = RequestContext.of(request.scope), request.path_params.get("version")
        return serving_metadata.model_metadata(await find_version(repository, context, name, version))

    return find_handler


@functools.lru_cache(128)
def _read_options(query: bytes) -> dict[str, Any]:
    return read_query(query, _ROUTE.query_parameters)
