"""The one way through: bytes, a tree of values, the runtime, a tree of values, bytes."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from opwire.errors import TooLargeError
from opwire.tensors import Array
from opwire.wire import json
from opwire.wire.body import Body
from opwire_service.api import bodies
from opwire_service.api.formats import Encoder, Format
from opwire_service.api.visit import Visit
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.job import Job
from opwire_service.settings import Settings

Compute = Callable[[Job, dict[str, Any]], dict[str, Any]]
Endpoint = Callable[[Request], Awaitable[Response]]

_REQUEST_BYTES = 1 << 16
"""Every request's allowance for the objects and small arrays that are not counted one by one."""
_UNSIZED_GUESS = 1 << 20


class Pipeline:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self.runtime = runtime
        self._max_body, self._max_json = int(settings.max_body_bytes), int(settings.max_json_bytes)

    async def answer(
        self, request: Request, body_format: Format | None, compute: Compute, encode: Encoder, status: int = 200
    ) -> bodies.BodyResponse:
        """With no format, the request has no body to read."""
        visit = Visit.of(request.scope)
        headers = visit.headers
        encoding = headers.get("content-encoding", "identity").lower()
        if encoding != "identity":
            bodies.require_known_encoding(encoding)

        def check_length(length: int) -> None:
            if length > self._max_body:
                raise TooLargeError(f"the body has at least {length:,} bytes, and the limit is {self._max_body:,}")
            if body_format and body_format.is_json:
                json.check_length(length, self._max_json, "the body")

        length = int(headers.get("content-length", 0)) if body_format else 0
        check_length(length)
        # Room is set aside for a result as large as the body, so that few requests fail after their upload.
        guess = _UNSIZED_GUESS if "transfer-encoding" in headers else length
        wanted = guess * (16 if body_format and body_format.is_json else 2) + guess // 8
        arrived = time.perf_counter()
        account = visit.account = await self.runtime.memory.admit(_REQUEST_BYTES + length, _REQUEST_BYTES + wanted)
        account.spend(_REQUEST_BYTES, "the request")
        admitted = time.perf_counter()

        received: list[Array] = []
        if body_format:
            sink = bodies.Sink(account, length, check_length, body_format.data_start)
            await bodies.receive_into(sink, request.receive)
            received.append(sink.content())
            visit.bytes_in = sink.size
            del sink
        submitted = time.perf_counter()

        def work(job: Job) -> tuple[Body, tuple[float, ...]]:
            started, tree = time.perf_counter(), {}
            if body_format:
                content = received[0]
                job.expect(content.size)
                if encoding != "identity":
                    content = bodies.inflate(
                        job, content, encoding, bodies.Sink(account, 0, check_length, body_format.data_start)
                    )
                tree = body_format.decode(job, content, self._max_json)
            decoded = time.perf_counter()
            reply = compute(job, tree)
            computed = time.perf_counter()
            return encode(job, reply, self._max_json), (started, decoded, computed, time.perf_counter())

        (body, (started, decoded, computed, encoded)), job = await self.runtime.run(
            work, account, lambda job: visit.watch(request.receive, job)
        )
        visit.device, visit.bytes_out, visit.kept = job.device, body.length, [resident.ref for resident in job.kept]
        seconds = decoded - started, admitted - arrived + started - submitted, computed - decoded, encoded - computed
        timing = b"decode;dur=%.3f, queue;dur=%.3f, compute;dur=%.3f, encode;dur=%.3f" % tuple(
            1000 * s for s in seconds
        )
        return bodies.BodyResponse(body, status, [(b"server-timing", timing), (b"opwire-device", job.device.encode())])
