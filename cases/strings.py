import functools
import itertools
import math
import re

import numpy as np

from cases.case import case
from cases.comparison import IDENTICAL
from cases.hash_references import fingerprint, fingerprint_cat, sip_hash
from cases.samples import Workload, normal
from cases.targets import HASHING, STRINGS

BATCH = 4096
FRAGMENTS = [
    *(text.encode() for text in ["", "a", "Bc", " ", "\t\n", ",", ",,", "Zoë", "ΟΔΟΣ", "İ", "東", "7", "!?"]),
    *(b"\0", b"\xff", b"\xe2\x82", b"0123456789abcdef" * 2),
]
KERAS_PUNCTUATION = r'[!"#$%&()\*\+,-\./:;<=>?@\[\\\]^_`{|}~\']'


def strings(items, shape=-1):
    return np.array(list(items), object).reshape(shape)


def each(function, array, dtype=object):
    """Calls the function once for each distinct element."""
    return np.array(list(map(functools.cache(function), array.ravel().tolist())), dtype).reshape(array.shape)


def small_shape(pick, least=0, most=3):
    """Strings reach the threads at a smaller count than numbers, and the references are slower."""
    return pick.shape(least, most, pick.size // 25)


def some_of(pick, items, shape):
    return strings(items)[pick.rng.integers(0, len(items), math.prod(shape))].reshape(shape)


def text(pick, shape, fragments=FRAGMENTS):
    return some_of(pick, [b"".join(some_of(pick, fragments, (n % 8,))) for n in range(48)], shape)


def any_text(pick, op):
    return {"input": text(pick, small_shape(pick))}


def batch_of(given):
    return min(given.count, BATCH)


def identifiers(*shape, seed=0):
    return strings((b"item_%d" % n for n in np.random.default_rng(seed).zipf(1.2, math.prod(shape))), shape)


def sentences(given, *extra):
    words = [*"The film was not as good as I had hoped, but its music is Great! and so on.".split(), *extra]  # noqa: SIM905
    rng = np.random.default_rng(0)
    return strings(" ".join(rng.choice(words, rng.integers(3, 20))).encode() for _ in range(batch_of(given)))


def on_sentences(**variants):
    """Workloads that differ in their other arguments, by note."""
    return lambda given: [
        Workload({"input": sentences(given)} | more, None, note) for note, more in (variants or {"": {}}).items()
    ]


def buckets(pick):
    return {"num_buckets": pick.choice([1000, 1, 2**63 - 1])}


def hash_workloads(given, **more):
    for note, batch in ("identifiers", identifiers(batch_of(given))), ("sentences", sentences(given)):
        yield Workload({"input": batch, "num_buckets": 100_003} | more, None, note)


case(
    "StringToHashBucketFast",
    lambda pick, op: any_text(pick, op) | buckets(pick),
    lambda input, num_buckets: each(lambda item: fingerprint(item) % num_buckets, input, np.int64),
    hash_workloads,
    [HASHING],
)
case(
    "StringToHashBucketStrong",
    lambda pick, op: any_text(pick, op) | buckets(pick) | {"key": [pick.integer(0, 9), 2**62]},
    lambda input, num_buckets, key: each(lambda item: sip_hash(item, key) % num_buckets, input, np.int64),
    functools.partial(hash_workloads, key=[1, 2]),
    [HASHING],
)


def features(pick):
    batch, dense_count = pick.size // 20 or pick.length(), pick.integer(0, 2)

    def values(*shape):
        return text(pick, shape) if pick.flag() else pick.values(shape, np.int64)

    indices = [np.argwhere(pick.rng.random((batch, 3)) < 0.5) for _ in range(pick.integer(0 if dense_count else 1, 2))]
    return {
        "indices": indices,
        "values": [values(len(entries)) for entries in indices],
        "shapes": [np.array([batch, 3]) for _ in indices],
        "dense_inputs": [values(batch, pick.choice([1, 2, 1, 0])) for _ in range(dense_count)],
    }


def as_sparse(rows, dtype=object):
    indices = [(row, column) for row, items in enumerate(rows) for column in range(len(items))]
    shape = np.array([len(rows), max(map(len, rows), default=0)])
    return np.array(indices, np.int64).reshape(-1, 2), np.array(list(itertools.chain(*rows)), dtype), shape


def crosses(indices, values, shapes, dense_inputs):
    columns = [[[] for _ in range(shape[0])] for shape in shapes]
    for column, entries, items in zip(columns, indices, values, strict=True):
        for row, item in zip(entries[:, 0], items.tolist(), strict=True):
            column[row].append(item)
    return [itertools.product(*row) for row in zip(*columns, *(dense.tolist() for dense in dense_inputs), strict=True)]


def cross_as_strings(sep, **given):
    def join(cross):
        return sep.item().join(item if type(item) is bytes else b"%d" % item for item in cross)

    return as_sparse([list(map(join, row)) for row in crosses(**given)])


def cross(hashed_output, num_buckets, hash_key, out_type, internal_type, **given):
    def mix(cross):
        hashes = (fingerprint(item) if type(item) is bytes else item for item in cross)
        return functools.reduce(fingerprint_cat, hashes, hash_key) % (num_buckets or 2**63 - 1)

    if not hashed_output:
        return cross_as_strings(strings([b"_X_"]), **given)
    return as_sparse([list(map(mix, row)) for row in crosses(**given)], np.int64)


def cross_attrs(is_hashed, num_buckets=0, hash_key=0xDECAFCAFFE):
    attrs = {"hashed_output": is_hashed, "num_buckets": num_buckets, "hash_key": hash_key}
    return attrs | {"out_type": "int64" if is_hashed else "string", "internal_type": "int64"}


def cross_workloads(given, prefix="", **more):
    batch = batch_of(given)
    dense = [identifiers(batch, 1, seed=seed) for seed in range(2)]
    entries = np.argwhere(np.random.default_rng(0).random((batch, 8)) < 0.4)
    lists = {"indices": [entries], "values": [identifiers(len(entries))], "shapes": [np.array([batch, 8])]}
    yield Workload({key: [] for key in lists} | {"dense_inputs": dense} | more, None, f"{prefix}two columns")
    yield Workload(lists | {"dense_inputs": dense[:1]} | more, None, f"{prefix}lists and a column")


case(
    "SparseCross",
    lambda pick, op: features(pick) | cross_attrs(not pick.flag(), pick.choice([0, 1000]), pick.integer(-9, 9)),
    cross,
    lambda given: [
        *cross_workloads(given, "hashed, ", **cross_attrs(True, 100_003)),
        *cross_workloads(given, "joined, ", **cross_attrs(False)),
    ],
    [HASHING],
)
case(
    "SparseCrossV2",
    lambda pick, op: features(pick) | {"sep": text(pick, ())},
    cross_as_strings,
    functools.partial(cross_workloads, sep=strings([b"_X_"], ())),
    [HASHING],
)


def join_inputs(pick, op):
    shape = small_shape(pick)
    inputs = [text(pick, pick.choice([shape, shape, ()])) for _ in range(pick.integer(1, 4))]
    return {"inputs": inputs, "separator": pick.choice(["", "-", "é\0"])}


def join(inputs, separator):
    columns = np.broadcast_arrays(*inputs)
    return strings(map(separator.encode().join, zip(*(x.flat for x in columns), strict=True)), columns[0].shape)


def join_workloads(given):
    yield Workload({"inputs": [identifiers(batch_of(given), seed=n) for n in range(3)], "separator": "_"}, None)


case("StringJoin", join_inputs, join, join_workloads, [STRINGS])


def split_inputs(pick, op):
    sep = strings([pick.choice([b"", b",", b",,", b"a,a", b"\0"])], ())
    return {"input": text(pick, small_shape(pick, 1, 1)), "sep": sep, "maxsplit": pick.choice([-1, 0, 1, 2])}


def split(input, sep, maxsplit):
    def pieces(item):
        if maxsplit == 0:
            return [item]
        found = item.split(sep.item() or None, maxsplit)
        return [*found, b""] if len(found) == maxsplit and not sep.item() else found

    return as_sparse(list(map(pieces, input)))


case(
    "StringSplitV2",
    split_inputs,
    split,
    on_sentences(spaces={"sep": strings([b""], ())}, commas={"sep": strings([b","], ())}),
    [STRINGS],
)
case(
    "StringLength",
    lambda pick, op: any_text(pick, op) | {"unit": pick.choice(["BYTE", "UTF8_CHAR"])},
    lambda input, unit: each(lambda item: sum(unit == "BYTE" or byte >> 6 != 2 for byte in item), input, np.int32),
    on_sentences(bytes={}, characters={"unit": "UTF8_CHAR"}),
    [STRINGS],
)
case("StringStrip", any_text, lambda input: each(bytes.strip, input), on_sentences(), [STRINGS])


def lower(input, encoding):
    return each(lambda item: item.decode(errors="replace").lower().encode() if encoding else item.lower(), input)


def without_nuls(pick, arguments):
    """With `utf-8`, TensorFlow stops at the first."""
    return arguments | {"input": each(lambda item: item.replace(b"\0", b""), arguments["input"])}


case(
    "StringLower",
    lambda pick, op: any_text(pick, op) | {"encoding": pick.choice(["", "utf-8"])},
    lower,
    lambda given: [
        Workload({"input": sentences(given)}, None, "ASCII"),
        Workload({"input": sentences(given, "Zoë"), "encoding": "utf-8"}, None, "Unicode"),
    ],
    [STRINGS],
    for_tensorflow=without_nuls,
)

# Python's own engine reads these as RE2 does, once invalid UTF-8 is escaped.
PATTERNS = [KERAS_PUNCTUATION, r"[ \t]+", "[ë東a]", "(B)(c)?", "^a", "a|,,", "[0-9]+[a-c]"]


def replace_inputs(pick, op):
    pattern = pick.choice(PATTERNS)
    rewrite = pick.choice(["", "é", r"<\0\\>", r"\2-\1" if pattern.startswith("(") else " "])
    return any_text(pick, op) | {"pattern": pattern, "rewrite": rewrite, "replace_global": not pick.flag()}


def replace(input, pattern, rewrite, replace_global):
    def one(item):
        decoded = item.decode(errors="surrogateescape")
        replaced = re.sub(pattern, rewrite.replace(r"\0", r"\g<0>"), decoded, count=int(not replace_global))
        return replaced.encode(errors="surrogateescape")

    return each(one, input)


case(
    "StaticRegexReplace",
    replace_inputs,
    replace,
    on_sentences(
        punctuation={"pattern": KERAS_PUNCTUATION, "rewrite": ""},
        spaces={"pattern": r"\s+", "rewrite": " "},
        absent={"pattern": "<br ?/>", "rewrite": " "},
        word={"pattern": "film|movie", "rewrite": "title"},
        groups={"pattern": r"(\w+) (\w+)", "rewrite": r"\2 \1"},
    ),
    [STRINGS],
)


def format_inputs(pick, op):
    input = pick.values(small_shape(pick), pick.dtype(op, "input"))
    arguments = {"input": input, "width": pick.choice([-1, 0, 3, 12]), "fill": pick.choice(["", *"0-+ #"])}
    if input.dtype.kind in "biuO":
        return arguments
    return arguments | pick.choice([{}, {"scientific": True}, {"shortest": True}]) | {"precision": pick.integer(-1, 20)}


def as_string(input, width, fill, precision=-1, scientific=False, shortest=False):
    kind, style = input.dtype.kind, "e" if scientific else "g" if shortest else "f"
    conversion = {"i": "d", "u": "d", "O": "s"}.get(kind, f".{6 if precision < 0 else precision}{style}")

    def one(x):
        if kind == "b":
            return b"true" if x else b"false"
        if type(x) is complex:
            return b"(%s,%s)" % (one(x.real), one(x.imag))
        is_ignored = (kind == "u" and fill in "+ ") or (fill == "0" and kind != "O" and not math.isfinite(x))
        return f"%{'' if is_ignored else fill}{width if width > 0 else ''}{conversion}".encode() % x

    return strings(map(one, input.ravel().tolist()), input.shape)


def format_workloads(given):
    numbers = normal(batch_of(given), dtype="float64") * 1000
    yield Workload({"input": (numbers * 1000).astype(np.int64)}, None, "int64")
    yield Workload({"input": numbers.astype(np.float32)}, None, "float32")
    yield Workload({"input": numbers, "shortest": True, "width": 12}, None, "float64, shortest, padded")


case("AsString", format_inputs, as_string, format_workloads, [STRINGS])


def number_inputs(pick, op):
    dtype = np.dtype(pick.choice(["float32", "int64", "float64", "int32", "uint32", "uint64"]))
    spaces = [b"%s", b" %s\n"]
    numbers = [spaces[n % 2] % str(x).encode() for n, x in enumerate(pick.values((40,), dtype))]
    return {"string_tensor": some_of(pick, numbers, small_shape(pick)), "out_type": dtype.name}


def number_workloads(given):
    numbers = normal(batch_of(given), dtype="float64") * 1000
    for dtype in "int64", "float32", "float64":
        written = strings(str(x).encode() for x in numbers.astype(dtype))
        yield Workload({"string_tensor": written, "out_type": dtype}, None, dtype)


case(
    "StringToNumber",
    number_inputs,
    lambda string_tensor, out_type: each(float if "float" in out_type else int, string_tensor, out_type),
    number_workloads,
    [STRINGS],
    IDENTICAL,
)
