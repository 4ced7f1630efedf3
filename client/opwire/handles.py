"""Handles to resident values, and the bookkeeping that frees them."""

import atexit
import contextlib
import inspect
import os
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from opwire.arguments import Remote
from opwire.tensors import BY_NAME, Array, DType, Shape

_SWEEP_DELAY = 0.2


class Handle(Remote):
    """A value on the server, usable as any argument. It is freed when dropped, or when its client closes."""

    dtype: DType

    def __init__(self, ledger: "Ledger", parts: Sequence[dict[str, Any]], dense_shape: Array | None = None) -> None:
        """From the server's description of a value, or of a sparse tensor's indices, values and shape."""
        self._ledger = ledger
        self._client = ledger.client()
        self._refs = [part["ref"] for part in parts]
        self.links = [{"ref": ref} for ref in self._refs]
        values = parts[0 if dense_shape is None else 1]
        self.kind = values["kind"] if dense_shape is None else "sparse"
        self.dtype = BY_NAME[values["dtype"]]
        self.shape: Shape = tuple(values["shape"] if dense_shape is None else dense_shape.tolist())
        self.nbytes: int = sum(part["nbytes"] for part in parts)
        self.device: str = values["device"]
        ledger.own(self._refs)

    @property
    def ref(self) -> Any:
        """The value's name on the server; for a sparse tensor, those of its indices, values and shape."""
        return tuple(self._refs) if self.kind == "sparse" else self._refs[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def get(self) -> Any:
        """Fetches the value. Await it if the client is async."""
        return self._client.get(self)

    def free(self) -> Any:
        """Frees the value now. Await it if the client is async."""
        return self._client.free(self)

    def detach(self) -> Any:
        """Returns `ref` and leaves the value on the server, until someone frees it or it expires."""
        self._ledger.disown(self._refs)
        return self.ref

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a resident value cannot be viewed without a copy")
        value = self._require_blocking().get(self)
        return np.asarray(value if self.kind == "dense" else value.to_dense(), dtype)

    def _require_blocking(self) -> Any:
        if inspect.iscoroutinefunction(self._client._run):
            raise TypeError("this handle is an AsyncClient's: use `await handle.get()` and `async with`")
        return self._client

    def __enter__(self) -> Self:
        self._require_blocking()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._ledger.owns(self._refs[0]):
            self.free()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._ledger.owns(self._refs[0]) and inspect.isawaitable(freeing := self.free()):
            await freeing

    def __del__(self) -> None:
        self._ledger.release(self._refs, self._client)

    def __reduce__(self) -> Any:
        raise TypeError("a handle has one owner; pass on handle.detach(), and take it up with client.attach(ref)")

    def __repr__(self) -> str:
        # Without the ref: whoever reads that in a log can read the value.
        return f"<Handle {self.kind} {self.dtype}{list(self.shape)} on {self.device}, {self.nbytes:,} bytes>"


class Ledger:
    """One client's refs. Finalizers call it at any moment, so it takes no lock and uses only atomic operations."""

    def __init__(self, client: Any) -> None:
        self.client: Any = weakref.ref(client)
        self._owned: dict[str, bool] = {}
        self._dropped: deque[str] = deque()
        _ledgers.add(self)

    def own(self, refs: Iterable[str]) -> None:
        self._owned.update(dict.fromkeys(refs, True))
        _sweeper.start()

    def owns(self, ref: str) -> bool:
        return ref in self._owned

    def disown(self, refs: Iterable[str]) -> list[str]:
        return [ref for ref in refs if self._owned.pop(ref, False)]

    def drop(self, refs: Sequence[str]) -> None:
        self.disown(refs)
        self._dropped.extend(refs)

    def release(self, refs: Iterable[str], client: Any) -> None:
        """For a handle that is gone. The sweeper holds on to the client, which may have gone with it."""
        if owned := self.disown(refs):
            self._dropped.extend(owned)
            _sweeper.clients.put(client)

    def drop_all(self) -> bool:
        """Whether there is anything to free."""
        self.drop(list(self._owned))
        return self.has_dropped()

    def has_dropped(self) -> bool:
        return bool(self._dropped)

    def take_dropped(self, most: int = 200_000) -> list[str]:
        refs: list[str] = []
        while self._dropped and len(refs) < most:
            with contextlib.suppress(IndexError):
                refs.append(self._dropped.popleft())
        return refs

    def forget(self) -> None:
        self._owned.clear()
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
            if client._ledger.has_dropped():
                client._tidy_soon()


_ledgers: weakref.WeakSet[Ledger] = weakref.WeakSet()
_sweeper = _Sweeper()


@atexit.register
def _free_at_exit() -> None:
    for ledger in list(_ledgers):
        if ledger.drop_all() and (client := ledger.client()):
            client._tidy_soon()


def _leave_values_to_parent() -> None:
    global _sweeper
    _sweeper = _Sweeper()
    for ledger in _ledgers:
        ledger.forget()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_values_to_parent)
