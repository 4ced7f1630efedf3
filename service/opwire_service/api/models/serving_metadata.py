"""A model's status and metadata as TensorFlow Serving writes them: protocol buffers in JSON, with sizes as strings."""

from typing import Any

from opwire.errors import NotFoundError
from opwire.values.tensors import NAMES
from opwire_service.models.model import Signature, TensorType
from opwire_service.models.repository import Status, Version

_TENSORFLOW_NAMES = {"float16": "half", "float32": "float", "float64": "double"}


def model_status(name: str, status: Status, number: int | None) -> dict[str, Any]:
    """Of one version, or of all that are known, with the one that is served first."""
    states = {status.served.number: _state("AVAILABLE")} if status.served else {}
    states |= {version: _state("END", failure.cause) for version, failure in status.failures.items()}
    if status.loading is not None:
        states[status.loading] = _state("LOADING")
    if number is not None and number not in states:
        raise NotFoundError(f"the model {name} has no version {number} that is served, loading or failed")
    listed = [{"version": str(version)} | state for version, state in states.items() if number in (None, version)]
    return {"model_version_status": listed}


def _state(state: str, cause: str = "") -> dict[str, Any]:
    return {"state": state, "status": {"error_code": "UNKNOWN" if cause else "OK", "error_message": cause}}


def model_metadata(served: Version) -> dict[str, Any]:
    signatures = {name: _signature_def(signature) for name, signature in served.model.signatures.items()}
    return {
        "model_spec": {"name": served.name, "signature_name": "", "version": str(served.number)},
        "metadata": {"signature_def": {"signature_def": signatures}},
    }


def _signature_def(signature: Signature) -> dict[str, Any]:
    return {
        "inputs": {name: _tensor_info(name, tensor) for name, tensor in signature.inputs.items()},
        "outputs": {name: _tensor_info(name, tensor) for name, tensor in signature.outputs.items()},
        "method_name": signature.method_name,
    }


def _tensor_info(name: str, tensor: TensorType) -> dict[str, Any]:
    dtype = NAMES[tensor.dtype]
    sizes = [{"size": str(-1 if size is None else size), "name": ""} for size in tensor.shape or ()]
    return {
        "dtype": f"DT_{_TENSORFLOW_NAMES.get(dtype, dtype).upper()}",
        "tensor_shape": {"dim": sizes, "unknown_rank": tensor.shape is None},
        "name": name,
    }
