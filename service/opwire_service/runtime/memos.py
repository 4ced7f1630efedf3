"""What has been derived from a value, such as its sorted indices, kept for as long as the value lives."""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from opwire_service.runtime.memory import Memo, Memory

Fact = TypeVar("Fact")


class Memos:
    """Keyed by the value's identity. That is sound, as a plan overwrites only what element-wise ops alone have read."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._by_identity: dict[int, tuple[weakref.ref[Any], Memo]] = {}

    def remember(self, value: Any, name: str, compute: Callable[[], Fact]) -> Fact:
        """The fact must not refer to the value, or neither would ever be freed."""
        key = id(value)
        entry = self._by_identity.get(key)
        if entry is None:
            watcher = weakref.ref(value, lambda _: self._by_identity.pop(key, None))
            entry = self._by_identity.setdefault(key, (watcher, Memo()))
        memo = entry[1]
        fact: Fact | None = memo.get(name)
        if fact is None:
            fact = memo[name] = compute()
            with self._memory.lock:
                self._memory.memos.add(memo)
        return fact
