"""Where a client's requests go, and the headers that they all carry."""

import functools
from collections.abc import Mapping

import httpx

from opwire.errors import InvalidArgumentError, invalid, quote
from opwire.transport.exchange import Upload
from opwire.wire import safetensors
from opwire.wire.body import Body


class Destination:
    def __init__(
        self, url: str, api_key: str | None, affinity: str, headers: Mapping[str, str], timeout: httpx.Timeout
    ) -> None:
        socket_path = url.removeprefix("unix:").removeprefix("//") if url.startswith("unix:") else None
        base = _parse("http://localhost" if socket_path else url)
        self.is_tls = base.scheme == "https"
        self.address = socket_path or (base.host, base.port or 80)
        self._extensions = {"timeout": timeout.as_dict(), "server": url}

        ours = {"Accept": safetensors.MEDIA_TYPE, "Accept-Encoding": "identity", "Opwire-Affinity": affinity}
        if api_key:
            ours["Authorization"] = f"Bearer {api_key.strip()}"
        if not all(isinstance(value, str) and value.isascii() and value.isprintable() for value in ours.values()):
            raise InvalidArgumentError("api_key and affinity must be printable ASCII")
        common = httpx.Headers({"Host": base.netloc.decode()})
        common.update(headers)
        common.update(ours)
        # Cached, since httpx takes as long to build these as the rest of a small call takes.
        self._url_for = functools.lru_cache(256)(functools.partial(_join, base))
        self._headers_for = functools.lru_cache(256)(functools.partial(_with_length, common))

    def request(self, method: str, path: str, body: Body | None) -> httpx.Request:
        headers = self._headers_for(body.length if body else None)
        return httpx.Request(
            method, self._url_for(path), headers=headers, stream=Upload(body), extensions=self._extensions
        )


def _parse(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise invalid("url", f"= {quote(url)} is not valid: {error}") from None
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise invalid("url", f"= {quote(url)} must start with http://, https:// or unix:")
    if parsed.userinfo:
        raise invalid("url", "holds a user name or password; pass api_key instead")
    return parsed


def _join(base: httpx.URL, path: str) -> httpx.URL:
    return base.copy_with(raw_path=base.raw_path.rstrip(b"/") + b"/" + path.lstrip("/").encode())


def _with_length(headers: httpx.Headers, length: int | None) -> httpx.Headers:
    headers = headers.copy()
    if length is not None:
        headers.update({"Content-Type": safetensors.MEDIA_TYPE, "Content-Length": str(length)})
    return headers
