"""Handles to resident values, and the bookkeeping that frees them."""

import atexit
import contextlib
import inspect
import math
import os
import queue
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from opwire.client.nodes import Node
from opwire.client.operators import Operators
from opwire.values.tensors import BY_NAME, Array, DType, Shape

_SWEEP_DELAY = 0.2
_IMPLICIT_CONVERTERS = ("scipy.sparse.", "numpy.ma.", "opwire.foreign_arrays")
"""Modules that call `np.asarray` on whatever they meet, as in `scipy_matrix @ handle` or a list of handles.
NumPy has no protocol that tells such a call from the user's own, so a handle looks at who is calling."""


class Handle(Operators[Any]):
    """A value on the server, usable as any argument. It is freed when dropped, or when its client closes.

    Its operators run on the server and give a handle, which is awaited if the client is async.
    """

    dtype: DType

    def __init__(self, owned: "OwnedRefs", parts: Sequence[dict[str, Any]], dense_shape: Array | None = None) -> None:
        """From the server's description of a value, or of a sparse tensor's indices, values and shape."""
        self._owned = owned
        self._client = owned.client()
        self._refs = [part["ref"] for part in parts]
        self.links = [{"ref": ref} for ref in self._refs]
        values = parts[0 if dense_shape is None else 1]
        self.kind = values["kind"] if dense_shape is None else "sparse"
        self.dtype = BY_NAME[values["dtype"]]
        self.shape: Shape = tuple(values["shape"] if dense_shape is None else dense_shape.tolist())
        self.nbytes: int = sum(part["nbytes"] for part in parts)
        self.device: str = values["device"]
        owned.own(self._refs)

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
        self._owned.disown(self._refs)
        return self.ref

    def _apply(self, ufunc: np.ufunc, operands: tuple[Any, ...]) -> Any:
        for operand in operands:
            if isinstance(operand, Node):
                return operand._apply(ufunc, operands)
        return self._client._run_operator(ufunc, operands)

    def __bool__(self) -> bool:
        return bool(self._item(ValueError))

    def __int__(self) -> int:
        return int(self._item(TypeError))

    def __float__(self) -> float:
        return float(self._item(TypeError))

    def _item(self, error: type[Exception]) -> Any:
        """`error` is what NumPy raises for an array of several elements."""
        if math.prod(self.shape) != 1:
            raise error(f"a handle of shape {list(self.shape)} is not one number; reduce it, or fetch it with get()")
        return np.asarray(self).item()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if sys._getframe(1).f_globals.get("__name__", "").startswith(_IMPLICIT_CONVERTERS):
            raise TypeError("this would download a handle; put() the other values on the server too, or call get()")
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
        if self._owned.owns(self._refs[0]):
            self.free()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._owned.owns(self._refs[0]) and inspect.isawaitable(freeing := self.free()):
            await freeing

    def __del__(self) -> None:
        self._owned.release(self._refs, self._client)

    def __reduce__(self) -> Any:
        raise TypeError("a handle has one owner; pass on handle.detach(), and take it up with client.attach(ref)")

    def __repr__(self) -> str:
        # Without the ref: whoever reads that in a log can read the value.
        return f"<Handle {self.kind} {self.dtype}{list(self.shape)} on {self.device}, {self.nbytes:,} bytes>"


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
