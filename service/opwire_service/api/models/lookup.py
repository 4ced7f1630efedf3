"""From a model's name in a request to the version that serves it."""

import asyncio
import time

from opwire.errors import NotFoundError, quote
from opwire_service.api.context import RequestContext
from opwire_service.models.repository import Repository, Version

_MAX_WAIT_SECONDS = 20
_POLL_SECONDS = 0.005


async def find_version(repository: Repository, context: RequestContext, name: str, version: str | None) -> Version:
    """A request that comes as the server starts waits for its model to load."""
    if not repository.has_looked:
        deadline = time.monotonic() + _MAX_WAIT_SECONDS
        while not repository.has_looked and repository.is_loading(name) and time.monotonic() < deadline:
            context.cancellation.check()
            await asyncio.sleep(_POLL_SECONDS)
    return repository.find(name, version_number(version))


def version_number(text: str | None) -> int | None:
    if text is None:
        return None
    if not (text.isdecimal() and len(text) < 20):
        raise NotFoundError(f"there is no version {quote(text)}; versions are numbers")
    return int(text)
