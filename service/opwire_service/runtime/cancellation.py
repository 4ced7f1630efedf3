"""The one way in which work is stopped: its caller has gone, or its time is up."""

import math
import time

from opwire.errors import TimedOutError


class AbandonedError(Exception):
    """The caller has gone, so there is no one to answer."""


class Cancellation:
    """A token that work checks in queues, between steps, in each turn of a loop and between chunks of a kernel."""

    __slots__ = ("_deadline", "_seconds", "_started", "is_abandoned")

    def __init__(self, seconds: float = math.inf) -> None:
        self.is_abandoned = False
        self._started, self._seconds = time.monotonic(), seconds
        self._deadline = self._started + seconds

    def limit_to(self, seconds: float) -> None:
        if seconds < self._seconds:
            self._seconds, self._deadline = seconds, self._started + seconds

    def restart(self) -> None:
        """Counts the time limit from now."""
        self._started = time.monotonic()
        self._deadline = self._started + self._seconds

    def check(self) -> float:
        """Raises if the work is to stop. Returns the time, which a checkpoint needs too."""
        if self.is_abandoned:
            raise AbandonedError
        if (now := time.monotonic()) > self._deadline:
            raise TimedOutError(f"the work was stopped at its deadline, after {self._seconds:g} s")
        return now
