"""The bodies of the Open Inference Protocol, in JSON and with Triton's binary extension."""

import zlib
from typing import Annotated, Any

import orjson
from pydantic import ConfigDict, Field, SkipValidation

from opwire.errors import InvalidArgumentError, MalformedRequestError, invalid, quote, suggest
from opwire.ops.models import LiteralTensor, Sizes, Strict, validate
from opwire.sparse import CSRMatrix
from opwire.tensors import BY_NAME, NAMES, Array, count_bytes
from opwire.wire import json
from opwire.wire.body import Body
from opwire.wire.safetensors import ALIGNMENT
from opwire.wire.trees import place, view_as
from opwire_service.api.bodies import WINDOW_BITS
from opwire_service.api.formats import afford_parsing, afford_writing
from opwire_service.runtime.job import Job

DTYPES = {
    "BOOL": BY_NAME["bool"],
    "BF16": BY_NAME["bfloat16"],
    **{f"{kind.upper()}{bits}": BY_NAME[f"{kind}{bits}"] for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": BY_NAME[f"float{bits}"] for bits in (16, 32, 64)},
}
DATATYPES = {dtype: name for name, dtype in DTYPES.items()}
_TRITON_PARAMETERS = ("binary_data_output", "priority", "timeout", "sequence_id", "sequence_start", "sequence_end")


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


class Inference:
    """One request's codec. The reply's form is asked for in the request, so decoding remembers it."""

    def __init__(self, model: str, json_length: int | None, reply_encoding: str) -> None:
        self._model, self._json_length, self._reply_encoding = model, json_length, reply_encoding
        self._id: str | None = None
        self._wanted: dict[str, bool] = {}
        self._all_binary = False

    def decode(self, job: Job, body: Array, limit: int) -> dict[str, Any]:
        end = body.size if self._json_length is None else self._json_length
        if end > body.size:
            raise MalformedRequestError(f"Inference-Header-Content-Length is {end}, but the body has {body.size} bytes")
        request = validate(
            InferenceRequest, json.decode(afford_parsing(job, body[:end], limit, "the request").tobytes())
        )
        tensors: dict[str, Array] = {}
        for entry in request.inputs:
            name, size = entry.name[:200], (entry.parameters or {}).get("binary_data_size")
            if name in tensors:
                raise MalformedRequestError(f"there are two inputs named {quote(name)}")
            if entry.datatype not in DTYPES:
                raise invalid(name, f"has the datatype {quote(entry.datatype)}; use one of {', '.join(DTYPES)}")
            dtype = DTYPES[entry.datatype]
            if size is None:
                if entry.data is None:
                    raise invalid(name, "has neither data nor binary_data_size; shared memory is not supported")
                tensors[name] = json.read_tensor(
                    {"dtype": NAMES[dtype], "shape": entry.shape, "data": entry.data}, name
                )
                continue
            nbytes = count_bytes(entry.shape, dtype, name)
            if size != nbytes or end + nbytes > body.size:
                raise MalformedRequestError(
                    f"{quote(name)} is {entry.datatype}{entry.shape}, of {nbytes} bytes, "
                    f"but its binary_data_size is {quote(size)} and the body has {body.size - end} left"
                )
            tensors[name] = view_as(body[end : (end := end + nbytes)], dtype, tuple(entry.shape), job.empty)
        if end != body.size:
            raise MalformedRequestError(f"{body.size - end:,} bytes follow the last input")

        parameters = request.parameters or {}
        self._id, self._all_binary = request.id, parameters.get("binary_data_output") is True
        for output in request.outputs or ():
            options = output.parameters or {}
            if options.keys() - {"binary_data"}:
                raise InvalidArgumentError(
                    f"output {quote(output.name)} may have the parameter binary_data, and no other"
                )
            self._wanted[output.name] = bool(options.get("binary_data", self._all_binary))
        tree = {key: value for key, value in parameters.items() if key not in _TRITON_PARAMETERS}
        place(tree, tensors)
        return tree

    def encode(self, job: Job, tree: dict[str, Any], limit: int) -> Body:
        tensors: dict[str, Array] = {}
        for name, value in tree.items():
            tensors |= (
                {f"{name}.{k}": part for k, part in value.parts().items()}
                if isinstance(value, CSRMatrix)
                else {name: value}
            )
        wanted = self._wanted or dict.fromkeys(tensors, self._all_binary)
        for name in wanted:
            if name not in tensors:
                raise InvalidArgumentError(f"{self._model} has no output {quote(name)}; {suggest(name, tensors)}")
            if tensors[name].dtype not in DATATYPES:
                raise invalid(name, f"is {tensors[name].dtype}, which this protocol cannot carry; use /v1")
        afford_writing(job, [tensors[name] for name, is_binary in wanted.items() if not is_binary], limit, flat=True)
        entries = [self._entry(name, tensors[name], is_binary) for name, is_binary in wanted.items()]
        identity = {"model_name": self._model, "model_version": "1"} | ({} if self._id is None else {"id": self._id})
        text = orjson.dumps(identity | {"outputs": entries})
        json.check_length(len(text), limit, "the reply")

        if any(wanted.values()):
            text += b" " * (-len(text) % ALIGNMENT)
            body = Body("application/octet-stream", text, [tensors[name] for name in wanted if wanted[name]])
            body.headers.append((b"inference-header-content-length", b"%d" % len(text)))
        else:
            body = Body(json.MEDIA_TYPE, text)
        # Only for a caller who names one encoding, as tritonclient does. Most clients list several by default, and
        # compressing tensors takes far longer than sending them.
        return _compressed(job, body, self._reply_encoding) if self._reply_encoding in WINDOW_BITS else body

    @staticmethod
    def _entry(name: str, array: Array, is_binary: bool) -> dict[str, Any]:
        entry = {"name": name, "datatype": DATATYPES[array.dtype], "shape": array.shape}
        return entry | (
            {"parameters": {"binary_data_size": array.nbytes}}
            if is_binary
            else {"data": json.write_data(array, flat=True)}
        )


def _compressed(job: Job, body: Body, encoding: str) -> Body:
    job.expect(256 * body.length)
    job.account.spend(2 * body.length, "compressing the reply")
    deflater = zlib.compressobj(1, wbits=WINDOW_BITS[encoding])
    compressed = Body(body.media_type, b"".join([*map(deflater.compress, body.pieces(1 << 20)), deflater.flush()]))
    compressed.headers = [*body.headers, (b"content-encoding", encoding.encode())]
    return compressed
