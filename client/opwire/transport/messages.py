"""A request and its reply. httpx's own classes take longer to make than a small call takes on the server."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import httpx
import numpy as np

from opwire.values.tensors import UINT8, Array
from opwire.wire.body import Body


@dataclass(slots=True)
class Request:
    method: str
    path: str
    body: Body | None
    timeout: httpx.Timeout
    headers: dict[str, str]
    """Besides those that all requests to its destination have."""


class Reply(NamedTuple):
    status: int
    headers: Mapping[bytes, bytes]
    """Their names are in lower case."""
    content: Array

    def header(self, name: str) -> str:
        """Empty if there is none."""
        return self.headers.get(name.encode(), b"").decode("latin-1")


class Download:
    """A reply's body, gathered in one array."""

    __slots__ = ("_unsized", "array", "filled", "length")

    def __init__(self, length: int | None) -> None:
        self.length = length
        self.filled = 0
        self.array: Array = np.empty(length or 0, UINT8)
        self._unsized = bytearray()

    def write(self, piece: bytes) -> None:
        if self.length is None:
            self._unsized += piece
        else:
            self.array.data[self.filled : self.filled + len(piece)] = piece
        self.filled += len(piece)

    def content(self) -> Array:
        return np.frombuffer(self._unsized, UINT8) if self.length is None else self.array[: self.filled]
