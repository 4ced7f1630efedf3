"""The bodies of the Open Inference Protocol, in JSON and with Triton's binary extension."""

import zlib
from typing import Annotated, Any

import orjson
from pydantic import ConfigDict, Field, SkipValidation

from opwire.devices import Device, check_device
from opwire.errors import InvalidArgumentError, MalformedRequestError, invalid, quote, suggest
from opwire.functions.requests import Cache, Invocation, read_call
from opwire.ops import Op
from opwire.schema.models import LiteralTensor, Sizes, Strict, validate
from opwire.values.checkpoints import with_checkpoints
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import NAMES, Array, count_bytes
from opwire.wire import json
from opwire.wire.body import Body
from opwire.wire.safetensors import ALIGNMENT
from opwire.wire.trees import place, view_as
from opwire_service.api import mlserver_codecs
from opwire_service.api.bodies import WINDOW_BITS
from opwire_service.api.inference_metadata import DATATYPES, DTYPES
from opwire_service.api.json_limits import JSON_COST, JsonLimits
from opwire_service.runtime.core import Outputs
from opwire_service.runtime.scheduler import Work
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


class InferenceOutput(_Lenient):
    name: str
    parameters: dict[str, Any] | None = None


class InferenceInput(InferenceOutput):
    shape: Sizes
    datatype: str
    data: SkipValidation[LiteralTensor | None] = None


class InferenceRequest(Strict):
    """Attrs are `parameters`. CSR parts and list items are inputs with dotted names."""

    id: str | None = None
    parameters: dict[str, Any] | None = None
    inputs: Annotated[list[InferenceInput], Field(fail_fast=True)]
    outputs: Annotated[list[InferenceOutput], Field(fail_fast=True)] | None = None
    # KServe's client adds these. They are listed, since ignoring every unknown key would hide a mistyped `parameters`.
    model_name: str | None = Field(None, description="Ignored: the path names the model.")
    model_version: str | None = Field(None, description="Ignored: the path names the version.")


class InferenceCodec:
    """One request's codec; see `pipeline.Codec`. The request says what form the reply takes, so decoding remembers."""

    def __init__(self, op: Op, json_length: int | None, reply_encoding: str, limits: JsonLimits, cache: Cache) -> None:
        self.is_json = json_length is None
        self.device: Device = "auto"
        self._op, self._json_length, self._reply_encoding = op, json_length, reply_encoding
        self._limits, self._cache = limits, cache
        self._id: str | None = None
        self._wanted: dict[str, bool] = {}
        self._all_binary = False

    def data_start(self, first_bytes: bytes) -> int:
        return self._json_length or 0

    def decode(self, work: RequestWorkspace, body: Array) -> Work[Invocation]:
        end = body.size if self._json_length is None else self._json_length
        if end > body.size:
            raise MalformedRequestError(f"Inference-Header-Content-Length is {end}, but the body has {body.size} bytes")
        if work.task.needs_thread(JSON_COST * end + body.size):
            yield
        self._limits.charge_for_parsing(work, body[:end], "the request")
        request = validate(InferenceRequest, json.decode(body[:end].tobytes(), checkpoint=work.check_cancelled))
        parameters = request.parameters or {}
        tensors: dict[str, Array] = {}
        for entry in request.inputs:
            content_type = (entry.parameters or {}).get("content_type") or parameters.get("content_type")
            is_from_mlserver = content_type in mlserver_codecs.CONTENT_TYPES
            name = entry.name[:200]
            if is_from_mlserver:
                name = mlserver_codecs.restore_name(self._op, name)
                entry.data = mlserver_codecs.restore_nans(entry.data)
            if name in tensors:
                raise MalformedRequestError(f"there are two inputs named {quote(name)}")
            array, nbytes = _read_input(work, name, entry, body[end:])
            end += nbytes
            tensors[name] = mlserver_codecs.restore_rank(self._op, name, array) if is_from_mlserver else array
        if end != body.size:
            raise MalformedRequestError(f"{body.size - end:,} bytes follow the last input")

        self._id, self._all_binary = request.id, parameters.get("binary_data_output") is True
        for output in request.outputs or ():
            options = _unreserved(output.parameters or {})
            if unknown := options.keys() - {"binary_data"}:
                raise InvalidArgumentError(
                    f"output {quote(output.name)} has the parameter {quote(min(unknown))}, which is not supported"
                )
            self._wanted[output.name] = bool(options.get("binary_data", self._all_binary))
        tree = _unreserved(parameters)
        self.device = check_device(tree.pop("device", "auto"))
        if type(microseconds := parameters.get("timeout")) is int and 0 < microseconds < 2**63:  # To Triton, 0 is none.
            work.task.cancellation.limit_to(microseconds / 1e6)
        place(tree, tensors)
        return read_call(self._op, tree, self._cache)

    def encode(self, work: RequestWorkspace, invocation: Invocation, outputs: Outputs) -> Work[Body]:
        tensors: dict[str, Array] = {}
        for path, value in zip(invocation.function.outputs, outputs.fetched, strict=True):
            name = path.removeprefix(".")
            tensors |= (
                {f"{name}.{k}": part for k, part in value.parts().items()}
                if isinstance(value, CSRMatrix)
                else {name: value}
            )
        wanted = self._wanted or dict.fromkeys(tensors, self._all_binary)
        for name in wanted:
            if name not in tensors:
                raise InvalidArgumentError(f"{self._op.name} has no output {quote(name)}; {suggest(name, tensors)}")
            if tensors[name].dtype not in DATATYPES:
                raise invalid(name, f"is {tensors[name].dtype}, which this protocol cannot carry; use /v1")
        in_json = [tensors[name] for name, is_binary in wanted.items() if not is_binary]
        yield from self._limits.charge_for_writing(work, in_json, flat=True)
        entries = [self._entry(work, name, tensors[name], is_binary) for name, is_binary in wanted.items()]
        identity = {"model_name": self._op.name, "model_version": "1"} | ({} if self._id is None else {"id": self._id})
        text = orjson.dumps(identity | {"outputs": entries})
        self._limits.check(len(text), "the reply")

        if any(wanted.values()):
            text += b" " * (-len(text) % ALIGNMENT)
            body = Body("application/octet-stream", text, [tensors[name] for name in wanted if wanted[name]])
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

    def _entry(self, work: RequestWorkspace, name: str, array: Array, is_binary: bool) -> dict[str, Any]:
        entry = {"name": name, "datatype": DATATYPES[array.dtype], "shape": array.shape}
        return entry | (
            {"parameters": {"binary_data_size": array.nbytes}}
            if is_binary
            else {
                "data": json.write_data(array, flat=True, limit=self._limits.max_bytes, checkpoint=work.check_cancelled)
            }
        )


def _read_input(work: RequestWorkspace, name: str, entry: InferenceInput, unread: Array) -> tuple[Array, int]:
    """The tensor, and how many of the body's unread bytes it took."""
    if entry.datatype not in DTYPES:
        raise invalid(name, f"has the datatype {quote(entry.datatype)}; use one of {', '.join(DTYPES)}")
    dtype, size = DTYPES[entry.datatype], (entry.parameters or {}).get("binary_data_size")
    if size is None:
        if entry.data is None:
            raise invalid(name, "has neither data nor binary_data_size; shared memory is not supported")
        return json.read_tensor({"dtype": NAMES[dtype], "shape": entry.shape, "data": entry.data}, name), 0
    nbytes = count_bytes(entry.shape, dtype, name)
    if size != nbytes or nbytes > unread.size:
        raise MalformedRequestError(
            f"{quote(name)} is {entry.datatype}{entry.shape}, of {nbytes} bytes, "
            f"but its binary_data_size is {quote(size)} and the body has {unread.size} left"
        )
    return view_as(unread[:nbytes], dtype, tuple(entry.shape), work.empty), nbytes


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
