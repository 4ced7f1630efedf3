"""What the Open Inference Protocol calls a model: an op, or a model from the folder."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Protocol

from opwire.errors import invalid, quote
from opwire.functions.arguments import Ref
from opwire.functions.function import Function
from opwire.functions.requests import Cache, Invocation, read_call
from opwire.ops import Op
from opwire.values.checkpoints import Checkpoint
from opwire.values.tensors import Shape
from opwire.wire.trees import place
from opwire_service.api import mlserver_codecs
from opwire_service.api.inference_metadata import describe_signature_tensors, describe_tensors
from opwire_service.models.model import DEFAULT_SIGNATURE, Signature
from opwire_service.models.repository import Version

Parameters = dict[str, Any]


class Target(Protocol):
    """It is made for one request."""

    name: str
    version: str
    key: Hashable
    """Stands for it in the cache of templates."""

    def describe(self, parameters: Parameters) -> dict[str, list[dict[str, Any]]]:
        """Its `inputs` and `outputs`."""

    def restore(self, parameters: Parameters, name: str, shape: Shape) -> tuple[str, Shape]:
        """An input's name and shape before MLServer's codecs changed them."""

    def read(self, parameters: Parameters, tensors: Mapping[str, Any], checkpoint: Checkpoint) -> Invocation:
        """A template, which may be cached."""

    def bind(self, parameters: Parameters, filled: Invocation) -> tuple[Invocation, Iterable[str]]:
        """What to run once a template has its tensors, and the names of its outputs."""


class OpTarget:
    version = "1"

    def __init__(self, op: Op, cache: Cache) -> None:
        self._op, self._cache = op, cache
        self.name = op.name
        self.key: Hashable = op

    def describe(self, parameters: Parameters) -> dict[str, list[dict[str, Any]]]:
        op = self._op
        return {
            "inputs": describe_tensors(op.inputs, op.example_request),
            "outputs": describe_tensors(op.outputs, op.example_reply),
        }

    def restore(self, parameters: Parameters, name: str, shape: Shape) -> tuple[str, Shape]:
        name = mlserver_codecs.restore_name(self._op.inputs, name)
        return name, mlserver_codecs.restore_shape(self._op, name, shape)

    def read(self, parameters: Parameters, tensors: Mapping[str, Any], checkpoint: Checkpoint) -> Invocation:
        tree = dict(parameters)
        place(tree, tensors, checkpoint)
        return read_call(self._op, tree, self._cache)

    def bind(self, parameters: Parameters, filled: Invocation) -> tuple[Invocation, Iterable[str]]:
        return filled, (path.removeprefix(".") for path in filled.function.outputs)


class ModelTarget:
    """Its templates only name the tensors, since one that held the model would keep an old version's weights."""

    def __init__(self, served: Version, find: Callable[[Ref], Any]) -> None:
        self._model, self._find = served.model, find
        self.name, self.version = served.name, str(served.number)
        self.key: Hashable = served.name

    def describe(self, parameters: Parameters) -> dict[str, list[dict[str, Any]]]:
        signature = self._signature(parameters)
        return {
            "inputs": describe_signature_tensors(signature.inputs),
            "outputs": describe_signature_tensors(signature.outputs),
        }

    def restore(self, parameters: Parameters, name: str, shape: Shape) -> tuple[str, Shape]:
        inputs = self._signature(parameters).inputs
        name = mlserver_codecs.restore_name(inputs, name)
        is_padded = shape[-1:] == (1,) and not (name in inputs and inputs[name].fits(shape))
        return name, shape[:-1] if is_padded else shape

    def read(self, parameters: Parameters, tensors: Mapping[str, Any], checkpoint: Checkpoint) -> Invocation:
        return Invocation(Function(list(tensors), [], []), list(tensors.values()))

    def bind(self, parameters: Parameters, filled: Invocation) -> tuple[Invocation, Iterable[str]]:
        signature = self._signature(parameters)

        def nest(parts: dict[str, Any]) -> dict[str, Any]:
            """Any other parameter is an input, as a ref can be given in no other way."""
            tree = {key: copy.copy(value) for key, value in parameters.items() if key != "signature"}
            place(tree, parts)
            return tree

        tree = signature.gather(dict(zip(filled.function.inputs, filled.inputs, strict=True)), nest)
        return signature.bind(signature.read(tree), self._find), signature.outputs

    def _signature(self, parameters: Parameters) -> Signature:
        """The protocol knows no signatures, so a model's only one needs no name."""
        signatures = self._model.signatures
        name = parameters.get("signature", next(iter(signatures)) if len(signatures) == 1 else DEFAULT_SIGNATURE)
        if type(name) is not str:
            raise invalid("signature", f"= {quote(name)} must be a string")
        return self._model.signature(name)
