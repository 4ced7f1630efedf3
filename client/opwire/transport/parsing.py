"""Reads one HTTP/1.1 reply, with no I/O of its own: a loop receives into `buffer` and calls `received`.

httptools parses the reply. A body of known length is read straight into the array that the caller will get.
"""

from typing import Any

import httptools
import httpx

from opwire.transport.messages import Download, Reply


class ReplyReader:
    """The methods named `on_...` are the parser's callbacks."""

    __slots__ = ("_download", "_headers", "_is_complete", "_parser", "_scratch", "_status", "buffer", "keep_alive")

    def __init__(self, scratch: memoryview) -> None:
        self.buffer = self._scratch = scratch
        self.keep_alive = self._is_complete = False
        self._status = 0
        self._headers: dict[bytes, bytes] = {}
        self._download: Download | None = None
        self._parser: Any = httptools.HttpResponseParser(self)

    def received(self, count: int) -> Reply | None:
        """Takes the number of bytes that came into `buffer`, 0 at the end. Returns the reply once it is whole."""
        if not count:
            self._end_of_stream()
        elif self._download and self._download.length is not None:
            self._download.filled += count
            self._is_complete = self._download.filled == self._download.length
        else:
            self._parse(self._scratch[:count])
        download = self._download
        if download and self._is_complete:
            return Reply(self._status, self._headers, download.content())
        if download and download.length is not None:
            self.buffer = download.array.data[download.filled :]
        return None

    def close(self) -> None:
        """The parser and the reader refer to each other, which would keep the body until the next collection."""
        self._parser = None

    def _parse(self, data: memoryview) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            raise httpx.RemoteProtocolError(f"the reply is not HTTP: {error}") from None

    def _end_of_stream(self) -> None:
        if not self._download or self._download.length is not None or b"transfer-encoding" in self._headers:
            raise httpx.RemoteProtocolError("the server closed the connection before its reply was complete")
        self._is_complete = True

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.lower()] = value

    def on_headers_complete(self) -> None:
        self._status, self.keep_alive = self._parser.get_status_code(), self._parser.should_keep_alive()
        if self._status < 200:  # An interim reply; the real one follows.
            self._headers.clear()
            return
        length = self._headers.get(b"content-length")
        self._download = Download(None if length is None else int(length))

    def on_body(self, piece: bytes) -> None:
        assert self._download
        self._download.write(piece)

    def on_message_complete(self) -> None:
        self._is_complete = self._download is not None
