"""Request bodies into one buffer, and replies out of their arrays' own memory."""

import asyncio
import zlib
from collections.abc import Callable

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from opwire.errors import MalformedRequestError, quote
from opwire.values.tensors import Array
from opwire.wire.body import Body
from opwire.wire.safetensors import ALIGNMENT
from opwire_service.runtime.cancellation import AbandonedError
from opwire_service.runtime.memory import Account
from opwire_service.runtime.workspace import RequestWorkspace

_PIECE = 1 << 20
_COMPRESSED_PIECE = 1 << 12
"""Deflate expands about a thousandfold at most, so one of these gives no more than 4 MiB."""
WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "x-gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}


class Sink:
    """A buffer for a body, shifted so that the tensors after its header are aligned. It grows if it has to."""

    def __init__(
        self, account: Account, capacity: int, check: Callable[[int], None], data_start: Callable[[bytes], int]
    ) -> None:
        self.size = 0
        self._account, self._capacity, self._check, self._data_start = account, capacity, check, data_start
        self._array = account.allocate(0)
        self._view = self._array.data

    def write(self, piece: bytes) -> None:
        end = self.size + len(piece)
        if end > self._array.size:
            self._check(end)
            self._grow(max(self._capacity, end, 2 * self.size), bytes(self._view[:8] if self.size else piece[:8]))
        self._view[self.size : end] = piece
        self.size = end

    def _grow(self, capacity: int, start: bytes) -> None:
        shift = -self._data_start(start) % ALIGNMENT
        array = self._account.allocate(shift + capacity)[shift:]
        array[: self.size] = self._array[: self.size]
        self._array, self._view = array, array.data

    def content(self) -> Array:
        self._check(self.size)
        return self._array[: self.size]

    async def receive(self, receive: Receive) -> Array:
        """The connection sees to an upload that stalls, by closing."""
        while (message := await receive())["type"] != "http.disconnect":
            self.write(message.get("body", b""))
            if not message.get("more_body"):
                return self.content()
        raise AbandonedError

    def inflate(self, work: RequestWorkspace, compressed: Array, encoding: str) -> Array:
        """A piece at a time, so that the limits stop a small body that holds a vast one."""
        inflater = zlib.decompressobj(WINDOW_BITS[encoding])
        try:
            for start in range(0, compressed.size, _COMPRESSED_PIECE):
                pending: bytes | memoryview = compressed.data[start : start + _COMPRESSED_PIECE]
                while pending:
                    if inflater.eof and encoding == "deflate":
                        raise MalformedRequestError("the body goes on after the end of its deflate stream")
                    if inflater.eof:  # A gzip file may have several members, as pigz and `cat` make them.
                        inflater = zlib.decompressobj(WINDOW_BITS[encoding])
                    piece = inflater.decompress(pending)
                    work.check_cancelled()
                    self.write(piece)
                    pending = inflater.unused_data
        except zlib.error as error:
            raise MalformedRequestError(f"the body is not valid {encoding}: {error}") from None
        if not inflater.eof:
            raise MalformedRequestError(f"the body's {encoding} stream is cut short")
        return self.content()


def read_encoding(headers: dict[str, str]) -> str | None:
    encoding = headers.get("content-encoding", "identity").lower()
    if encoding == "identity":
        return None
    if encoding not in WINDOW_BITS:
        raise MalformedRequestError(f"the Content-Encoding {quote(encoding)} is neither gzip nor deflate", status=415)
    return encoding


class BodyResponse(Response):
    def __init__(self, body: Body, status: int) -> None:
        self.status_code, self.background, self._content = status, None, body
        self.raw_headers = [
            (b"content-type", body.media_type.encode()),
            (b"content-length", b"%d" % body.length),
            *body.headers,
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        left = self._content.length
        for piece in self._content.pieces(_PIECE):
            left -= len(piece)
            await send({"type": "http.response.body", "body": piece, "more_body": left > 0})
            if left and len(piece) == _PIECE:
                await asyncio.sleep(0)  # A reader who keeps up would otherwise have the loop to itself.
