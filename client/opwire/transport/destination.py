"""Where a client's requests go, and the headers that they all carry."""

from collections.abc import Mapping

import httpx

from opwire.errors import InvalidArgumentError, invalid, quote
from opwire.wire import safetensors


class Destination:
    def __init__(self, url: str, api_key: str | None, affinity: str, headers: Mapping[str, str]) -> None:
        socket_path = url.removeprefix("unix:").removeprefix("//") if url.startswith("unix:") else None
        self._base = _parse("http://localhost" if socket_path else url)
        self.url = url
        self.is_tls = self._base.scheme == "https"
        self.address = socket_path or (self._base.host, self._base.port or 80)

        ours = {"Accept": safetensors.MEDIA_TYPE, "Accept-Encoding": "identity", "Opwire-Affinity": affinity}
        if api_key:
            ours["Authorization"] = f"Bearer {api_key.strip()}"
        if not all(isinstance(value, str) and value.isascii() and value.isprintable() for value in ours.values()):
            raise InvalidArgumentError("api_key and affinity must be printable ASCII")
        self._headers = httpx.Headers({"Host": self._base.netloc.decode()})
        self._headers.update(headers)
        self._headers.update(ours)

    def url_for(self, path: str) -> httpx.URL:
        return self._base.copy_with(raw_path=self._base.raw_path.rstrip(b"/") + b"/" + path.lstrip("/").encode())

    def headers_for(self, seconds: float | None, *, has_body: bool) -> httpx.Headers:
        """`seconds` is how long the client will wait, after which the server may as well stop."""
        headers = self._headers.copy()
        if seconds:
            headers["Opwire-Timeout"] = f"{seconds:g}"
        if has_body:
            headers["Content-Type"] = safetensors.MEDIA_TYPE
        return headers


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
