"""The one way through: bytes, a tree of values, the runtime, a tree of values, bytes."""

import functools
import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from opwire.errors import TooLargeError
from opwire.values.tensors import Array
from opwire.wire import json
from opwire.wire.body import Body
from opwire_service.api import bodies
from opwire_service.api.formats import Encoder, Format
from opwire_service.api.visit import Visit
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.job import Job
from opwire_service.runtime.memory import Account
from opwire_service.runtime.store import check_keep_id
from opwire_service.settings import Settings

Compute = Callable[[Job, dict[str, Any]], dict[str, Any]]
Endpoint = Callable[[Request], Awaitable[Response]]

_REQUEST_BYTES = 1 << 16
"""Every request's allowance for the objects and small arrays that are not counted one by one."""
_UNSIZED_GUESS = 1 << 20
_TIMING = b"decode;dur=%.3f, queue;dur=%.3f, compute;dur=%.3f, encode;dur=%.3f"


class Pipeline:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self.runtime = runtime
        self._max_body, self._max_json = int(settings.max_body_bytes), int(settings.max_json_bytes)

    async def answer(
        self, request: Request, body_format: Format | None, compute: Compute, encode: Encoder, status: int = 200
    ) -> bodies.BodyResponse:
        """With no format, the request has no body to read."""
        visit = Visit.of(request.scope)
        encoding = bodies.read_encoding(visit.headers)
        if keep_id := visit.headers.get("opwire-keep-id"):
            check_keep_id(keep_id)
        length = int(visit.headers.get("content-length", 0)) if body_format else 0
        arrived = time.perf_counter()
        account = await self._admit(visit, body_format, length)
        admitted = time.perf_counter()
        content = await self._sink(account, body_format, length).receive(request.receive) if body_format else None
        received = time.perf_counter()

        def work(job: Job) -> tuple[Body, tuple[float, ...]]:
            started = time.perf_counter()
            tree = self._decode(job, body_format, content, encoding) if body_format and content is not None else {}
            decoded = time.perf_counter()
            reply = compute(job, tree)
            computed = time.perf_counter()
            body = encode(job, reply, self._max_json)
            queued = admitted - arrived + started - received
            return body, (decoded - started, queued, computed - decoded, time.perf_counter() - computed)

        (body, seconds), job = await self.runtime.run(
            work, account, lambda job: visit.watch(request.receive, job), keep_id
        )
        visit.device, visit.kept = job.device, [resident.ref for resident in job.kept]
        visit.bytes_in, visit.bytes_out = 0 if content is None else content.size, body.length
        timing = _TIMING % tuple([1000 * part for part in seconds])
        return bodies.BodyResponse(body, status, [(b"server-timing", timing), (b"opwire-device", job.device.encode())])

    async def _admit(self, visit: Visit, body_format: Format | None, length: int) -> Account:
        """Sets room aside for a result as large as the body too, so that few requests fail after their upload."""
        is_json = body_format is not None and body_format.is_json
        self._check_length(is_json, length)
        guess = _UNSIZED_GUESS if "transfer-encoding" in visit.headers else length
        wanted = guess * (16 if is_json else 2) + guess // 8
        visit.account = await self.runtime.memory.admit(_REQUEST_BYTES + length, _REQUEST_BYTES + wanted)
        visit.account.spend(_REQUEST_BYTES, "the request")
        return visit.account

    def _check_length(self, is_json: bool, length: int) -> None:
        if length > self._max_body:
            raise TooLargeError(f"the body has at least {length:,} bytes, and the limit is {self._max_body:,}")
        if is_json:
            json.check_length(length, self._max_json, "the body")

    def _sink(self, account: Account, body_format: Format, length: int) -> bodies.Sink:
        check = functools.partial(self._check_length, body_format.is_json)
        return bodies.Sink(account, length, check, body_format.data_start)

    def _decode(self, job: Job, body_format: Format, content: Array, encoding: str | None) -> dict[str, Any]:
        job.expect(content.size)
        if encoding:
            content = self._sink(job.account, body_format, 0).inflate(job, content, encoding)
        return body_format.decode(job, content, self._max_json)
