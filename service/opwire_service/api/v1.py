"""The routes under /v1."""

import asyncio
import functools
import urllib.parse
from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from pydantic import Field

from opwire.devices import DEVICES
from opwire.errors import InvalidArgumentError, NotFoundError, invalid, quote, suggest
from opwire.functions.requests import (
    GraphRequest,
    Invocation,
    PutRequest,
    name_outputs,
    read_call,
    read_get,
    read_graph,
    read_put,
)
from opwire.ops import CATALOGUE, Op, find
from opwire.schema.manual import describe
from opwire.schema.models import Strict, validate
from opwire.values.tensors import Array
from opwire_service.api import openapi
from opwire_service.api.formats import Codec, Route, negotiate
from opwire_service.api.json_limits import JSON_COST
from opwire_service.api.pipeline import Endpoint, Pipeline
from opwire_service.api.visit import Visit
from opwire_service.runtime.core import Outputs
from opwire_service.runtime.scheduler import Work
from opwire_service.runtime.workspace import RequestWorkspace

_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_CHOICES: dict[str, dict[str, Any]] = {"device": {name: name for name in DEVICES}, "keep": _FLAGS, "flat": _FLAGS}
_DEFAULTS = {"device": "auto", "keep": False, "flat": False}
_FREED_AT_ONCE = 1000
"""The store changes only on the event loop, which must not be held for long."""


class FreeRequest(Strict):
    refs: Annotated[list[str], Field(fail_fast=True)]


@functools.lru_cache(64)
def read_query(query: bytes, known: tuple[str, ...]) -> dict[str, Any]:
    options = dict(_DEFAULTS)
    for key, text in urllib.parse.parse_qsl(query.decode("latin-1"), keep_blank_values=True):
        if key not in known:
            advice = f"this route takes: {', '.join(known) or 'none'}" if key in _CHOICES else suggest(key, known)
            raise InvalidArgumentError(f"{quote(key)} is not a query parameter here; {advice}")
        if text.lower() not in _CHOICES[key]:
            raise invalid(key, f"= {quote(text)} must be one of: {', '.join(_CHOICES[key])}")
        options[key] = _CHOICES[key][text.lower()]
    return options


def add_routes(app: FastAPI, pipeline: Pipeline) -> dict[str, Endpoint]:
    """Returns the endpoints that run ops, by path."""
    store, cache = pipeline.runtime.store, pipeline.runtime.cache

    def codec_for(request: Request, label: str, query: tuple[str, ...], *routes: Route) -> Codec:
        """The second route, if there is one, is for `keep=true`."""
        visit = Visit.of(request.scope)
        visit.op = label
        options = read_query(request.scope["query_string"], query)
        is_json, replies_in_json = negotiate(visit.headers.get("content-type", ""), visit.headers.get("accept", ""))
        route, device = routes[options["keep"]], options["device"]
        return Codec(route, device, is_json, replies_in_json, options["flat"], pipeline.json_limits, cache)

    def add_op(op: Op) -> Endpoint:
        def reply(invocation: Invocation, outputs: Outputs) -> dict[str, Any]:
            return name_outputs(op, invocation.function, outputs.fetched or _descriptions(outputs))

        routes = [Route(functools.partial(read_call, op, cache=cache, keep=keep), reply) for keep in (False, True)]

        @app.post(f"/v1/ops/{op.name}", **openapi.op_route(op))
        async def call(request: Request) -> Response:
            return await pipeline.answer(request, codec_for(request, op.name, ("device", "keep", "flat"), *routes))

        return call

    endpoints = {f"/v1/ops/{op.name}": add_op(op) for op in CATALOGUE.values()}
    graph_route = Route(functools.partial(read_graph, cache=cache), lambda _, outputs: graph_reply(outputs))
    put_route = Route(functools.partial(read_put, cache=cache), lambda _, outputs: _descriptions(outputs)[0])
    get_route = Route(put_route.read, lambda _, outputs: {"value": outputs.fetched[0]})

    @app.post("/v1/graph", **openapi.graph_route(GraphRequest))
    async def graph(request: Request) -> Response:
        """Runs many ops in one request. Nodes that no result depends on are skipped."""
        return await pipeline.answer(request, codec_for(request, "graph", ("device", "flat"), graph_route))

    @app.post("/v1/tensors", **openapi.put_route(PutRequest))
    async def put_value(request: Request) -> Response:
        """Stores a tensor or a CSR matrix, for use as `{"ref": ...}` in place of any argument."""
        return await pipeline.answer(request, codec_for(request, "put", ("device",), put_route), 201)

    @app.post("/v1/tensors/free", **openapi.free_route(FreeRequest))
    async def free_values(request: Request) -> Response:
        """Frees many values, passing over those that are gone. An `Opwire-Free` header on any request does the same.

        In place of a ref, the `Opwire-Keep-Id` header of an earlier request frees all that it kept, or would yet keep.
        """
        codec = codec_for(request, "free", (), put_route)

        def read_refs(work: RequestWorkspace, body: Array) -> Work[list[str]]:
            if work.task.needs_thread(JSON_COST * body.size):
                yield
            return validate(FreeRequest, codec.read_tree(work, body)).refs

        refs = await pipeline.run(request, codec, read_refs)
        for start in range(0, len(refs), _FREED_AT_ONCE):
            store.free(refs[start : start + _FREED_AT_ONCE])
            await asyncio.sleep(0)
        return Response(status_code=204)

    @app.get("/v1/tensors/{ref}", **openapi.get_route())
    async def get_value(request: Request, ref: str) -> Response:
        """Fetches a resident value."""
        return await pipeline.answer(request, codec_for(request, "get", ("flat",), get_route), invocation=read_get(ref))

    @app.delete("/v1/tensors/{ref}", **openapi.delete_route())
    async def delete_value(request: Request, ref: str) -> Response:
        """Frees a resident value."""
        Visit.of(request.scope).op = "free"
        store.remove([store.find(ref).ref])
        return Response(status_code=204)

    @app.get("/v1/ops", tags=["Service"])
    async def list_ops() -> dict[str, list[dict[str, Any]]]:
        """Lists every op, with its inputs, attrs, outputs and devices."""
        return {"ops": [describe(op) | {"devices": pipeline.runtime.devices_of(op)} for op in CATALOGUE.values()]}

    return endpoints | {"/v1/graph": graph}


def graph_reply(outputs: Outputs) -> dict[str, Any]:
    return {"outputs": outputs.fetched, "kept": _descriptions(outputs)}


def _descriptions(outputs: Outputs) -> list[dict[str, Any]]:
    return [resident.describe() for resident in outputs.kept]


def not_found(path: str) -> NotFoundError:
    """The error for a path that no route has."""
    if path.startswith("/v1/ops/"):
        try:
            find(path.removeprefix("/v1/ops/"))
        except NotFoundError as error:
            return error
    return NotFoundError(f"there is nothing at {quote(path)}; /docs lists the routes")
