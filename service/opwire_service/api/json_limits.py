"""The limit on JSON, and what reading or writing it takes from the memory budget."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from opwire.values.tensors import Array
from opwire.wire import json
from opwire_service.runtime.scheduler import Work
from opwire_service.runtime.workspace import RequestWorkspace

JSON_COST = 128
"""A byte of JSON takes as long to read or write as this many take to move."""
# An upper estimate of the bytes of Python objects that each mark in a JSON text leads to.
_PARSED_BYTES = {",": 56, "[": 104, "{": 240, ":": 96, '"': 32}
_SHORT_TEXT = 2048


@dataclass(frozen=True, slots=True)
class JsonLimits:
    max_bytes: int

    def check(self, length: int, what: str) -> None:
        json.check_length(length, self.max_bytes, what)

    def charge_for_parsing(self, work: RequestWorkspace, text: Array, what: str) -> None:
        self.check(text.size, what)
        if text.size > _SHORT_TEXT:
            work.account.spend(3 * text.size, "parsing")
            marks = (nbytes * int(np.count_nonzero(text == ord(mark))) for mark, nbytes in _PARSED_BYTES.items())
            work.account.spend(sum(marks), "parsing")

    def charge_for_writing(self, work: RequestWorkspace, tree: Any, *, flat: bool) -> Work[None]:
        least = json.least_length(tree, flat=flat)
        self.check(least, "the reply")
        if work.task.needs_thread(JSON_COST * least):
            yield
        if least > _SHORT_TEXT:
            work.account.spend(16 * least, "writing JSON")
