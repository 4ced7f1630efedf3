"""The routes under /v1/models."""

import functools
import re
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI, Response

from opwire_service.api.context import Handler, RequestContext
from opwire_service.api.formats import Route, choose_codec
from opwire_service.api.models.call_format import CallCodec
from opwire_service.api.models.listing import describe_model
from opwire_service.api.models.lookup import find_version
from opwire_service.api.pipeline import Pipeline
from opwire_service.api.queries import read_query
from opwire_service.models.model import DEFAULT_SIGNATURE
from opwire_service.models.repository import Repository, Version

_MODEL = r"/v1/models/(?P<name>[^/:]+)(?:/versions/(?P<version>[^/:]+))?"
_CALL_PATH = re.compile(_MODEL + r"(?:/signatures/(?P<signature>.+))?:call")
_CALL_ROUTE = Route("model", ("signature", "device", "keep", "flat"))


def add_routes(app: FastAPI, pipeline: Pipeline, repository: Repository) -> Callable[[str], Handler | None]:
    """Returns a function that finds the handler of a path that runs a model."""
    runtime, limits = pipeline.runtime, pipeline.json_limits

    async def call(name: str, version: str | None, signature: str | None, context: RequestContext) -> Response:
        served = await find_version(repository, context, name, version)
        content_type, accept = context.headers.get("content-type", ""), context.headers.get("accept", "")
        formats = choose_codec(_CALL_ROUTE, context.query, content_type, accept, limits, runtime.cache)
        options = _call_options(context.query)
        chosen = served.model.signature(signature or options["signature"] or DEFAULT_SIGNATURE)
        codec = CallCodec(formats, chosen, options["keep"], runtime.find_value)
        return with_version(await pipeline.answer(context, codec), served)

    @functools.lru_cache(256)
    def find_handler(path: str) -> Handler | None:
        if match := _CALL_PATH.fullmatch(path):
            return functools.partial(call, match["name"], match["version"], match["signature"])
        return None

    @app.get("/v1/models", tags=["Models"])
    async def list_models() -> dict[str, list[dict[str, Any]]]:
        """Lists every model in the folder, with its signatures, or the reason that it cannot be loaded."""
        return {"models": [describe_model(name, status) for name, status in repository.statuses.items()]}

    return find_handler


def with_version(response: Response, served: Version) -> Response:
    response.raw_headers.append((b"opwire-model-version", b"%d" % served.number))
    return response


@functools.lru_cache(128)
def _call_options(query: bytes) -> dict[str, Any]:
    return read_query(query, _CALL_ROUTE.query_parameters)
