"""The reply to `GET /v1/models`."""

from typing import Any

from opwire_service.models.model import Model, Signature
from opwire_service.models.repository import Status


def describe_model(name: str, status: Status) -> dict[str, Any]:
    return {
        "name": name,
        "version": status.number,
        "state": status.state,
        "signatures": describe_signatures(status.served.model) if status.served else {},
        "error": status.error,
    }


def describe_signatures(model: Model) -> dict[str, Any]:
    refused = {name: {"inputs": {}, "outputs": {}, "error": "; ".join(why)} for name, why in model.refused.items()}
    return {name: _describe_signature(signature) for name, signature in model.signatures.items()} | refused


def _describe_signature(signature: Signature) -> dict[str, Any]:
    inputs = {name: tensor.describe() for name, tensor in signature.inputs.items()}
    for name in signature.defaults:
        inputs[name]["optional"] = True
    outputs = {name: tensor.describe() for name, tensor in signature.outputs.items()}
    return {"inputs": inputs, "outputs": outputs, "error": None}
