"""The blocking and the async client: two short loops around the same session."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any, Self, TypeAlias, TypeVar

import httpx
import numpy as np

from opwire.client.calls import Call, download_for
from opwire.client.handles import Handle
from opwire.client.session import Session
from opwire.errors import OpwireError
from opwire.transport.exchange import Download
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import Array

Result = TypeVar("Result")
Later: TypeAlias = Coroutine[Any, Any, Result]

_FAILURES = (OpwireError, httpx.RequestError)


class Client(
    Session[
        Array,
        SparseTensor,
        CSRMatrix,
        tuple[Array, ...],
        Handle,
        tuple[Handle, ...],
        tuple[Any, ...],
        httpx.Client,
        httpx.BaseTransport,
    ]
):
    """Runs ops on an opwire server. Threads may share one."""

    _stock_client, _stock_transport = httpx.Client, httpx.HTTPTransport

    def _run(self, prepare: Callable[[], Call]) -> Any:
        call = prepare()
        while True:
            try:
                with call as request:
                    return call.read(*self._send(request))
            except _FAILURES as failure:
                time.sleep(call.pause_after(failure))

    def _send(self, request: httpx.Request) -> tuple[httpx.Response, Array]:
        http = self._http_client
        response = http.send(request, stream=True) if http else self._transport.handle_request(request)
        if not isinstance(download := response.stream, Download):
            download = download_for(response)
            with contextlib.closing(response):
                for piece in response.iter_bytes():
                    download.write(piece)
        return response, download.content()

    def _free(self, refs: Sequence[str]) -> None:
        with self._owned.freeing(refs):
            for prepare in self._free_calls(refs):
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
        if self._owns_transport:
            self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(
    Session[
        Later[Array],
        Later[SparseTensor],
        Later[CSRMatrix],
        Later[tuple[Array, ...]],
        Later[Handle],
        Later[tuple[Handle, ...]],
        Later[tuple[Any, ...]],
        httpx.AsyncClient,
        httpx.AsyncBaseTransport,
    ]
):
    """`Client` for asyncio: every method that reaches the server is awaited."""

    _stock_client, _stock_transport = httpx.AsyncClient, httpx.AsyncHTTPTransport
    _loop: asyncio.AbstractEventLoop | None = None

    async def _run(self, prepare: Callable[[], Call]) -> Any:
        self._loop = asyncio.get_running_loop()
        call = prepare()
        while True:
            try:
                with call as request:
                    return call.read(*await self._send(request))
            except _FAILURES as failure:
                await asyncio.sleep(call.pause_after(failure))

    async def _run_converting(self, prepare: Callable[[], Call], values: Iterable[Any]) -> Any:
        call = prepare() if all(map(_is_ready, values)) else await asyncio.to_thread(prepare)
        return await self._run(lambda: call)

    async def _send(self, request: httpx.Request) -> tuple[httpx.Response, Array]:
        http = self._http_client
        response = await (http.send(request, stream=True) if http else self._transport.handle_async_request(request))
        if not isinstance(download := response.stream, Download):
            download = download_for(response)
            async with contextlib.aclosing(response):
                async for piece in response.aiter_bytes():
                    download.write(piece)
        return response, download.content()

    async def _free(self, refs: Sequence[str]) -> None:
        with self._owned.freeing(refs):
            for prepare in self._free_calls(refs):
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
        if self._owns_transport:
            await self._transport.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def _is_ready(value: Any) -> bool:
    """Whether it needs no conversion that could hold up an event loop, as a SciPy matrix or a long list does."""
    if isinstance(value, list | tuple):
        return len(value) <= 32 and all(isinstance(item, int | float) for item in value)
    return isinstance(value, np.ndarray | np.generic | int | float | str | Handle | SparseTensor | CSRMatrix)
