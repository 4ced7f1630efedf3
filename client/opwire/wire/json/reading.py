"""Reading a request's JSON without blocking other threads.

A parser holds the GIL until it returns, so a long text is cut at commas into pieces of whole items, and each piece is
put between brackets and parsed alone. An item that is too long for a piece is entered, and cut in the same way.
"""

import contextlib
import itertools
import re
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
import orjson

from opwire.errors import MalformedRequestError, TooLargeError, quote
from opwire.values.checkpoints import Checkpoint, never_stop, with_checkpoints
from opwire.values.long_lists import LISTS, Chunk, LongList
from opwire.values.tensors import UINT8
from opwire.wire.json.syntax import MAX_NESTING, Window, parse, parse_verbatim

_WHOLE_TEXT_BYTES = 1 << 18
_PIECE_BYTES = 1 << 17
_PLAIN_LIST_ITEMS = 1 << 14
# Collecting or freeing lists and dicts blocks other threads too. Once a tree has many, pieces become short, so that
# even modest nested arrays are packed. The limit bounds what is left.
_MANY_CONTAINERS = 100_000
_SHORT_PIECE_BYTES = 256
_MAX_CONTAINERS = 500_000
_MAX_KEYS = 500_000  # A dict is copied whole each time that it grows.

_SPACE = re.compile(rb"[ \t\r\n]*+")
_WORD = re.compile(rb"[-+.\w]*+")
_STRING_CONTENT = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_CLOSERS = {b"[": b"]", b"{": b"}"}
# The shortest text that leaves a parser just after an item of a list or an object.
_AFTER_ITEM = {b"[": b"[0", b"{": b'{"":0'}


def decode(text: bytes | str, what: str = "the body", checkpoint: Checkpoint = never_stop) -> dict[str, Any]:
    """The object in `text`, as from `parse`. Typed tensors stay objects until `read_tensor` is asked for them.

    In a text of over 256 KiB, a list may come back as a `LongList`, which `Literal` takes as it takes a list. That
    happens only if it has a list or an object among its items, or over 16,384 items, and never if its first item is a
    string or an object.
    """
    text = text.encode() if isinstance(text, str) else text
    tree = parse(text, what) if len(text) <= _WHOLE_TEXT_BYTES else _Reader(text, what, checkpoint).read()
    if not isinstance(tree, dict):
        raise MalformedRequestError(f"{what} must be a JSON object of named values, not {quote(tree)}")
    return tree


class _Reader:
    """A position in a long text. Each `_read` method starts at what it reads, and ends just after it."""

    def __init__(self, text: bytes, what: str, checkpoint: Checkpoint) -> None:
        self._text, self._what, self._checkpoint = text, what, checkpoint
        self._position = self._depth = self._containers = 0
        self._window = Window(text, 0, 0, 0)
        # A position up to which the text is valid, and a short text that leaves a parser in the same state.
        self._valid = 0, b""

    def read(self) -> Any:
        tree = self._read_value()
        self._valid = self._position, b"0"
        if self._peek():
            self._fail()
        return tree

    def _read_value(self) -> Any:
        first = self._peek()
        if self._depth > MAX_NESTING:
            self._fail()
        if first not in _CLOSERS:
            return self._read_scalar()
        self._valid = self._position, b"[" * self._depth
        self._position += 1
        self._depth += 1
        self._count_containers(1)
        value = self._read_object() if first == b"{" else self._read_list()
        self._depth -= 1
        return value

    def _read_object(self) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for piece in self._read_pieces(b"{"):
            members.update(piece)
            if len(members) > _MAX_KEYS:
                raise TooLargeError(f"{self._what} has an object of over {_MAX_KEYS:,} keys")
        return members

    def _read_list(self) -> list[Any] | LongList:
        """A plain list where that is cheap or it cannot be a tensor of numbers, since attrs and nodes must be plain."""
        items: list[Any] = []
        if self._peek() in (b'"', b"{"):
            for piece in self._read_pieces(b"["):
                items += piece
            return items
        parts = self._read_pieces(b"[", chunked=True)
        for part in parts:
            if not _is_flat(part) or len(items) > _PLAIN_LIST_ITEMS:
                every_part = itertools.chain([Chunk(items)] if items else [], [part], parts)
                return LongList([part.pack() if type(part) is Chunk else part for part in every_part])
            items += part.elements() if type(part) is Chunk else [part]
        return items

    def _read_pieces(self, opener: bytes, *, chunked: bool = False) -> Iterator[Any]:
        """The contents of a list or an object, as lists or dicts; if `chunked`, as the parts of a `LongList`."""
        if self._peek() == _CLOSERS[opener]:
            self._position += 1
            return
        for _ in with_checkpoints(itertools.count(), self._checkpoint):
            start, end = self._position, self._find_cut(chunked)
            if end is None and opener == b"{":
                yield self._read_member()
            elif end is None:
                yield self._read_value() if chunked else [self._read_value()]
            else:
                self._position = end
                piece = b"".join([opener, memoryview(self._text)[start:end], _CLOSERS[opener]])
                self._count_containers(1 if chunked else self._window.count_containers(start, end))
                yield self._parse_chunk(piece) if chunked else self._parse(piece)
            self._valid = self._position, b"[" * (self._depth - 1) + _AFTER_ITEM[opener]
            separator = self._peek()
            if separator not in (b",", _CLOSERS[opener]):
                self._fail()
            self._position += 1
            if separator != b",":
                return

    def _read_member(self) -> dict[str, Any]:
        if self._peek() != b'"':
            self._fail()
        key = self._read_scalar()
        if self._peek() != b":":
            self._fail()
        self._position += 1
        return {key: self._read_value()}

    def _read_scalar(self) -> Any:
        start = self._position
        is_string = self._text.startswith(b'"', start)
        self._position += is_string
        self._skip(_STRING_CONTENT if is_string else _WORD)
        self._position += is_string
        token = self._text[start : self._position]
        try:
            return token.decode() if token in (b"Infinity", b"-Infinity") else parse_verbatim(token, self._what)
        except MalformedRequestError:
            self._fail()

    def _find_cut(self, chunked: bool) -> int | None:
        """The end of the piece that starts here, or None if the first item is too long for one."""
        start = self._position
        if self._window.end - start <= _PIECE_BYTES // 2 and self._window.end < len(self._text):
            self._window = Window(self._text, start, start + _PIECE_BYTES, self._depth)
        is_short = self._containers > _MANY_CONTAINERS and not chunked
        return self._window.last_cut(start, start + (_SHORT_PIECE_BYTES if is_short else _PIECE_BYTES), self._depth)

    def _parse(self, piece: bytes) -> Any:
        outer = self._depth - 1  # With as many brackets around it, the parser's limit on nesting applies.
        try:
            items = parse(b"[" * outer + piece + b"]" * outer, self._what)
        except MalformedRequestError:
            self._fail()
        for _ in range(outer):
            items = items[0]
        if not items:  # A comma too many.
            self._fail()
        return items

    def _parse_chunk(self, piece: bytes) -> Chunk:
        if _has_only_floats(piece):
            # orjson is faster. It reads a number with a point as `parse` does, but refuses one that overflows.
            with contextlib.suppress(orjson.JSONDecodeError):
                chunk = Chunk(orjson.loads(piece), _count(piece, "[") - 1 if piece.rfind(b"[") else 0)
                if chunk.kinds == {float} and self._depth + len(chunk.shape) <= MAX_NESTING:
                    return chunk
        return Chunk(self._parse(piece))

    def _count_containers(self, count: int) -> None:
        self._containers += count
        if self._containers > _MAX_CONTAINERS:
            raise TooLargeError(
                f"{self._what} has over {_MAX_CONTAINERS:,} objects and lists, apart from the rows of large tensors"
            )

    def _peek(self) -> bytes:
        """Moves to the next byte that is not white space, and returns it. At the end there is none."""
        self._skip(_SPACE)
        return self._text[self._position : self._position + 1]

    def _skip(self, pattern: re.Pattern[bytes]) -> None:
        while (match := pattern.match(self._text, self._position, self._position + _PIECE_BYTES)) and match[0]:
            self._position = match.end()

    def _fail(self) -> NoReturn:
        """Raises the parser's own error, with its line and column, by blanking out what has been read."""
        position, state = self._valid
        lines = _count(memoryview(self._text)[:position], "\n")
        column = position - self._text.rfind(b"\n", 0, position) - 1
        indent = b" " * (column if lines else column - len(state))
        parse_verbatim(b"".join([state, b"\n" * lines, indent, memoryview(self._text)[position:]]), self._what)
        raise AssertionError(f"the parser finds no error after byte {position}")


def _count(text: bytes | memoryview, character: str) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, UINT8) == ord(character)))


def _has_only_floats(piece: bytes) -> bool:
    """Whether valid lists hold only floats. Apart from strings, only a float has a point, and it has only one."""
    return b'"' not in piece and _count(piece, ".") == _count(piece, ",") + 1


def _is_flat(part: Any) -> bool:
    if type(part) is Chunk:
        return len(part.shape) == 1 and part.kinds.isdisjoint(LISTS | {dict})
    return type(part) not in LISTS | {dict}
