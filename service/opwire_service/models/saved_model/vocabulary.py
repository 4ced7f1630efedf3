"""Reads a table's vocabulary file, by TensorFlow's rules: the model was trained on what those make of it."""

import os
from pathlib import Path

import numpy as np

from opwire.errors import quote
from opwire.values.strings import SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import UINT8, Array
from opwire_service.models.files import open_inside
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.budget import Budget

WHOLE_LINE, LINE_NUMBER = -2, -1
"""Indices that name no column."""

_SCRATCH_BYTES_PER_POSITION = 32


class Vocabulary:
    """The first `size` lines of a file, or all of them if that is -1. A line ends with LF or CR LF."""

    def __init__(self, folder: Path, name: str, size: int, budget: Budget) -> None:
        self._name, self._budget = name, budget
        self._data = _read_text(folder, name, budget)
        line_feeds = self._positions_of(ord("\n"))
        if size != -1 and not 0 < size <= line_feeds.size:
            raise ModelError(f"{self} has {line_feeds.size:,} lines, but the model's vocab_size is {size:,}")
        if not line_feeds.size:
            raise ModelError(f"{self} is empty")
        line_feeds = line_feeds[: None if size == -1 else size]
        self._starts = np.concatenate([[0], line_feeds[:-1] + 1])
        self._ends: Array = line_feeds - (self._data[line_feeds - 1] == ord("\r"))
        if (is_empty := self._starts == self._ends).any():
            raise self._error(int(is_empty.argmax()), "is empty")

    def __str__(self) -> str:
        return f"the vocabulary {quote(self._name)}"

    def __len__(self) -> int:
        return self._ends.size

    def _error(self, position: int, complaint: str) -> ModelError:
        return ModelError(f"line {position + 1:,} of {self} {complaint}")

    def column(self, index: int, delimiter: bytes) -> StringTensor:
        if index == WHOLE_LINE:
            return self._between(self._starts, self._ends)
        # The file's end stands for one more delimiter, so that each line has a next one.
        delimiters = np.append(self._positions_of(delimiter[0]), self._data.size)
        first = delimiters.searchsorted(self._starts)
        counts = delimiters.searchsorted(self._ends) - first + 1
        if (is_short := counts <= index).any():
            line, separator = int(is_short.argmax()), quote(delimiter.decode(errors="replace"))
            raise self._error(line, f"has {counts[line]} of the {index + 1} columns needed, separated by {separator}")
        starts = delimiters[first + index - 1] + 1 if index else self._starts
        return self._between(starts, np.minimum(delimiters[first + index], self._ends))

    def _positions_of(self, byte: int) -> Array:
        matches = self._data == byte
        self._budget.require_room(_SCRATCH_BYTES_PER_POSITION * int(np.count_nonzero(matches)))
        return np.flatnonzero(matches)

    def _between(self, starts: Array, ends: Array) -> StringTensor:
        strings = StringTensor(self._data, self._budget.allocate(starts.shape, SPAN))
        strings.starts[:], strings.lengths[:] = starts, ends - starts
        return strings


def _read_text(folder: Path, name: str, budget: Budget) -> Array:
    """It is empty, or ends with a line feed."""
    with open_inside(folder, name) as file:
        size = os.fstat(file.fileno()).st_size
        check_total_bytes(size + 1)
        budget.require_room(3 * size)
        text = file.read(size)
    if text[-2:] in (b"\r", b"\n\r"):  # That starts no line.
        text = text[:-1]
    data = budget.allocate((len(text) + (text[-1:] not in (b"", b"\n")),), UINT8)
    data[: len(text)], data[len(text) :] = np.frombuffer(text, UINT8), ord("\n")
    return data
