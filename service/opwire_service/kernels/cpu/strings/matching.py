"""Finds the matches of an RE2 pattern, where RE2's own GlobalReplace would."""

import array
import functools
import re
from typing import Any, NamedTuple

import numpy as np

from opwire.errors import invalid, quote
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT64, Array
from opwire_service.kernels.cpu.strings.building import reading_cost
from opwire_service.kernels.cpu.strings.rows import accumulate_counts
from opwire_service.kernels.workspace import Workspace

_CALL_COST = 10_000
_MATCHES_PER_CHECK = 1 << 10
_CHARACTER = re.compile(
    rb"[\xC2-\xDF][\x80-\xBF]|(?:\xE0[\xA0-\xBF]|[\xE1-\xEF][\x80-\xBF])[\x80-\xBF]"
    rb"|(?:\xF0[\x90-\xBF]|[\xF1-\xF3][\x80-\xBF]|\xF4[\x80-\x8F])[\x80-\xBF]{2}|.|",
    re.DOTALL,
)
"""What RE2 steps over after an empty match: a UTF-8 sequence, surrogates included, or else a byte."""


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


def find_matches(work: Workspace, x: StringTensor, compiled: Any, groups: int, only_first: bool) -> Matches:
    """`groups` says how many to keep, the whole match included."""
    splits, found = work.empty((x.size + 1,), INT64), array.array("q")
    for part in work.parts(x.size, _CALL_COST * x.size + reading_cost(x, 64)):
        work.check_cancelled()
        counts = [_add_matches(work, text, compiled, groups, only_first, found) for text in _texts(x, part)]
        splits[1:][part] = counts
    accumulate_counts(splits)
    return Matches(splits, np.frombuffer(found, INT64).reshape(-1, groups, 2))


def _texts(x: StringTensor, part: slice) -> Any:
    data = x.data.data
    return (data[start : start + length] for start, length in x.bounds[part].tolist())


def _add_matches(
    work: Workspace, text: memoryview, compiled: Any, groups: int, only_first: bool, found: "array.array[int]"
) -> int:
    count, position, last_stop, length = 0, 0, -1, len(text)
    while position <= length:
        extents = compiled.Match(compiled.Anchor.UNANCHORED, text, position, length)
        start, stop = extents[0]
        if start < 0:
            break
        if stop == last_stop:  # An empty match right after a match does not count.
            position = max(_CHARACTER.match(text, position).end(), position + 1)  # type: ignore[union-attr]
            continue
        for extent in extents[:groups]:
            found.extend(extent)
        count, position, last_stop = count + 1, stop, stop
        if only_first:
            break
        if count % _MATCHES_PER_CHECK == 1:
            work.check_cancelled()
            work.require_room(len(found) * found.itemsize)
    return count
