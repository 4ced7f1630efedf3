"""Which resident values each client must free, and the thread that frees those of dropped handles."""

import atexit
import contextlib
import math
import os
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_SWEEP_DELAY = 0.2


class OwnedRefs:
    """The refs that one client must free: `_held` ones when it closes, and `_dropped` ones at the next chance.

    Refs are held by a handle, or by a request until its reply comes. A keep id counts as a ref here.
    Finalizers call this at any moment, so it takes no lock and uses only atomic operations.
    """

    def __init__(self, client: Any) -> None:
        self.client: Any = weakref.ref(client)
        self._held: dict[str, bool] = {}
        self._dropped: deque[str] = deque()
        _all_owned.add(self)

    def own(self, refs: Iterable[str]) -> None:
        self._held.update(dict.fromkeys(refs, True))
        _sweeper.start()

    def owns(self, ref: str) -> bool:
        return ref in self._held

    def disown(self, refs: Iterable[str]) -> list[str]:
        return [ref for ref in refs if self._held.pop(ref, False)]

    def release(self, refs: Iterable[str], client: Any) -> None:
        """Drops refs, and has the sweeper free them soon. It holds on to the client, which may be going too."""
        if held := self.disown(refs):
            self._dropped.extend(held)
            _sweeper.clients.put(client)

    def drop_all(self) -> None:
        self._dropped.extend(self.disown(list(self._held)))

    def has_dropped(self) -> bool:
        return bool(self._dropped)

    def take_dropped(self, most: float = math.inf) -> list[str]:
        refs: list[str] = []
        while self._dropped and len(refs) < most:
            with contextlib.suppress(IndexError):
                refs.append(self._dropped.popleft())
        return refs

    @contextlib.contextmanager
    def freeing(self, refs: Sequence[str]) -> Iterator[None]:
        """Holds refs while requests free them, and drops them again if those do not finish."""
        self._held.update(dict.fromkeys(refs, True))  # Not `own`: no thread may start while Python exits.
        try:
            yield
        except Exception:  # The sweeper would try a dead server for ever, so these wait for the next call.
            self._dropped.extend(self.disown(refs))
            raise
        except BaseException:  # Cancelled or interrupted.
            _sweeper.start()
            self.release(refs, self.client())
            raise
        self.disown(refs)

    def forget(self) -> None:
        self._held.clear()
        self._dropped.clear()


class _Sweeper:
    """Frees the dropped handles that no later call has taken along."""

    def __init__(self) -> None:
        self.clients: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._unstarted = [threading.Thread(target=self._sweep_for_ever, name="opwire-sweeper", daemon=True)]

    def start(self) -> None:
        while self._unstarted:
            with contextlib.suppress(IndexError):
                self._unstarted.pop().start()

    def _sweep_for_ever(self) -> None:
        while True:
            self._sweep()

    def _sweep(self) -> None:
        clients = {self.clients.get()}
        time.sleep(_SWEEP_DELAY)
        while not self.clients.empty():
            clients.add(self.clients.get())
        for client in clients:
            if client._owned.has_dropped():
                client._free_dropped_soon()


_all_owned: weakref.WeakSet[OwnedRefs] = weakref.WeakSet()
_sweeper = _Sweeper()


@atexit.register
def _free_at_exit() -> None:
    for owned in list(_all_owned):
        owned.drop_all()
        if owned.has_dropped() and (client := owned.client()):
            client._free_dropped_soon()


def _leave_values_to_parent() -> None:
    global _sweeper
    _sweeper = _Sweeper()
    for owned in _all_owned:
        owned.forget()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_values_to_parent)
