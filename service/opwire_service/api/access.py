"""Who may call the server."""

import functools
import hashlib
import hmac
import urllib.parse
from collections.abc import Mapping, Sequence

from opwire.errors import PermissionDeniedError, UnauthenticatedError, quote
from opwire_service.settings import Settings, is_loopback

_OPEN_PATHS = frozenset(
    {"/", "/healthz", "/readyz", "/metrics", "/docs", "/openapi.json", "/v2/health/live", "/v2/health/ready"}
)


def configured_keys(settings: Settings) -> list[str]:
    listed = settings.api_key.get_secret_value().split(",") if settings.api_key else []
    filed = settings.api_key_file.read_text("utf-8-sig").splitlines() if settings.api_key_file else []
    keys = [key.strip() for key in listed + filed if key.strip()]
    if not keys and (settings.api_key or settings.api_key_file):
        raise ValueError("api_key or api_key_file is set, but holds no key")
    if not all(key.isascii() and key.isprintable() for key in keys):
        raise ValueError("an API key must be printable ASCII")
    return keys


class AccessPolicy:
    def __init__(self, settings: Settings, keys: Sequence[str]) -> None:
        if not (keys or settings.is_local or settings.no_auth):
            raise ValueError(f"serving on {settings.host} needs an API key, or no_auth")
        # Digests are of one length, so comparing them does not show a key's.
        self._digests = [_digest(key) for key in keys]
        self._origins = frozenset(settings.allowed_origins)
        # A page can point its own name at 127.0.0.1, and then passes for the same origin; it cannot know a key.
        self._checks_host = not keys and settings.uds is None and settings.is_local

    def check(self, path: str, headers: Mapping[str, str]) -> None:
        host = headers.get("host", "localhost")
        if self._checks_host and not _names_loopback(host):
            raise PermissionDeniedError(f"the Host {quote(host)} is not this machine; to serve other names, set a key")
        origin = headers.get("origin")
        if (
            origin is not None
            and origin not in self._origins
            and origin.partition("://")[2] != host
            and "*" not in self._origins
        ):
            raise PermissionDeniedError(
                f"pages from {quote(origin)} may not call this server; see OPWIRE_ALLOWED_ORIGINS"
            )
        if self._digests and path not in _OPEN_PATHS and not path.startswith("/docs/"):
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer":
                raise UnauthenticatedError(
                    "this server needs a key: send `Authorization: Bearer KEY`, or set OPWIRE_API_KEY"
                )
            given = _digest(key.strip())
            if not sum(hmac.compare_digest(given, digest) for digest in self._digests):
                raise UnauthenticatedError("the API key is wrong")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


@functools.lru_cache(8)
def _names_loopback(host: str) -> bool:
    try:
        return "@" not in host and is_loopback(urllib.parse.urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
