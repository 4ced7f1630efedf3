"""What is known of one request while it is served."""

import asyncio
import random
import re
import time
from typing import Any

from starlette.types import Receive, Scope

from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.memory import Account

_SAFE_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")


class Visit:
    def __init__(self, scope: Scope) -> None:
        scope["opwire.visit"] = self
        self.headers = _join_repeats(scope["headers"])
        given = self.headers.get("x-request-id")
        self.id = given if given and _SAFE_ID.fullmatch(given) else random.randbytes(8).hex()
        self.started = time.perf_counter()
        self.op = ""
        """The label in metrics and logs: an op or another route of ours, never the caller's text."""
        self.device = "cpu"
        self.bytes_in = self.bytes_out = 0
        self.account: Account | None = None
        self.kept: list[str] = []
        self.is_gone = False
        self._watcher: asyncio.Task[Any] | None = None

    @staticmethod
    def of(scope: Scope) -> "Visit":
        visit: Visit = scope["opwire.visit"]
        return visit

    def watch(self, receive: Receive, cancellation: Cancellation) -> None:
        """Cancels the work if the caller hangs up, which ASGI tells only to those who ask."""

        async def wait_for_disconnect() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            self.is_gone = cancellation.is_abandoned = True

        self._watcher = asyncio.create_task(wait_for_disconnect())

    def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            self._watcher = None
        if self.account:
            self.account.close()


def _join_repeats(raw_headers: list[tuple[bytes, bytes]]) -> dict[str, str]:
    """HTTP defines several headers of one name as one, with their values joined by commas."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in raw_headers:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        if headers.setdefault(name, value) != value:
            headers[name] += f",{value}"
    return headers
