"""The blocking and the async client: two short loops that carry out the same Calls."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, Self

import httpx
import numpy as np

from opwire.client.base import BaseClient
from opwire.client.calls import Call
from opwire.client.handles import Handle
from opwire.client.methods import AsyncMethods, BlockingMethods
from opwire.client.models import AsyncModel, Model
from opwire.errors import OpwireError
from opwire.ops import Op
from opwire.values.sparse import CSRMatrix, SparseTensor

_FAILURES = (OpwireError, httpx.RequestError)
_CLOSED = "this client is closed"


class Client(BaseClient[Handle, tuple[Any, ...]], BlockingMethods):
    """Runs ops on an opwire server. Threads may share one."""

    _httpx_client_class, _httpx_transport_class = httpx.Client, httpx.HTTPTransport

    def _run(self, prepare: Callable[[], Call], values: Iterable[Any] = ()) -> Any:
        if self._closed:
            raise RuntimeError(_CLOSED)
        call = prepare()
        while True:
            try:
                with call as request:
                    return call.read(self._sender.send(request))
            except _FAILURES as failure:
                time.sleep(call.pause_after(failure))

    def model(self, name: str, *, signature: str = "serving_default", version: int | None = None) -> Model:
        """A served model, to be called with its inputs by name. By default it is whichever version is served."""
        return Model(self._api, self._run, name, signature, version)

    def _find_op(self, name: str) -> Op:
        if name not in self._ops:
            self.list_ops()
        return self._ops.find(name)

    def _free(self, refs: Sequence[str]) -> None:
        with self._owned.freeing(refs):
            for prepare in self._api.free(refs):
                self._run(prepare)

    def _free_dropped_soon(self) -> None:
        # What cannot be freed now goes with the next call, or expires.
        with contextlib.suppress(OpwireError, RuntimeError):
            self._free(self._owned.take_dropped())

    def close(self) -> None:
        """Frees this client's handles, and closes its connections."""
        self._owned.drop_all()
        self._free_dropped_soon()
        self._closed = True
        self._sender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(BaseClient[Coroutine[Any, Any, Handle], Coroutine[Any, Any, tuple[Any, ...]]], AsyncMethods):
    """`Client` for asyncio: every method that reaches the server is awaited."""

    _httpx_client_class, _httpx_transport_class = httpx.AsyncClient, httpx.AsyncHTTPTransport
    _loop: asyncio.AbstractEventLoop | None = None

    async def _run(self, prepare: Callable[[], Call], values: Iterable[Any] = ()) -> Any:
        if self._closed:
            raise RuntimeError(_CLOSED)
        self._loop = asyncio.get_running_loop()
        call = prepare() if all(map(_is_quick_to_convert, values)) else await asyncio.to_thread(prepare)
        while True:
            try:
                with call as request:
                    return call.read(await self._sender.send_async(request))
            except _FAILURES as failure:
                await asyncio.sleep(call.pause_after(failure))

    async def call(self, op: str, /, *, keep: bool = False, device: str = "auto", **arguments: Any) -> Any:
        """Runs an op with its inputs and attrs under their wire names. Several outputs are a named tuple."""
        if op not in self._ops:
            await self.list_ops()
        return await self._invoke(self._ops.find(op), arguments, grouped=False, keep=keep, device=device)

    def model(self, name: str, *, signature: str = "serving_default", version: int | None = None) -> AsyncModel:
        """A served model. This is not awaited; its calls are."""
        return AsyncModel(self._api, self._run, name, signature, version)

    def _find_op(self, name: str) -> Op:
        """For `graph.call`, which is not awaited, and so cannot ask the server."""
        return self._ops.find(name, advice=" If it is a plug-in's, first `await client.list_ops()`.")

    async def _free(self, refs: Sequence[str]) -> None:
        with self._owned.freeing(refs):
            for prepare in self._api.free(refs):
                await self._run(prepare)

    async def _free_dropped(self) -> None:
        with contextlib.suppress(OpwireError, RuntimeError):
            await self._free(self._owned.take_dropped())

    def _free_dropped_soon(self) -> None:
        if loop := self._loop:
            with contextlib.suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(lambda: asyncio.run_coroutine_threadsafe(self._free_dropped(), loop))

    async def aclose(self) -> None:
        """Frees this client's handles, and closes its connections."""
        self._owned.drop_all()
        await self._free_dropped()
        self._closed = True
        await self._sender.close_async()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def _is_quick_to_convert(value: Any) -> bool:
    """Unlike a SciPy matrix or a long list, which could hold up an event loop."""
    if isinstance(value, list | tuple):
        return len(value) <= 32 and all(isinstance(item, int | float) for item in value)
    if isinstance(value, np.ndarray | SparseTensor) and value.dtype.kind in "OSUT":  # Strings are encoded one by one.
        return False
    return isinstance(value, np.ndarray | np.generic | int | float | str | Handle | SparseTensor | CSRMatrix)
