"""The one way through: bytes, a Function and its inputs, the runtime, its outputs, bytes."""

import functools
import math
import time
from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

from starlette.requests import Request
from starlette.responses import Response

from opwire.devices import Device
from opwire.errors import TooLargeError, invalid, quote
from opwire.functions.requests import Invocation
from opwire.values.tensors import Array
from opwire.wire.body import Body
from opwire_service.api import bodies
from opwire_service.api.json_limits import JsonLimits
from opwire_service.api.visit import Visit
from opwire_service.runtime.cancellation import AbandonedError, Cancellation
from opwire_service.runtime.core import Outputs, Runtime
from opwire_service.runtime.memory import Account
from opwire_service.runtime.scheduler import UNBOUNDED, Task, Work
from opwire_service.runtime.store import check_keep_id
from opwire_service.runtime.workspace import RequestWorkspace
from opwire_service.settings import Settings

Result = TypeVar("Result")
Endpoint = Callable[[Request], Awaitable[Response]]

_REQUEST_BYTES = 1 << 16
"""Every request's allowance for the objects and small arrays that are not counted one by one."""
_UNSIZED_GUESS = 1 << 20
_TIMING = b"decode;dur=%.3f, queue;dur=%.3f, compute;dur=%.3f, encode;dur=%.3f"


class Codec(Protocol):
    """How one request's body becomes an invocation, and its outputs become the reply's body."""

    @property
    def is_json(self) -> bool: ...
    @property
    def device(self) -> Device:
        """Read after `decode`, since a body may name it."""

    def data_start(self, first_bytes: bytes) -> int:
        """Where the body's tensors begin, so that they can be aligned."""

    def decode(self, work: RequestWorkspace, body: Array) -> Work[Invocation]: ...
    def encode(self, work: RequestWorkspace, invocation: Invocation, outputs: Outputs) -> Work[Body]: ...


class Pipeline:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self.runtime = runtime
        self.json_limits = JsonLimits(int(settings.max_json_bytes))
        self._max_body, self._compute_seconds = int(settings.max_body_bytes), settings.compute_seconds

    async def answer(
        self, request: Request, codec: Codec, status: int = 200, invocation: Invocation | None = None
    ) -> bodies.BodyResponse:
        """The body is decoded unless the route has its `invocation` already."""
        visit = Visit.of(request.scope)
        if keep_id := visit.headers.get("opwire-keep-id"):
            check_keep_id(keep_id)

        def serve(work: RequestWorkspace, content: Array) -> Work[tuple[Body, Outputs]]:
            def clock() -> float:
                return time.perf_counter() - work.task.waited_seconds

            started = clock()
            given = invocation or (yield from codec.decode(work, content))
            decoded = clock()
            outputs = yield from self.runtime.run(work, given, codec.device)
            computed = clock()
            body = yield from codec.encode(work, given, outputs)
            seconds = decoded - started, work.task.waited_seconds, computed - decoded, clock() - computed
            timing = _TIMING % tuple([1000 * part for part in seconds])
            body.headers += [(b"server-timing", timing), (b"opwire-device", work.device.encode())]
            visit.device = work.device
            return body, outputs

        body, outputs = await self.run(request, codec, serve)
        if outputs.kept:
            self.runtime.store.add(outputs.kept, keep_id)
            visit.kept = [resident.ref for resident in outputs.kept]
        visit.bytes_out = body.length
        return bodies.BodyResponse(body, status)

    async def run(
        self, request: Request, codec: Codec, process: Callable[[RequestWorkspace, Array], Work[Result]]
    ) -> Result:
        """Receives the body within the memory budget, and has the scheduler process it."""
        visit = Visit.of(request.scope)
        encoding, seconds = bodies.read_encoding(visit.headers), self._read_timeout(visit)
        length = int(visit.headers.get("content-length", 0))
        arrived = time.perf_counter()
        account = await self._admit(visit, codec, length)
        queued_seconds = time.perf_counter() - arrived
        content = await self._buffer(account, codec, length).receive(request.receive)
        visit.bytes_in = content.size

        cancellation = Cancellation(seconds)
        task = Task(cancellation, self.runtime.scheduler)
        task.waited_seconds = queued_seconds
        work = self.runtime.workspace(task, account)

        def inflate_and_process(encoding: str) -> Work[Result]:
            if task.needs_thread(UNBOUNDED):
                yield
            return (yield from process(work, self._buffer(account, codec, 0).inflate(work, content, encoding)))

        result = await self.runtime.scheduler.run(
            task,
            inflate_and_process(encoding) if encoding else process(work, content),
            lambda: visit.watch(request.receive, cancellation),
        )
        if cancellation.is_abandoned:
            raise AbandonedError
        return result

    def _read_timeout(self, visit: Visit) -> float:
        text = visit.headers.get("opwire-timeout")
        if text is None:
            return self._compute_seconds
        try:
            seconds = float(text)
        except ValueError:
            seconds = math.nan
        if not seconds > 0:
            raise invalid("Opwire-Timeout", f"= {quote(text)} must be a number of seconds above 0")
        return min(seconds, self._compute_seconds)

    async def _admit(self, visit: Visit, codec: Codec, length: int) -> Account:
        """Sets room aside for a result as large as the body too, so that few requests fail after their upload."""
        self._check_length(codec.is_json, length)
        guess = _UNSIZED_GUESS if "transfer-encoding" in visit.headers else length
        wanted = guess * (16 if codec.is_json else 2) + guess // 8
        visit.account = await self.runtime.memory.admit(_REQUEST_BYTES + length, _REQUEST_BYTES + wanted)
        visit.account.spend(_REQUEST_BYTES, "the request")
        return visit.account

    def _check_length(self, is_json: bool, length: int) -> None:
        if length > self._max_body:
            raise TooLargeError(f"the body has at least {length:,} bytes, and the limit is {self._max_body:,}")
        if is_json:
            self.json_limits.check(length, "the body")

    def _buffer(self, account: Account, codec: Codec, length: int) -> bodies.Sink:
        return bodies.Sink(account, length, functools.partial(self._check_length, codec.is_json), codec.data_start)
