"""The bodies of TensorFlow Serving's `:predict`: by rows (`instances`) or by columns (`inputs`)."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import orjson

from opwire.devices import Device
from opwire.errors import InvalidArgumentError, NotFoundError, invalid, quote
from opwire.functions.arguments import Ref
from opwire.functions.requests import Invocation
from opwire.values.checkpoints import Checkpoint, with_checkpoints
from opwire.values.long_lists import LISTS
from opwire.values.sparse import CSRMatrix
from opwire.values.strings import StringTensor, is_base64
from opwire.values.tensors import UINT8, Array
from opwire.wire import json
from opwire.wire.body import Body
from opwire_service.api.formats import TreeCodec
from opwire_service.api.json_limits import JSON_COST
from opwire_service.models.model import DEFAULT_SIGNATURE, Model, Signature
from opwire_service.runtime.core import Outputs
from opwire_service.runtime.scheduler import Work
from opwire_service.runtime.workspace import RequestWorkspace

_PIECE_ELEMENTS = 1 << 14


class PredictCodec:
    """One request's codec; see `pipeline.Codec`. The reply takes the request's form, so decoding remembers that."""

    is_json = True
    device: Device = "auto"
    _signature: Signature
    _by_rows: bool

    def __init__(self, formats: TreeCodec, model: Model, find: Callable[[Ref], Any]) -> None:
        self._formats, self._model, self._find = formats, model, find

    def data_start(self, first_bytes: bytes) -> int:
        return 0

    def decode(self, work: RequestWorkspace, body: Array) -> Work[Invocation]:
        if work.task.needs_thread(JSON_COST * body.size):
            yield
        request = self._formats.read_tree(work, body)
        if type(name := request.get("signature_name", "")) is not str:
            raise invalid("signature_name", f"= {quote(name)} must be a string")
        try:
            signature = self._signature = self._model.signature(name or DEFAULT_SIGNATURE)
        except NotFoundError as error:  # To TensorFlow Serving's callers, a 404 says that the model is gone.
            raise InvalidArgumentError(error.detail) from None
        self._by_rows = "instances" in request
        if self._by_rows == ("inputs" in request):
            raise InvalidArgumentError('the request must have "instances" or "inputs", and not both')
        if self._by_rows:
            tree = _read_rows(signature, request["instances"], work.check_cancelled)
        else:
            tree = _read_columns(signature, request["inputs"])
        return signature.bind(signature.read(tree), self._find, is_lenient=True)

    def encode(self, work: RequestWorkspace, invocation: Invocation, outputs: Outputs) -> Work[Body]:
        tensors, limits = dict(zip(self._signature.outputs, outputs.fetched, strict=True)), self._formats.limits
        for name, value in tensors.items():
            if name.endswith("_bytes") and isinstance(value, StringTensor):  # TensorFlow Serving's convention.
                tensors[name] = json.Base64Tensor(value.data, value.spans)
        yield from limits.charge_for_writing(work, tensors, flat=False)
        if not self._by_rows:
            text = _write_columns(tensors, work.check_cancelled)
            body = Body(json.MEDIA_TYPE, b'{"outputs":%b}' % text)
        elif (count := _count_rows(tensors)) == 0 or len(tensors) == 1:
            text = _write_columns(tensors, work.check_cancelled) if count else b"[]"
            body = Body(json.MEDIA_TYPE, b'{"predictions":%b}' % text)
        else:
            names_length = count * len(_object_format(tensors))
            limits.check(names_length, "the reply")
            work.account.spend(names_length, "writing JSON")
            pieces = with_checkpoints(_write_rows(tensors, count, work.check_cancelled), work.check_cancelled)
            body = Body(json.MEDIA_TYPE, b'{"predictions":', [np.frombuffer(p, UINT8) for p in (*pieces, b"]}")])
        limits.check(body.length, "the reply")
        return body


def _read_columns(signature: Signature, inputs: Any) -> dict[str, Any]:
    if not _has_names(inputs):
        return {_lone_input(signature, "inputs must be an object"): inputs}
    if signature.inputs.keys() <= inputs.keys():  # TensorFlow Serving passes over the rest.
        return {name: inputs[name] for name in signature.inputs}
    return dict(inputs)


def _read_rows(signature: Signature, rows: Any, checkpoint: Checkpoint) -> dict[str, Any]:
    if type(rows) not in LISTS or not rows:
        raise invalid("instances", f"= {quote(rows)} must be a list of one or more instances")
    if type(rows) is not list or not _has_names(rows[0]):
        return {_lone_input(signature, "each of the instances must be an object"): rows}
    names = rows[0].keys()
    for position, row in enumerate(with_checkpoints(rows, checkpoint)):
        if type(row) is not dict or row.keys() != names:
            raise invalid(f"instances[{position}]", f"must be an object of {quote(list(names))}, as the first is")
    return {name: [row[name] for row in rows] for name in with_checkpoints(names, checkpoint)}


def _has_names(value: Any) -> bool:
    return type(value) is dict and not is_base64(value)


def _lone_input(signature: Signature, otherwise: str) -> str:
    if len(signature.inputs) != 1:
        raise InvalidArgumentError(f"{otherwise}, since the signature's inputs are {quote(list(signature.inputs))}")
    return next(iter(signature.inputs))


def _count_rows(tensors: dict[str, Any]) -> int:
    """Those that every output has."""
    count = None
    for name, value in tensors.items():
        if isinstance(value, CSRMatrix) or not value.ndim or count not in (None, value.shape[0]):
            has_rows = value.shape and not isinstance(value, CSRMatrix)
            fault = f"{value.shape[0]} rows, not {count}" if has_rows else "no rows"
            raise InvalidArgumentError(f'the output {quote(name)} has {fault}; send "inputs" in place of "instances"')
        count = value.shape[0]
    return count or 0


def _write_columns(tensors: dict[str, Any], checkpoint: Checkpoint) -> bytes:
    """A lone output goes without its name."""
    texts = [
        _write_columns(value.parts(), checkpoint) if isinstance(value, CSRMatrix) else _write(value, checkpoint)
        for value in tensors.values()
    ]
    return texts[0] if len(texts) == 1 else _object_format(tensors) % tuple(texts)


def _write_rows(tensors: dict[str, Array], count: int, checkpoint: Checkpoint) -> Iterator[bytes]:
    """A list with an object for each row, but for its closing bracket."""
    row_format = _object_format(tensors)
    step = max(1, _PIECE_ELEMENTS * count // sum(max(array.size, count) for array in tensors.values()))
    for start in range(0, count, step):
        columns = [_row_texts(array[start : start + step], checkpoint) for array in tensors.values()]
        cells = tuple(itertools.chain.from_iterable(zip(*columns, strict=True)))
        yield (b"," if start else b"[") + b",".join([row_format] * len(columns[0])) % cells


def _row_texts(array: Array | StringTensor, checkpoint: Checkpoint) -> list[bytes]:
    """Numbers are written in one call, and the text is then cut where one row's lists close and the next one's open."""
    if array.shape[0] == 1 or not array.size:
        return [_write(array[row, ...], checkpoint) for row in range(array.shape[0])]
    if isinstance(array, StringTensor):
        return list(map(orjson.dumps, json.nested_strings(array)))
    depth = array.ndim - 1 + (array.dtype.kind == "c")
    closers, openers = b"]" * depth, b"[" * depth
    return _write(array, checkpoint)[1:-1].replace(closers + b"," + openers, closers + b"\0" + openers).split(b"\0")


def _object_format(tensors: dict[str, Any]) -> bytes:
    return b"{%b}" % b",".join(orjson.dumps(name).replace(b"%", b"%%") + b":%b" for name in tensors)


def _write(array: Array | StringTensor, checkpoint: Checkpoint) -> bytes:
    """NaN and Infinity are bare here, though that is not strict JSON."""
    text = orjson.dumps(json.write_data(array, flat=False, checkpoint=checkpoint))
    return text if isinstance(array, StringTensor) else text.replace(b'"', b"")
