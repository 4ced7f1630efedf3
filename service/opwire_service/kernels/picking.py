"""Reads a call's arguments out of a list of slots or registers, with no loop in Python."""

import operator
from collections.abc import Callable, Sequence
from typing import Any


def picker(slots: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """Picks these items from a list, as a sequence even if there is just one."""
    if len(slots) > 1:
        return operator.itemgetter(*slots)
    return operator.itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))
