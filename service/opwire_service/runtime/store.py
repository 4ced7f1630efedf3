"""Resident values: immutable, named by unguessable refs, and never evicted."""

import asyncio
import re
import secrets
import time
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

from opwire.errors import InvalidArgumentError, NotFoundError, TooLargeError, UnavailableError, quote
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import NAMES
from opwire_service.runtime.gpu import Gpu
from opwire_service.runtime.memory import TRACKED_BYTES, Memory
from opwire_service.runtime.values import arrays_of, is_on_gpu, nbytes_of, owner_of

_ENTRY_BYTES = 1024
"""About what Python spends on an entry, so that a flood of empty values is bounded too."""
_KEEP_ID = re.compile(r"[A-Za-z0-9]{16,64}")  # No ref matches, as a ref has a hyphen.
_FREED_IDS_REMEMBERED = 20_000
_REMOVED_AT_ONCE = 1000
"""Removing more would hold the event loop for too long."""


def check_keep_id(keep_id: str) -> None:
    """A keep id is a caller's name for all that one request keeps. With it, it can free those without the reply."""
    if not _KEEP_ID.fullmatch(keep_id):
        raise InvalidArgumentError(f"the keep id {quote(keep_id)} must be 16 to 64 random letters and digits")


class Resident:
    __slots__ = ("buffers", "keep_id", "last_used", "ref", "untracked_bytes", "value")

    def __init__(self, ref: str, value: Any) -> None:
        self.ref, self.value = ref, value
        self.keep_id: str | None = None
        self.last_used = time.monotonic()
        self.buffers = {(_device(array), id(owner_of(array))): owner_of(array).nbytes for array in arrays_of(value)}
        """The sizes of the buffers that it keeps alive, by device and identity: several refs may share one."""
        small = (size for (device, _), size in self.buffers.items() if device == "cpu" and size < TRACKED_BYTES)
        self.untracked_bytes = _ENTRY_BYTES + sum(small)

    def describe(self) -> dict[str, Any]:
        return {
            "ref": self.ref,
            "kind": "csr" if isinstance(self.value, CSRMatrix) else "dense",
            "dtype": NAMES[self.value.dtype],
            "shape": self.value.shape,
            "nbytes": nbytes_of(self.value),
            "device": _device(self.value),
        }


def _device(value: Any) -> str:
    return "gpu" if is_on_gpu(value) else "cpu"


class Store:
    """Changed only on the event loop. A call holds the values that it uses, so removing one never harms a call."""

    def __init__(self, memory: Memory, gpu: Gpu, lifetime: float) -> None:
        self.lifetime = lifetime
        self.nbytes: Counter[str] = Counter()
        """By device."""
        self._memory, self._gpu = memory, gpu
        self._process = secrets.token_hex(4)
        self._entries: dict[str, Resident] = {}
        self._holders: Counter[tuple[str, int]] = Counter()
        self._refs_by_keep_id: dict[str, set[str]] = {}
        self._freed_ids: OrderedDict[str, None] = OrderedDict()
        """The latest keep ids to be freed, since a free can overtake the request that keeps."""

    def __len__(self) -> int:
        return len(self._entries)

    def new_ref(self) -> str:
        return f"{self._process}-{secrets.token_hex(16)}"

    def find(self, ref: str, path: str = "the ref") -> Resident:
        entry, now = self._entries.get(ref), time.monotonic()
        if entry is None or now - entry.last_used > self.lifetime:
            argument = None if path == "the ref" else path.partition(".")[0]
            raise NotFoundError(f"{path} names no resident value: {self._why_not(ref)}", argument=argument)
        entry.last_used = now
        return entry

    def _why_not(self, ref: str) -> str:
        process, _, token = ref.partition("-")
        if (len(process), len(token)) != (8, 32):
            return f"{quote(ref)} is not a ref that opwire made"
        if process == self._process:
            return f"it is gone, as it was deleted or sat unused for {self.lifetime:g} s and expired"
        return (
            "it was made by another replica, or an earlier run of this one; clients that share refs need one affinity"
        )

    def add(self, entries: list[Resident], keep_id: str | None = None) -> None:
        """All of them or none."""
        if keep_id in self._freed_ids:
            raise NotFoundError("nothing was kept, as this request's keep id has been freed")
        buffers = {key: size for entry in entries for key, size in entry.buffers.items()}
        added = Counter(cpu=_ENTRY_BYTES * len(entries))
        for key, size in buffers.items():
            added[key[0]] += 0 if key in self._holders else size
        for device, size in added.items():
            limit = (self._memory if device == "cpu" else self._gpu).limit // 2
            if size > limit:
                raise TooLargeError(
                    f"{size:,} bytes cannot be kept: resident values may take {limit:,} on the {device}"
                )
            if self.nbytes[device] + size > limit:
                raise UnavailableError(
                    f"the store is full: resident values take {self.nbytes[device]:,} of {limit:,} bytes on the "
                    f"{device}, and {size:,} more are needed; free some first"
                )
        self._memory.take(sum(entry.untracked_bytes for entry in entries))
        self.nbytes += added
        self._holders.update(key for entry in entries for key in entry.buffers)
        now = time.monotonic()
        for entry in entries:
            entry.last_used, entry.keep_id = now, keep_id
            self._entries[entry.ref] = entry
        if keep_id:
            self._refs_by_keep_id.setdefault(keep_id, set()).update(entry.ref for entry in entries)

    async def free(self, names: Iterable[str]) -> None:
        """Removes values by their refs or their keep ids, passing over those that are gone."""
        for count, ref in enumerate(self._refs_of(names), 1):
            if entry := self._entries.get(ref):
                self.remove(entry)
            if count % _REMOVED_AT_ONCE == 0:
                await asyncio.sleep(0)

    def _refs_of(self, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if _KEEP_ID.fullmatch(name):
                self._freed_ids[name] = None
                if len(self._freed_ids) > _FREED_IDS_REMEMBERED:
                    self._freed_ids.popitem(last=False)
                yield from list(self._refs_by_keep_id.get(name, ()))
            yield name

    def remove(self, entry: Resident) -> None:
        del self._entries[entry.ref]
        self._memory.give(entry.untracked_bytes)
        self.nbytes["cpu"] -= _ENTRY_BYTES
        for key, size in entry.buffers.items():
            self._holders[key] -= 1
            if not self._holders[key]:
                self._holders.pop(key)
                self.nbytes[key[0]] -= size
        if entry.keep_id:
            self._refs_by_keep_id[entry.keep_id].remove(entry.ref)
            if not self._refs_by_keep_id[entry.keep_id]:
                del self._refs_by_keep_id[entry.keep_id]

    async def expire(self) -> None:
        oldest = time.monotonic() - self.lifetime
        await self.free([ref for ref, entry in self._entries.items() if entry.last_used < oldest])
