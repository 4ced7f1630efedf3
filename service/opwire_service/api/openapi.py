"""The OpenAPI document. Routes read their own bodies, so their schemas are attached here, on first use."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from opwire.errors import ERRORS
from opwire.ops import CATALOGUE, FAMILIES, Op
from opwire.ops.models import CsrOutput, Resident, Strict, TypedTensor, reply_model, request_model
from opwire.wire import json, safetensors

_SCHEMAS = "#/components/schemas/"
_QUERY = {
    "device": (
        "Where to compute or store. `auto` runs where the data is.",
        {"type": "string", "enum": ["auto", "cpu", "gpu"], "default": "auto"},
    ),
    "keep": ("Keeps the outputs on the server, and describes them instead.", {"type": "boolean", "default": False}),
    "flat": ("Writes each tensor's `data` as a flat list.", {"type": "boolean", "default": False}),
}
_BINARY = {
    "type": "string",
    "format": "binary",
    "description": 'A safetensors file: tensors by dotted path, and the rest as JSON in `__metadata__["json"]`.',
}
_GRAPH_EXAMPLE = {
    "inputs": {"x": [-2.0, 0.25, 3.0]},
    "nodes": [
        {"name": "c", "op": "ClipByValue", "args": {"t": {"from": "x"}, "clip_value_min": 0, "clip_value_max": 1}},
        {"name": "m", "op": "Less", "args": {"x": {"from": "c.output"}, "y": 0.5}},
    ],
    "outputs": ["m.z"],
}


class Problem(Strict):
    """An error, as in RFC 9457."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    argument: str | None = None
    node: str | None = None


class GraphReply(Strict):
    outputs: list[TypedTensor | CsrOutput]
    kept: list[Resident]


class ValueReply(Strict):
    value: TypedTensor | CsrOutput


_models: dict[str, Callable[[], type[BaseModel]]] = {"Problem": lambda: Problem}


def _content(
    name: str, model: Callable[[], type[BaseModel]], example: Any = None, file: str | None = None
) -> dict[str, Any]:
    _models[name] = model
    text: dict[str, Any] = {"schema": {"$ref": _SCHEMAS + name}}
    binary: dict[str, Any] = {"schema": _BINARY}
    if example is not None:
        text["example"] = example
    if file:
        binary["examples"] = {"file": {"summary": "The JSON example as a file", "externalValue": file}}
    return {json.MEDIA_TYPE: text, safetensors.MEDIA_TYPE: binary}


def _of(model: type[BaseModel], example: Any = None) -> dict[str, Any]:
    return _content(model.__name__, lambda: model, example)


def _route(tag: str, query: tuple[str, ...], request: Any, reply: Any, status: int = 200) -> dict[str, Any]:
    extra: dict[str, Any] = {
        "parameters": [
            {"name": key, "in": "query", "description": _QUERY[key][0], "schema": _QUERY[key][1]} for key in query
        ],
        "responses": {str(status): {"description": "Done"} | ({"content": reply} if reply else {})}
        | {str(code): {"$ref": "#/components/responses/Problem"} for code in ("4XX", "422", "503")},
        "security": [{}, {"key": []}],
    }
    if request:
        extra["requestBody"] = {"required": True, "content": request}
    return {"tags": [tag], "status_code": status, "openapi_extra": extra}


def op_route(op: Op) -> dict[str, Any]:
    file = f"/docs/examples/{op.name}.safetensors"
    request = _content(f"{op.name}Request", lambda: request_model(op), op.example_request, file)
    reply = _content(f"{op.name}Reply", lambda: reply_model(op))
    names = {"name": op.name, "operation_id": op.name, "summary": op.summary.replace("`", ""), "description": op.doc}
    return _route(op.family, ("device", "keep", "flat"), request, reply) | names


def graph_route(request: type[BaseModel]) -> dict[str, Any]:
    return _route("Graphs", ("device", "flat"), _of(request, _GRAPH_EXAMPLE), _of(GraphReply))


def put_route(request: type[BaseModel]) -> dict[str, Any]:
    return _route("Resident values", ("device",), _of(request, {"value": [1.0, 2.0]}), _of(Resident), 201)


def free_route(request: type[BaseModel]) -> dict[str, Any]:
    return _route("Resident values", (), _of(request, {"refs": []}), None, 204)


def get_route() -> dict[str, Any]:
    return _route("Resident values", ("flat",), None, _of(ValueReply))


def delete_route() -> dict[str, Any]:
    return _route("Resident values", (), None, None, 204)


def inference_route(path: str, request: type[BaseModel] | None) -> dict[str, Any]:
    failure = {"description": 'An error, as `{"error": "..."}`', "content": {json.MEDIA_TYPE: {}}}
    extra: dict[str, Any] = {"responses": {"4XX": failure, "503": failure}, "security": [{}, {"key": []}]}
    if "{model}" in path:
        model = {"name": "model", "in": "path", "required": True, "schema": {"enum": list(CATALOGUE)}}
        extra["parameters"] = [model | {"example": "InvertPermutation"}]
    if request:
        example = {"inputs": [{"name": "x", "shape": [3], "datatype": "INT64", "data": [2, 0, 1]}]}
        extra["requestBody"] = {"required": True, "content": {json.MEDIA_TYPE: _of(request, example)[json.MEDIA_TYPE]}}
        extra["responses"]["200"] = {"content": {"application/octet-stream": {}}}
    return {"tags": ["Open Inference Protocol"], "openapi_extra": extra}


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        tags = [{"name": family, "description": text} for family, text in FAMILIES.items()]
        schema = get_openapi(
            title=app.title, version=app.version, description=app.description, routes=app.routes, tags=tags
        )
        _, definitions = models_json_schema(
            [(model(), "validation") for model in _models.values()], ref_template=_SCHEMAS + "{model}"
        )
        problem = {
            "description": "An error. `code` is one of: " + ", ".join(ERRORS),
            "content": {"application/problem+json": {"schema": {"$ref": _SCHEMAS + "Problem"}}},
        }
        schema["components"] = {
            "schemas": definitions["$defs"],
            "responses": {"Problem": problem},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        }
        # FastAPI adds its own form of 422 to every route with a parameter, which this server never sends.
        for operations in schema["paths"].values():
            for operation in operations.values():
                if "422" in operation["responses"]:
                    operation["responses"]["422"] = {"$ref": "#/components/responses/Problem"}
        app.openapi_schema = schema
    return app.openapi_schema
