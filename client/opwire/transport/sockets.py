"""httpx transports for plain TCP and Unix sockets. The stock ones copy each reply and double a small call's time."""

import asyncio
import contextlib
import os
import socket
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import httpx

from opwire.transport.exchange import Exchange, is_readable

_IDLE_SECONDS = 30  # Well under the 75 s after which the server, like nginx, closes an idle connection.


class _Pool:
    """Idle connections to one server. Threads share it: a deque's `pop` and `append` are atomic."""

    def __init__(self, address: str | tuple[str, int]) -> None:
        self.address = address
        self._idle: deque[tuple[socket.socket, float, int]] = deque()

    def take(self) -> socket.socket | None:
        while self._idle:
            with contextlib.suppress(IndexError):
                connection, since, process = self._idle.pop()
                # After a fork, two processes on one connection would read each other's replies.
                if process == os.getpid() and time.monotonic() - since < _IDLE_SECONDS and not is_readable(connection):
                    return connection
                connection.close()
        return None

    def give(self, connection: socket.socket) -> None:
        self._idle.append((connection, time.monotonic(), os.getpid()))

    def connect(self, timeout: float | None) -> socket.socket:
        try:
            if isinstance(self.address, tuple):
                connection = socket.create_connection(self.address, timeout)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return connection
            with contextlib.ExitStack() as on_failure:
                connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
                connection.settimeout(timeout)
                connection.connect(self.address)
                on_failure.pop_all()
            return connection
        except OSError as error:
            raise httpx.ConnectError(str(error)) from error

    @contextlib.contextmanager
    def lend(self, request: httpx.Request, connection: socket.socket) -> Iterator[Exchange]:
        """Afterwards, puts the connection back or closes it."""
        exchange = None
        try:
            yield (exchange := Exchange(request, connection))
        except TimeoutError as error:
            is_sending = exchange and exchange.step and exchange.step[0]
            raise (httpx.WriteTimeout if is_sending else httpx.ReadTimeout)("timed out") from error
        except OSError as error:
            raise httpx.ReadError(str(error)) from error
        finally:
            if exchange and exchange.is_reusable:
                self.give(connection)
            else:
                connection.close()

    def close(self) -> None:
        while connection := self.take():
            connection.close()

    def __del__(self) -> None:
        for connection, _, _ in self._idle:
            connection.close()


class Transport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(self, address: str | tuple[str, int]) -> None:
        self._pool = _Pool(address)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        timeouts = request.extensions["timeout"]
        connection = self._pool.take() or self._pool.connect(timeouts["connect"])
        with self._pool.lend(request, connection) as exchange:
            while exchange.step:
                sending, buffer = exchange.step
                if (timeout := timeouts["write" if sending else "read"]) != connection.gettimeout():
                    connection.settimeout(timeout)
                try:
                    count: Any = (connection.sendall if sending else connection.recv_into)(buffer)
                except ConnectionError as error:
                    exchange.resume(error)
                else:
                    exchange.resume(count)
        return exchange.response

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        timeouts, loop = request.extensions["timeout"], asyncio.get_running_loop()
        connection = self._pool.take() or await asyncio.to_thread(self._pool.connect, timeouts["connect"])
        connection.settimeout(0)
        with self._pool.lend(request, connection) as exchange:
            while exchange.step:
                sending, buffer = exchange.step
                try:
                    async with asyncio.timeout(timeouts["write" if sending else "read"]):
                        count: Any = await (loop.sock_sendall if sending else loop.sock_recv_into)(connection, buffer)
                    if len(buffer) > 1 << 16:
                        await asyncio.sleep(0)  # While data flows, neither call lets other tasks run.
                except ConnectionError as error:
                    exchange.resume(error)
                else:
                    exchange.resume(count)
        return exchange.response

    def close(self) -> None:
        self._pool.close()

    async def aclose(self) -> None:
        self._pool.close()
