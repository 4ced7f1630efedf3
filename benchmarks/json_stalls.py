"""How long the largest JSON texts block other threads."""

import concurrent.futures
import contextlib
import gc
import itertools
import sys
import time

import numpy as np

from benchmarks.report import ms
from opwire import OpwireError
from opwire.wire import json

SIZE = 16 << 20


def repeated(item, size=SIZE, last=None):
    return b"[" + (item + b",") * (size // (len(item) + 1) - 1) + (last or item) + b"]"


def keyed(value, size=SIZE):
    return b"{" + b",".join(b'"%x":%b' % (key, value) for key in range(size // (len(value) + 9))) + b"}"


def graph(literal):
    node = b'{"name":"n%d","op":"AddV2","inputs":{"x":{"from":"n0"},"y":%b}}'
    return b"[" + b",".join(node % (number, literal) for number in range(10_000)) + b"]"


TEXTS = {
    "floats": lambda: repeated(b"0.12345678901234567"),
    "short floats": lambda: repeated(b"0.5"),
    "zeros": lambda: repeated(b"0"),
    "floats and integers": lambda: repeated(b"0.5,1"),
    "bools": lambda: repeated(b"true"),
    "infinities": lambda: repeated(b"Infinity"),
    "rows of one": lambda: repeated(b"[0]"),
    "empty rows": lambda: repeated(b"[]"),
    "rows of rank 31": lambda: repeated(b"[" * 31 + b"0" + b"]" * 31),
    "long rows": lambda: repeated(repeated(b"0.5", 1 << 20)),
    "rows of 30 KB": lambda: repeated(repeated(b"0.5", 30_000)),
    "typed tensor": lambda: b'{"dtype":"bfloat16","data":%b}' % repeated(b"[0,1]"),
    "ragged throughout": lambda: repeated(b"[0],[]"),
    "ragged at the end": lambda: repeated(b"[0]", last=b"[]"),
    "null at the end": lambda: repeated(b"0", last=b"null"),
    "malformed at the end": lambda: repeated(b"[0]\n", last=b"[0,]"),
    "deep, long rows": lambda: repeated(b"[" * 190 + repeated(b"[]", 140_000) + b"]" * 190),
    "only brackets": lambda: b"[" * SIZE,
    "white space": lambda: b"\n" * SIZE + b"?",
    "one string": lambda: b'"%b"' % ("é\\n".encode() * (SIZE // 4)),
    "one malformed string": lambda: b'"%b\\x"' % (b"\\n" * (SIZE // 2)),
    "strings": lambda: repeated(b'"ab"'),
    "objects": lambda: repeated(b"{}"),
    "keys": lambda: keyed(b"0"),
    "objects of many keys": lambda: repeated(keyed(b"0", SIZE // 4)),
    "keys of lists": lambda: keyed(b"[[0]]"),
    "keys of matrices": lambda: keyed(repeated(b"[0]", 300)),
    "keys of vectors": lambda: keyed(repeated(b"0.5", 30_000)),
    "graph": lambda: graph(b"1.5"),
    "graph with matrices": lambda: graph(repeated(b"[0]", 1600)),
}
ARRAYS = {
    "floats": lambda: np.random.default_rng(0).standard_normal(800_000),
    "NaNs": lambda: np.full(2_500_000, np.nan, "float16"),
    "rows of one": lambda: np.zeros((4_000_000, 1), "int8"),
    "empty rows": lambda: np.zeros((5_000_000, 0)),
}


def read(text):
    with contextlib.suppress(OpwireError):
        value = json.decode(text)["x"]
        gc.collect()  # As any other request may cause while the tree is alive.
        if isinstance(value, dict):
            json.read_tensor(value, "x")
        else:
            literal = json.JsonLiteral(value, "x")
            literal.to_array(np.dtype(bool if literal.kinds == {bool} else "float32"))


def measure(work, argument):
    """The work's time on a thread, and the longest that this thread waited meanwhile."""
    longest = 0
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        start = last = time.perf_counter()
        future = pool.submit(work, argument)
        while last == start or not future.done():
            time.sleep(0.001)
            now = time.perf_counter()
            longest, last = max(longest, now - last), now
        future.result()
    return last - start, longest


def section(report):
    # As the server does.
    gc.freeze()
    gc.set_threshold(50_000)
    sys.setswitchinterval(0.001)
    add = report.table("The JSON codec alone, on about 16 MiB, ms.", ["Work", "Time", "Longest stall"])
    jobs = itertools.chain(
        ((f"Reading {name}", read, b'{"x":%b}' % make()) for name, make in TEXTS.items()),
        ((f"Writing {name}", json.encode, make()) for name, make in ARRAYS.items()),
    )
    stalls = {}
    for label, work, argument in jobs:
        seconds, stalls[label] = measure(work, argument)
        add(label, ms(seconds), ms(stalls[label]))
    worst = max(stalls, key=stalls.get)
    report.at_most(f"The JSON codec's longest stall; the worst is {worst}", 100, 1000 * stalls[worst], " ms")
