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

from opwire.client.failures import error_for_no_reply, error_in_reply, was_never_sent
from opwire.client.ownership import OwnedRefs
from opwire.errors import OpwireError
from opwire.transport.messages import Reply, Request
from opwire.wire import json, safetensors

_FIRST_PAUSE = 0.05
_FIRST_PAUSE_FOR_RESTART = 1.0  # Five retries then span over 30 s, time for a server behind a balancer to come back.
_LONGEST_PAUSE = 30.0
_REFS_IN_HEADER = 100  # About 4 KB, which proxies allow.
_NOT_RUN = (408, 429, 503)
"""The statuses of a request that was turned away for now, before it ran."""


@dataclass(slots=True)
class Call:
    """Each attempt runs in `with call as request`, so that however it ends, no value is left without an owner."""

    url: str
    request: Request
    finish: Callable[[dict[str, Any]], Any]
    """Makes the result from the reply's tree."""
    keeps: bool
    """Whether it keeps values on the server."""
    retries: int
    owned: OwnedRefs
    expects_json: bool = False
    longest_retry_after: float = 300
    """If it is asked to wait for more seconds than this, it fails at once."""
    annotate: Callable[[OpwireError], None] | None = None
    """Adds what the client knows to an error from the server."""
    _attempts: int = 0
    _retry_after: float | None = None
    _to_free_on_failure: Sequence[str] = ()
    """The dropped refs that this attempt carries, and its keep id."""

    def __enter__(self) -> Request:
        self._retry_after = None
        # The refs of dropped handles go in a header, so that freeing them costs no request.
        if refs := self.owned.take_dropped(_REFS_IN_HEADER):
            self.request.headers["Opwire-Free"] = ",".join(refs)
        if self.keeps:
            self.request.headers["Opwire-Keep-Id"] = keep_id = secrets.token_hex(16)
            refs.append(keep_id)
        self._to_free_on_failure = refs
        if refs:
            self.owned.own(refs)
        return self.request

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        if failure is None:
            if self._to_free_on_failure:
                self.owned.disown(self._to_free_on_failure)
            return
        if self.keeps and was_never_sent(failure):
            self.owned.disown([self.request.headers["Opwire-Keep-Id"]])
        self.owned.release(self._to_free_on_failure, self.owned.client())

    def read(self, reply: Reply) -> Any:
        if reply.status == 204:
            return self.finish({})
        media_type = reply.header("content-type") if reply.status < 300 else None
        if media_type == safetensors.MEDIA_TYPE:
            return self.finish(safetensors.decode(reply.content))
        if media_type == json.MEDIA_TYPE and self.expects_json:
            return self.finish(orjson.loads(reply.content.data))
        self._retry_after = _read_retry_after(reply)
        error = error_in_reply(reply)
        if self.annotate:
            self.annotate(error)
        raise error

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
        raise error_for_no_reply(failure, self.url) from failure

    def _may_repeat(self, failure: Exception) -> bool:
        if isinstance(failure, OpwireError):
            return failure.status in _NOT_RUN or (failure.status == 502 and not self.keeps)
        return was_never_sent(failure) or not (self.keeps or isinstance(failure, httpx.TimeoutException))


def _read_retry_after(reply: Reply) -> float | None:
    """In seconds. A date is measured from the reply's own, as the sender's clock may differ from ours."""
    value = reply.header("retry-after")
    if value.isdecimal():
        return float(value)
    date = _read_date(value)
    return None if date is None else date - (_read_date(reply.header("date")) or time.time())


def _read_date(text: str) -> float | None:
    try:
        fields = email.utils.parsedate_tz(text)
        return email.utils.mktime_tz(fields) if fields else None
    except (ValueError, OverflowError):
        return None
