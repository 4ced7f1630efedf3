import math

import numpy as np
from hypothesis import assume

from cases.case import case
from cases.comparison import IDENTICAL
from cases.example_records import Example, delimited, feature, record, values_of
from cases.picker import numpy_dtype
from cases.samples import Workload
from cases.targets import TENSORFLOW, Target
from opwire.values.tensors import BY_NAME

PARSING = Target("Parsing batches of 4,096 records", each=2, peers=(TENSORFLOW,))
DTYPES = ["string", "float32", "int64"]
UNKNOWN_FIELDS = [b"", b"", b"\x10\xff\x01", b"\x19" + bytes(8), b"\x25" + bytes(4), delimited(300, b"\x0a\x05")]


def strings(items):
    return np.array(items, object)


def parse_inputs(pick, op):
    sparse, dense, ragged = ([pick.choice(DTYPES) for _ in range(pick.integer(least, 2))] for least in (0, 1, 0))
    shapes = [pick.choice([[], [1], [2, 3], [-1], [-1, 2]]) for _ in dense]
    required = [-1 not in shape and pick.flag() for shape in shapes]
    keys = [b"", b"k", b"\xff\0", b"price", b"exactly8", b"a key of more than 16"]
    keys, rng = keys[: len(sparse + dense + ragged)], pick.rng
    layouts = [([-1], False)] * len(sparse) + [*zip(shapes, required, strict=True)] + [([-1], False)] * len(ragged)

    def encoded(dtype, shape):
        count = math.prod(rng.integers(4) if size < 0 else size for size in shape)
        return feature(pick.values((count,), numpy_dtype(BY_NAME[dtype])), packed=rng.random() < 0.6)

    def one_record():
        entries = [(b"unasked", encoded("int64", [-1]))]
        for key, dtype, (shape, is_required) in zip(keys, sparse + dense + ragged, layouts, strict=True):
            entries += [(key, encoded(dtype, shape)) for _ in range(rng.choice([int(is_required), 1, 1, 2]))]
            entries += [(key, feature(None))] * (rng.random() < 0.1)
        entries, cut = [entries[n] for n in rng.permutation(len(entries))], rng.integers(len(entries) + 1)
        return record(*entries[:cut]) + UNKNOWN_FIELDS[rng.integers(len(UNKNOWN_FIELDS))] + record(*entries[cut:])

    shape = (pick.size // 40,) if pick.size else pick.shape(0, 1)
    serialized = rng.choice(strings([one_record() for _ in range(12)]), math.prod(shape)).reshape(shape)
    return {
        "serialized": serialized,
        "names": serialized if pick.flag() else strings([]),
        "sparse_keys": strings(keys[: len(sparse)]),
        "dense_keys": strings(keys[len(sparse) :][: len(dense)]),
        "ragged_keys": strings(keys[len(sparse + dense) :]),
        "dense_defaults": [
            pick.values((0,) if is_required else () if -1 in shape else shape, numpy_dtype(BY_NAME[dtype]))
            for dtype, shape, is_required in zip(dense, shapes, required, strict=True)
        ],
        "num_sparse": len(sparse),
        "sparse_types": sparse,
        "ragged_value_types": ragged,
        "ragged_split_types": [pick.choice(["int64", "int32"]) for _ in ragged],
        "dense_shapes": shapes,
    }


def _rows(examples, key, dtype):
    """All of a sparse or ragged feature's values, and how many each record has."""
    none = np.empty(0, numpy_dtype(BY_NAME[dtype]))
    rows = [none if (row := values_of(example, key, dtype, False)) is None else row for example in examples]
    return np.concatenate([none, *rows]), [len(row) for row in rows]


def _dense(examples, key, default, shape):
    rows = [values_of(x, key, "string" if default.dtype == object else default.dtype.name, True) for x in examples]
    if -1 not in shape:
        rows = [(default if row is None else row).reshape(math.prod(shape)) for row in rows]
        return np.array(rows, default.dtype).reshape(len(rows), *shape)
    rows = [(np.empty(0) if row is None else row).reshape(shape) for row in rows]
    out = np.empty((len(rows), max(map(len, rows), default=0), *shape[1:]), default.dtype)
    out[...] = default.reshape(())
    for padded, row in zip(out, rows, strict=True):
        padded[: len(row)] = row
    return out


def parse(serialized, sparse_keys, dense_keys, ragged_keys, dense_defaults, dense_shapes, **attrs):
    examples, axes = list(map(Example.FromString, serialized.flat)), slice(1 - serialized.ndim, None)
    sparse = [_rows(examples, *pair) for pair in zip(sparse_keys.flat, attrs["sparse_types"], strict=True)]
    ragged = [_rows(examples, *pair) for pair in zip(ragged_keys.flat, attrs["ragged_value_types"], strict=True)]
    dense = [_dense(examples, *each) for each in zip(dense_keys.flat, dense_defaults, dense_shapes, strict=True)]
    splits = [np.cumsum([0, *counts] if serialized.ndim else []) for _, counts in ragged]
    indices = [[(row, k) for row, count in enumerate(counts) for k in range(count)] for _, counts in sparse]
    return (
        [np.array(pairs, np.int64).reshape(-1, 2)[:, axes] for pairs in indices],
        [values for values, _ in sparse],
        [np.array([len(counts), max(counts, default=0)])[axes] for _, counts in sparse],
        [array.reshape(serialized.shape + array.shape[1:]) for array in dense],
        [values for values, _ in ragged],
        [array.astype(dtype) for array, dtype in zip(splits, attrs["ragged_split_types"], strict=True)],
    )


def parse_workloads(given):
    rng, batch = given.rng, min(given.count // 16, 4096)
    makers = {
        "string": lambda count: strings([b"%x" % n for n in rng.integers(0, 1 << 32, count)]),
        "float32": lambda count: rng.random(count, "float32"),
        "int64": lambda count: rng.integers(0, 1 << 20, count),
    }
    for note, dense, length, lists in [
        ("13 numbers and 26 lists of strings", ["float32"] * 13, 1, ["string"] * 26),
        ("a number and a list of strings", ["float32"], 1, ["string"]),
        ("128 floats and 128 integers", ["float32", "int64"], 128, []),
    ]:
        keys = [b"feature_%d" % n for n in range(len(dense + lists))]

        def one_record(dense=dense, length=length, lists=lists, keys=keys):
            arrays = [makers[dtype](length) for dtype in dense] + [makers[t](rng.integers(0, 5)) for t in lists]
            return record(*rng.permutation(strings([*zip(keys, map(feature, arrays), strict=True)])))

        arguments = {
            "serialized": np.resize(strings([one_record() for _ in range(min(batch, 512))]), batch),
            "names": strings([]),
            "sparse_keys": strings(keys[len(dense) :]),
            "dense_keys": strings(keys[: len(dense)]),
            "ragged_keys": strings([]),
            "dense_defaults": [np.zeros(length, dtype) for dtype in dense],
            "num_sparse": len(lists),
            "sparse_types": lists,
            "ragged_value_types": [],
            "ragged_split_types": [],
            "dense_shapes": [[length]] * len(dense),
        }
        yield Workload(arguments, None, note)


def parse_for_tensorflow(pick, arguments):
    """For a scalar alone, it lets no feature that lacks a list replace an earlier one."""
    if not arguments["serialized"].ndim:
        entries = Example.FromString(arguments["serialized"].item()).features.feature
        assume(all(entry.value.WhichOneof("kind") for entry in entries))
    return arguments


case("ParseExampleV2", parse_inputs, parse, parse_workloads, [PARSING], IDENTICAL, for_tensorflow=parse_for_tensorflow)
