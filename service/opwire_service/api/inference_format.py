"""The bodies of the Open Inference Protocol, in JSON and with Triton's binary extension."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import orjson
from pydantic import ConfigDict, Field, SkipValidation

from opwire.devices import Device, check_device
from opwire.errors import InvalidArgumentError, MalformedRequestError, invalid, quote, suggest
from opwire.functions.arguments import BodyTensor
from opwire.functions.requests import Invocation
from opwire.schema.models import AnyLiteral, Sizes, Strict, validate
from opwire.values.checkpoints import with_checkpoints
from opwire.values.sparse import CSRMatrix
from opwire.values.strings import StringTensor
from opwire.values.tensors import NAMES, STRING, Array, DType, Shape, count_bytes
from opwire.wire import json
from opwire.wire.body import Body
from opwire.wire.safetensors import ALIGNMENT
from opwire.wire.trees import view_as
from opwire_service.api import mlserver_codecs
from opwire_service.api.bodies import WINDOW_BITS
from opwire_service.api.inference_metadata import DATATYPES, DTYPES
from opwire_service.api.inference_targets import Parameters, Target
from opwire_service.api.json_limits import JSON_COST, JsonLimits
from opwire_service.api.templates import cached_bytes, fill, is_reusable
from opwire_service.planner.cache import BoundedCache
from opwire_service.runtime.core import Outputs
from opwire_service.runtime.scheduler import UNBOUNDED, Work
from opwire_service.runtime.workspace import RequestWorkspace

# Parameters that Triton and MLServer reserve for themselves, as Triton does all that start with "triton_".
_RESERVED_PARAMETERS = frozenset(
    {
        "binary_data_output",
        "content_type",
        "headers",
        "priority",
        "sequence_end",
        "sequence_id",
        "sequence_start",
        "timeout",
    }
)


class _Lenient(Strict):
    """The protocol lets clients add keys of their own."""

    model_config = ConfigDict(extra="ignore")

    def model_post_init(self, context: Any) -> None:
        """Other threads can run only while Python code does, and pydantic has none in checking a long list of these."""


class InferenceOutput(_Lenient):
    name: str
    parameters: dict[str, Any] | None = None


class InferenceInput(InferenceOutput):
    shape: Sizes
    datatype: str
    data: SkipValidation[AnyLiteral | None] = None


class InferenceRequest(Strict):
    """Attrs are `parameters`. CSR parts and list items are inputs with dotted names."""

    id: str | None = None
    parameters: dict[str, Any] | None = None
    inputs: Annotated[list[InferenceInput], Field(fail_fast=True)]
    outputs: Annotated[list[InferenceOutput], Field(fail_fast=True)] | None = None
    # KServe's client adds these. They are listed, since ignoring every unknown key would hide a mistyped `parameters`.
    model_name: str | None = Field(None, description="Ignored: the path names the model.")
    model_version: str | None = Field(None, description="Ignored: the path names the version.")


@dataclass(frozen=True, slots=True)
class _Template:
    """What a request's JSON says. It serves again for the same JSON, unless that holds tensors' elements."""

    invocation: Invocation
    """With stand-ins for the binary tensors."""
    parameters: Parameters
    layout: dict[str, tuple[slice, DType, Shape]]
    """Where each binary tensor lies in the body, and its dtype and shape."""
    device: Device
    seconds: float
    id: str | None
    wanted: dict[str, bool]
    """The outputs that were asked for by name, and whether each is to be binary."""
    all_binary: bool


class InferenceCodec:
    """One request's codec; see `pipeline.Codec`. The request says what form the reply takes, so decoding remembers."""

    _template: _Template
    _output_names: Iterable[str]

    def __init__(
        self, target: Target, json_length: int | None, reply_encoding: str, limits: JsonLimits, cache: BoundedCache
    ) -> None:
        self.is_json = json_length is None
        self.device: Device = "auto"
        self._target, self._json_length, self._reply_encoding = target, json_length, reply_encoding
        self._limits, self._cache = limits, cache

    def data_start(self, first_bytes: bytes) -> int:
        return self._json_length or 0

    def decode(self, work: RequestWorkspace, body: Array) -> Work[Invocation]:
        end = body.size if self._json_length is None else self._json_length
        if end > body.size:
            raise MalformedRequestError(f"Inference-Header-Content-Length is {end}, but the body has {body.size} bytes")
        if work.task.needs_thread(JSON_COST * end + body.size):
            yield
        if end > self._limits.free_bytes:
            self._limits.charge_for_parsing(work, body[:end], "the request")
        text = bytes(body.data[:end])
        key = self._target.key, body.size, text
        template: _Template | None = self._cache.get(key)
        if template is None:
            template = self._read_template(work, text, body.size)
            if template.id is None and is_reusable(template.invocation):  # An id is new each time.
                self._cache.put(key, template, cached_bytes(template.invocation, end))
        self._template, self.device = template, template.device
        work.task.cancellation.limit_to(template.seconds)
        tensors: dict[str, Any] = {}
        for name, (place, dtype, shape) in template.layout.items():
            if dtype is not STRING:
                tensors[name] = view_as(body, place.start, dtype, shape, work.empty)
                continue
            if work.task.needs_thread(UNBOUNDED):
                yield
            tensors[name] = work.read_length_prefixed(body[place], shape, name)
        invocation, self._output_names = self._target.bind(template.parameters, fill(template.invocation, tensors))
        return invocation

    def _read_template(self, work: RequestWorkspace, text: bytes, body_length: int) -> _Template:
        request = validate(InferenceRequest, json.decode(text, checkpoint=work.check_cancelled))
        parameters, end = request.parameters or {}, len(text)
        inputs: dict[str, Array | BodyTensor] = {}
        layout: dict[str, tuple[slice, DType, Shape]] = {}
        for entry in with_checkpoints(request.inputs, work.check_cancelled):
            content_type = (entry.parameters or {}).get("content_type") or parameters.get("content_type")
            name, shape = entry.name[:200], tuple(entry.shape)
            if content_type in mlserver_codecs.CONTENT_TYPES:
                name, shape = self._target.restore(parameters, name, shape)
                entry.data = mlserver_codecs.restore_nans(entry.data)
            if name in inputs:
                raise MalformedRequestError(f"there are two inputs named {quote(name)}")
            if entry.datatype not in DTYPES:
                raise invalid(name, f"has the datatype {quote(entry.datatype)}; use one of {', '.join(DTYPES)}")
            if (entry.parameters or {}).get("binary_data_size") is None:
                inputs[name] = _read_elements(work, name, entry).reshape(shape)
            else:
                start, end = end, end + _binary_size(name, entry, body_length - end)
                inputs[name], layout[name] = BodyTensor(name), (slice(start, end), DTYPES[entry.datatype], shape)
        if end != body_length:
            raise MalformedRequestError(f"{body_length - end:,} bytes follow the last input")

        all_binary = parameters.get("binary_data_output") is True
        wanted = {output.name: _is_binary(output, all_binary) for output in request.outputs or ()}
        tree = _unreserved(parameters)
        device = check_device(tree.pop("device", "auto"))
        microseconds = parameters.get("timeout")  # To Triton, 0 is none.
        seconds = microseconds / 1e6 if type(microseconds) is int and 0 < microseconds < 2**63 else math.inf
        invocation = self._target.read(tree, inputs, work.check_cancelled)
        return _Template(invocation, tree, layout, device, seconds, request.id, wanted, all_binary)

    def encode(self, work: RequestWorkspace, invocation: Invocation, outputs: Outputs) -> Work[Body]:
        tensors: dict[str, Any] = {}
        for name, value in zip(self._output_names, outputs.fetched, strict=True):
            tensors |= (
                {f"{name}.{k}": part for k, part in value.parts().items()}
                if isinstance(value, CSRMatrix)
                else {name: value}
            )
        wanted = self._template.wanted or dict.fromkeys(tensors, self._template.all_binary)
        for name in wanted:
            if name not in tensors:
                raise InvalidArgumentError(f"{self._target.name} has no output {quote(name)}; {suggest(name, tensors)}")
            if tensors[name].dtype not in DATATYPES:
                raise invalid(name, f"is {tensors[name].dtype}, which this protocol cannot carry; use /v1")
        if not all(wanted.values()):
            in_json = [tensors[name] for name, is_binary in wanted.items() if not is_binary]
            yield from self._limits.charge_for_writing(work, in_json, flat=True)
        binary = {name: tensors[name] for name, is_binary in wanted.items() if is_binary}
        for name, tensor in binary.items():
            if isinstance(tensor, StringTensor):
                if work.task.needs_thread(UNBOUNDED):
                    yield
                binary[name] = work.write_length_prefixed(tensor)
        entries = [self._entry(work, name, tensors[name], binary.get(name)) for name in wanted]
        reply = {"model_name": self._target.name, "model_version": self._target.version, "outputs": entries}
        text = orjson.dumps(reply if self._template.id is None else reply | {"id": self._template.id})
        self._limits.check(len(text), "the reply")

        if binary:
            text += b" " * (-len(text) % ALIGNMENT)
            body = Body("application/octet-stream", text, list(binary.values()))
            body.headers.append((b"inference-header-content-length", b"%d" % len(text)))
        else:
            body = Body(json.MEDIA_TYPE, text)
        # Only for a caller who names one encoding, as tritonclient does. Most clients list several by default, and
        # compressing tensors takes far longer than sending them.
        if self._reply_encoding not in WINDOW_BITS:
            return body
        if work.task.needs_thread(256 * body.length):
            yield
        return _compressed(work, body, self._reply_encoding)

    def _entry(self, work: RequestWorkspace, name: str, array: Array, binary: Array | None) -> dict[str, Any]:
        entry = {"name": name, "datatype": DATATYPES[array.dtype], "shape": array.shape}
        return entry | (
            {"parameters": {"binary_data_size": binary.nbytes}}
            if binary is not None
            else {
                "data": json.write_data(array, flat=True, limit=self._limits.max_bytes, checkpoint=work.check_cancelled)
            }
        )


def _read_elements(work: RequestWorkspace, name: str, entry: InferenceInput) -> Any:
    if entry.data is None:
        raise invalid(name, "has neither data nor binary_data_size; shared memory is not supported")
    tensor = {"dtype": NAMES[DTYPES[entry.datatype]], "shape": entry.shape, "data": entry.data}
    return json.read_tensor(tensor, name, work.check_cancelled)


def _binary_size(name: str, entry: InferenceInput, bytes_left: int) -> int:
    nbytes = count_bytes(entry.shape, DTYPES[entry.datatype], name)
    size = (entry.parameters or {})["binary_data_size"]
    if DTYPES[entry.datatype] is STRING:
        if type(size) is not int or not 0 <= size <= bytes_left:
            raise MalformedRequestError(
                f"{quote(name)} has the binary_data_size {quote(size)}, and the body has {bytes_left} bytes left"
            )
        return size
    if size != nbytes or nbytes > bytes_left:
        raise MalformedRequestError(
            f"{quote(name)} is {entry.datatype}{entry.shape}, of {nbytes} bytes, "
            f"but its binary_data_size is {quote(size)} and the body has {bytes_left} left"
        )
    return nbytes


def _is_binary(output: InferenceOutput, default: bool) -> bool:
    options = _unreserved(output.parameters or {})
    if unknown := options.keys() - {"binary_data"}:
        raise InvalidArgumentError(
            f"output {quote(output.name)} has the parameter {quote(min(unknown))}, which is not supported"
        )
    return bool(options.get("binary_data", default))


def _unreserved(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in parameters.items()
        if key not in _RESERVED_PARAMETERS and not key.startswith("triton_")
    }


def _compressed(work: RequestWorkspace, body: Body, encoding: str) -> Body:
    work.account.spend(2 * body.length, "compressing the reply")
    deflater = zlib.compressobj(1, wbits=WINDOW_BITS[encoding])
    compressed = Body(
        body.media_type,
        b"".join(
            [*map(deflater.compress, with_checkpoints(body.pieces(1 << 20), work.check_cancelled)), deflater.flush()]
        ),
    )
    compressed.headers = [*body.headers, (b"content-encoding", encoding.encode())]
    return compressed
