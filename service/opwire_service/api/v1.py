"""The routes under /v1."""

import functools
import urllib.parse
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from pydantic import Field, SkipValidation

from opwire.errors import InvalidArgumentError, NotFoundError, invalid, quote, suggest
from opwire.ops import CATALOGUE, Op, find
from opwire.schema.manual import describe
from opwire.schema.models import CsrInput, Strict, TensorInput, validate
from opwire_service.api import openapi
from opwire_service.api.formats import negotiate
from opwire_service.api.pipeline import Compute, Endpoint, Pipeline
from opwire_service.api.visit import Visit
from opwire_service.runtime.execution import devices_of, read_value, run_op
from opwire_service.runtime.graphs import GraphRequest, run_graph
from opwire_service.runtime.job import Job

_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_CHOICES: dict[str, dict[str, Any]] = {"device": {d: d for d in ("auto", "cpu", "gpu")}, "keep": _FLAGS, "flat": _FLAGS}
_DEFAULTS = {"device": "auto", "keep": False, "flat": False}


class PutRequest(Strict):
    value: SkipValidation[TensorInput | CsrInput]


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
    store = pipeline.runtime.store

    def answer(
        request: Request, label: str, query: tuple[str, ...], compute: Callable[..., Any], status: int = 200
    ) -> Awaitable[Response]:
        visit = Visit.of(request.scope)
        visit.op = label
        options = read_query(request.scope["query_string"], query)
        body_format, encode = negotiate(
            visit.headers.get("content-type", ""), visit.headers.get("accept", ""), options["flat"]
        )
        with_options: Compute = lambda job, tree: compute(job, tree, options)  # noqa: E731
        return pipeline.answer(request, body_format if request.method == "POST" else None, with_options, encode, status)

    def add_op(op: Op) -> Endpoint:
        def compute(job: Job, tree: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
            outputs = run_op(job, op, tree, options["device"])
            return {name: (job.keep if options["keep"] else job.host)(value) for name, value in outputs.items()}

        @app.post(f"/v1/ops/{op.name}", **openapi.op_route(op))
        async def call(request: Request) -> Response:
            return await answer(request, op.name, ("device", "keep", "flat"), compute)

        return call

    endpoints = {f"/v1/ops/{op.name}": add_op(op) for op in CATALOGUE.values()}

    @app.post("/v1/graph", **openapi.graph_route(GraphRequest))
    async def graph(request: Request) -> Response:
        """Runs many ops in one request. Nodes that no result depends on are skipped."""
        return await answer(
            request, "graph", ("device", "flat"), lambda job, tree, o: run_graph(job, tree, o["device"])
        )

    @app.post("/v1/tensors", **openapi.put_route(PutRequest))
    async def put_value(request: Request) -> Response:
        """Stores a tensor or a CSR matrix, for use as `{"ref": ...}` in place of any argument."""

        def compute(job: Job, tree: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
            return job.keep(read_value(job, validate(PutRequest, tree).value, "value", options["device"]))

        return await answer(request, "put", ("device",), compute, 201)

    @app.post("/v1/tensors/free", **openapi.free_route(FreeRequest))
    async def free_values(request: Request) -> Response:
        """Frees many values, passing over those that are gone. An `Opwire-Free` header on any request does the same.

        In place of a ref, the `Opwire-Keep-Id` header of an earlier request frees all that it kept, or would yet keep.
        """
        refs: list[str] = []

        def compute(job: Job, tree: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
            refs[:] = validate(FreeRequest, tree).refs
            return {}

        await answer(request, "free", (), compute)
        store.free(refs)
        return Response(status_code=204)

    @app.get("/v1/tensors/{ref}", **openapi.get_route())
    async def get_value(request: Request, ref: str) -> Response:
        """Fetches a resident value."""
        return await answer(
            request, "get", ("flat",), lambda job, *_: {"value": job.host(job.look_up({"ref": ref}, "the ref"))}
        )

    @app.delete("/v1/tensors/{ref}", **openapi.delete_route())
    async def delete_value(request: Request, ref: str) -> Response:
        """Frees a resident value."""
        Visit.of(request.scope).op = "free"
        store.remove([store.find(ref).ref])
        return Response(status_code=204)

    @app.get("/v1/ops", tags=["Service"])
    async def list_ops() -> dict[str, list[dict[str, Any]]]:
        """Lists every op, with its inputs, attrs, outputs and devices."""
        return {"ops": [describe(op) | {"devices": devices_of(op)} for op in CATALOGUE.values()]}

    return endpoints | {"/v1/graph": graph}


def not_found(path: str) -> NotFoundError:
    """The error for a path that no route has."""
    if path.startswith("/v1/ops/"):
        try:
            find(path.removeprefix("/v1/ops/"))
        except NotFoundError as error:
            return error
    return NotFoundError(f"there is nothing at {quote(path)}; /docs lists the routes")
