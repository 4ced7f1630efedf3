"""uvicorn's HTTP connection, with the limits that it lacks: on the headers' size, and on callers who stall."""

import asyncio
from typing import Any, ClassVar

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from opwire.errors import MalformedRequestError
from opwire_service.api.front import problem

_MAX_HEADER_BYTES = 1 << 16
_LEAST_PROGRESS = 1 << 14
"""The bytes that an upload must bring in each `stall_seconds`; a trickle would hold its memory for ever."""
_LOOKS = 4


class Connection(HttpToolsProtocol):
    stall_seconds: ClassVar[float]

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._requests = self._header_bytes = self._body_bytes = 0
        self._in_headers = True
        self._watchdog = self.loop.call_later(self.stall_seconds / _LOOKS, self._look, None, 0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        was_in_headers = self._in_headers
        super().data_received(data)
        if self._in_headers and was_in_headers:
            self._header_bytes += len(data)
            if self._header_bytes > _MAX_HEADER_BYTES:
                self._refuse(431, f"the request's headers are longer than {_MAX_HEADER_BYTES:,} bytes")

    def on_message_begin(self) -> None:
        self._requests += 1
        self._in_headers, self._header_bytes, self._body_bytes = True, 0, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._in_headers = False
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._body_bytes += len(body)
        if not self.cycle.body and not self.cycle.response_complete:
            # As bytes, the piece reaches the application uncopied; uvicorn's bytearray would copy it twice.
            self.cycle.body, body = body, b""  # type: ignore[assignment]
        super().on_body(body)

    def _waiting_for(self) -> tuple[Any, ...] | None:
        """What the caller has yet to do, and how far it has got; None if the turn is the server's, or no one's."""
        cycle = self.cycle
        if unsent := self.transport.get_write_buffer_size():
            return "reading", self._requests, unsent + cycle.expected_content_length if cycle else unsent
        if self._in_headers:
            return "headers", self._requests
        if cycle.more_body and not (self.flow.read_paused or cycle.waiting_for_100_continue):
            return "body", self._requests, self._body_bytes // _LEAST_PROGRESS
        # uvicorn discards the rest of a refused body, and then sets no timer.
        return ("next", self._requests) if cycle.response_complete and not self.timeout_keep_alive_task else None

    def _look(self, before: tuple[Any, ...] | None, strikes: int) -> None:
        now = self._waiting_for()
        strikes = strikes + 1 if now and now == before else 0
        if now and strikes >= _LOOKS:
            if now[0] == "body" and not self.cycle.response_started:
                self._refuse(408, f"the upload stalled after {self._body_bytes:,} bytes")
            else:
                self.transport.abort()  # `close` would wait for the reply to be read.
        else:
            self._watchdog = self.loop.call_later(self.stall_seconds / _LOOKS, self._look, now, strikes)

    def _refuse(self, status: int, detail: str) -> None:
        if not self.transport.is_closing():
            response = problem(MalformedRequestError(detail, status=status), "", {"Connection": "close"})
            headers = (b"%s: %s\r\n" % header for header in response.raw_headers)
            self.transport.write(b"".join([STATUS_LINE[status], *headers, b"\r\n", response.body]))
            self.transport.close()
