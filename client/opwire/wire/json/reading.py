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

_PIECE_BYTES = 1 << 16
_PLAIN_LIST_ITEMS = 1 << 14
# Collecting or freeing lists and dicts blocks other threads too. Once a tree has many, pieces become short, so that
# even modest nested arrays are packed. That leaves only texts with no use to reach the limit.
_MANY_CONTAINERS = 100_000
_SHORT_PIECE_BYTES = 256
_MAX_CONTAINERS = 500_000

_SPACE = re.compile(rb"[ \t\r\n]*+")
_WORD = re.compile(rb"[-+.\w]*+")
_STRING_CONTENT = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_CLOSERS = {b"[": b"]", b"{": b"}"}
# The shortest text that leaves a parser just after an item of a list or an object.
_AFTER_ITEM = {b"[": b"[0", b"{": b'{"":0'}


def decode(text: bytes | str, what: str = "the body", checkpoint: Checkpoint = never_stop) -> dict[str, Any]:
    """The object in `text`, as from `parse`. Typed tensors stay objects until `read_tensor` is asked for them.

    In a text of over 64 KiB, a list may come back as a `LongList`, which `Literal` takes as it takes a list. That
    happens only if it has a list or an object among its items, or over 16,384 items, and never if its first item is a
    string or an object.
    """
    text = text.encode() if isinstance(text, str) else text
    tree = parse(text, what) if len(text) <= _PIECE_BYTES else _Reader(text, what, checkpoint).read()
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
        if first == b"{":
            value: Any = {}
            for members in self._read_pieces(first):
                value.update(members)
        elif self._peek() in b'"{]':
            value = []
            for items in self._read_pieces(first):
                value += items
        else:
            value = _shortened(LongList(list(self._read_pieces(first, pack=True))))
        self._depth -= 1
        return value

    def _read_pieces(self, opener: bytes, *, pack: bool = False) -> Iterator[Any]:
        """The contents of a list or an object, as lists or dicts; with `pack`, as the parts of a `LongList`."""
        if self._peek() == _CLOSERS[opener]:
            self._position += 1
            return
        for _ in with_checkpoints(itertools.count(), self._checkpoint):
            start, end = self._position, self._find_cut(pack)
            if end is None and opener == b"{":
                yield self._read_member()
            elif end is None:
                yield self._read_value() if pack else [self._read_value()]
            else:
                self._position = end
                piece = b"".join([opener, memoryview(self._text)[start:end], _CLOSERS[opener]])
                self._count_containers(1 if pack else self._window.count_containers(start, end))
                yield self._pack(piece) if pack else self._parse(piece)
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

    def _find_cut(self, pack: bool) -> int | None:
        """The end of the piece that starts here, or None if the first item is too long for one."""
        start = self._position
        if self._window.end - start <= _PIECE_BYTES // 2 and self._window.end < len(self._text):
            self._window = Window(self._text, start, start + _PIECE_BYTES, self._depth)
        is_short = self._containers > _MANY_CONTAINERS and not pack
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

    def _pack(self, piece: bytes) -> Chunk:
        if _is_flat_floats(piece):
            # orjson is faster. It reads a number with a point as `parse` does, but refuses one that overflows.
            with contextlib.suppress(orjson.JSONDecodeError):
                return Chunk(orjson.loads(piece), all_floats=True).pack()
        return Chunk(self._parse(piece)).pack()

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
        lines = np.count_nonzero(np.frombuffer(self._text, UINT8, position) == ord("\n"))
        column = position - self._text.rfind(b"\n", 0, position) - 1
        blanked = [state, b"\n" * lines, b" " * (column if lines else column - len(state)), self._text[position:]]
        parse_verbatim(b"".join(blanked), self._what)
        raise AssertionError(f"the parser finds no error after byte {position}")


def _is_flat_floats(piece: bytes) -> bool:
    """Whether a list, if it is valid, holds only floats: without strings, only a float has a point, and only one."""
    if b'"' in piece or piece.find(b"[", 1) >= 0:
        return False
    codes = np.frombuffer(piece, UINT8)
    return bool(np.count_nonzero(codes == ord(".")) == np.count_nonzero(codes == ord(",")) + 1)


def _shortened(items: LongList) -> LongList | list[Any]:
    """A plain list where that is cheap, since attrs and shapes must be plain."""
    is_plain = len(items) <= _PLAIN_LIST_ITEMS and all(map(_is_flat, items.parts))
    return list(items) if is_plain else items


def _is_flat(part: Any) -> bool:
    if type(part) is Chunk:
        return len(part.shape) == 1 and part.kinds.isdisjoint(LISTS | {dict})
    return type(part) not in LISTS | {dict}
