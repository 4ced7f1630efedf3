"""HTTP through httpx: for TLS, and for a caller's own client or transport."""

import contextlib
import functools
from collections.abc import AsyncIterator, Iterator
from typing import Any

import httpx

from opwire.transport.destination import Destination
from opwire.transport.messages import Download, Reply, Request
from opwire.wire.body import Body

_PIECE_BYTES = 1 << 18  # httpx copies what is left of a piece after each partial send.


class HttpxSender:
    """`carrier` is an httpx client or transport: a blocking one for `send`, or an async one for `send_async`."""

    def __init__(self, destination: Destination, carrier: Any, *, is_ours: bool) -> None:
        self._destination, self._carrier, self._is_ours = destination, carrier, is_ours
        self._is_client = isinstance(carrier, httpx.Client | httpx.AsyncClient)
        self._url_for = functools.lru_cache(256)(destination.url_for)

    def send(self, request: Request) -> Reply:
        carrier, sent = self._carrier, self._to_httpx(request)
        response = carrier.send(sent, stream=True) if self._is_client else carrier.handle_request(sent)
        with contextlib.closing(response):
            download = _download_for(response)
            for piece in response.iter_bytes():
                download.write(piece)
        return _reply(response, download)

    async def send_async(self, request: Request) -> Reply:
        carrier, sent = self._carrier, self._to_httpx(request)
        response = await (carrier.send(sent, stream=True) if self._is_client else carrier.handle_async_request(sent))
        async with contextlib.aclosing(response):
            download = _download_for(response)
            async for piece in response.aiter_bytes():
                download.write(piece)
        return _reply(response, download)

    def _to_httpx(self, request: Request) -> httpx.Request:
        headers = self._destination.headers_for(request.timeout.read, has_body=request.body is not None)
        headers.update(request.headers)
        if request.body:
            headers["Content-Length"] = str(request.body.length)
        url, extensions = self._url_for(request.path), {"timeout": request.timeout.as_dict()}
        return httpx.Request(request.method, url, headers=headers, stream=_Upload(request.body), extensions=extensions)

    def close(self) -> None:
        if self._is_ours:
            self._carrier.close()

    async def close_async(self) -> None:
        if self._is_ours:
            await self._carrier.aclose()


class _Upload(httpx.SyncByteStream, httpx.AsyncByteStream):
    """A request's body, which any httpx transport can send, and send again."""

    def __init__(self, body: Body | None) -> None:
        self._body = body

    def __iter__(self) -> Iterator[Any]:
        return self._body.pieces(_PIECE_BYTES) if self._body else iter(())

    async def __aiter__(self) -> AsyncIterator[Any]:
        for piece in self:
            yield piece


def _download_for(response: httpx.Response) -> Download:
    length = response.headers.get("content-length", "")
    return Download(int(length) if length.isdecimal() and "content-encoding" not in response.headers else None)


def _reply(response: httpx.Response, download: Download) -> Reply:
    headers = {name.lower(): value for name, value in response.headers.raw}
    return Reply(response.status_code, headers, download.content())
