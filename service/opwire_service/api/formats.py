"""The formats of /v1: which one a request is in, which its reply is in, and what each costs the server."""

import codecs
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwire.errors import MalformedRequestError, quote
from opwire.values.tensors import Array
from opwire.wire import json, safetensors
from opwire.wire.body import Body
from opwire_service.runtime.job import Job

_BINARY_TYPES = (safetensors.MEDIA_TYPE, "application/octet-stream")
# What curl -d and fetch send unless told otherwise.
_JSON_TYPES = ("", json.MEDIA_TYPE, "application/x-www-form-urlencoded", "text/plain")

JSON_COST = 128
"""A byte of JSON takes as long to read or write as this many take to move."""
# An upper estimate of the bytes of Python objects that each mark in a JSON text leads to.
_PARSED_BYTES = {",": 56, "[": 104, "{": 240, ":": 96, '"': 32}
_SHORT_TEXT = 2048


@dataclass(frozen=True, slots=True)
class Format:
    """How a body becomes a tree."""

    is_json: bool
    data_start: Callable[[bytes], int]
    """Where the tensors begin, given the body's first bytes."""
    decode: Callable[[Job, Array, int], dict[str, Any]]
    """Takes the limit on JSON, too."""


Encoder = Callable[[Job, dict[str, Any], int], Body]


def afford_parsing(job: Job, text: Array, limit: int, what: str) -> Array:
    """Checks that the limit and the budget allow for a JSON text's parsed form, and returns the text."""
    json.check_length(text.size, limit, what)
    job.expect(JSON_COST * text.size)
    if text.size > _SHORT_TEXT:
        job.account.spend(3 * text.size, "parsing")
        job.account.spend(
            sum(cost * int(np.count_nonzero(text == ord(mark))) for mark, cost in _PARSED_BYTES.items()), "parsing"
        )
    return text


def afford_writing(job: Job, tree: Any, limit: int, *, flat: bool) -> None:
    least = json.least_length(tree, flat=flat)
    json.check_length(least, limit, "the reply")
    job.expect(JSON_COST * least)
    if least > _SHORT_TEXT:
        job.account.spend(16 * least, "writing JSON")


def _decode_json(job: Job, body: Array, limit: int) -> dict[str, Any]:
    # Windows editors start a file with a byte order mark, and `curl -d @file` sends it along.
    return json.decode(afford_parsing(job, body, limit, "the body").tobytes().removeprefix(codecs.BOM_UTF8))


def _decode_binary(job: Job, body: Array, limit: int) -> dict[str, Any]:
    if (end := 8 + safetensors.header_length(body)) <= body.size:
        afford_parsing(job, body[8:end], limit, "the safetensors header")
    return safetensors.decode(body, job.empty)


def _encode_json(job: Job, tree: dict[str, Any], limit: int, *, flat: bool) -> Body:
    afford_writing(job, tree, limit, flat=flat)
    body = json.encode(tree, flat=flat)
    json.check_length(body.length, limit, "the reply")
    return body


def _encode_binary(job: Job, tree: dict[str, Any], limit: int) -> Body:
    return safetensors.encode(tree)


JSON = Format(True, lambda _: 0, _decode_json)
BINARY = Format(False, lambda start: 8 + safetensors.header_length(start), _decode_binary)


@functools.lru_cache(64)
def negotiate(content_type: str, accept: str, flat: bool) -> tuple[Format, Encoder]:
    """The reply is in the request's format, unless Accept prefers the other."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in _BINARY_TYPES + _JSON_TYPES:
        raise MalformedRequestError(
            f"the Content-Type {quote(media_type)} is not supported; use {json.MEDIA_TYPE} or {safetensors.MEDIA_TYPE}",
            status=415,
        )
    is_binary = media_type in _BINARY_TYPES
    weights = dict(map(_weighted, accept.lower().split(",")))
    preference = max(weights.get(name, 0) for name in _BINARY_TYPES) - weights.get(json.MEDIA_TYPE, 0)
    replies_binary = preference > 0 if preference else is_binary
    return BINARY if is_binary else JSON, _encode_binary if replies_binary else functools.partial(
        _encode_json, flat=flat
    )


def _weighted(item: str) -> tuple[str, float]:
    name, *parameters = map(str.strip, item.split(";"))
    weight = next((parameter[2:] for parameter in parameters if parameter.startswith("q=")), "1")
    return name, float(weight) if weight.replace(".", "", 1).isdecimal() else 1
