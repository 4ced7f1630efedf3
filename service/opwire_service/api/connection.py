"""uvicorn's HTTP connection, with the limits that it lacks: on the headers' size, and on callers who stall."""

import asyncio
from typing import Any, ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MAX_HEADER_BYTES = 1 << 16


class Connection(HttpToolsProtocol):
    stall_seconds: ClassVar[float]

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._header_bytes = 0
        self._in_headers = True
        self._progress: Any = None
        self._watchdog = self.loop.call_later(self.stall_seconds / 2, self._look, 0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        was_in_headers = self._in_headers
        super().data_received(data)
        if self._in_headers and was_in_headers:
            self._header_bytes += len(data)
            if self._header_bytes > _MAX_HEADER_BYTES and not self.transport.is_closing():
                self.send_400_response("The request's headers are too large.")

    def on_message_begin(self) -> None:
        self._in_headers, self._header_bytes = True, 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._in_headers = False
        super().on_headers_complete()

    def _look(self, strikes: int) -> None:
        """Drops a caller who has left us waiting, in the same place, since the last two looks."""
        unsent = self.transport.get_write_buffer_size()
        # After a refusal uvicorn discards the rest of the body, with no timer of its own.
        is_draining = self.cycle is not None and self.cycle.response_complete and self.timeout_keep_alive_task is None
        waiting = unsent or self._in_headers or is_draining
        progress = (id(self.cycle), unsent, self.cycle and self.cycle.expected_content_length) if waiting else None
        strikes = strikes + 1 if waiting and progress == self._progress else 0
        self._progress = progress
        if strikes >= 2:
            self.transport.abort()  # `close` would wait for the reply to be read.
        else:
            self._watchdog = self.loop.call_later(self.stall_seconds / 2, self._look, strikes)
