"""The routes under /v1."""

import functools
from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from pydantic import Field

from opwire.errors import NotFoundError, quote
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
from opwire_service.api.context import Handler, RequestContext
from opwire_service.api.formats import Route, TreeCodec, choose_codec
from opwire_service.api.json_limits import JSON_COST
from opwire_service.api.pipeline import Pipeline
from opwire_service.runtime.core import Outputs
from opwire_service.runtime.scheduler import Work
from opwire_service.runtime.workspace import RequestWorkspace


class FreeRequest(Strict):
    refs: Annotated[list[str], Field(fail_fast=True)]


def add_routes(app: FastAPI, pipeline: Pipeline) -> dict[str, Handler]:
    """Returns the handlers of the routes that small calls use, by path."""
    store, cache = pipeline.runtime.store, pipeline.runtime.cache

    def codec_for(context: RequestContext, route: Route) -> TreeCodec:
        context.op = route.label
        content_type, accept = context.headers.get("content-type", ""), context.headers.get("accept", "")
        return choose_codec(route, context.query, content_type, accept, pipeline.json_limits, cache)

    def handler_of(route: Route, status: int = 200) -> Handler:
        return lambda context: pipeline.answer(context, codec_for(context, route), status)

    def op_handler(op: Op) -> Handler:
        def reply(invocation: Invocation, outputs: Outputs) -> dict[str, Any]:
            return name_outputs(op, invocation.function, outputs.fetched or _descriptions(outputs))

        keeping = Route(op.name, (), functools.partial(read_call, op, cache=cache, keep=True), reply)
        read = functools.partial(read_call, op, cache=cache)
        return handler_of(Route(op.name, ("device", "keep", "flat"), read, reply, keeping))

    op_handlers = {f"/v1/ops/{op.name}": op_handler(op) for op in CATALOGUE.values()}

    async def call_op(request: Request) -> Response:
        return await op_handlers[request.scope["path"]](RequestContext.of(request.scope))

    def declare_op_routes() -> None:
        """Put off until the document is asked for, since it would slow start-up, and calls take the hot route."""
        for op in CATALOGUE.values():
            app.post(f"/v1/ops/{op.name}", **openapi.op_route(op))(call_op)

    app.state.declare_op_routes = declare_op_routes
    graph_reader = functools.partial(read_graph, cache=cache)
    run_graph = handler_of(Route("graph", ("device", "flat"), graph_reader, _graph_reply, named_by_user="inputs"))
    put = handler_of(Route("put", ("device",), functools.partial(read_put, cache=cache), _put_reply), 201)
    get_route = Route("get", ("flat",), reply=lambda _, outputs: {"value": outputs.fetched[0]})
    free_route = Route("free", ())

    @app.post("/v1/graph", **openapi.graph_route(GraphRequest))
    async def graph(request: Request) -> Response:
        """Runs many ops in one request. Nodes that no result depends on are skipped."""
        return await run_graph(RequestContext.of(request.scope))

    @app.post("/v1/tensors", **openapi.put_route(PutRequest))
    async def put_value(request: Request) -> Response:
        """Stores a tensor or a CSR matrix, for use as `{"ref": ...}` in place of any argument."""
        return await put(RequestContext.of(request.scope))

    @app.post("/v1/tensors/free", **openapi.free_route(FreeRequest))
    async def free_values(request: Request) -> Response:
        """Frees many values, passing over those that are gone. An `Opwire-Free` header on any request does the same.

        In place of a ref, the `Opwire-Keep-Id` header of an earlier request frees all that it kept, or would yet keep.
        """
        context = RequestContext.of(request.scope)
        codec = codec_for(context, free_route)

        def read_refs(work: RequestWorkspace, body: Array) -> Work[list[str]]:
            if work.task.needs_thread(JSON_COST * body.size):
                yield
            return validate(FreeRequest, codec.read_tree(work, body)).refs

        await store.free(await pipeline.run(context, codec, read_refs))
        return Response(status_code=204)

    @app.get("/v1/tensors/{ref}", **openapi.get_route())
    async def get_value(request: Request, ref: str) -> Response:
        """Fetches a resident value."""
        context = RequestContext.of(request.scope)
        return await pipeline.answer(context, codec_for(context, get_route), invocation=read_get(ref))

    @app.delete("/v1/tensors/{ref}", **openapi.delete_route())
    async def delete_value(request: Request, ref: str) -> Response:
        """Frees a resident value."""
        RequestContext.of(request.scope).op = "free"
        store.remove(store.find(ref))
        return Response(status_code=204)

    @app.get("/v1/ops", tags=["Service"])
    async def list_ops() -> dict[str, list[dict[str, Any]]]:
        """Lists every op, with its inputs, attrs, outputs and devices."""
        return {"ops": [describe(op) | {"devices": pipeline.runtime.devices_of(op)} for op in CATALOGUE.values()]}

    return op_handlers | {"/v1/graph": run_graph, "/v1/tensors": put}


def _put_reply(invocation: Invocation, outputs: Outputs) -> dict[str, Any]:
    return outputs.kept[0].describe()


def _graph_reply(invocation: Invocation, outputs: Outputs) -> dict[str, Any]:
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


def is_op_path(path: str) -> bool:
    return path.startswith("/v1/ops/") and path.removeprefix("/v1/ops/") in CATALOGUE
