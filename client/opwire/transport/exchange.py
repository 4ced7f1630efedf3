"""One HTTP/1.1 exchange on a socket, as steps for a blocking or an async loop to carry out.

httptools parses the reply. A body of known length is read straight into the array that the caller will get.
"""

import socket
from collections.abc import AsyncIterator, Generator, Iterator
from typing import Any

import httptools
import httpx
import numpy as np

from opwire.values.tensors import UINT8, Array
from opwire.wire.body import Body

_PIECE = 1 << 20
# httpx's own transport copies what is left of a piece after each partial send.
_STOCK_PIECE = 1 << 18
_FIRST_READ = 1 << 14

Step = tuple[bool, Any]
"""(True, bytes to send), or (False, a buffer to receive into); the loop answers the latter with the count."""


class Upload(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A request's body, which any httpx transport can send, and send again."""

    def __init__(self, body: Body | None) -> None:
        self.body = body

    def __iter__(self) -> Iterator[Any]:
        return self.body.pieces(_STOCK_PIECE) if self.body else iter(())

    async def __aiter__(self) -> AsyncIterator[Any]:
        for piece in self:
            yield piece


class Download(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A reply's body, gathered in one array."""

    def __init__(self, length: int | None) -> None:
        self.length = length
        self.filled = 0
        self.array: Array = np.empty(length or 0, UINT8)
        self._unsized = bytearray()

    def write(self, piece: bytes) -> None:
        if self.length is None:
            self._unsized += piece
        else:
            self.array.data[self.filled : self.filled + len(piece)] = piece
        self.filled += len(piece)

    def content(self) -> Array:
        return np.frombuffer(self._unsized, UINT8) if self.length is None else self.array[: self.filled]


class _Reply:
    """The callbacks of the parser."""

    def __init__(self) -> None:
        self.headers: list[tuple[bytes, bytes]] = []
        self.length: int | None = None
        self.chunked = False
        self.download: Download | None = None
        self.complete = False
        self.status = 0
        self.keep_alive = False
        self.parser: Any = httptools.HttpResponseParser(self)

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers.append((name, value))
        name = name.lower()
        if name == b"content-length":
            self.length = int(value)
        elif name == b"transfer-encoding":
            self.chunked = True

    def on_headers_complete(self) -> None:
        self.status, self.keep_alive = self.parser.get_status_code(), self.parser.should_keep_alive()
        if self.status >= 200:
            self.download = Download(self.length)

    def on_body(self, piece: bytes) -> None:
        assert self.download
        self.download.write(piece)

    def on_message_complete(self) -> None:
        self.complete = self.download is not None


def is_readable(connection: socket.socket) -> bool:
    """Whether the peer has sent something or hung up."""
    timeout = connection.gettimeout()
    connection.settimeout(0)
    try:
        connection.recv(1, socket.MSG_PEEK)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    finally:
        connection.settimeout(timeout)
    return True


class Exchange:
    """A loop carries out `step` and calls `resume`, until there is no step left."""

    response: httpx.Response

    def __init__(self, request: httpx.Request, connection: socket.socket) -> None:
        self.is_reusable = False
        self._steps = _steps(request, connection)
        self.step: Step | None = next(self._steps)

    def resume(self, outcome: int | ConnectionError) -> None:
        try:
            self.step = (
                self._steps.throw(outcome) if isinstance(outcome, ConnectionError) else self._steps.send(outcome)
            )
        except StopIteration as finished:
            self.step = None
            self.response, self.is_reusable = finished.value


def _steps(request: httpx.Request, connection: socket.socket) -> Generator[Step, int, tuple[httpx.Response, bool]]:
    sent_all = yield from _send(request, connection)
    reply = _Reply()
    try:
        yield from _receive(reply)
    except httptools.HttpParserError as error:
        raise httpx.RemoteProtocolError(f"the reply is not HTTP: {error}") from None
    finally:
        reply.parser = None  # They refer to each other, which would keep the body until the next collection.
    response = httpx.Response(reply.status, headers=reply.headers, stream=reply.download)
    response.headers.encoding = "latin-1"  # Or httpx would try each encoding on every header.
    return response, sent_all and reply.keep_alive


def _send(request: httpx.Request, connection: socket.socket) -> Generator[Step, int, bool]:
    assert isinstance(request.stream, Upload)
    lines = [b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path)]
    lines += map(b": ".join, request.headers.raw)
    pieces = request.stream.body.pieces(_PIECE) if request.stream.body else iter(())
    unchecked = 0
    try:
        yield True, b"\r\n".join([*lines, b"", next(pieces, b"")])
        for piece in pieces:
            # A server that refuses a request answers at once; the rest of the body would be sent for nothing.
            if unchecked >= 4 * _PIECE:
                if is_readable(connection):
                    return False
                unchecked = 0
            yield True, piece
            unchecked += len(piece)
    except ConnectionError:  # It may have hung up after answering.
        return False
    return True


def _receive(reply: _Reply) -> Generator[Step, int, None]:
    scratch = memoryview(bytearray(_FIRST_READ))
    while not reply.complete:
        download = reply.download
        if download and download.length is not None:
            count = yield False, download.array.data[download.filled :]
            download.filled += count
            reply.complete = download.filled == download.length
        else:
            count = yield False, scratch
            reply.parser.feed_data(scratch[:count])
        if not count:
            if not download or download.length is not None or reply.chunked:
                raise httpx.RemoteProtocolError("the server closed the connection before its reply was complete")
            reply.complete = True
