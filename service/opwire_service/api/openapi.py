"""The OpenAPI document. Routes read their own bodies, so their schemas are attached here, on first use."""

import threading
from collections.abc import Callable
from typing import Any

import orjson
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from opwire.devices import DEVICES
from opwire.errors import ERRORS
from opwire.ops import CATALOGUE, Op, families
from opwire.schema.models import CsrOutput, Resident, Strict, TypedTensor, reply_model, request_model
from opwire.wire import json, safetensors

_building = threading.Lock()
_SCHEMAS = "#/components/schemas/"
_QUERY = {
    "device": (
        "Where to compute or store. `auto` runs where the data is.",
        {"type": "string", "enum": list(DEVICES), "default": "auto"},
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


class InferenceError(Strict):
    """An error under /v2, or in TensorFlow Serving's API."""

    error: str


class _SchemaForGenerators(GenerateJsonSchema):
    """Writes schemas from which client generators make plain types."""

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Gives a default in words, since openapi-typescript takes a key that has a `default` to be required."""
        result = super().default_schema(schema)
        default = result.pop("default", None)
        if default is not None:
            result["description"] = (
                f"{result.get('description', '')} Default: `{orjson.dumps(default).decode()}`.".strip()
            )
        return result

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """None only stands for a key that is left out."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        """A title would only repeat the key, and generators name classes after it."""
        return False


_models: dict[str, Callable[[], type[BaseModel]]] = {"Problem": lambda: Problem}


def _content(name: str, model: Callable[[], type[BaseModel]], example: Any = None) -> dict[str, Any]:
    _models[name] = model
    return bodies(ref(name), example)


def ref(name: str) -> dict[str, Any]:
    return {"$ref": _SCHEMAS + name}


def bodies(schema: dict[str, Any], example: Any = None) -> dict[str, Any]:
    """The same content in each of our formats."""
    text: dict[str, Any] = {"schema": schema}
    if example is not None:
        text["example"] = example
    return {json.MEDIA_TYPE: text, safetensors.MEDIA_TYPE: {"schema": _BINARY}}


def _of(model: type[BaseModel], example: Any = None) -> dict[str, Any]:
    return _content(model.__name__, lambda: model, example)


def _json_of(model: type[BaseModel], example: Any = None) -> dict[str, Any]:
    return {json.MEDIA_TYPE: _of(model, example)[json.MEDIA_TYPE]}


def route(tag: str, query: tuple[str, ...], request: Any, reply: Any, status: int = 200) -> dict[str, Any]:
    extra: dict[str, Any] = {
        "parameters": [
            {"name": key, "in": "query", "description": _QUERY[key][0], "schema": _QUERY[key][1]} for key in query
        ],
        "responses": {str(status): {"description": "Done"} | ({"content": reply} if reply else {})}
        | {code: {"$ref": "#/components/responses/Problem"} for code in ("4XX", "5XX")},
    }
    if request:
        extra["requestBody"] = {"required": True, "content": request}
    return {"tags": [tag], "status_code": status, "openapi_extra": extra}


def op_route(op: Op) -> dict[str, Any]:
    request = _content(f"{op.name}Request", lambda: request_model(op), op.example_request)
    reply = _content(f"{op.name}Reply", lambda: reply_model(op))
    options = route(op.family, ("device", "keep", "flat"), request, reply)
    # A link in words, since generators fetch an example's `externalValue` and fail if it is not JSON.
    options["openapi_extra"]["requestBody"]["description"] = (
        f"JSON, or `{safetensors.MEDIA_TYPE}` like [this example](/docs/examples/{op.name}.safetensors)."
    )
    names = {"name": op.name, "operation_id": op.name, "summary": op.summary.replace("`", ""), "description": op.doc}
    return options | names


def graph_route(request: type[BaseModel]) -> dict[str, Any]:
    return route("Graphs", ("device", "flat"), _of(request, _GRAPH_EXAMPLE), _of(GraphReply))


def put_route(request: type[BaseModel]) -> dict[str, Any]:
    return route("Resident values", ("device",), _of(request, {"value": [1.0, 2.0]}), _of(Resident), 201)


def free_route(request: type[BaseModel]) -> dict[str, Any]:
    return route("Resident values", (), _of(request, {"refs": []}), None, 204)


def get_route() -> dict[str, Any]:
    return route("Resident values", ("flat",), None, _of(ValueReply))


def delete_route() -> dict[str, Any]:
    return route("Resident values", (), None, None, 204)


def serving_route() -> dict[str, Any]:
    failure = {"description": "An error", "content": _json_of(InferenceError)}
    return {"tags": ["TensorFlow Serving"], "openapi_extra": {"responses": {"4XX": failure, "5XX": failure}}}


def inference_route(path: str, request: type[BaseModel] | None) -> dict[str, Any]:
    failure = {"description": "An error", "content": _json_of(InferenceError)}
    extra: dict[str, Any] = {"responses": {"4XX": failure, "5XX": failure}}
    if "{model}" in path:
        model = {"name": "model", "in": "path", "required": True, "schema": {"type": "string", "enum": list(CATALOGUE)}}
        extra["parameters"] = [model | {"example": "InvertPermutation"}]
    if request:
        example = {"inputs": [{"name": "x", "shape": [3], "datatype": "INT64", "data": [2, 0, 1]}]}
        extra["requestBody"] = {"required": True, "content": _json_of(request, example)}
        extra["responses"]["200"] = {"content": {"application/octet-stream": {}}}
    return {"tags": ["Open Inference Protocol"], "openapi_extra": extra}


def document(app: FastAPI, add_models: Callable[[dict[str, Any]], None], *, binary: bool) -> dict[str, Any]:
    """Client generators cannot write or read safetensors, so that media type is listed only if `binary`."""
    with _building:
        schema: dict[str, Any] = orjson.loads(orjson.dumps(_fixed_document(app)))  # A deep copy, made quickly.
    add_models(schema)
    if binary:
        return schema
    for operation in operations(schema):
        for body in (operation.get("requestBody", {}), *operation["responses"].values()):
            body.get("content", {}).pop(safetensors.MEDIA_TYPE, None)
    return schema


def operations(schema: dict[str, Any]) -> list[dict[str, Any]]:
    return [operation for methods in schema["paths"].values() for operation in methods.values()]


def _fixed_document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        app.state.declare_op_routes()
        tags = [{"name": family, "description": text} for family, text in families().items()]
        schema = get_openapi(
            title=app.title, version=app.version, description=app.description, routes=app.routes, tags=tags
        )
        _, definitions = models_json_schema(
            [(model(), "validation") for model in _models.values()],
            ref_template=_SCHEMAS + "{model}",
            schema_generator=_SchemaForGenerators,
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
        schema["security"] = [{}, {"key": []}]
        # FastAPI adds its own form of 422 to every route with a parameter, which this server never sends.
        for operation in operations(schema):
            operation["responses"].pop("422", None)
        app.openapi_schema = schema
    return app.openapi_schema
