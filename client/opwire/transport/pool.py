"""Connections to one server, kept open between calls."""

import contextlib
import os
import selectors
import socket
import time
from collections import deque

import httpx

_IDLE_SECONDS = 30  # Well under the 75 s after which the server, like nginx, closes an idle connection.
_SCRATCH_BYTES = 1 << 14
# `poll` needs no file descriptor of its own and takes any socket, but Windows lacks it.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Connection:
    __slots__ = ("_selector", "idle_since", "process", "scratch", "socket")

    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected
        self.scratch = memoryview(bytearray(_SCRATCH_BYTES))
        """Where the start of each reply is received."""
        self.process = os.getpid()
        self.idle_since = 0.0
        self._selector = _Selector()
        self._selector.register(connected, selectors.EVENT_READ)

    def set_timeout(self, seconds: float | None) -> None:
        if seconds != self.socket.gettimeout():  # Setting it is a system call.
            self.socket.settimeout(seconds)

    def is_readable(self) -> bool:
        """Whether the peer has sent something or hung up."""
        return bool(self._selector.select(0))


class Pool:
    """Threads share it: a deque's `pop` and `append` are atomic."""

    def __init__(self, address: str | tuple[str, int]) -> None:
        self._address = address
        self._idle: deque[Connection] = deque()

    def take(self) -> Connection | None:
        while self._idle:
            try:
                connection = self._idle.pop()
            except IndexError:  # Another thread took the last one.
                break
            # After a fork, two processes on one connection would read each other's replies.
            is_ours = connection.process == os.getpid()
            if is_ours and time.monotonic() - connection.idle_since < _IDLE_SECONDS and not connection.is_readable():
                return connection
            connection.socket.close()
        return None

    def give_back(self, connection: Connection) -> None:
        connection.idle_since = time.monotonic()
        self._idle.append(connection)

    def connect(self, timeout: float | None) -> Connection:
        try:
            if isinstance(self._address, tuple):
                connected = socket.create_connection(self._address, timeout)
                connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return Connection(connected)
            with contextlib.ExitStack() as on_failure:
                connected = on_failure.enter_context(socket.socket(socket.AF_UNIX))
                connected.settimeout(timeout)
                connected.connect(self._address)
                on_failure.pop_all()
            return Connection(connected)
        except OSError as error:
            raise httpx.ConnectError(str(error)) from error

    def close(self) -> None:
        while connection := self.take():
            connection.socket.close()

    def __del__(self) -> None:
        for connection in self._idle:
            connection.socket.close()
