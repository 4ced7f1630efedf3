"""The OpenAPI entries of the models: one for each signature that is served."""

import math
import urllib.parse
from typing import Any

from opwire.values.tensors import STRING, Array
from opwire.wire import json
from opwire_service.api import openapi
from opwire_service.models.model import DEFAULT_SIGNATURE, Signature, TensorType
from opwire_service.models.repository import Repository, Version
from opwire_service.models.warming import made_up_input

_MAX_EXAMPLE_ELEMENTS = 1024


def add_models(repository: Repository, document: dict[str, Any]) -> None:
    versions = [status.served for status in repository.statuses.values() if status.served]
    for operation in openapi.operations(document):
        for parameter in operation.get("parameters", ()):
            if parameter["name"] == "model":  # Under /v2, where the ops are listed already.
                parameter["schema"]["enum"] += [served.name for served in versions]
    for served in versions:
        for name, signature in served.model.signatures.items():
            suffix = "" if name == DEFAULT_SIGNATURE else f"/signatures/{urllib.parse.quote(name)}"
            document["paths"][f"/v1/models/{served.name}{suffix}:call"] = {"post": _operation(served, name, signature)}
        document["paths"][f"/v1/models/{served.name}:predict"] = {"post": _predict_operation(served)}


def _operation(served: Version, name: str, signature: Signature) -> dict[str, Any]:
    inputs = {key: _input_schema(tensor) for key, tensor in signature.inputs.items()}
    outputs = {key: _output_schema(tensor) for key, tensor in signature.outputs.items()}
    request = openapi.bodies(_object_schema(inputs, signature.defaults), _example(signature))
    route = openapi.route("Models", ("device", "keep", "flat"), request, openapi.bodies(_object_schema(outputs, {})))
    return dict(route["openapi_extra"]) | {
        "tags": route["tags"],
        "operationId": f"call_{served.name}" + ("" if name == DEFAULT_SIGNATURE else f":{name}"),
        "summary": f"Runs {name} of {served.name}, version {served.number}.",
    }


def _predict_operation(served: Version) -> dict[str, Any]:
    signatures = served.model.signatures
    name = DEFAULT_SIGNATURE if DEFAULT_SIGNATURE in signatures else next(iter(signatures))
    fields = {
        "signature_name": {"type": "string", "enum": list(signatures)},
        "instances": {"type": "array", "items": {}, "description": "The inputs by rows. The reply has `predictions`."},
        "inputs": {"description": "Or the inputs by columns. The reply has `outputs`."},
    }
    request: dict[str, Any] = {"schema": {"type": "object", "properties": fields}}
    if (inputs := _example(signatures[name])) is not None:
        request["example"] = {"signature_name": name, "inputs": inputs}
    route = openapi.serving_route()
    done = {"description": "Done", "content": {json.MEDIA_TYPE: {"schema": {"type": "object"}}}}
    return {
        "tags": route["tags"],
        "operationId": f"predict_{served.name}",
        "summary": f"Runs {served.name}, version {served.number}.",
        "requestBody": {"required": True, "content": {json.MEDIA_TYPE: request}},
        "responses": {"200": done} | route["openapi_extra"]["responses"],
    }


def _object_schema(properties: dict[str, Any], optional: Any) -> dict[str, Any]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _input_schema(tensor: TensorType) -> dict[str, Any]:
    forms = [openapi.ref("CsrInput")] if tensor.kind == "csr" else [_literal_schema(tensor), openapi.ref("TypedTensor")]
    return {"description": str(tensor), "anyOf": [*forms, openapi.ref("Ref")]}


def _output_schema(tensor: TensorType) -> dict[str, Any]:
    value = openapi.ref("CsrOutput" if tensor.kind == "csr" else "TypedTensor")
    return {"description": str(tensor), "anyOf": [value, openapi.ref("Resident")]}


def _literal_schema(tensor: TensorType) -> dict[str, Any]:
    if tensor.shape is None:
        return openapi.ref("AnyLiteral" if tensor.dtype is STRING else "LiteralTensor")
    element = {"b": "boolean", "i": "integer", "u": "integer"}.get(tensor.dtype.kind, "number")
    schema: dict[str, Any] = {"type": element}
    if tensor.dtype is STRING:
        schema = {"anyOf": [{"type": "string"}, openapi.ref("Base64")]}
    for size in reversed(tensor.shape):
        schema = {"type": "array", "items": schema} | ({} if size is None else {"minItems": size, "maxItems": size})
    return schema


def _example(signature: Signature) -> dict[str, Any] | None:
    tensors = signature.inputs.values()
    elements = sum(math.prod(size or 1 for size in tensor.shape or ()) for tensor in tensors)
    if elements > _MAX_EXAMPLE_ELEMENTS or any(tensor.kind == "csr" for tensor in tensors):
        return None
    arrays: dict[str, Array] = {name: made_up_input(signature, name) for name in signature.inputs}
    typed = json.decode(bytes(json.encode(arrays)))
    return {name: typed[name] if array.dtype.kind == "c" else typed[name]["data"] for name, array in arrays.items()}
