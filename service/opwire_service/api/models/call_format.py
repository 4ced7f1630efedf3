"""The bodies of `:call`: an object of a signature's inputs in, and one of its outputs out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opwire.devices import Device
from opwire.functions.arguments import Ref
from opwire.functions.requests import Invocation
from opwire.values.tensors import Array
from opwire.wire import safetensors
from opwire.wire.body import Body
from opwire_service.api.formats import TreeCodec
from opwire_service.api.json_limits import JSON_COST
from opwire_service.models.model import Signature
from opwire_service.runtime.core import Outputs
from opwire_service.runtime.scheduler import Work
from opwire_service.runtime.workspace import RequestWorkspace


@dataclass(slots=True)
class CallCodec:
    """One request's codec; see `pipeline.Codec`. It is never cached, since that would keep an old version's weights."""

    formats: TreeCodec
    signature: Signature
    keep: bool
    find: Callable[[Ref], Any]

    @property
    def is_json(self) -> bool:
        return self.formats.is_json

    @property
    def device(self) -> Device:
        return self.formats.device

    def data_start(self, first_bytes: bytes) -> int:
        return self.formats.data_start(first_bytes)

    def decode(self, work: RequestWorkspace, body: Array) -> Work[Invocation]:
        text_length = self.formats.text_length(body)
        if work.task.needs_thread(JSON_COST * text_length + body.size):
            yield
        if self.is_json:
            tree = self.formats.read_tree(work, body)
        else:
            text, tensors = self.formats.split(work, body, text_length)
            tree = self.signature.gather(tensors, lambda rest: safetensors.build_tree(text, rest, work.check_cancelled))
        return self.signature.bind(self.signature.read(tree), self.find, keep=self.keep)

    def encode(self, work: RequestWorkspace, invocation: Invocation, outputs: Outputs) -> Work[Body]:
        values = outputs.fetched or [resident.describe() for resident in outputs.kept]
        return self.formats.write_tree(work, dict(zip(self.signature.outputs, values, strict=True)))
