"""What all connections share: the application, the limit on stalling, and an orderly end."""

import asyncio
import time
from typing import Any

from starlette.types import ASGIApp

from opwire_service.transport.connection import Connection

_CHECKS_PER_TIMEOUT = 4
_KEEP_ALIVE_SECONDS = 75


class Listener:
    def __init__(self, app: ASGIApp, stall_seconds: float) -> None:
        self.app = app
        self.connections: set[Connection] = set()
        self.is_draining = False
        """Once set, each connection closes after its next reply."""
        self._stall_seconds = stall_seconds

    def new_connection(self, **uvicorn_state: Any) -> Connection:
        """Stands in for a protocol class in uvicorn's configuration."""
        return Connection(self)

    async def drop_stalled(self) -> None:
        """Runs for ever. One timer for all connections costs less than one for each request."""
        while True:
            await asyncio.sleep(min(self._stall_seconds, _KEEP_ALIVE_SECONDS) / _CHECKS_PER_TIMEOUT)
            for connection in list(self.connections):
                connection.drop_if_stalled(self._stall_seconds, _KEEP_ALIVE_SECONDS)

    async def close(self, seconds: float) -> None:
        """Gives requests in flight this long to finish."""
        self.is_draining = True
        deadline = time.monotonic() + seconds
        while self.connections and time.monotonic() < deadline:
            for connection in list(self.connections):
                connection.close_if_idle()
            await asyncio.sleep(0.02)
        for connection in list(self.connections):
            connection.abort()
        await asyncio.sleep(0)
