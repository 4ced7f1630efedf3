"""When a request may take memory for its body, and the queue in which it waits until then.

A request is charged as its body arrives, so a slow upload holds little. It may take more only while all that it still
needs is free. The last one to take any can therefore always finish, and uploads cannot deadlock: this is the
banker's algorithm.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable

from opwire.errors import UnavailableError
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.memory.account import Account
from opwire_service.runtime.memory.budget import Memory

_SMALL_REQUEST = 1 << 20
_MAX_HEADROOM = 16 << 20
_POLL_SECONDS = 0.1
"""How often a waiting request looks at its cancellation token."""


class Claim:
    """A request cannot do without `needed` bytes, and is likely to use `wanted`. So far it has been given `granted`."""

    __slots__ = ("account", "cancellation", "granted", "needed", "waited_seconds", "wanted")

    def __init__(self, account: Account, needed: int, wanted: int, cancellation: Cancellation) -> None:
        self.account, self.needed, self.wanted, self.cancellation = account, needed, wanted, cancellation
        self.granted, self.waited_seconds = 0, 0.0


class Admission:
    """Used on the event loop."""

    def __init__(
        self, memory: Memory, long_lived_bytes: Callable[[], int], queue_length: int, queue_seconds: float
    ) -> None:
        """`long_lived_bytes` counts resident values and models: memory that is not worth waiting for."""
        self.waiting: dict[asyncio.Future[None], tuple[Claim, int]] = {}
        self._memory, self._long_lived_bytes = memory, long_lived_bytes
        self._queue_length, self._queue_seconds = queue_length, queue_seconds
        self._headroom = min(memory.limit // 16, _MAX_HEADROOM)
        """What large requests leave free for small ones."""

    def try_grant(self, claim: Claim, total: int) -> bool:
        """Raises the claim's grant to `total`, if that is safe now. Past `needed` it may get less."""
        room = claim.wanted
        if room > _SMALL_REQUEST:
            # To wait for the whole budget would be to wait for every slow upload.
            attainable = (self._memory.limit - self._long_lived_bytes()) * 7 // 8
            room = max(claim.needed, min(room + self._headroom, attainable))
        more = (total if total < room else room) - claim.granted
        if more > 0:
            if not self._memory.try_take(more, if_free=room - claim.granted):
                return False
            claim.granted += more
            claim.account.credit += more
        return True

    async def grant(self, claim: Claim, total: int) -> None:
        """As `try_grant`, but waits. A request that fits never waits behind one that does not."""
        if self.try_grant(claim, total):
            return
        if len(self.waiting) >= self._queue_length:
            raise UnavailableError("the server's memory is in use and its queue is full; try again shortly")
        started, granted = time.monotonic(), asyncio.get_running_loop().create_future()
        claim.cancellation.restart()
        self.waiting[granted] = claim, total
        try:
            self._serve_waiting(granted.get_loop())  # Another thread may have given memory back just now.
            while not granted.done():
                claim.cancellation.check()
                if (seconds_left := started + self._queue_seconds - time.monotonic()) <= 0:
                    raise UnavailableError(f"no memory came free within {self._queue_seconds:g} s; try again shortly")
                await asyncio.wait([granted], timeout=min(seconds_left, _POLL_SECONDS))
        finally:
            self.waiting.pop(granted, None)
            claim.waited_seconds += time.monotonic() - started

    def _serve_waiting(self, loop: asyncio.AbstractEventLoop) -> None:
        def on_refund() -> None:
            self._memory.on_refund = None  # One pass over the queue serves for many refunds.
            with contextlib.suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(self._serve_waiting, loop)

        self._memory.on_refund = on_refund if self.waiting else None
        for granted, (claim, total) in list(self.waiting.items()):
            if self.try_grant(claim, total):
                del self.waiting[granted]
                granted.set_result(None)
