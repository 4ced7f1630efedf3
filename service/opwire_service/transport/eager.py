"""Coroutines that get a task only if they have to wait: a task costs as much as a small op.

Python 3.12's eager tasks come close, but 3.11 lacks them, and they still make the task.
"""

import asyncio
import contextlib
import types
from collections.abc import Coroutine, Generator
from typing import Any


def start(coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None] | None:
    """Runs it until it first waits, and returns the task that does the rest. Until then it has no current task."""
    try:
        awaited = coroutine.send(None)
    except StopIteration:
        return None
    return asyncio.create_task(_finish(coroutine, awaited))


async def _finish(coroutine: Coroutine[Any, Any, None], awaited: Any) -> None:
    with contextlib.closing(coroutine):
        await _resume(coroutine, awaited)


@types.coroutine
def _resume(coroutine: Any, awaited: Any) -> Generator[Any, None, None]:
    """Hands the task what the coroutine is already waiting for, and then runs the rest of the coroutine."""
    with contextlib.suppress(Exception):  # The coroutine gets it again, when it asks the future for its result.
        yield awaited
    yield from coroutine
