"""A progress bar for transfers that take a while."""

from collections.abc import Iterable, Iterator
from typing import Any

import httpx
from tqdm import tqdm

_DELAY_SECONDS = 0.5


class _Counted(httpx.SyncByteStream):
    def __init__(self, stream: Any, label: str, headers: httpx.Headers) -> None:
        self._stream, self._label, self._total = stream, label, int(headers.get("content-length", 0)) or None

    def __iter__(self) -> Iterator[bytes]:
        pieces: Iterable[bytes] = self._stream
        with tqdm(
            desc=self._label, total=self._total, unit="B", unit_scale=True, delay=_DELAY_SECONDS, leave=False
        ) as bar:
            for piece in pieces:
                yield piece
                bar.update(len(piece))

    def close(self) -> None:
        self._stream.close()


class ProgressTransport(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        upload = _Counted(request.stream, "sending", request.headers)
        response = super().handle_request(
            httpx.Request(
                request.method, request.url, headers=request.headers, stream=upload, extensions=request.extensions
            )
        )
        response.stream = _Counted(response.stream, "receiving", response.headers)
        return response
