"""Finds the matches of an RE2 pattern, where RE2's own GlobalReplace would."""

import array
import bisect
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwire.errors import invalid, quote
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT64, Array
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.strings.buffers import packed
from opwire_service.kernels.cpu.strings.rows import accumulate_counts
from opwire_service.kernels.workspace import Workspace

_SEARCHED_AT_ONCE = 64
_MATCHES_PER_CHECK = 1 << 10
_CHARACTER = re.compile(
    rb"[\xC2-\xDF][\x80-\xBF]|(?:\xE0[\xA0-\xBF]|[\xE1-\xEF][\x80-\xBF])[\x80-\xBF]"
    rb"|(?:\xF0[\x90-\xBF]|[\xF1-\xF3][\x80-\xBF]|\xF4[\x80-\x8F])[\x80-\xBF]{2}"
)
"""What RE2 steps over as a whole after an empty match: a UTF-8 sequence, surrogates included."""
_ASSERTION = re.compile(r"(?<!\[)\^|\\\[\^|\$|\\[AbBz]")
"""Finds all that looks at a match's surroundings, and some things that do not."""

Search: TypeAlias = Callable[[bytes | memoryview, int, int], list[tuple[int, int]]]
"""From a text, a start and a stop to each group's extent in the first match there. They are -1 if there is none."""


class Matches(NamedTuple):
    splits: Array
    """Where each string's matches start, and where the last string's end."""
    extents: Array
    """By match and group, a start and a stop within the string. They are equal for a group that took no part."""


@functools.lru_cache(16)
def compile_pattern(pattern: str) -> Any:
    """The binding's own object: its Python wrapper triples the cost of a match, and treats empty ones differently."""
    from re2 import _re2

    options = _re2.RE2.Options()
    options.log_errors = False
    compiled = _re2.RE2(pattern.encode(), options)
    if not compiled.ok():
        reason = compiled.error().decode(errors="replace").partition(":")[0]  # What follows repeats the pattern.
        raise invalid("pattern", f"= {quote(pattern)} is not an RE2 pattern: {reason}")
    return compiled


def searcher(pattern: str) -> Search:
    compiled = compile_pattern(pattern)
    return functools.partial(compiled.Match, compiled.Anchor.UNANCHORED)


def find_matches(work: Workspace, x: StringTensor, pattern: str, groups: int, only_first: bool) -> Matches:
    """`groups` says how many to keep, the whole match included."""
    x, search = packed(work, x), searcher(pattern)
    data, ends = x.data.data, x.wire_parts()["ends"].reshape(-1).data
    splits, found = filled(work, (x.size + 1,), INT64, 0), array.array("q")
    candidates = range(x.size) if _ASSERTION.search(pattern) else _candidates(work, search, data, ends)
    for i in candidates:
        text, count = bytes(data[ends[i - 1] if i else 0 : ends[i]]), 0
        for count, extents in enumerate(_matches(search, text), 1):
            for extent in extents[:groups]:
                found.extend(extent)
            if only_first:
                break
            if count % _MATCHES_PER_CHECK == 0:
                _check(work, found)
        splits[i + 1] = count
        _check(work, found)
    accumulate_counts(splits)
    return Matches(splits, np.frombuffer(found, INT64).reshape(-1, groups, 2))


def _check(work: Workspace, found: "array.array[int]") -> None:
    work.check_cancelled()
    work.require_room(len(found) * found.itemsize)


def _candidates(work: Workspace, search: Search, data: memoryview, ends: memoryview) -> Iterator[int]:
    """The strings that may have a match, found by searching several as one text.

    Without an assertion, a match in a string is also one in that text, so no string before the text's first has any.
    """
    i = 0
    while i < len(ends):
        work.check_cancelled()
        last = min(i + _SEARCHED_AT_ONCE, len(ends)) - 1
        start, _ = search(data, ends[i - 1] if i else 0, ends[last])[0]
        if start < 0:
            i = last
        else:
            yield (i := bisect.bisect_left(ends, start, i, last))
        i += 1


def _matches(search: Search, text: bytes) -> Iterator[list[tuple[int, int]]]:
    position, last_stop = 0, -1
    while position <= len(text) and (extents := search(text, position, len(text)))[0][0] >= 0:
        if extents[0][1] == last_stop:  # An empty match right after a match does not count.
            character = _CHARACTER.match(text, position)
            position = character.end() if character else position + 1
        else:
            position = last_stop = extents[0][1]
            yield extents
