"""HTTP/1.1 on plain TCP and Unix sockets. httpx's own transports copy each reply and triple a small call's time.

Failures are raised as httpx's exceptions, so that both senders fail alike.
"""

import asyncio
import functools
from collections.abc import Iterator

import httpx

from opwire.transport.destination import Destination
from opwire.transport.messages import Reply, Request
from opwire.transport.parsing import ReplyReader
from opwire.transport.pool import Connection, Pool

_PIECE_BYTES = 1 << 20
_PIECES_BETWEEN_CHECKS = 4
_LONG_TRANSFER_BYTES = 1 << 16


class SocketSender:
    def __init__(self, destination: Destination) -> None:
        self._pool = Pool(destination.address)
        self._fixed_head = functools.lru_cache(256)(functools.partial(_fixed_head, destination))

    def send(self, request: Request) -> Reply:
        timeout = request.timeout
        connection = self._pool.take() or self._pool.connect(timeout.connect)
        with _Exchange(self._pool, connection) as exchange:
            connection.set_timeout(timeout.write)
            try:
                for piece in exchange.pieces(self._head(request), request):
                    connection.socket.sendall(piece)
            except ConnectionError:
                pass  # The server may have hung up after answering.
            connection.set_timeout(timeout.read)
            reader = exchange.start_reading()
            while not (reply := reader.received(connection.socket.recv_into(reader.buffer))):
                pass
            return reply

    async def send_async(self, request: Request) -> Reply:
        timeout, loop = request.timeout, asyncio.get_running_loop()
        connection = self._pool.take() or await asyncio.to_thread(self._pool.connect, timeout.connect)
        with _Exchange(self._pool, connection) as exchange:
            connection.set_timeout(0)
            try:
                for piece in exchange.pieces(self._head(request), request):
                    async with asyncio.timeout(timeout.write):
                        await loop.sock_sendall(connection.socket, piece)
                    await _let_others_run(len(piece))
            except ConnectionError:
                pass  # The server may have hung up after answering.
            reader = exchange.start_reading()
            while True:
                async with asyncio.timeout(timeout.read):
                    count = await loop.sock_recv_into(connection.socket, reader.buffer)
                if reply := reader.received(count):
                    return reply
                await _let_others_run(len(reader.buffer))

    def _head(self, request: Request) -> bytes:
        head = self._fixed_head(request.method, request.path, request.timeout.read, request.body is not None)
        for name, value in request.headers.items():
            head += f"{name}: {value}\r\n".encode()
        return head + (b"Content-Length: %d\r\n\r\n" % request.body.length if request.body else b"\r\n")

    def close(self) -> None:
        self._pool.close()

    async def close_async(self) -> None:
        self._pool.close()


class _Exchange:
    """One request and its reply. As a context, it translates errors, and gives the connection back or closes it."""

    __slots__ = ("_connection", "_pool", "_reader", "_sent_all")

    def __init__(self, pool: Pool, connection: Connection) -> None:
        self._pool, self._connection = pool, connection
        self._sent_all = False
        self._reader: ReplyReader | None = None

    def pieces(self, head: bytes, request: Request) -> Iterator[bytes | memoryview]:
        pieces = request.body.pieces(_PIECE_BYTES) if request.body else iter(())
        yield head + next(pieces, b"")
        unchecked_bytes = 0
        for piece in pieces:
            # A server that refuses a request answers at once; the rest of the body would be sent for nothing.
            if unchecked_bytes >= _PIECES_BETWEEN_CHECKS * _PIECE_BYTES:
                if self._connection.is_readable():
                    return
                unchecked_bytes = 0
            yield piece
            unchecked_bytes += len(piece)
        self._sent_all = True

    def start_reading(self) -> ReplyReader:
        self._reader = ReplyReader(self._connection.scratch)
        return self._reader

    def __enter__(self) -> "_Exchange":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if reader := self._reader:
            reader.close()
        if error is None and self._sent_all and reader and reader.keep_alive:
            self._pool.give_back(self._connection)
            return
        self._connection.socket.close()
        if isinstance(error, TimeoutError):
            raise (httpx.ReadTimeout if reader else httpx.WriteTimeout)("timed out") from error
        if isinstance(error, OSError):
            raise httpx.ReadError(str(error)) from error


def _fixed_head(destination: Destination, method: str, path: str, seconds: float | None, has_body: bool) -> bytes:
    """The lines that are the same each time that this request is made."""
    headers = destination.headers_for(seconds, has_body=has_body)
    start = b"%s %s HTTP/1.1" % (method.encode(), destination.url_for(path).raw_path)
    return b"\r\n".join([start, *map(b": ".join, headers.raw), b""])


async def _let_others_run(nbytes: int) -> None:
    """While data flows, the loop's socket calls never yield."""
    if nbytes > _LONG_TRANSFER_BYTES:
        await asyncio.sleep(0)
