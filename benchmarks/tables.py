"""Lookup tables against TensorFlow's, both in this process."""

import functools
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.report import figure
from benchmarks.timing import ROUNDS, race
from cases.programs import assert_same_answers, save
from cases.programs.text import hash_table
from harness.models import LoadedModel
from opwire.interop.conversions import to_value
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import finish
from opwire_service.settings import Settings

BATCH = 4096
LARGE = 1_000_000
_BATCHES = 64
"""Each call has the next of these, so that a large table is not all in the cache."""


def section(report):
    runtime, rng = Runtime(Settings()), np.random.default_rng(0)
    add_row = report.table(
        f"Looking up {BATCH:,} keys, a tenth of them missing, median µs",
        ["Table", "Loading, s", "opwire", "TensorFlow's op", "TensorFlow's model", "Speed-up over the op"],
    )
    with tempfile.TemporaryDirectory() as temporary:
        for number, (name, size, keys, table) in enumerate(tables(Path(temporary), rng)):
            folder, batches = Path(temporary, str(number)), rng.choice(keys, (_BATCHES, BATCH))
            exported = save(folder, serving(table), (batches[0],), table)
            model = LoadedModel(folder, runtime)
            assert_same_answers(model.call(exported.inputs), exported.answers())
            loading = min(seconds_to_load(folder, runtime) for _ in range(ROUNDS))
            find = functools.partial(bare_lookup, table.resource_handle, table.default_value)
            peers = {"op": in_turn(find, batches), "model": in_turn(exported.signature, batches)}
            times = race({"ours": ours(runtime, model.model, batches)} | peers)
            speed_up, name = times["op"] / times["ours"], f"{size:,} {name}"
            add_row(name, figure(loading), *(figure(1e6 * time) for time in times.values()), f"{figure(speed_up)}x")
            report.at_least(f"Lookups among {name}, against TensorFlow", 2, speed_up)
            if size == LARGE:
                report.at_most(f"Loading {name}", 1, loading, " s")


def tables(folder, rng):
    """Each with the keys to ask it for."""
    for size in (1000, LARGE):
        numbers = rng.choice(1 << 40, size + size // 9, replace=False)
        words = np.array([b"%x" % number for number in numbers], object)
        yield "integers", size, numbers, hash_table(numbers[:size], np.arange(size), -1)
        yield "strings", size, words, hash_table(words[:size], np.arange(size), -1)
    (path := folder / "words.txt").write_bytes(b"\n".join(words[:size]))
    lines = tf.lookup.TextFileInitializer(str(path), tf.string, -2, tf.int64, -1)
    yield "lines of a file", size, words, tf.lookup.StaticHashTable(lines, -1)


def serving(table):
    return lambda x: {"y": table.lookup(x)}


def seconds_to_load(folder, runtime):
    started = time.perf_counter()
    LoadedModel(folder, runtime)
    return time.perf_counter() - started


def ours(runtime, model, batches):
    """A whole call of the model."""
    signature, values = model.signature("serving_default"), itertools.cycle([to_value(x, "x") for x in batches])
    return lambda: finish(runtime.run(runtime.workspace(), signature.bind({"x": next(values)}, None), "cpu"))


def bare_lookup(handle, default, x):
    return tf.raw_ops.LookupTableFindV2(table_handle=handle, keys=x, default_value=default)


def in_turn(function, batches):
    values = itertools.cycle(list(map(tf.constant, batches)))
    return lambda: function(x=next(values))
