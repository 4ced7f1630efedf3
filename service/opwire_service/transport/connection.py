"""One connection: parses requests, gives them to the application in turn, and drops a caller who stalls."""

import asyncio
import fcntl
import functools
import sys
import termios
import time
import urllib.parse
from collections import deque
from typing import TYPE_CHECKING, Any, cast

import httptools

from opwire.errors import MalformedRequestError
from opwire_service.api.problems import problem
from opwire_service.logs import log
from opwire_service.transport import eager
from opwire_service.transport.exchange import Exchange, format_head

if TYPE_CHECKING:
    from opwire_service.transport.listener import Listener

_MAX_HEADER_BYTES = 1 << 16
_MAX_UNREAD_BYTES = 1 << 18
_MAX_PIPELINED = 16
_MIN_PROGRESS_BYTES = 1 << 14
"""What an upload must bring before it counts as moving; a trickle would hold its memory for ever."""
_ASGI = {"version": "3.0", "spec_version": "2.4"}


class Connection(asyncio.Protocol):
    """The `on_` methods are the parser's callbacks."""

    _transport: asyncio.Transport

    def __init__(self, listener: "Listener") -> None:
        self.is_reading, self.is_write_blocked = True, False
        self._listener = listener
        self._parser: Any = self._new_parser()
        self._url = b""
        self._headers: list[tuple[bytes, bytes]] = []
        self._is_in_headers = False
        self._bytes_outside_body = 0
        """Since the last piece of a body or the last whole request: the size of the headers or trailers so far."""
        self._incoming: Exchange | None = None
        """The request whose body is arriving."""
        self._exchanges: deque[Exchange] = deque()
        """The requests that are not answered yet. Only the first is being served."""
        self._task: asyncio.Task[None] | None = None
        self._request_count = 0
        self._written_bytes = 0
        self._last_progress: tuple[Any, ...] | None = None
        self._last_progress_time = 0.0

    def _new_parser(self) -> Any:
        parser = httptools.HttpRequestParser(self)
        # Data after a request that asks to close is passed over, so that the request is still answered.
        parser.set_dangerous_leniencies(lenient_data_after_close=True)
        return parser

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._scheme = "https" if transport.get_extra_info("sslcontext") else "http"
        self._listener.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._listener.connections.discard(self)
        for exchange in self._exchanges:
            exchange.disconnect()
        self._exchanges.clear()
        self._parser = self._incoming = None  # They refer back to this connection.

    def data_received(self, data: bytes) -> None:
        self._bytes_outside_body += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError as error:
            cause = error.__context__
            self._refuse(cause if isinstance(cause, MalformedRequestError) else _not_http(cause or error))
            return
        if self._bytes_outside_body > _MAX_HEADER_BYTES:
            self._refuse(_headers_too_long())
        elif self._exchanges:
            self._exchanges[0].wake()
            self._serve_next()

    def _parse(self, data: bytes) -> None:
        while True:
            try:
                self._parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                # The parser takes all that follows for another protocol. A new one reads the request without the offer.
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self._parser = self._new_parser()
            else:
                return

    def _head_without_upgrade(self) -> bytes:
        start = b"%b %b HTTP/%b" % (self._parser.get_method(), self._url, self._parser.get_http_version().encode())
        headers = (b": ".join(header) for header in self._headers if header[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"", b""])

    def on_message_begin(self) -> None:
        self._url, self._headers, self._is_in_headers = b"", [], True

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        if self._is_in_headers:  # Otherwise it is a trailer, which comes after the headers have been acted on.
            self._headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        parser, method = self._parser, self._parser.get_method().decode()
        if self._bytes_outside_body > _MAX_HEADER_BYTES and self._head_length() > _MAX_HEADER_BYTES:
            raise _headers_too_long()
        if method == "CONNECT":
            raise MalformedRequestError("this server is not a proxy", status=405)
        if parser.should_upgrade():
            return
        (path, raw_path, query), version = _split_url(self._url), parser.get_http_version()
        scope = {
            "type": "http",
            "asgi": _ASGI,
            "http_version": version,
            "method": method,
            "scheme": self._scheme,
            "path": path,
            "raw_path": raw_path,
            "query_string": query,
            "headers": self._headers,
        }
        self._incoming = Exchange(
            self,
            scope,
            keep_alive=version == "1.1" and parser.should_keep_alive(),
            expects_continue=dict(self._headers).get(b"expect", b"").lower() == b"100-continue",
        )
        self._exchanges.append(self._incoming)
        self._is_in_headers, self._bytes_outside_body = False, 0
        self._request_count += 1

    def _head_length(self) -> int:
        return len(self._url) + sum(len(name) + len(value) + 4 for name, value in self._headers)

    def on_body(self, body: bytes) -> None:
        assert self._incoming
        self._incoming.add_body(body)
        self._bytes_outside_body = 0

    def on_message_complete(self) -> None:
        if exchange := self._incoming:
            exchange.end_body()
            self._incoming, self._bytes_outside_body = None, 0

    def _serve_next(self) -> None:
        if self._exchanges and not self._task and not self._transport.is_closing():
            self._task = eager.start(self._serve(self._exchanges[0]))
        if self._exchanges or not self.is_reading:
            self.adjust_reading()

    async def _serve(self, exchange: Exchange) -> None:
        try:
            await self._listener.app(exchange.scope, exchange.receive, exchange.send)
        except Exception:
            if not exchange.is_disconnected:
                log.exception("request failed")
        exchange.scope.clear()  # It may refer back to the exchange.
        self._task = None
        if not exchange.is_finished:
            self.abort()
        elif not exchange.keep_alive:
            self._transport.close()
        elif self._exchanges:
            self._exchanges.popleft().discard_body()
            if self._exchanges or not self.is_reading:  # Other connections go before a pipelined request.
                asyncio.get_running_loop().call_soon(self._serve_next)

    def adjust_reading(self) -> None:
        """Reads while little waits to be served. Only by reading do we learn that the caller has hung up."""
        exchanges = self._exchanges
        should_read = len(exchanges) <= _MAX_PIPELINED and sum(e.unread_bytes for e in exchanges) <= _MAX_UNREAD_BYTES
        if should_read != self.is_reading and not self._transport.is_closing():
            self.is_reading = should_read
            (self._transport.resume_reading if should_read else self._transport.pause_reading)()

    def write(self, data: bytes | memoryview) -> None:
        if not self._transport.is_closing():
            self._written_bytes += len(data)
            self._transport.write(data)

    def pause_writing(self) -> None:
        self.is_write_blocked = True

    def resume_writing(self) -> None:
        self.is_write_blocked = False
        if self._exchanges:
            self._exchanges[0].wake()

    def may_stay_open(self) -> bool:
        return not self._listener.is_draining

    def close_if_idle(self) -> None:
        if not self._exchanges:
            self._transport.close()

    def abort(self) -> None:
        self._transport.abort()

    def drop_if_stalled(self, stall_seconds: float, keep_alive_seconds: float) -> None:
        progress, now = self._progress(), time.monotonic()
        if progress is None or progress != self._last_progress:
            self._last_progress, self._last_progress_time = progress, now
        elif now - self._last_progress_time >= (keep_alive_seconds if progress[0] == "idle" else stall_seconds):
            if progress[0] == "uploading" and self._incoming and not self._incoming.has_replied:
                detail = f"the upload stalled after {self._incoming.received_bytes:,} bytes"
                self._refuse(MalformedRequestError(detail, status=408))
            elif progress[0] == "idle":
                self._transport.close()
            else:
                self.abort()  # `close` would wait for the reply to be read.

    def _progress(self) -> tuple[Any, ...] | None:
        """What the caller should be doing, and counters that change as it does so. None unless we are waiting on it."""
        if buffered := self._transport.get_write_buffer_size():
            return "reading", self._written_bytes - buffered - self._bytes_in_socket()
        exchange = self._incoming
        if exchange and self.is_reading and not exchange.expects_continue:
            return "uploading", self._request_count, exchange.received_bytes // _MIN_PROGRESS_BYTES
        if self._exchanges:
            return None
        return "idle" if self._request_count and not self._is_in_headers else "sending headers", self._request_count

    def _bytes_in_socket(self) -> int:
        """What the system has yet to send. It can hold megabytes, so a slow reader moves only this for minutes."""
        try:
            count = fcntl.ioctl(self._transport.get_extra_info("socket").fileno(), termios.TIOCOUTQ, bytes(4))
        except (OSError, ValueError):  # The socket has just closed.
            return 0
        return int.from_bytes(count, sys.byteorder)

    def _refuse(self, error: MalformedRequestError) -> None:
        """Answers a request that cannot reach the application, and closes."""
        # Written amid the reply to an earlier request, or ahead of it, the refusal would be taken for that reply.
        if all(exchange is self._incoming and not exchange.has_replied for exchange in self._exchanges):
            response = problem(error, "", {"Connection": "close"})
            self.write(format_head(error.status, response.raw_headers) + response.body)
        self._transport.close()


@functools.lru_cache(64)
def _split_url(text: bytes) -> tuple[str, bytes, bytes]:
    """The path, decoded and raw, and the query."""
    url = httptools.parse_url(text)
    path = url.path or b"/"
    return urllib.parse.unquote(path.decode()), path, url.query or b""


def _not_http(error: BaseException) -> MalformedRequestError:
    return MalformedRequestError(f"the request is not valid HTTP/1.1: {str(error)[:200]}")


def _headers_too_long() -> MalformedRequestError:
    return MalformedRequestError(f"the request's headers are longer than {_MAX_HEADER_BYTES:,} bytes", status=431)
