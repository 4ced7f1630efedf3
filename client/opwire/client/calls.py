"""A request, what to make of its reply, and when to send it again. No I/O happens here."""

import email.utils
import random
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import httpx
import orjson

from opwire.client.handles import OwnedRefs
from opwire.errors import (
    ERRORS,
    ConnectionFailedError,
    InvalidArgumentError,
    MalformedRequestError,
    NotFoundError,
    OpwireError,
    PermissionDeniedError,
    TimedOutError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
    quote,
)
from opwire.transport.exchange import Download
from opwire.values.tensors import Array
from opwire.wire import safetensors

_FIRST_PAUSE = 0.05
_FIRST_PAUSE_FOR_RESTART = 1.0  # Five retries then span over 30 s, time for a server behind a balancer to come back.
_LONGEST_PAUSE = 30.0
_REFS_IN_HEADER = 100  # About 4 KB, which proxies allow.
_NOT_RUN = (408, 429, 503)
"""The statuses of a request that was turned away for now, before it ran."""

_PROXY_ERRORS: dict[int, type[OpwireError]] = {
    401: UnauthenticatedError,
    403: PermissionDeniedError,
    404: NotFoundError,
    407: UnauthenticatedError,
    408: TimedOutError,
    410: NotFoundError,
    413: TooLargeError,
    414: TooLargeError,
    422: InvalidArgumentError,
    429: UnavailableError,
    431: TooLargeError,
    504: TimedOutError,
}


@dataclass(slots=True)
class Call:
    """Each attempt runs in `with call as request`, so that however it ends, no value is left without an owner."""

    request: httpx.Request
    finish: Callable[[dict[str, Any]], Any]
    keeps: bool
    """Whether it keeps values on the server."""
    retries: int
    owned: OwnedRefs
    longest_retry_after: float = 300
    """If it is asked to wait for more seconds than this, it fails at once."""
    _attempts: int = 0
    _retry_after: float | None = None
    _unsettled: Sequence[str] = ()
    """What must be freed unless this attempt succeeds: the dropped refs that it carries, and its keep id."""

    def __enter__(self) -> httpx.Request:
        self._retry_after = None
        # Dropped handles ride along, so freeing them costs no request.
        if unsettled := self.owned.take_dropped(_REFS_IN_HEADER):
            self.request.headers["Opwire-Free"] = ",".join(unsettled)
        if self.keeps:
            self.request.headers["Opwire-Keep-Id"] = keep_id = secrets.token_hex(16)
            unsettled.append(keep_id)
        self._unsettled = unsettled
        if unsettled:
            self.owned.own(unsettled)
        return self.request

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        if failure is None:
            if self._unsettled:
                self.owned.disown(self._unsettled)
            return
        if self.keeps and _never_left(failure):
            self.owned.disown([self.request.headers["Opwire-Keep-Id"]])
        self.owned.release(self._unsettled, self.owned.client())

    def read(self, response: httpx.Response, content: Array) -> Any:
        if response.status_code == 204:
            return self.finish({})
        if response.status_code < 300 and response.headers.get("content-type") == safetensors.MEDIA_TYPE:
            return self.finish(safetensors.decode(content))
        self._retry_after = _read_retry_after(response.headers)
        raise _error_in(response, content[: 1 << 16].tobytes())

    def pause_after(self, failure: Exception) -> float:
        """The seconds to wait before the next attempt. Raises if there is to be none."""
        self._attempts += 1
        retry_after = self._retry_after or 0
        if self._attempts <= self.retries and retry_after <= self.longest_retry_after and self._may_repeat(failure):
            # opwire's own refusals say when to come back. A bare one is a balancer's, with no server to turn to.
            is_bare_refusal = isinstance(failure, OpwireError) and self._retry_after is None
            first_pause = _FIRST_PAUSE_FOR_RESTART if is_bare_refusal else _FIRST_PAUSE
            backoff = min(first_pause * 2.0 ** min(self._attempts - 1, 32), _LONGEST_PAUSE)
            # Jitter keeps callers who were refused together from coming back together.
            return max(backoff, retry_after) * random.uniform(1, 1.5)
        if isinstance(failure, OpwireError):
            raise failure
        server = self.request.extensions["server"]
        if _never_left(failure):
            raise ConnectionFailedError(
                f"cannot connect to {server}: {failure}; is `opwire serve` running there?"
            ) from failure
        if isinstance(failure, httpx.TimeoutException):
            awaited = "take the request" if isinstance(failure, httpx.WriteTimeout) else "answer"
            raise TimedOutError(f"{server} did not {awaited} within the client's timeout") from failure
        raise ConnectionFailedError(f"the connection to {server} broke: {failure}") from failure

    def _may_repeat(self, failure: Exception) -> bool:
        if isinstance(failure, OpwireError):
            return failure.status in _NOT_RUN or (failure.status == 502 and not self.keeps)
        return _never_left(failure) or not (self.keeps or isinstance(failure, httpx.TimeoutException))


def _never_left(failure: BaseException) -> bool:
    return isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout)


def download_for(response: httpx.Response) -> Download:
    """A place for the body of a response from any transport but ours."""
    length = response.headers.get("content-length", "")
    return Download(int(length) if length.isdecimal() and "content-encoding" not in response.headers else None)


def _read_retry_after(headers: httpx.Headers) -> float | None:
    """In seconds. A date is measured from the reply's own, as the sender's clock may differ from ours."""
    value = headers.get("retry-after", "")
    if value.isdecimal():
        return float(value)
    date = _read_date(value)
    return None if date is None else date - (_read_date(headers.get("date", "")) or time.time())


def _read_date(text: str) -> float | None:
    try:
        fields = email.utils.parsedate_tz(text)
        return email.utils.mktime_tz(fields) if fields else None
    except (ValueError, OverflowError):
        return None


def _error_in(response: httpx.Response, content: bytes) -> OpwireError:
    try:
        problem = orjson.loads(content)
        error = ERRORS[problem["code"]](
            problem["detail"], argument=problem.get("argument"), node=problem.get("node"), status=response.status_code
        )
    except (ValueError, LookupError, TypeError):
        error = _proxy_error(response, content)
    error.request_id = response.headers.get("x-request-id")
    return error


def _proxy_error(response: httpx.Response, content: bytes) -> OpwireError:
    """For a reply from a proxy, or from anything else that is not opwire."""
    status = response.status_code
    if response.has_redirect_location:  # Following it would hand the key and the data to whoever it names.
        target = response.headers["location"][:300]
        detail = f"url is redirected (HTTP {status}) to {target!r}; if you trust that server, give the client its url"
        return InvalidArgumentError(detail, argument="url", status=status)
    kind = _PROXY_ERRORS.get(status, MalformedRequestError if 400 <= status < 500 else UnavailableError)
    return kind(f"HTTP {status} that is not from opwire: {quote(content.decode(errors='replace'))}", status=status)
