"""A request, what to make of its reply, and when to send it again. No I/O happens here."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx
import orjson

from opwire.errors import (
    ERRORS,
    ConnectionFailedError,
    InternalError,
    MalformedRequestError,
    OpwireError,
    TimedOutError,
    UnavailableError,
    quote,
)
from opwire.exchange import Download
from opwire.tensors import Array
from opwire.wire import safetensors

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 30.0
_BY_STATUS = {error.status: error for error in ERRORS.values()} | {415: MalformedRequestError}
_GATEWAY_FAILURES = (502, 504)


@dataclass(slots=True)
class Call:
    request: httpx.Request
    finish: Callable[[dict[str, Any]], Any]
    repeatable: bool
    """Whether running it twice does no harm, as it keeps nothing on the server."""
    retries: int
    on_failure: Callable[[], None]
    attempts: int = 0
    retry_after: float = 0

    def read(self, response: httpx.Response, content: Array) -> Any:
        if response.status_code == 204:
            return self.finish({})
        if response.status_code < 300 and response.headers.get("content-type") == safetensors.MEDIA_TYPE:
            return self.finish(safetensors.decode(content))
        delay = response.headers.get("retry-after", "")
        self.retry_after = int(delay) if delay.isdecimal() else 0
        raise _error_in(response, content[: 1 << 16].tobytes())

    def pause_after(self, failure: Exception) -> float:
        """The seconds to wait before the next attempt. Raises if there is to be none."""
        self.attempts += 1
        if self.attempts <= self.retries and self._may_repeat(failure):
            # Jitter keeps callers who were refused together from coming back together.
            return min(max(_FIRST_PAUSE * 2 ** (self.attempts - 1), self.retry_after), _LONGEST_PAUSE) * random.uniform(
                1, 1.5
            )
        if isinstance(failure, OpwireError):
            raise failure
        self.on_failure()
        server = self.request.extensions["server"]
        if _never_left(failure):
            raise ConnectionFailedError(
                f"cannot connect to {server}: {failure}; is `opwire serve` running there?"
            ) from failure
        if isinstance(failure, httpx.TimeoutException):
            raise TimedOutError(f"{server} did not answer within the client's timeout") from failure
        raise ConnectionFailedError(f"the connection to {server} broke: {failure}") from failure

    def _may_repeat(self, failure: Exception) -> bool:
        if isinstance(failure, OpwireError):
            return failure.status == 503 or (self.repeatable and failure.status == 502)
        return _never_left(failure) or (self.repeatable and not isinstance(failure, httpx.TimeoutException))


def _never_left(failure: Exception) -> bool:
    return isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout)


def download_for(response: httpx.Response) -> Download:
    """A place for the body of a response from any transport but ours."""
    length = response.headers.get("content-length", "")
    return Download(int(length) if length.isdecimal() and "content-encoding" not in response.headers else None)


def _error_in(response: httpx.Response, content: bytes) -> OpwireError:
    status = response.status_code
    try:
        problem = orjson.loads(content)
        error = ERRORS[problem["code"]](
            problem["detail"], argument=problem.get("argument"), node=problem.get("node"), status=status
        )
    except (ValueError, LookupError, TypeError):  # From a proxy, or from something that is not opwire.
        kind = UnavailableError if status in _GATEWAY_FAILURES else _BY_STATUS.get(status, InternalError)
        error = kind(f"HTTP {status} that is not from opwire: {quote(content.decode(errors='replace'))}", status=status)
    error.request_id = response.headers.get("x-request-id")
    return error
