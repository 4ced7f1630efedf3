"""An LRU cache that is bounded in bytes, for what is worked out from requests: Functions, Plans and headers."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Made = TypeVar("Made")


class BoundedCache:
    """Holds entries up to a total size, dropping the least recently used. A lookup takes no lock."""

    def __init__(self, limit: int) -> None:
        self.nbytes = 0
        self._limit = limit
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        """None if there is no such entry."""
        entry = self._entries.get(key)
        if entry is None:
            return None
        try:  # noqa: SIM105 (`suppress` would take longer than the lookup)
            self._entries.move_to_end(key)
        except KeyError:  # Another thread has just dropped it.
            pass
        return entry[0]

    def put(self, key: Hashable, value: Any, nbytes: int) -> None:
        if nbytes > self._limit // 2:  # It would push out all the rest.
            return
        with self._lock:
            self.nbytes += nbytes - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, nbytes
            while self.nbytes > self._limit:
                self.nbytes -= self._entries.popitem(last=False)[1][1]

    def get_or_make(self, key: Hashable, nbytes: int, make: Callable[[], Made]) -> Made:
        value: Made | None = self.get(key)
        if value is None:
            self.put(key, value := make(), nbytes)
        return value
