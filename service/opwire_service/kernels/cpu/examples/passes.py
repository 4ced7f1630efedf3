"""The two passes over the records. The first checks them and counts their values, and the second copies those."""

import numpy as np

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.examples.protobuf import (
    is_list,
    map_entry,
    next_features,
    read_list,
)
from opwire_service.kernels.cpu.key_index import hash_key, probe, unpack_span
from opwire_service.kernels.cpu.storage import signed, unsigned

# How a feature is laid out. Dense ones are FIXED, REQUIRED or PADDED.
SPARSE, RAGGED, FIXED, REQUIRED, PADDED = range(5)
FEATURE = np.dtype([(name, np.int64) for name in ("layout", "kind", "step")])
"""`kind` is the tag of its list. A dense feature has `step` values, or if it is padded a multiple of that."""
PLACE = np.dtype([(name, np.int64) for name in ("values", "row_length", "indices")])
"""Where a feature's values start in the output, and its indices or row splits."""
FOUND = np.dtype([(name, np.uint32) for name in ("start", "stop", "count")])
"""Where a record has a feature. One that it lacks is empty."""

VALID, MALFORMED, MALFORMED_FEATURE, WRONG_KIND, WRONG_COUNT, MISSING = range(6)


@jit
def count_values(
    data: Array,
    spans: Array,
    slots: Array,
    seed: int,
    key_data: Array,
    key_spans: Array,
    features: Array,
    first: int,
    last: int,
    found: Array,
    totals: Array,
    longest: Array,
    no_output: tuple[Array, Array],
) -> tuple[int, int, int]:
    """Stops at the first fault. Returns it, with its record and its feature or, if it has none, its byte's offset."""
    for record in range(first, last):
        row = found[record]
        for n in range(row.size):
            row[n]["start"] = row[n]["stop"] = row[n]["count"] = 0
        begin, length = unpack_span(spans[record])
        at, end = begin, begin + length
        while at < end:
            entry, stop = next_features(data, at, end)
            if stop > end:
                return MALFORMED, record, at - begin
            while entry < stop:
                key, start, finish, after = map_entry(data, entry, stop)
                if after > stop:
                    return MALFORMED, record, entry - begin
                n, entry = probe(slots, key_data, key_spans, data, key, hash_key(seed, data, key))[0], after
                if n < 0:
                    continue
                if start < finish and not is_list(data[unsigned(start)]):
                    return MALFORMED_FEATURE, record, n
                # As in TensorFlow, a dense feature that has no list does not replace an earlier one.
                if start < finish or features[unsigned(n)]["layout"] < FIXED:
                    row[unsigned(n)]["start"], row[unsigned(n)]["stop"] = start, finish
            at = stop
        for n in range(row.size):
            start, finish, feature = signed(row[n]["start"]), signed(row[n]["stop"]), features[n]
            if start == finish:
                if feature["layout"] == REQUIRED:
                    return MISSING, record, n
                continue
            if data[unsigned(start)] != feature["kind"]:
                return WRONG_KIND, record, n
            count = read_list(data, start, finish, no_output[0], no_output[1], signed(-1))
            if count < 0:
                return MALFORMED_FEATURE, record, n
            row[n]["count"], totals[n], longest[n] = count, totals[n] + count, max(longest[n], count)
            if feature["layout"] >= FIXED and count != feature["step"]:  # noqa: SIM102
                if feature["layout"] != PADDED or count % feature["step"]:
                    return WRONG_COUNT, record, n
    return VALID, 0, 0


@jit
def copy_values(
    data: Array,
    features: Array,
    places: Array,
    found: Array,
    first: int,
    last: int,
    done: Array,
    wide: Array,
    narrow: Array,
) -> None:
    """`done` is how many values of each feature come before these records. `wide` and `narrow` are one buffer."""
    for record in range(first, last):
        for n in range(features.size):
            layout, place, here = features[n]["layout"], places[n], found[unsigned(record), n]
            count, before = signed(here["count"]), done[n]
            if count:
                target = place["values"] + (before if layout < FIXED else record * place["row_length"])
                read_list(data, signed(here["start"]), signed(here["stop"]), wide, narrow, target)
            done[n] = before + count
            if layout == RAGGED:
                wide[unsigned(place["indices"] + record + 1)] = before + count
            elif layout == SPARSE:
                for k in range(count):
                    at = place["indices"] + 2 * (before + k)
                    wide[unsigned(at)], wide[unsigned(at + 1)] = record, k
