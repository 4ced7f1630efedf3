"""JSON's syntax: parsing a text in one call, and finding where a long one can be cut."""

import re
from typing import Any

import numpy as np
import pydantic_core

from opwire.errors import MalformedRequestError
from opwire.values.tensors import INT32, UINT8

MAX_NESTING = 200
"""The parser refuses a value inside more lists and objects than this."""

_STRING_OR_INFINITY = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(-?Infinity)')
_BRACKETS_AND_QUOTE = b'[]{}"'
_DEPTH_CHANGE = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], INT32)


def parse(text: bytes | str, what: str) -> Any:
    """Plain lists and dicts, from one call that blocks other threads. A server uses `decode`.

    Bare `Infinity` and `-Infinity` come back as the strings, which mean the same: see `JsonLiteral`.
    """
    text = text.encode() if isinstance(text, str) else text
    if b"I" in text and b"Infinity" in text:  # One byte is found much faster.
        text = _STRING_OR_INFINITY.sub(lambda match: b'"%b"' % match[1] if match[1] else match[0], text)
    return parse_verbatim(text, what)


def parse_verbatim(text: bytes, what: str) -> Any:
    try:
        # Unlike orjson, this parser takes bare NaN and keeps integers past 64 bits exact.
        return pydantic_core.from_json(text, cache_strings="keys")
    except ValueError as error:
        raise MalformedRequestError(f"{what} is not valid JSON: {error}") from None


class Window:
    """The commas and closing brackets in a stretch of text, by the depth of the list or object that they belong to.

    The stretch starts outside any string, at the given depth. Positions count from the start of the whole text.
    """

    def __init__(self, text: bytes, start: int, end: int, depth: int) -> None:
        self.start, self.end, self._text = start, min(end, len(text)), text
        # A byte for each of the stretch's: the depth at a comma or a closing bracket, and 0 elsewhere.
        self._commas = self._closers = b""
        self._is_flat = all(text.find(mark, start, end) < 0 for mark in _BRACKETS_AND_QUOTE)
        if not self._is_flat:
            self._scan(text[start:end], depth)

    def _scan(self, stretch: bytes, depth: int) -> None:
        if b"\\" in stretch:
            stretch = stretch.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        codes = np.frombuffer(stretch, UINT8)
        is_mark = codes == ord(",")
        for mark in _BRACKETS_AND_QUOTE:
            if mark in stretch:
                is_mark |= codes == mark
        positions = np.flatnonzero(is_mark)
        marks = codes.take(positions)
        if b'"' in stretch:
            marks[np.logical_xor.accumulate(marks == ord('"'))] = 0  # These are inside strings.
        changes = _DEPTH_CHANGE.take(marks)
        depths = (depth + np.cumsum(changes, dtype=INT32) - changes).clip(0, 255).astype(UINT8)
        commas, closers = np.zeros((2, len(stretch)), UINT8)
        commas[positions] = depths * (marks == ord(","))
        closers[positions] = depths * (changes < 0)
        self._commas, self._closers = commas.tobytes(), closers.tobytes()

    def last_cut(self, start: int, end: int, depth: int) -> int | None:
        """Where the list or object that `start` lies in closes, or else its last comma before `end`, if it has one."""
        if self._is_flat:
            found = self._text.rfind(b",", start, min(end, self.end))
            return None if found < 0 else found
        span = start - self.start, end - self.start
        found = self._closers.find(depth, *span)
        if found < 0:
            found = self._commas.rfind(depth, *span)
        return None if found < 0 else self.start + found

    def count_containers(self, start: int, end: int) -> int:
        """How many lists and objects close between two positions."""
        closers = self._closers[start - self.start : end - self.start]
        return len(closers) - closers.count(0)
