"""The limit on JSON, and what reading or writing it takes from the memory budget."""

from typing import Any

import numpy as np

from opwire.values.checkpoints import with_checkpoints
from opwire.values.tensors import Array
from opwire.wire import json
from opwire_service.runtime.scheduler import Work
from opwire_service.runtime.workspace import RequestWorkspace

JSON_COST = 128
"""A byte of JSON takes as long to read or write as this many take to move."""
# An upper estimate of the bytes of Python objects that each mark in a JSON text leads to.
_PARSED_BYTES = {",": 56, "[": 104, "{": 240, ":": 96, '"': 32}
_MAX_CONTAINERS = 500_000
"""The reader makes no more lists or objects than this. Further lists are the rows of tensors, which it packs."""
_PACKED_LIST_BYTES = 5
_SHORT_TEXT = 2048
_COUNTED_AT_ONCE = 1 << 20


class JsonLimits:
    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.free_bytes = min(max_bytes, _SHORT_TEXT)
        """A text no longer than this is within the limit, and is not charged to the memory budget."""

    def check(self, length: int, what: str) -> None:
        json.check_length(length, self.max_bytes, what)

    def charge_for_parsing(self, work: RequestWorkspace, text: Array, what: str) -> None:
        self.check(text.size, what)
        if text.size > _SHORT_TEXT:
            work.account.spend(4 * text.size, "parsing")
            work.account.spend(_parsed_bytes(work, text), "parsing")

    def charge_for_writing(self, work: RequestWorkspace, tree: Any, *, flat: bool) -> Work[None]:
        least = json.least_length(tree, flat=flat)
        self.check(least, "the reply")
        if work.task.needs_thread(JSON_COST * least):
            yield
        if least > _SHORT_TEXT:
            work.account.spend(11 * least, "writing JSON")


def _parsed_bytes(work: RequestWorkspace, text: Array) -> int:
    counts = dict.fromkeys(_PARSED_BYTES, 0)
    for start in with_checkpoints(range(0, text.size, _COUNTED_AT_ONCE), work.check_cancelled):
        for mark in counts:
            counts[mark] += int(np.count_nonzero(text[start : start + _COUNTED_AT_ONCE] == ord(mark)))
    packed_lists = max(0, counts["["] - _MAX_CONTAINERS)
    counts["["] -= packed_lists
    counts["{"] = min(counts["{"], _MAX_CONTAINERS)
    return _PACKED_LIST_BYTES * packed_lists + sum(_PARSED_BYTES[mark] * count for mark, count in counts.items())
