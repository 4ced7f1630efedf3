"""What every route that computes does: receives the body, decodes it, runs the Function and encodes its outputs."""

import functools
import math
import time
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from opwire.devices import Device
from opwire.errors import TooLargeError, invalid, quote
from opwire.functions.requests import Invocation
from opwire.values.tensors import UINT8, Array
from opwire.wire.body import Body
from opwire_service.api import bodies
from opwire_service.api.context import RequestContext
from opwire_service.api.json_limits import JsonLimits
from opwire_service.api.replies import BodyResponse
from opwire_service.runtime.cancellation import AbandonedError
from opwire_service.runtime.core import Outputs, Runtime
from opwire_service.runtime.memory import POOLED_BYTES, TRACKED_BYTES, Account, Claim
from opwire_service.runtime.scheduler import UNBOUNDED, Task, Work
from opwire_service.runtime.store import Resident, check_keep_id
from opwire_service.runtime.workspace import RequestWorkspace
from opwire_service.settings import Settings

Result = TypeVar("Result")

_REQUEST_BYTES = 1 << 16
"""Every request's allowance for the objects and small arrays that are not counted one by one."""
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
        self, context: RequestContext, codec: Codec, status: int = 200, invocation: Invocation | None = None
    ) -> BodyResponse:
        """Serves a request, and stores what it keeps. The body is decoded unless an `invocation` is given."""
        if keep_id := context.headers.get("opwire-keep-id"):
            check_keep_id(keep_id)
        body, kept = await self.run(context, codec, functools.partial(self._process, context, codec, invocation))
        if kept:
            self.runtime.store.add(kept, keep_id)
            context.kept_refs = [resident.ref for resident in kept]
        context.bytes_out = body.length
        return BodyResponse(body, status)

    def _process(
        self,
        context: RequestContext,
        codec: Codec,
        invocation: Invocation | None,
        work: RequestWorkspace,
        content: Array,
    ) -> Work[tuple[Body, list[Resident]]]:
        task, now = work.task, time.perf_counter  # Time spent waiting counts under `queue` alone.
        started = now() - task.waited_seconds
        given = invocation or (yield from codec.decode(work, content))
        decoded = now() - task.waited_seconds
        outputs = yield from self.runtime.run(work, given, codec.device)
        computed = now() - task.waited_seconds
        body = yield from codec.encode(work, given, outputs)
        encoded = now() - task.waited_seconds
        timing = _TIMING % (
            1e3 * (decoded - started),
            1e3 * task.waited_seconds,
            1e3 * (computed - decoded),
            1e3 * (encoded - computed),
        )
        body.headers += (b"server-timing", timing), (b"opwire-device", work.device.encode())
        context.device = work.device
        return body, outputs.kept

    async def run(
        self, context: RequestContext, codec: Codec, process: Callable[[RequestWorkspace, Array], Work[Result]]
    ) -> Result:
        """Receives the body within the memory budget, and has the scheduler process it."""
        headers, cancellation = context.headers, context.cancellation
        encoding = bodies.read_encoding(headers) if "content-encoding" in headers else None
        cancellation.limit_to(self._compute_seconds)
        if "opwire-timeout" in headers:
            cancellation.limit_to(_read_timeout(headers["opwire-timeout"]))

        length = int(headers.get("content-length", 0))
        self._check_length(codec.is_json, length)
        account = context.account = Account(self.runtime.memory, _REQUEST_BYTES)
        account.require_room(length, "the request")
        # With room for a result as large as the body, so that few requests fail after their upload.
        wanted = length * (16 if codec.is_json else 2) + length // 8
        claim = Claim(account, _REQUEST_BYTES + length, _REQUEST_BYTES + wanted, cancellation)
        content = await self._receive(context, codec, claim, length)
        context.bytes_in = content.size

        cancellation.restart()  # A slow upload does not count against the deadline.
        task = Task(cancellation, self.runtime.scheduler)
        task.waited_seconds = claim.waited_seconds
        work = self.runtime.workspace(task, account)
        steps = self._inflate_first(work, codec, content, encoding, process) if encoding else process(work, content)
        result = await self.runtime.scheduler.run(task, steps)
        if cancellation.is_abandoned:
            raise AbandonedError
        return result

    async def _receive(self, context: RequestContext, codec: Codec, claim: Claim, length: int) -> Array:
        """`length` is 0 for a chunked body, whose buffer grows without waiting for memory."""
        admission = self.runtime.admission
        if length >= POOLED_BYTES:
            return await bodies.receive_large(context.receive, admission, claim, length, codec.data_start)
        piece, has_more = await bodies.next_piece(context.receive)
        if not has_more and len(piece) == length < TRACKED_BYTES and admission.try_grant(claim, claim.wanted):
            return np.frombuffer(bytearray(piece), UINT8)
        await admission.grant(claim, claim.needed)
        buffer = self._buffer(claim.account, codec, length)
        buffer.write(piece)
        while has_more:
            piece, has_more = await bodies.next_piece(context.receive)
            buffer.write(piece)
        await admission.grant(claim, claim.wanted)
        return buffer.content()

    def _inflate_first(
        self,
        work: RequestWorkspace,
        codec: Codec,
        compressed: Array,
        encoding: str,
        process: Callable[[RequestWorkspace, Array], Work[Result]],
    ) -> Work[Result]:
        if work.task.needs_thread(UNBOUNDED):
            yield
        return (yield from process(work, self._buffer(work.account, codec, 0).inflate(work, compressed, encoding)))

    def _check_length(self, is_json: bool, length: int) -> None:
        if length > self._max_body:
            raise TooLargeError(f"the body has at least {length:,} bytes, and the limit is {self._max_body:,}")
        if is_json:
            self.json_limits.check(length, "the body")

    def _buffer(self, account: Account, codec: Codec, length: int) -> bodies.BodyBuffer:
        check = functools.partial(self._check_length, codec.is_json)
        return bodies.BodyBuffer(account, length, check, codec.data_start)


def _read_timeout(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise invalid("Opwire-Timeout", f"= {quote(text)} must be a number of seconds above 0")
    return seconds
