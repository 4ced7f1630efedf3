"""StaticRegexReplace: the matches are found first, so that the result can be counted before it is written."""

import re
from typing import NamedTuple

import numpy as np

from opwire.errors import invalid, quote
from opwire.ops import strings as ops
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT64, UINT8, Array
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.cpu.strings.building import ELEMENT_COST, build, reading_cost, sum_of_lengths
from opwire_service.kernels.cpu.strings.bytewise import extent, put_bytes
from opwire_service.kernels.cpu.strings.character_classes import character_class, find_members
from opwire_service.kernels.cpu.strings.matching import compile_pattern, find_matches
from opwire_service.kernels.cpu.strings.rows import with_edges
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_MAX_ESCAPES = 100
"""Each takes time at every match, even if it adds nothing to the result."""
_ESCAPE = re.compile(rb"\\(.?)", re.DOTALL)


class _Rewrite(NamedTuple):
    literal: Array
    """Its bytes, without the references to groups."""
    references: Array
    """A row for each: where in `literal` it stands, and the group."""


def _read_rewrite(rewrite: str, groups: int) -> _Rewrite:
    first, *rest = _ESCAPE.split(rewrite.encode(), _MAX_ESCAPES + 1)
    if len(rest) > 2 * _MAX_ESCAPES:
        raise invalid("rewrite", f"has more than {_MAX_ESCAPES} escapes")
    literal, references = bytearray(first), []
    for escaped, text in zip(rest[::2], rest[1::2], strict=True):
        if escaped == b"\\":
            literal += escaped
        elif not escaped.isdigit():
            raise invalid("rewrite", f"= {quote(rewrite)} has a backslash that no digit or backslash follows")
        elif int(escaped) > groups:
            raise invalid("rewrite", f"= {quote(rewrite)} names group {int(escaped)}, but the pattern has {groups}")
        else:
            references.append((len(literal), int(escaped)))
        literal += text
    return _Rewrite(np.frombuffer(literal, UINT8), np.array(references, INT64).reshape(-1, 2))


@CPU.implements(ops.StaticRegexReplace)
def static_regex_replace(
    work: Workspace, input: StringTensor, pattern: str, rewrite: str, replace_global: bool
) -> StringTensor:
    literal, references = _read_rewrite(rewrite, compile_pattern(pattern).NumberOfCapturingGroups())
    if wanted := character_class(pattern):
        splits, extents = find_members(work, input, wanted, not replace_global)
    else:
        groups = int(references[:, 1].max(initial=0)) + 1
        splits, extents = find_matches(work, input, pattern, groups, not replace_global)
    if not extents.size:
        return input
    spans, bounds = input.spans.reshape(-1), input.bounds

    def room(part: slice) -> int:
        matches = extents[splits[part.start] : splits[part.stop]]
        return sum_of_lengths(spans[part]) + len(matches) * literal.size + _growth(matches, references)

    def write(part: slice, out: Array, at: int, ends: Array) -> None:
        _replace(input.data, bounds[part], with_edges(splits, part), extents, literal, references, out, at, ends)

    cost = reading_cost(input) + len(extents) * (ELEMENT_COST * (1 + len(references)) + literal.size)
    return build(work, input.shape, cost, room, write)


@jit
def _growth(extents: Array, references: Array) -> int:
    """The bytes of the groups that are written, less those of the matches."""
    total = 0
    for match in range(len(extents)):
        total -= extents[match, 0, 1] - extents[match, 0, 0]
        for n in range(len(references)):
            total += extents[match, references[n, 1], 1] - extents[match, references[n, 1], 0]
    return total


@jit_independent
def _replace(
    data: Array,
    bounds: Array,
    splits: Array,
    extents: Array,
    literal: Array,
    references: Array,
    out: Array,
    at: int,
    ends: Array,
) -> None:
    for i in range(ends.size):
        start, stop = extent(bounds, i)
        copied = start
        for match in range(unsigned(splits[i]), unsigned(splits[i + 1])):
            at, written = put_bytes(out, at, data, copied, start + extents[match, 0, 0]), 0
            for n in range(len(references)):
                place, group = references[n, 0], references[n, 1]
                at, written = put_bytes(out, at, literal, written, place), place
                at = put_bytes(out, at, data, start + extents[match, group, 0], start + extents[match, group, 1])
            at, copied = put_bytes(out, at, literal, written, literal.size), start + extents[match, 0, 1]
        ends[i] = at = put_bytes(out, at, data, copied, stop)
