import math
from functools import partial

import ml_dtypes
import numpy as np
import scipy.sparse
from hypothesis import assume

from cases.case import case
from cases.comparison import EXACT, HALF_SUMS, Tolerance, wide
from cases.samples import Workload, normal
from cases.targets import IRREGULAR
from opwire.values.tensors import HALVES

DIVIDED = Tolerance("A sum is multiplied by a rounded reciprocal.", relative=2)
UFUNCS = {"Sum": np.add, "Mean": np.add, "SqrtN": np.add, "Max": np.maximum, "Min": np.minimum}
NEGATIVE = ("-1", "lowest")
"""Where the highest id is valid, and asks for a vast result."""


def element_shape(pick):
    return pick.choice([(), (3,), (16,), (2, 7), (1,)] + ([] if pick.size else [(0,)]))


def term_count(pick, element):
    return pick.size // math.prod(element) if pick.size else pick.length()


def random_ids(pick, shape, count):
    """Even or skewed."""
    return np.asarray(count * pick.rng.random(shape) ** pick.choice([1, 6])).astype(np.int64)


def segment_count(pick, terms):
    return pick.choice([terms // 5 + 1, 3, 2 * terms + 1])


def terms_for(pick, op, name, shape):
    """Sums get values on which they are exact in any order."""
    return pick.values(shape, pick.dtype(op, name), special=op.name.endswith(("Max", "Min", "Update")))


def sorted_inputs(pick, op):
    element = element_shape(pick)
    terms = term_count(pick, element)
    count, is_lookup = segment_count(pick, terms), "indices" in op.inputs
    rows = pick.length() + 1 if is_lookup else terms
    arguments = {
        "data": terms_for(pick, op, "data", (rows, *element)),
        "segment_ids": np.sort(random_ids(pick, terms, count)).astype(pick.dtype(op, "segment_ids")),
    }
    if is_lookup:
        arguments["indices"] = random_ids(pick, terms, rows).astype(pick.dtype(op, "indices"))
    return arguments | ({"num_segments": np.int32(count)} if "num_segments" in op.inputs else {})


def reduce_sorted(kind, data, segment_ids, indices=slice(None), num_segments=None):
    ids, starts, lengths = np.unique(segment_ids, return_index=True, return_counts=True)
    terms = data[indices].astype(f"{data.dtype.kind}8") if data.dtype.kind in "iu" else wide(data[indices])
    out = np.zeros(
        (segment_ids.max(initial=-1) + 1 if num_segments is None else num_segments, *data.shape[1:]), data.dtype
    )
    results, lengths = UFUNCS[kind].reduceat(terms, starts), lengths.reshape(-1, *[1] * (data.ndim - 1))
    if kind == "Mean" and data.dtype.kind in "iu":
        results = np.sign(results) * (abs(results) // lengths.astype(results.dtype))
    elif kind in ("Mean", "SqrtN"):
        results = results / (lengths if kind == "Mean" else np.sqrt(lengths))
    out[ids] = results
    return out


def layouts(given):
    """Rows of float32 and an id for each, in no order: (note, data, ids, the number of segments)."""
    for width, per_segment, skew in [(1, 10, 1), (32, 10, 1), (20, 50, 4)]:
        rows = given.count // width
        count = rows // per_segment + 1
        ids = given.rng.permutation(count)[(count * given.rng.random(rows) ** skew).astype(int)]
        data = given.x.reshape(-1)[: rows * width].reshape((rows, width) if width > 1 else rows)
        yield f"width {width}" + ", skewed" * (skew > 1), data, ids.astype(np.int32), count


def with_reduceat(kind, data, ids):
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    out, results = np.zeros((ids[-1] + 1, *data.shape[1:]), data.dtype), UFUNCS[kind].reduceat(data, starts)
    out[ids[starts]] = (results.T / np.diff(starts, append=ids.size)).T if kind == "Mean" else results
    return out


def sorted_workloads(kind, given):
    for note, data, ids, _ in layouts(given):
        ids.sort()
        yield Workload({"data": data, "segment_ids": ids}, partial(with_reduceat, kind, data, ids), note)


def with_scipy(kind, data, indices, ids, count):
    lengths = np.bincount(ids, minlength=count)
    picks = scipy.sparse.csr_array(
        (np.ones(ids.size, data.dtype), indices, np.r_[0, lengths.cumsum()]), (count, len(data))
    )
    return (
        picks @ data
        if kind == "Sum"
        else picks @ data / np.maximum(lengths, 1)[:, None] ** (1 if kind == "Mean" else 0.5)
    )


def lookup_workloads(kind, has_count, given):
    for width, terms, skew in [(64, given.count // 32, 1), (16, given.count // 16, 4)]:
        table, count = given.x.reshape(-1, width), terms // 20 + 1
        indices = given.rng.permutation(len(table))[(len(table) * given.rng.random(terms) ** skew).astype(int)]
        ids = np.sort(given.rng.permutation(count)[(count * given.rng.random(terms) ** skew).astype(int)])
        arguments = {"data": table, "indices": indices, "segment_ids": ids}
        arguments |= {"num_segments": np.int32(count)} if has_count else {}
        peer = partial(with_scipy, kind, table, indices, ids, count)
        yield Workload(arguments, peer, f"width {width}" + ", skewed" * (skew > 1))


def without_half_means(pick, arguments):
    """It rounds a half float's divisor as well as each sum."""
    assume(arguments["data"].dtype not in HALVES)
    return arguments


def tolerances(kind):
    if kind in ("Mean", "SqrtN"):
        return {"tolerance": DIVIDED, "for_tensorflow": without_half_means}
    return {"tolerance": EXACT, "tensorflow_tolerance": HALF_SUMS if kind == "Sum" else None}


for kind in ("Sum", "Mean", "Max", "Min"):
    case(
        f"Segment{kind}",
        sorted_inputs,
        partial(reduce_sorted, kind),
        partial(sorted_workloads, kind),
        [IRREGULAR],
        indices=["segment_ids"],
        bad_indices=NEGATIVE,
        **tolerances(kind),
    )

for kind in ("Sum", "Mean", "SqrtN"):
    for suffix in ("", "WithNumSegments"):
        case(
            f"SparseSegment{kind}{suffix}",
            sorted_inputs,
            partial(reduce_sorted, kind),
            partial(lookup_workloads, kind, bool(suffix)),
            [IRREGULAR],
            indices=["indices", "segment_ids"],
            bad_indices=(*NEGATIVE, "highest") if suffix else NEGATIVE,
            **tolerances(kind),
        )


def unsorted_inputs(pick, op):
    element = element_shape(pick)
    terms = term_count(pick, element)
    shape, count = pick.choice([(terms,), (2, terms // 2)] + ([] if pick.size else [()])), segment_count(pick, terms)
    ids = np.asarray(random_ids(pick, shape, count) - pick.flag()).astype(pick.dtype(op, "segment_ids"))
    return {"data": terms_for(pick, op, "data", shape + element), "segment_ids": ids, "num_segments": np.int32(count)}


def start_of(kind, dtype):
    if kind == "Sum":
        return 0
    limits = np.iinfo(dtype) if dtype.kind in "iu" else ml_dtypes.finfo(dtype)
    return limits.min if kind == "Max" else limits.max


def with_at(kind, data, ids, count, start=None):
    out = np.full((count, *data.shape[ids.ndim :]), start_of(kind, data.dtype) if start is None else start, data.dtype)
    UFUNCS[kind].at(out, ids, data)
    return out


def reduce_unsorted(kind, data, segment_ids, num_segments):
    kept = segment_ids >= 0
    return with_at(kind, wide(data[kept]), segment_ids[kept], num_segments, start_of(kind, data.dtype)).astype(
        data.dtype
    )


def unsorted_workloads(kind, given):
    for note, data, ids, count in layouts(given):
        arguments = {"data": data, "segment_ids": ids, "num_segments": np.int32(count)}
        yield Workload(arguments, partial(with_at, kind, data, ids, count), note)


for kind in ("Sum", "Max", "Min"):
    case(
        f"UnsortedSegment{kind}",
        unsorted_inputs,
        partial(reduce_unsorted, kind),
        partial(unsorted_workloads, kind),
        [IRREGULAR],
        indices=["segment_ids"],
        bad_indices=["highest"],
        **tolerances(kind),
    )


def bincount_inputs(pick, op):
    shape, dtype = pick.shape(0, 2), pick.dtype(op, "input")
    size = segment_count(pick, shape[-1] if shape else 1)
    return {
        "input": random_ids(pick, shape, size + 2).astype(dtype),
        "size": dtype.type(size),
        "weights": terms_for(pick, op, "weights", pick.choice([shape, (0,)])),
        "binary_output": pick.flag(),
    }


def bincount(input, size, weights, binary_output):
    kept, is_weighted = input < size, weights.size and not binary_output
    out = wide(np.zeros((*input.shape[:-1], size), weights.dtype))
    np.add.at(out, (*np.nonzero(np.atleast_1d(kept))[:-1], input[kept]), wide(weights[kept]) if is_weighted else 1)
    return (out != 0 if binary_output else out).astype(weights.dtype)


def bincount_workloads(given):
    def workload(note, numbers, size, weights, peer, binary=False):
        arguments = {"input": numbers, "size": np.int32(size), "weights": weights, "binary_output": binary}
        return Workload(arguments, peer, note)

    few, many = given.side, given.count // 16
    numbers = given.rng.integers(0, few, given.count, np.int32)
    yield workload("counts", numbers, few, np.zeros(0, np.int32), partial(np.bincount, numbers, minlength=few))
    skewed, weights = (many * given.rng.random(given.count) ** 4).astype(np.int32), normal(given.count)
    yield workload("weighted, skewed", skewed, many, weights, partial(np.bincount, skewed, weights, many))
    rows = given.rng.integers(0, 64, (given.count // 64, 8), np.int32)

    def multi_hot():
        np.put_along_axis(np.zeros((len(rows), 64), np.float32), rows, 1, 1)

    yield workload("multi-hot", rows, 64, normal(0), multi_hot, binary=True)


def bincount_for_tensorflow(pick, arguments):
    """Its definition allows fewer dtypes than it has kernels for."""
    weights = arguments["weights"]
    if weights.dtype.name in ("int32", "int64", "float64"):
        return arguments
    return arguments | {"weights": weights.real.astype(np.float32)}


case(
    "DenseBincount",
    bincount_inputs,
    bincount,
    bincount_workloads,
    [IRREGULAR],
    indices=["input"],
    bad_indices=NEGATIVE,
    for_tensorflow=bincount_for_tensorflow,
)
