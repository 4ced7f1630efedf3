"""The formats of /v1, JSON and safetensors: which one a request is in, and which its reply is in.

A "tree" is a body of either format once it is parsed: nested dicts and lists, with arrays among the leaves.
"""

import codecs
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opwire.devices import Device
from opwire.errors import MalformedRequestError, quote
from opwire.functions.arguments import BodyTensor
from opwire.functions.requests import Invocation
from opwire.values.tensors import Array
from opwire.wire import json, safetensors
from opwire.wire.body import Body
from opwire_service.api.json_limits import JSON_COST, JsonLimits
from opwire_service.api.queries import read_query
from opwire_service.api.templates import cached_bytes, fill, is_reusable
from opwire_service.planner.cache import BoundedCache
from opwire_service.runtime.core import Outputs
from opwire_service.runtime.scheduler import Work
from opwire_service.runtime.workspace import RequestWorkspace

_BINARY_TYPES = (safetensors.MEDIA_TYPE, "application/octet-stream")
# What curl -d and fetch send unless told otherwise.
_JSON_TYPES = ("", json.MEDIA_TYPE, "application/x-www-form-urlencoded", "text/plain")


@dataclass(frozen=True, eq=False)
class Route:
    label: str
    """Its name in metrics and logs."""
    query_parameters: tuple[str, ...]
    read: Callable[[dict[str, Any]], Invocation] | None = None
    """What a request's tree means, if it is a Function to run."""
    reply: Callable[[Invocation, Outputs], dict[str, Any]] | None = None
    """The tree of the reply, if that has a body."""
    keeping: "Route | None" = None
    """The route that `keep=true` takes instead."""
    named_by_user: str | None = None
    """The key of a request's object whose own keys the caller chooses."""


@dataclass(frozen=True, slots=True)
class TreeCodec:
    """A route's bodies in the formats that one request has chosen. See `pipeline.Codec`."""

    route: Route
    device: Device
    is_json: bool
    replies_in_json: bool
    flat: bool
    limits: JsonLimits
    cache: BoundedCache

    def data_start(self, first_bytes: bytes) -> int:
        return 0 if self.is_json else 8 + safetensors.header_length(first_bytes)

    def text_length(self, body: Array) -> int:
        """How much of the body is JSON: all of it, or the safetensors header."""
        return body.size if self.is_json else min(safetensors.header_length(body.data), body.size)

    def decode(self, work: RequestWorkspace, body: Array) -> Work[Invocation]:
        assert self.route.read
        text_length = self.text_length(body)
        if work.task.needs_thread(JSON_COST * text_length + body.size):
            yield
        if self.is_json:
            return self.route.read(self.read_tree(work, body))
        text, tensors = self.split(work, body, text_length)
        key = self.route, text, *tensors
        template: Invocation | None = self.cache.get(key)
        if template is None:
            stand_ins = {name: BodyTensor(name) for name in tensors}
            template = self.route.read(safetensors.build_tree(text, stand_ins, work.check_cancelled))
            if is_reusable(template):
                self.cache.put(key, template, cached_bytes(template, text_length))
        return fill(template, tensors)

    def read_tree(self, work: RequestWorkspace, body: Array) -> dict[str, Any]:
        if not self.is_json:
            return safetensors.build_tree(
                *self.split(work, body, safetensors.header_length(body)), work.check_cancelled
            )
        self.limits.charge_for_parsing(work, body, "the body")
        # Windows editors start a file with a byte order mark, and `curl -d @file` sends it along.
        return json.decode(body.tobytes().removeprefix(codecs.BOM_UTF8), checkpoint=work.check_cancelled)

    def split(self, work: RequestWorkspace, body: Array, header_length: int) -> tuple[str | None, dict[str, Array]]:
        if self.limits.free_bytes < header_length <= body.size - 8:
            self.limits.charge_for_parsing(work, body[8 : 8 + header_length], "the safetensors header")
        return safetensors.split(body, work.empty, work.check_cancelled, self.route.named_by_user)

    def encode(self, work: RequestWorkspace, invocation: Invocation, outputs: Outputs) -> Work[Body]:
        assert self.route.reply
        return self.write_tree(work, self.route.reply(invocation, outputs))

    def write_tree(self, work: RequestWorkspace, tree: dict[str, Any]) -> Work[Body]:
        if not self.replies_in_json:
            return safetensors.encode(tree)
        yield from self.limits.charge_for_writing(work, tree, flat=self.flat)
        body = json.encode(tree, flat=self.flat, checkpoint=work.check_cancelled)
        self.limits.check(body.length, "the reply")
        return body


@functools.lru_cache(128)
def choose_codec(
    route: Route, query: bytes, content_type: str, accept: str, limits: JsonLimits, cache: BoundedCache
) -> TreeCodec:
    options = read_query(query, route.query_parameters)
    if options["keep"] and route.keeping:
        route = route.keeping
    return TreeCodec(route, options["device"], *_negotiate(content_type, accept), options["flat"], limits, cache)


def _negotiate(content_type: str, accept: str) -> tuple[bool, bool]:
    """Whether the request is in JSON, and whether its reply is: the same, unless Accept prefers the other format."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in _BINARY_TYPES + _JSON_TYPES:
        raise MalformedRequestError(
            f"the Content-Type {quote(media_type)} is not supported; use {json.MEDIA_TYPE} or {safetensors.MEDIA_TYPE}",
            status=415,
        )
    is_json = media_type in _JSON_TYPES
    weights = dict(map(_weighted, accept.lower().split(",")))
    preference = weights.get(json.MEDIA_TYPE, 0) - max(weights.get(name, 0) for name in _BINARY_TYPES)
    return is_json, preference > 0 if preference else is_json


def _weighted(item: str) -> tuple[str, float]:
    name, *parameters = map(str.strip, item.split(";"))
    weight = next((parameter[2:] for parameter in parameters if parameter.startswith("q=")), "1")
    return name, float(weight) if weight.replace(".", "", 1).isdecimal() else 1
