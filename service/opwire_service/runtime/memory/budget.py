"""The count of the bytes in use."""

import threading
import weakref
from collections.abc import Callable
from typing import Any

from opwire.errors import UnavailableError
from opwire.values.tensors import Array
from opwire_service.runtime.memory.pool import BlockPool


class Memo(dict[str, Any]):
    """What has been derived from one value. It is dropped when memory runs short."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


class Memory:
    def __init__(self, limit: int) -> None:
        self.limit = int(limit)
        self.used = 0
        self.memos: weakref.WeakSet[Memo] = weakref.WeakSet()
        self.on_refund: Callable[[], None] | None = None
        """Called on whichever thread gave memory back."""
        # Reentrant, since a finalizer can run wherever the garbage collector does.
        self.lock = threading.RLock()
        self.pool = BlockPool(self.lock, lambda: self.limit - self.used)
        self._owners: dict[int, weakref.ref[Array]] = {}

    def try_take(self, nbytes: int, if_free: int) -> bool:
        """Takes `nbytes`, provided that `if_free` bytes are free. Drops memos to make them so."""
        with self.lock:
            while self.used + if_free > self.limit:
                if not self.memos:
                    return False
                self.memos.pop().clear()
            self.used += nbytes
            return True

    def take(self, nbytes: int) -> None:
        if not self.try_take(nbytes, nbytes):
            raise UnavailableError(f"the server has no room for {nbytes:,} more bytes just now; try again shortly")

    def give(self, nbytes: int) -> None:
        with self.lock:
            self.used -= nbytes
        if on_refund := self.on_refund:
            on_refund()

    def drop_memos(self) -> None:
        with self.lock:
            while self.memos:
                self.memos.pop().clear()

    def track(self, owner: Array, refund: Callable[[], None]) -> None:
        """Calls `refund` when the last view of the array dies, and not before: a reply can still be leaving from it
        long after its handler has returned."""
        key = id(owner)

        def release(_: object) -> None:
            del self._owners[key]
            refund()

        self._owners[key] = weakref.ref(owner, release)

    def owns(self, owner: Array) -> bool:
        return id(owner) in self._owners
