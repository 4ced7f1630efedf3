"""Long work in pieces, between which it can be cancelled and other threads can run."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

Checkpoint: TypeAlias = Callable[[], None]
"""Called between pieces of long work. It raises to stop the work."""

_Piece = TypeVar("_Piece")
_WORK_SECONDS = 0.01
_PAUSE_SECONDS = 0.0001


def never_stop() -> None:
    """The checkpoint of work that nobody cancels."""


def with_checkpoints(pieces: Iterable[_Piece], checkpoint: Checkpoint) -> Iterator[_Piece]:
    """The pieces, with a call of `checkpoint` before each, and a short sleep now and then.

    Without the sleep, a thread that waits for the GIL can starve: NumPy releases it too briefly for that thread to wake
    up, and each release restarts the timer after which Python would force a switch.
    """
    last_pause = time.monotonic()
    for piece in pieces:
        checkpoint()
        if time.monotonic() - last_pause > _WORK_SECONDS:
            time.sleep(_PAUSE_SECONDS)
            last_pause = time.monotonic()
        yield piece
