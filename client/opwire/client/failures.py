"""The error to raise for a reply that is no success, or for a request that got no reply."""

import httpx
import orjson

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
from opwire.transport.messages import Reply

_MAX_PROBLEM_BYTES = 1 << 16
_REDIRECTS = (301, 302, 303, 307, 308)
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


def error_in_reply(reply: Reply) -> OpwireError:
    content = reply.content[:_MAX_PROBLEM_BYTES].tobytes()
    try:
        problem = orjson.loads(content)
        error = ERRORS[problem["code"]](
            problem["detail"], argument=problem.get("argument"), node=problem.get("node"), status=reply.status
        )
    except (ValueError, LookupError, TypeError):
        error = _proxy_error(reply, content)
    error.request_id = reply.header("x-request-id") or None
    return error


def _proxy_error(reply: Reply, content: bytes) -> OpwireError:
    """For a reply from a proxy, or from anything else that is not opwire."""
    status, target = reply.status, reply.header("location")[:300]
    if status in _REDIRECTS and target:  # Following it would hand the key and the data to whoever it names.
        detail = f"url is redirected (HTTP {status}) to {target!r}; if you trust that server, give the client its url"
        return InvalidArgumentError(detail, argument="url", status=status)
    kind = _PROXY_ERRORS.get(status, MalformedRequestError if 400 <= status < 500 else UnavailableError)
    return kind(f"HTTP {status} that is not from opwire: {quote(content.decode(errors='replace'))}", status=status)


def error_for_no_reply(failure: Exception, url: str) -> OpwireError:
    """`failure` is one of httpx's exceptions."""
    if was_never_sent(failure):
        return ConnectionFailedError(f"cannot connect to {url}: {failure}; is `opwire serve` running there?")
    if isinstance(failure, httpx.TimeoutException):
        awaited = "take the request" if isinstance(failure, httpx.WriteTimeout) else "answer"
        return TimedOutError(f"{url} did not {awaited} within the client's timeout")
    return ConnectionFailedError(f"the connection to {url} broke: {failure}")


def was_never_sent(failure: BaseException) -> bool:
    return isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout)
