"""One request and its reply, as ASGI's `receive` and `send`."""

import asyncio
import email.utils
import functools
import http
import time
from collections.abc import Iterable
from typing import Protocol

from starlette.types import Message, Scope

from opwire_service.api.context import CANCELLATION_KEY
from opwire_service.runtime.cancellation import Cancellation

_STATUS_LINES = {status.value: f"HTTP/1.1 {status.value} {status.phrase}\r\n".encode() for status in http.HTTPStatus}
_STATUSES_WITHOUT_BODY = (204, 304)
_JOIN_BELOW = 1 << 16
"""A body shorter than this leaves in one write with its headers."""


class Channel(Protocol):
    """What an exchange needs from its connection."""

    is_reading: bool
    is_write_blocked: bool

    def write(self, data: bytes | memoryview) -> None: ...
    def adjust_reading(self) -> None: ...
    def may_stay_open(self) -> bool: ...


class Exchange:
    def __init__(self, channel: Channel, scope: Scope, *, keep_alive: bool, expects_continue: bool) -> None:
        self.scope = scope
        self.keep_alive = keep_alive
        self.expects_continue = expects_continue
        """Whether the caller is holding its body back until we ask for it."""
        self.received_bytes = 0
        self.unread_bytes = 0
        self.is_received = False
        self.has_replied = False
        self.is_finished = False
        self.is_disconnected = False
        self._cancellation = scope[CANCELLATION_KEY] = Cancellation()
        self._channel = channel
        self._pieces: list[bytes] = []
        self._head = b""
        self._waiter: asyncio.Future[None] | None = None

    def add_body(self, piece: bytes) -> None:
        self.received_bytes += len(piece)
        if not self.is_finished:  # The rest of a refused body is discarded.
            self._pieces.append(piece)
            self.unread_bytes += len(piece)

    def end_body(self) -> None:
        self.is_received, self.expects_continue = True, False
        if not self._pieces:
            self._pieces.append(b"")  # So that `receive` has something to tell the end with.

    def discard_body(self) -> None:
        self._pieces.clear()
        self.unread_bytes = 0

    def disconnect(self) -> None:
        self.is_disconnected = self._cancellation.is_abandoned = True
        self.wake()

    def wake(self) -> None:
        """Lets a `receive` or a `send` that is waiting look again."""
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def _wait(self) -> None:
        if not self._waiter or self._waiter.done():
            self._waiter = asyncio.get_running_loop().create_future()
        await self._waiter

    async def receive(self) -> Message:
        if self.expects_continue and not self.has_replied:
            self.expects_continue = False
            self._channel.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        while not (self._pieces or self.is_disconnected):
            await self._wait()
        if self.is_disconnected:
            return {"type": "http.disconnect"}
        body = b"".join(self._pieces)
        self.discard_body()
        if not self._channel.is_reading:
            self._channel.adjust_reading()
        return {"type": "http.request", "body": body, "more_body": not self.is_received}

    async def send(self, message: Message) -> None:
        while self._channel.is_write_blocked and not self.is_disconnected:
            await self._wait()
        if self.is_disconnected:
            raise ConnectionResetError("the caller has hung up")
        if message["type"] == "http.response.start":
            self._start_reply(message["status"], message["headers"])
            return
        body = b"" if self.scope["method"] == "HEAD" else message.get("body", b"")
        head, self._head, self.has_replied = self._head, b"", True
        if len(body) < _JOIN_BELOW:
            self._channel.write(head + body)
        else:
            self._channel.write(head)
            self._channel.write(body)
        self.is_finished = not message.get("more_body")

    def _start_reply(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        self._head = format_head(status, headers)
        has_known_end = b"\r\ncontent-length: " in self._head or status in _STATUSES_WITHOUT_BODY
        # A caller who was never asked for its body may or may not send it, so the next request could not be found.
        if not (has_known_end and self.keep_alive and self._channel.may_stay_open()) or self.expects_continue:
            self.keep_alive = False
            self._head = self._head[:-2] + b"connection: close\r\n\r\n"


def format_head(status: int, headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    lines = b"\r\n".join([*map(b": ".join, headers), _date_header(int(time.time()))])
    return b"".join((_STATUS_LINES[status], lines, b"\r\n\r\n"))


@functools.lru_cache(1)
def _date_header(second: int) -> bytes:
    return b"date: " + email.utils.formatdate(second, usegmt=True).encode()
