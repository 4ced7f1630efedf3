"""Matches a pattern that is one character class, or a run of one, in a compiled loop.

A call to RE2 for each match costs more than the match. So RE2 is asked once which characters the class has.
"""

import functools
import re
from typing import NamedTuple

import numpy as np

from opwire.values.strings import StringTensor
from opwire.values.tensors import BOOL, INT64, UINT8, Array
from opwire_service.kernels.compiler import inline, jit_independent
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.cpu.strings.building import reading_cost
from opwire_service.kernels.cpu.strings.bytewise import byte_at, extent, is_continuation
from opwire_service.kernels.cpu.strings.matching import Matches, Search, searcher
from opwire_service.kernels.cpu.strings.rows import accumulate_counts
from opwire_service.kernels.workspace import Workspace

_ONE_CLASS = re.compile(
    r"""
    (   \[ \^?+ (?: (?<!-) \[: \^? [a-z]+ :\] | \\. | [^][\\] )++ \]     # [^a-z[:punct:]\]]
      | \\[dDsSwWfnrt] | \\[pP] (?: [A-Z] | \{ \^? \w+ \} )              # \s, \pL, \p{Greek}
      | \\[^0-9A-Za-z] | [^][\\^$|?*+(){}]                               # One character, or the dot.
    ) (\+?)
    """,
    re.VERBOSE,
)
_LEAD_BYTES = {1: range(0x80), 2: range(0xC2, 0xE0), 3: range(0xE0, 0xF0), 4: range(0xF0, 0xF5)}
"""By the length of the sequence. RE2 matches no others, but some classes match overlong sequences of these."""


class CharacterClass(NamedTuple):
    members: Array
    """A bit for each sequence, in the order of `_sequences`."""
    may_start: Array
    """For each byte, whether a member starts with it."""
    in_runs: bool


def _sequences(length: int) -> Array:
    """Each lead byte followed by all continuation bytes, as rows in ascending order."""
    ranges = [_LEAD_BYTES[length], *[range(0x80, 0xC0)] * (length - 1)]
    grid = np.meshgrid(*[np.array(values, UINT8) for values in ranges], indexing="ij", copy=False)
    return np.stack(grid, -1).reshape(-1, length)


def _by_lead_byte() -> tuple[Array, Array]:
    """The length of each byte's sequences, or 0; and the number of sequences that come before them."""
    lengths = np.zeros(256, INT64)
    for length, leads in _LEAD_BYTES.items():
        lengths[leads] = length
    counts = 64**lengths // 64
    return lengths, counts.cumsum() - counts


_LENGTHS, _FIRST_SEQUENCES = _by_lead_byte()


@functools.lru_cache(32)
def character_class(pattern: str) -> CharacterClass | None:
    """None for any other kind of pattern. The pattern must be valid."""
    if not (parsed := _ONE_CLASS.fullmatch(pattern)):
        return None
    runs = searcher(f"{parsed[1]}+")
    members = np.concatenate([_which_match(runs, _sequences(length)) for length in _LEAD_BYTES])
    may_start = np.zeros(256, BOOL)
    may_start[_LENGTHS > 0] = np.logical_or.reduceat(members, _FIRST_SEQUENCES[_LENGTHS > 0])
    return CharacterClass(np.packbits(members, bitorder="little"), may_start, bool(parsed[2]))


def _which_match(runs: Search, sequences: Array) -> Array:
    text, (count, length) = sequences.tobytes(), sequences.shape
    members, stop = np.zeros(count, BOOL), 0
    while (run := runs(text, stop, len(text))[0])[0] >= 0:
        start, stop = run
        members[start // length : stop // length] = True
    return members


def find_members(work: Workspace, x: StringTensor, wanted: CharacterClass, only_first: bool) -> Matches:
    bounds, splits = x.bounds, work.empty((x.size + 1,), INT64)
    parts = work.parts(x.size, reading_cost(x, 4))

    def find(rows: Array, extents: Array) -> None:
        work.each(lambda part: _find(x.data, bounds[part], *wanted, only_first, rows[part], extents), parts)

    find(splits[1:], work.empty((0, 1, 2), INT64))
    accumulate_counts(splits)
    extents = work.empty((int(splits[-1]), 1, 2), INT64)
    if extents.size:
        find(splits[:-1], extents)
    return Matches(splits, extents)


@jit_independent
def _find(
    data: Array,
    bounds: Array,
    members: Array,
    may_start: Array,
    in_runs: bool,
    only_first: bool,
    rows: Array,
    extents: Array,
) -> None:
    """Without `extents`, it counts each string's matches into `rows`. With them, `rows` says where those go."""
    for i in range(rows.size):
        start, stop = extent(bounds, i)
        at, match = start, rows[i] if extents.size else 0
        while at < stop:
            first = at
            length = _member_length(data, at, stop, members) if may_start[data[unsigned(at)]] else 0
            at += max(length, 1)
            if length:
                while in_runs and length and at < stop:
                    length = _member_length(data, at, stop, members)
                    at += length
                if extents.size:
                    extents[unsigned(match), 0, 0], extents[unsigned(match), 0, 1] = first - start, at - start
                match += 1
                if only_first:
                    break
        if not extents.size:
            rows[i] = match


@inline
def _member_length(data: Array, at: int, stop: int, members: Array) -> int:
    """0 unless a member starts here."""
    lead = data[unsigned(at)]
    length, number = _LENGTHS[lead], 0
    if length == 0 or at + length > stop:
        return 0
    for position in range(at + 1, at + length):
        if not is_continuation(byte_at(data, position)):
            return 0
        number = number << 6 | byte_at(data, position) & 63
    number += _FIRST_SEQUENCES[lead]
    return length if byte_at(members, number >> 3) >> (number & 7) & 1 else 0
