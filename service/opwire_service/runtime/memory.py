"""The one memory budget, and the allocator that draws on it."""

import asyncio
import contextlib
import mmap
import threading
import weakref
from collections import deque
from typing import Any

import numpy as np

from opwire.errors import TooLargeError, UnavailableError
from opwire.values.tensors import UINT8, Array
from opwire_service.kernels.layout import size_class

TRACKED_BYTES = 4096
"""Smaller arrays are not worth a finalizer; the request's own allowance covers them."""
_POOLED_BYTES = 1 << 17
_SMALL_REQUEST = 1 << 20
_IDLE_BYTES = 1 << 30


class Memo(dict[str, Any]):
    """What has been derived from one value. It is dropped when memory runs short."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


class Memory:
    """Counts bytes in use, and keeps freed blocks for reuse: fresh pages cost as much as an element-wise op."""

    def __init__(self, limit: int, queue_length: int = 0, queue_seconds: float = 0) -> None:
        self.limit = limit
        self.used = 0
        self.idle_bytes = 0
        self.memos: weakref.WeakSet[Memo] = weakref.WeakSet()
        self.waiting: deque[asyncio.Event] = deque()
        self._queue_length, self._queue_seconds = queue_length, queue_seconds
        self._idle: dict[int, list[mmap.mmap]] = {}
        self._owners: dict[int, weakref.ref[Array]] = {}
        self._large_accounts = 0
        self._loop: asyncio.AbstractEventLoop | None = None
        # Reentrant, since a finalizer can run wherever the garbage collector does.
        self.lock = threading.RLock()

    async def admit(self, needed: int, wanted: int) -> "Account":
        """Waits, in turn, for room for a request that will need at least `needed` bytes and may use `wanted`.

        This is the only wait, and it comes while the request holds nothing, so requests cannot deadlock.
        """
        Account(self).require_room(needed, "the request")
        # Small requests go ahead of the queue, in the room that large ones leave for them.
        if (wanted <= _SMALL_REQUEST or not self.waiting) and (account := self._try_admit(needed, wanted)):
            return account
        if len(self.waiting) >= self._queue_length:
            raise UnavailableError("the server's memory is in use and its queue is full; try again shortly")
        self._loop, turn = asyncio.get_running_loop(), asyncio.Event()
        self.waiting.append(turn)
        try:
            async with asyncio.timeout(self._queue_seconds):
                while not (self.waiting[0] is turn and (account := self._try_admit(needed, wanted))):
                    await turn.wait()
                    turn.clear()
                return account
        except TimeoutError:
            raise UnavailableError(f"no memory came free within {self._queue_seconds:g} s; try again shortly") from None
        finally:
            self.waiting.remove(turn)
            self._wake_first()

    def _try_admit(self, needed: int, wanted: int) -> "Account | None":
        is_large = wanted > _SMALL_REQUEST
        with self.lock:
            if not self._has_room(wanted + (min(self.limit // 16, 16 * _SMALL_REQUEST) if is_large else 0)):
                # With no large request to wait for, more room will not come: let it try with what there is.
                if self._large_accounts or not self._has_room(needed):
                    return None
                wanted = needed
            self.used += wanted
            self._large_accounts += is_large
        return Account(self, wanted, is_large)

    def _has_room(self, nbytes: int) -> bool:
        while self.used + nbytes > self.limit and self.memos:
            self.memos.pop().clear()
        return self.used + nbytes <= self.limit

    def drop_memos(self) -> None:
        with self.lock:
            while self.memos:
                self.memos.pop().clear()

    def _wake_first(self) -> None:
        if self.waiting:
            self.waiting[0].set()

    def take(self, nbytes: int) -> None:
        with self.lock:
            if not self._has_room(nbytes):
                raise UnavailableError(f"the server has no room for {nbytes:,} more bytes just now; try again shortly")
            self.used += nbytes

    def give(self, nbytes: int, *, closes_large_account: bool = False) -> None:
        with self.lock:
            self.used -= nbytes
            self._large_accounts -= closes_large_account
        if self.waiting and self._loop:
            with contextlib.suppress(RuntimeError):  # The loop is closed.
                self._loop.call_soon_threadsafe(self._wake_first)

    def new_array(self, size: int, account: "Account") -> Array:
        """Bytes that have been paid for. They are refunded when the last view of them dies, and not before: a reply
        can still be leaving from them long after its handler has returned."""
        block = self._block(size) if size >= _POOLED_BYTES else None
        owner = np.empty(size, UINT8) if block is None else np.frombuffer(block, UINT8)
        key = id(owner)
        self._owners[key] = weakref.ref(owner, lambda _: self._release(key, block, size, account))
        return owner

    def owns(self, owner: Array) -> bool:
        return id(owner) in self._owners

    def _block(self, size: int) -> mmap.mmap:
        with self.lock:
            if blocks := self._idle.get(size):
                self.idle_bytes -= size
                return blocks.pop()
            self.trim()
        try:
            block = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        except OSError:
            self.give(size)
            raise UnavailableError(f"the system would not give the server {size:,} more bytes") from None
        with contextlib.suppress(AttributeError, OSError):  # Not every kernel has huge pages.
            block.madvise(mmap.MADV_HUGEPAGE)
        return block

    def _release(self, key: int, block: mmap.mmap | None, size: int, account: "Account") -> None:
        del self._owners[key]
        with self.lock:
            account.held -= size
            self.give(size)
            if block is not None:
                # Inserted anew, so that the sizes stand in the order of their last use.
                self._idle[size] = [*self._idle.pop(size, ()), block]
                self.idle_bytes += size
                self.trim()

    def trim(self, keep: int = _IDLE_BYTES) -> None:
        """Returns idle blocks to the system, until at most `keep` bytes remain and they fit the budget."""
        with self.lock:
            while self.idle_bytes > max(0, min(keep, self.limit - self.used)):
                size = next(iter(self._idle))
                if self._idle[size]:
                    self._idle[size].pop()
                    self.idle_bytes -= size
                else:
                    del self._idle[size]


class Account:
    """One request's share of the budget. It spends the credit that it was admitted with, and then what is free."""

    __slots__ = ("_credit", "_is_large", "_memory", "_small_bytes", "_spent", "held")

    def __init__(self, memory: Memory, credit: int = 0, is_large: bool = False) -> None:
        self._memory, self._credit, self._is_large = memory, credit, is_large
        self._spent = self._small_bytes = 0
        self.held = 0

    def require_room(self, nbytes: int, what: str = "the result") -> None:
        if self.held + nbytes > self._memory.limit:
            raise TooLargeError(
                f"{what} needs at least {self.held + nbytes:,} bytes in all, "
                f"and the server's memory budget is {self._memory.limit:,}"
            )

    def allocate(self, nbytes: int) -> Array:
        if nbytes < TRACKED_BYTES:
            return np.empty(nbytes, UINT8)
        size = size_class(nbytes) if nbytes >= _POOLED_BYTES else nbytes
        self._pay(size, "the result")
        return self._memory.new_array(size, self)[:nbytes]

    def spend(self, nbytes: int, what: str) -> None:
        """Pays, until the request ends, for memory that Python allocates: parsed or written JSON."""
        self._pay(nbytes, what)
        self._spent += nbytes
        if nbytes >= _POOLED_BYTES:
            self._memory.trim()

    def cover_small_arrays(self, nbytes: int) -> None:
        """Makes sure that this much has been spent on arrays that are too small to be tracked one by one."""
        if nbytes > self._small_bytes:
            more = nbytes - self._small_bytes + _POOLED_BYTES // 2
            self.spend(more, "the graph's values")
            self._small_bytes += more

    def _pay(self, nbytes: int, what: str) -> None:
        self.require_room(nbytes, what)
        with self._memory.lock:
            from_credit = min(nbytes, self._credit)
            if nbytes > from_credit:
                self._memory.take(nbytes - from_credit)
            self._credit -= from_credit
            self.held += nbytes

    def close(self) -> None:
        """Arrays that are still alive stay paid for."""
        with self._memory.lock:
            self._memory.give(self._credit + self._spent, closes_large_account=self._is_large)
            self._credit, self._spent, self._is_large = 0, 0, False
